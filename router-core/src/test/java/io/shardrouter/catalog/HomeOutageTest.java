package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.ddl.DdlRouter;
import io.shardrouter.local.LocalServer;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Placement;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Value;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.Processes;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a router can still do when home's servers freeze or die, and what it makes up for afterwards. */
@Tag("soak")
class HomeOutageTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Test
    void tablesWeightsAndIdsAreAtHandWithoutHome() throws SQLException {
        try (PrivateServers servers = new PrivateServers()) {
            LocalServer home = servers.start();
            LocalServer replica = servers.startReplicaOf(home);
            try (TestDatabase database =
                            TestDatabase.create("""
                            initial-shards: 2
                            replica-sets:
                              one: {servers: [{address: "%s"}, {address: "%s"}]}
                              two: {servers: [{address: "%s"}]}
                            tables: {orders: {shard-key: id}, tags: {shard-key: name}, lands: {type: broadcast}}
                            """.formatted(home.address(), replica.address(), TestServers.two()));
                    DdlRouter router = new DdlRouter(database.settings())) {
                router.ddl(
                        "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY)",
                        "CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY, o INT UNIQUE, FOREIGN KEY (o) REFERENCES orders (id))",
                        "CREATE TABLE lands (id INT PRIMARY KEY)",
                        "CREATE TABLE notes (land INT, FOREIGN KEY (land) REFERENCES lands (id))");

                assertThat(router.nextId("orders", 1)).isEqualTo(1);
                awaitReplicated(home, replica);

                Processes.freeze(home.processId().orElseThrow());
                assertThat(router.table("notes").placement()).isEqualTo(Placement.HOME);

                replica.kill();
                KeyHasher tags = router.table("tags").hasher();
                assertThat(NotLoaded.loading(() -> tags.forLookup(new Value.Text("日本"))))
                        .isPresent();
                assertThat(router.table("lands").referencedBy()).isEmpty();
                assertThat(router.table("tags").foreignKeys())
                        .hasSize(1)
                        .isEqualTo(router.table("orders").referencedBy());
                assertThat(router.table("tags").globalKeys().get(0).publicIndex())
                        .isNotNull();
                router.giveIds("orders", 9_000_000);
                assertThat(router.nextId("orders", 1000)).isEqualTo(2);
                await().atMost(PATIENCE)
                        .until(() -> System.nanoTime() - router.catalog().confirmedAt() > Presence.LEASE.toNanos());
                assertThat(router.catalog().isStale()).isFalse();

                home.kill();
                home.start();
                home.promote();
                await().atMost(PATIENCE)
                        .ignoreExceptions()
                        .until(() -> !router.table("lands").referencedBy().isEmpty());
                await().atMost(PATIENCE).until(() -> router.nextId("orders", 1) > 9_000_000);
            }
        }
    }

    private static void awaitReplicated(LocalServer primary, LocalServer replica) throws SQLException {
        try (Connection from = primary.connect();
                Connection to = replica.connect()) {
            String position = Sql.string(from, "SELECT @@gtid_executed");
            assertThat(Sql.string(to, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 60)", position))
                    .isEqualTo("0");
        }
    }
}
