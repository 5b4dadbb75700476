package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.PrivateServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code switchover} and {@code promote} on a set with Group Replication. */
@Tag("soak")
class GroupPrimarySoakTest {
    @Test
    void theGroupChangesItsPrimaryByItsOwnMeans(@TempDir Path folder) throws Exception {
        try (PrivateServers servers = new PrivateServers()) {
            List<LocalServer> group =
                    servers.startGroup(3, "innodb-buffer-pool-size=32M").servers();
            Path config = Files.writeString(folder.resolve("shard-router.yml"), """
                    shard-router:
                      database: bank
                      username: root
                      replica-sets: {one: {servers: [{address: "%s"}, {address: "%s"}, {address: "%s"}]}}
                    """.formatted(
                            group.stream().map(LocalServer::address).toArray()));
            try (ShardRouterDataSource router = ShardRouterDataSource.open(config);
                    Connection client = router.getConnection()) {
                Jdbc.run(client, "CREATE TABLE notes (id INT PRIMARY KEY AUTO_INCREMENT)");
                Run.of("promote", "one", "--config", config).failedWith("elects by itself");
                try (Load load = new Load(2, (worker, random) -> {
                    try (Connection writer = router.getConnection()) {
                        Jdbc.run(
                                writer, "BEGIN", "SELECT COUNT(*) FROM notes", "INSERT INTO notes VALUES ()", "COMMIT");
                    }
                })) {
                    load.awaitSteps(20);
                    System.out.println(Run.of(
                                    "switchover",
                                    "one",
                                    "--to",
                                    group.get(1).address(),
                                    "--wait",
                                    60,
                                    "--hold",
                                    3000,
                                    "--config",
                                    config)
                            .succeeded());
                    load.awaitSteps(20);
                }
                assertThat(FailoverRig.value(group.get(1), "SELECT @@read_only"))
                        .isEqualTo("0");

                group.get(0).kill();
                group.get(1).kill();
                Run.of("promote", "one", "--config", config).failedWith("lost its majority", "--accept-loss");
                assertThat(Run.of("promote", "one", "--accept-loss", "--config", config)
                                .succeeded())
                        .contains(group.get(2).address() + " is now the primary");
                await().ignoreExceptions().untilAsserted(() -> Jdbc.run(client, "INSERT INTO notes VALUES ()"));
            }
        }
    }
}
