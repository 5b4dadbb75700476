package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DevCommandTest {
    @TempDir
    Path folder;

    @Test
    void servesTheShopStopsItsServersAndKeepsTheData() throws Exception {
        Path data = folder.resolve(".shard-router/dev");
        int port = PrivateServers.freePorts(5);
        try (Child dev = Child.shardRouter(folder, "dev", "--port", port + 4, "--first-port", port)) {
            try (Connection client = connect(dev);
                    Statement statement = client.createStatement()) {
                for (String example : SampleShop.EXAMPLES.lines().toList()) {
                    assertThat(statement.executeQuery(example).next())
                            .as(example)
                            .isTrue();
                }
                assertThat(count(statement, "orders")).isEqualTo(SampleShop.ORDERS);
                statement.execute("INSERT INTO customers (name) VALUES ('Kept')");
            }
            assertThat(Run.of("status", "--json", "--config", data.resolve("shard-router.yml"))
                            .json("servers"))
                    .extracting("role")
                    .containsExactly("primary", "replica", "primary", "replica");
            dev.terminate();
            assertThat(dev.exitsWith(0)).contains("-P" + (port + 4), "The data stays");
        }
        assertThat(Run.of("cluster", "status", "--json", "--dir", data).json("servers"))
                .extracting("state")
                .containsOnly("stopped");

        try (Child dev = Child.shardRouter(folder, "dev", "--port", 0);
                Connection client = connect(dev)) {
            assertThat(count(client.createStatement(), "customers")).isEqualTo(SampleShop.CUSTOMERS + 1);
        }
    }

    @Test
    void aBusyPortIsNamedBeforeServersAreMade() throws IOException {
        try (ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Run.of("dev", "--dir", folder, "--port", other.getLocalPort())
                    .failedWith("Port " + other.getLocalPort(), "--port");
        }
        assertThat(folder.resolve("shard-router.yml")).doesNotExist();
    }

    private static Connection connect(Child dev) throws IOException, SQLException {
        String port = dev.awaitOutput("-h127.0.0.1 -P(\\d+) -uapp -papp shop");
        return DriverManager.getConnection(
                "jdbc:mysql://127.0.0.1:" + port + "/shop?allowPublicKeyRetrieval=true", "app", "app");
    }

    private static int count(Statement statement, String table) throws SQLException {
        try (ResultSet row = statement.executeQuery("SELECT COUNT(*) FROM " + table)) {
            row.next();
            return row.getInt(1);
        }
    }
}
