package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.Jdbc.errorCode;
import static io.shardrouter.proxy.frontend.Jdbc.run;
import static io.shardrouter.proxy.frontend.Jdbc.value;
import static io.shardrouter.testing.TestDatabase.PASSWORD;
import static io.shardrouter.testing.TestDatabase.USER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.proxy.backend.TestCertificate;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Capability;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LoginTest {
    @TempDir
    static Path folder;

    private static TestCertificate tls;
    private static TestProxy proxy;

    @BeforeAll
    static void start() throws Exception {
        tls = TestCertificate.create(folder, "proxy");
        proxy = TestProxy.start("""
                proxy:
                  certificate: "%s"
                  private-key: "%s"
                  users: [{name: %s, password: %s}, {name: second, password: two}, {name: open, password: ""}]
                """.formatted(tls.certificate(), tls.key(), USER, PASSWORD));
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @ParameterizedTest
    @CsvSource({
        "caching_sha2_password, DISABLED",
        "caching_sha2_password, REQUIRED",
        "mysql_native_password, DISABLED",
        "mysql_native_password, REQUIRED",
        "sha256_password, REQUIRED"
    })
    void onlyTheRightPasswordLogsIn(String plugin, String sslMode) throws SQLException {
        String options = "defaultAuthenticationPlugin=%s&sslMode=%s".formatted(plugin, sslMode);
        try (Connection connection = proxy.connect(options);
                Connection open = proxy.connect(options + "&user=open&password=")) {
            assertThat(value(connection, "SELECT USER()")).isEqualTo("app@127.0.0.1");
            assertThat(value(open, "SELECT USER()")).isEqualTo("open@127.0.0.1");
        }
        for (String wrong : new String[] {
            "password=two", "password=", "user=nobody", "user=nobody&password=", "user=root&password=", "user=open"
        }) {
            assertThat(errorCode(() -> proxy.connect(options + "&" + wrong)))
                    .as(wrong)
                    .isEqualTo(1045);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aProofInTheFirstPacketIsEnough(AuthPlugin plugin) throws IOException {
        try (RawClient client = new RawClient(proxy.port())) {
            assertThat(client.logIn(USER, PASSWORD, "", Capability.COMMON, plugin))
                    .startsWith(0);
        }
    }

    @Test
    void aClientCanCheckTheCertificate() throws SQLException {
        try (Connection connection = proxy.connectMariaDb("sslMode=verify-ca&serverSslCert=" + tls.certificate())) {
            assertThat(value(connection, "SELECT REPEAT('x', 3000000)")).hasSize(3_000_000);
        }
    }

    @Test
    void tlsCanBeRequired() throws SQLException {
        try (TestProxy strict = proxy.another("proxy: {require-tls: true}");
                Connection encrypted = strict.connect("sslMode=REQUIRED")) {
            assertThat(encrypted.isValid(60)).isTrue();
            assertThat(errorCode(strict::connect)).isEqualTo(3159);
        }
    }

    @Test
    void aChangeOfUserStartsAfreshAndNeedsThePassword() throws SQLException {
        try (Connection connection = proxy.connect()) {
            run(connection, "SET @secret = 1", "BEGIN");
            connection.unwrap(JdbcConnection.class).changeUser("second", "two");

            assertThat(value(connection, "SELECT CONCAT_WS(' ', USER(), @secret)"))
                    .isEqualTo("second@127.0.0.1");
            assertThat(errorCode(() -> connection.unwrap(JdbcConnection.class).changeUser(USER, "two")))
                    .isEqualTo(1045);
            assertThat(connection.isValid(60)).isFalse();
        }
    }

    @Test
    void listensOnLoopbackAndHasNoUserUnlessTold() {
        var settings = SettingsLoader.parse(
                "shard-router: {database: a, username: b, replica-sets: {one: {servers: [{address: '127.0.0.1:1'}]}}}");
        assertThat(settings.proxy().listen().host()).isEqualTo("127.0.0.1");
        assertThat(settings.proxy().users()).isEmpty();
    }

    @Test
    void aFailedStartNamesItsSetting() {
        assertThatThrownBy(() -> proxy.another("proxy: {listen: '127.0.0.1:%d'}".formatted(proxy.port())))
                .hasMessageContaining("proxy.listen");
        assertThatThrownBy(() -> proxy.another("proxy: {private-key: '%s'}".formatted(tls.certificate())))
                .hasMessageContaining("proxy.private-key");
    }
}
