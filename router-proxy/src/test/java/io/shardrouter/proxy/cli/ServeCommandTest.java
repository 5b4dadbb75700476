package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.proxy.web.Http;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServeCommandTest {
    @TempDir
    Path folder;

    @Test
    void servesQuietlyAndLetsATransactionEndWhenToldToStop() throws Exception {
        Files.writeString(folder.resolve("application.yml"), "someone else's: [");
        try (TestDatabase database = TestDatabase.create("tables: {orders: {shard-key: id}}");
                Child proxy = Child.shardRouter(folder, "serve", "--config", database.configFile())) {
            String address = proxy.awaitOutput("Serving \\w+ on (\\S+)\\n");
            String page = proxy.awaitOutput("Status page: (\\S+)\\n");
            assertThat(Http.get(page + "ready").statusCode()).isEqualTo(200);
            try (Connection client = DriverManager.getConnection(
                            "jdbc:mysql://" + address + "/" + database.name() + "?allowPublicKeyRetrieval=true",
                            TestDatabase.USER,
                            TestDatabase.PASSWORD);
                    Statement statement = client.createStatement()) {
                statement.execute("CREATE TABLE orders (id INT PRIMARY KEY)");
                statement.execute("BEGIN");
                statement.execute("INSERT INTO orders VALUES (1)");
                proxy.terminate();
                proxy.awaitOutput("(Stopping)");
                assertThat(Http.get(page + "ready").statusCode()).isEqualTo(503);
                assertThat(Http.get(page + "health").statusCode()).isEqualTo(200);
                statement.execute("COMMIT");
            }
            assertThat(proxy.exitsWith(0).lines())
                    .containsExactly(
                            "Serving " + database.name() + " on " + address, "Status page: " + page, "Stopping");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"listen", "http"})
    void aBusyPortIsNamed(String key) throws Exception {
        try (ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                TestDatabase database =
                        TestDatabase.create("proxy: {" + key + ": '127.0.0.1:" + other.getLocalPort() + "'}")) {
            Run.of("serve", "--config", database.configFile()).failedWith(":" + other.getLocalPort(), "proxy." + key);
        }
    }

    @Test
    void aServerThatIsDownAndMissingUsersAreNamed() throws Exception {
        String nowhere = "127.0.0.1:" + PrivateServers.freePorts(1);
        String settings = """
                shard-router:
                  database: shop
                  username: root
                  replica-sets: {one: {servers: ["%s"]}}
                  writes: {primary-wait: 0s}
                """.formatted(nowhere);
        Path config = Files.writeString(folder.resolve("router.yml"), settings);
        Run.of("serve", "--config", config).failedWith("router.yml", "proxy.users");
        Files.writeString(config, settings + "  proxy: {listen: '127.0.0.1:0', users: [{name: app, password: x}]}");
        Run.of("serve", "--config", config).failedWith(nowhere);
    }
}
