package io.shardrouter.proxy.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.engine.Router;
import io.shardrouter.proxy.backend.TestCertificate;
import io.shardrouter.proxy.frontend.ProxyServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.GtidSet;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebServerTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String FORWARDED_FOR = "x-forwarded-for";
    private static final String LOGIN = basic(TestDatabase.USER + ":" + TestDatabase.PASSWORD);

    private final Metrics metrics = new Metrics();

    @Test
    void showsARouterWithoutItsSecretsOrValues() throws Exception {
        try (TestDatabase database = TestDatabase.create(
                        "{tables: {notes: {shard-key: id}}, budget: {max-size: 64MB, check-every: 1s}}");
                Router router = Router.open(database.settings(), metrics.registry());
                ProxyServer proxy = ProxyServer.start(router);
                WebServer web = WebServer.start(router, metrics, () -> 5);
                Connection connection = DriverManager.getConnection(
                        "jdbc:mysql://127.0.0.1:" + proxy.port() + "/" + database.name(),
                        TestDatabase.USER,
                        TestDatabase.PASSWORD)) {
            Jdbc.run(
                    connection,
                    "CREATE TABLE notes (id INT PRIMARY KEY, body TEXT)",
                    "INSERT INTO notes VALUES (1, 'private words')",
                    "SELECT * FROM notes WHERE body = 'private words'");
            assertThatThrownBy(() -> Jdbc.run(connection, "INSERT INTO notes VALUES (1, '')"))
                    .hasMessageContaining("Duplicate entry");
            assertThatThrownBy(() -> Jdbc.run(connection, "HANDLER notes OPEN"))
                    .hasFieldOrPropertyWithValue("errorCode", 1235);
            assertThatThrownBy(() -> Jdbc.run(connection, "SELEC 1")).hasMessageContaining("syntax");
            String page = awaitText(web.url(), "each shard against its budget");
            assertThat(page).contains(database.name(), "64MB", TestServers.two().address(), "<b>s3</b>");
            String scraped = awaitText(web.url() + "metrics", "shardrouter_shard_size_bytes{");
            assertThat(scraped)
                    .contains("shardrouter_clients 5.0", "shardrouter_shards 4.0", "jvm_memory_used_bytes{")
                    .contains(
                            "shardrouter_errors_total{kind=\"other\"} 2.0",
                            "shardrouter_errors_total{kind=\"refused\"} 1.0",
                            "shardrouter_errors_total{kind=\"unavailable\"} 0.0")
                    .containsPattern("shardrouter_statements_seconds_count\\{.*tier=\"scatter\"} 1\n");
            awaitText(web.url(), "no backup");
            try (Connection home = TestServers.connect(TestServers.one())) {
                BackupRecords records = new BackupRecords(home, new PhysicalNames(database.name()));
                records.begin(List.of("one"));
                records.backedUp(new RestorePoint(Instant.ofEpochSecond(86_400), Map.of("one", GtidSet.EMPTY)));
            }
            awaitText(web.url(), "backup of 1970-01-02 00:00:00 UTC");
            assertThat(awaitText(
                            web.url() + "metrics", "shardrouter_backup_last_timestamp_seconds{set=\"one\"} 86400.0"))
                    .contains("shardrouter_backup_last_timestamp_seconds{set=\"two\"} 0.0");
            MonitoringFiles.assertNameOnlyWhatIsIn(
                    Http.get(web.url() + "metrics").body());
            assertThat(page + scraped).doesNotContain(TestDatabase.PASSWORD, "private words");

            for (String path : List.of("", "metrics")) {
                try (WebServer exposed = startAsIfExposed(router)) {
                    assertTakesNoLogin(exposed.url() + path);
                    assertNeedsLogin(web.url() + path);
                    assertThat(Http.get(exposed.url() + "ready").body()).isEqualTo("ready\n");
                }
            }
        }
    }

    private WebServer startAsIfExposed(Router router) {
        return new WebServer(
                router, metrics, () -> 0, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true);
    }

    private static void assertTakesNoLogin(String url) throws Exception {
        for (HttpResponse<String> refused : List.of(Http.get(url), Http.get(url, "authorization", LOGIN))) {
            assertThat(refused.statusCode()).isEqualTo(403);
            assertThat(refused.headers().firstValue("www-authenticate")).isEmpty();
            assertThat(refused.body()).contains("proxy.certificate");
        }
    }

    /** As through a reverse proxy. */
    private static void assertNeedsLogin(String url) throws Exception {
        HttpResponse<String> refused = Http.get(url, FORWARDED_FOR, "somewhere");
        assertThat(refused.statusCode()).isEqualTo(401);
        assertThat(refused.headers().firstValue("www-authenticate").orElseThrow())
                .startsWith("Basic ");
        for (String wrong : List.of(
                basic("app:"),
                basic("app"),
                basic("root:"),
                basic("other:" + TestDatabase.PASSWORD),
                "Basic ?",
                "Basic")) {
            assertThat(Http.get(url, FORWARDED_FOR, "somewhere", "authorization", wrong)
                            .statusCode())
                    .as(wrong)
                    .isEqualTo(401);
        }
        assertThat(Http.get(url, FORWARDED_FOR, "somewhere", "authorization", LOGIN)
                        .statusCode())
                .isEqualTo(200);
    }

    @Test
    @Tag("soak")
    void aLoginTravelsOverTlsAndThePageOutlivesTheServers(@TempDir Path folder) throws Exception {
        TestCertificate pair = TestCertificate.create(folder, "proxy");
        String settings = """
                initial-shards: 1
                replica-sets: {one: {servers: ["%s"]}}
                proxy: {certificate: "%s", private-key: "%s"}""";
        try (TcpRelay relay = new TcpRelay(TestServers.one());
                TestDatabase database =
                        TestDatabase.create(settings.formatted(relay.address(), pair.certificate(), pair.key()));
                Router router = Router.open(database.settings(), metrics.registry());
                WebServer exposed = startAsIfExposed(router);
                WebServer local = WebServer.start(router, metrics, () -> 0)) {
            HttpRequest request = HttpRequest.newBuilder(
                            URI.create(exposed.url().replace("127.0.0.1", "localhost")))
                    .header("authorization", LOGIN)
                    .build();
            assertThat(request.uri()).hasScheme("https");
            HttpClient client = trusting(pair.certificate());
            assertThat(client.send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains(database.name());
            assertThat(client.send(HttpRequest.newBuilder(request.uri()).build(), HttpResponse.BodyHandlers.ofString())
                            .statusCode())
                    .isEqualTo(401);

            relay.cut();
            awaitText(local.url() + "ready", "no server answers");
            assertThat(Http.get(local.url() + "ready").statusCode()).isEqualTo(503);
            assertThat(Http.get(local.url() + "health").statusCode()).isEqualTo(200);
            assertThat(awaitText(local.url(), "Replica set one has no primary"))
                    .contains("tag down", "<b>s1</b>", "cannot lose a server without loss");
            assertThat(Http.get(local.url() + "metrics").body())
                    .containsPattern("shardrouter_server_up\\{.*} 0.0")
                    .containsPattern("shardrouter_set_lossless\\{.*} 0.0");
        }
    }

    private static HttpClient trusting(Path certificate) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(certificate)) {
            store.setCertificateEntry(
                    "proxy", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        return HttpClient.newBuilder().sslContext(tls).build();
    }

    private static String awaitText(String url, String text) {
        return await().atMost(PATIENCE).until(() -> Http.get(url).body(), body -> body.contains(text));
    }

    private static String basic(String login) {
        return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
    }
}
