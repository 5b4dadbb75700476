package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.Cluster;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterCommandTest {
    @TempDir
    Path folder;

    @Test
    @Tag("soak")
    void startsReplicatingServersStopsThemAndKeepsTheirData() throws Exception {
        Path dir = folder.resolve("a folder's name too long for a socket " + "x".repeat(100));
        int port = PrivateServers.freePorts(2);
        try {
            Run.of(
                            "cluster",
                            "up",
                            "--dir",
                            dir,
                            "--replica-sets=1",
                            "--first-port=" + port,
                            "--memory=128MB",
                            "--zones=no,007")
                    .succeeded();
            assertThat(Run.of("cluster", "status", "--dir", dir, "--json").json("servers"))
                    .extracting("address", "zone", "role", "bufferPoolBytes", "problem")
                    .containsExactly(
                            tuple("127.0.0.1:" + port, "no", "primary", 64 << 20, null),
                            tuple("127.0.0.1:" + (port + 1), "007", "replica", 64 << 20, null));
            Path config = dir.resolve("shard-router.yml");
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(config)))
                    .isEqualTo("rw-------");
            Settings settings = SettingsLoader.loadForProxy(config);
            assertThat(settings.proxy().users().get(0).password().reveal()).hasSize(24);
            execute(settings, 0, "CREATE DATABASE kept");
            String edited = Files.readString(config) + "# mine\n";
            Files.writeString(config, edited);

            Run.of("cluster", "up", "--dir", dir, "--replicas=2").failedWith("--replicas 1", "cannot change");
            assertThat(Run.of("cluster", "down", "--dir", dir).succeeded()).contains("Stopped 2 servers");
            assertThat(Run.of("cluster", "status", "--dir", dir).succeeded())
                    .contains("stopped")
                    .doesNotContain("running");

            assertThat(Run.of("cluster", "up", "--dir", dir).succeeded()).contains("primary", "replica", "64MB");
            execute(settings, 0, "CREATE TABLE kept.t (id INT PRIMARY KEY)");
            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptions()
                    .untilAsserted(() -> execute(settings, 1, "TABLE kept.t"));
            assertThat(config).hasContent(edited);
        } finally {
            Run.of("cluster", "down", "--dir", dir);
        }
    }

    @Test
    void aBusyPortIsNamedBeforeAnythingIsMade() throws IOException {
        int port = PrivateServers.freePorts(4);
        try (ServerSocket other = new ServerSocket(port + 2, 1, InetAddress.getLoopbackAddress())) {
            Run.of("cluster", "up", "--dir", folder, "--first-port", port)
                    .failedWith("Port " + other.getLocalPort(), "--first-port");
        }
        Run.of("cluster", "status", "--dir", folder).failedWith("There is no cluster in");
    }

    @Test
    void aFolderHasOneUserAtATime() {
        try (Cluster other = new Cluster(folder, progress -> {})) {
            other.lock();
            Run.of("cluster", "up", "--dir", folder).failedWith("Another shard-router process");
        }
    }

    @Test
    void badOptionsAreExplained() {
        Run.of("cluster", "up", "--dir", folder, "--memory", "lots").failedWith("--memory", "64MB");
        Run.of("cluster", "up", "--dir", folder, "--replica-sets", "0").failedWith("1 or more replica sets");
        Run.of("cluster", "up", "--dir", folder, "--first-port", "65535").failedWith("between 1 and 65535");
        Run.of("cluster", "up", "--dir", folder, "--database", "a__b").failedWith("a__b");
        Run.of("cluster", "dwon").failedWith("down");
        Run.of("cluster").failedWith("up", "status", "down");
    }

    private static void execute(Settings settings, int server, String sql) throws SQLException {
        String url = "jdbc:mysql://" + settings.replicaSets().get(0).servers().get(server);
        try (Connection connection = DriverManager.getConnection(
                url, settings.username(), settings.password().reveal())) {
            connection.createStatement().execute(sql);
        }
    }
}
