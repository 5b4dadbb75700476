package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Server;
import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A primary and its replica, neither with {@code local_infile}, that lag, restart, purge and change places. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ServerFaultsTest {
    private static final String TABLE = "t (id INT PRIMARY KEY, k INT, body LONGBLOB)";
    private static final PrivateServers SERVERS = new PrivateServers();
    private static LocalServer primary;
    private static LocalServer replica;

    @BeforeAll
    static void start() throws SQLException {
        List<LocalServer> both = SERVERS.start(2, "local-infile=OFF", "max-allowed-packet=1M");
        primary = both.get(0);
        replica = both.get(1);
        replica.replicateFrom(primary);
    }

    @AfterAll
    static void stop() {
        SERVERS.close();
    }

    private static Rig rig(List<Server> one, List<Server> two, int targets) throws SQLException {
        Rig rig = new Rig(one, two, 1, targets, TABLE);
        rig.run(Rig.fill("t", 200, "n, n, 'first'"));
        return rig;
    }

    private static Rig fromOurs() throws SQLException {
        return rig(
                List.of(PrivateServers.serverOf(primary), PrivateServers.serverOf(replica)),
                List.of(TestServers.two()),
                1);
    }

    private static Rig toOurs() throws SQLException {
        return rig(
                List.of(TestServers.one()),
                List.of(PrivateServers.serverOf(primary), PrivateServers.serverOf(replica)),
                1);
    }

    private static void awaitReplica() throws SQLException {
        try (Connection from = primary.connect();
                Connection to = replica.connect()) {
            String written = Jdbc.column(from, "SELECT @@GLOBAL.gtid_executed").get(0);
            assertThat(Jdbc.number(to, "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + written + "', 120)"))
                    .isZero();
        }
    }

    @Test
    void theCopyReadsAReplicaAndTheComparisonFindsWhereThatHasDrifted() throws Exception {
        try (Rig rig = fromOurs()) {
            awaitReplica();
            replica.execute(
                    "SET GLOBAL super_read_only = OFF",
                    "SET sql_log_bin = 0",
                    "UPDATE " + rig.sources.get(0).schema() + ".t SET body = 'drifted'",
                    "SET GLOBAL super_read_only = ON");
            await().atMost(Rig.LONG).until(() -> rig.topology.status().stream().allMatch(it -> it.lag() != null));
            LiveCopy migration = rig.open(Paces.withMaxReplicaLag(Rig.SMALL_CHUNKS, Rig.LONG));
            migration.copy();
            assertThat(Jdbc.column(rig.on(rig.targets.get(0)), "SELECT DISTINCT body FROM t"))
                    .containsExactly("drifted");
            migration.verify();
            rig.assertFollowed(migration);
        }
    }

    @Test
    void aReplicaThatIsBehindOnEitherSideSlowsTheJobAndOneOfATargetDelaysTheCutOver() throws Exception {
        for (boolean ofTarget : List.of(false, true)) {
            try (Rig rig = ofTarget ? toOurs() : fromOurs();
                    Connection blocker = replica.connect()) {
                awaitReplica();
                Jdbc.run(blocker, "FLUSH TABLES WITH READ LOCK");
                primary.execute("CREATE TABLE " + rig.name + ".anything (id INT PRIMARY KEY)");
                CopySpec.Options options = Paces.withMaxReplicaLag(Rig.SMALL_CHUNKS, Duration.ofSeconds(1));
                await().atMost(Rig.LONG)
                        .until(() -> rig.topology.status().stream()
                                .anyMatch(it -> ReplicaLag.isRunning(it) && !ReplicaLag.isFresh(it, options)));
                LiveCopy migration = rig.open(options);
                Future<?> copying = Rig.inBackground(migration::copy);
                await().atMost(Rig.LONG)
                        .until(() ->
                                String.valueOf(migration.progress().note()).contains(replica.address() + " is behind"));
                Jdbc.run(blocker, "UNLOCK TABLES");
                Rig.join(copying);
                migration.verify();

                Jdbc.run(blocker, "FLUSH TABLES WITH READ LOCK");
                rig.run("DELETE FROM t WHERE id < 9");
                rig.assertFollowed(migration);
                assertThat(migration.catchUp(ofTarget ? Duration.ofMillis(200) : Rig.LONG))
                        .isEqualTo(!ofTarget);
                Jdbc.run(blocker, "UNLOCK TABLES");
                assertThat(migration.catchUp(Rig.LONG)).isTrue();
            }
        }
    }

    @Test
    void aCommitThatIsLoggedButNotYetVisibleIsWaitedFor() throws Exception {
        try (Rig rig = fromOurs()) {
            LiveCopy migration = rig.verified();
            primary.execute(
                    "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'",
                    "SET GLOBAL rpl_semi_sync_source_timeout = 600000",
                    "SET GLOBAL rpl_semi_sync_source_enabled = ON");
            Future<?> commit = Rig.inBackground(() -> rig.run("UPDATE t SET body = 'second'"));
            try {
                await().atMost(Rig.LONG)
                        .until(() -> String.valueOf(migration.progress().note()).contains("not been committed"));
            } finally {
                primary.execute("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
            }
            Rig.join(commit);
            rig.assertFollowed(migration);
        }
    }

    @Test
    void aBrokenReaderGoesOnWhereItWasUnlessTheBinlogIsPurged() throws Exception {
        try (TcpRelay relay = new TcpRelay(PrivateServers.serverOf(primary));
                Rig rig = rig(List.of(Rig.serverAt(relay)), List.of(TestServers.two()), 1)) {
            LiveCopy migration = rig.verified();
            String table = rig.sources.get(0).schema() + ".t";
            if (knowsTags()) {
                rig.run(
                        "SET gtid_next = 'AUTOMATIC:a_tag'",
                        "DELETE FROM t WHERE id = 1",
                        "DELETE FROM t WHERE id = 2");
                rig.assertFollowed(migration);
            }
            relay.cut();
            primary.execute(
                    "SET GLOBAL binlog_checksum = NONE",
                    "DELETE FROM " + table + " WHERE id < 10",
                    "SET GLOBAL binlog_checksum = CRC32",
                    "DELETE FROM " + table + " WHERE id < 20");
            relay.heal();
            rig.assertFollowed(migration);

            relay.cut();
            primary.execute("DELETE FROM " + table + " WHERE id < 30", "FLUSH BINARY LOGS");
            awaitReplica();
            try (Connection connection = primary.connect()) {
                // A file stays for as long as anybody reads it.
                await().atMost(Rig.LONG).until(() -> {
                    List<String> files = Jdbc.column(connection, "SHOW BINARY LOGS");
                    Jdbc.run(connection, "PURGE BINARY LOGS TO '" + files.get(files.size() - 1) + "'");
                    return files.size() == 1;
                });
            }
            relay.heal();
            rig.assertComparesAgain(migration);
        }
    }

    private static boolean knowsTags() throws SQLException {
        try (Connection connection = primary.connect()) {
            return !Jdbc.column(connection, "SELECT VERSION()").get(0).startsWith("8.0");
        }
    }

    @Test
    void aRowThatNoPacketCanHoldStopsTheJob() throws Exception {
        try (Rig rig = toOurs()) {
            rig.run("UPDATE t SET body = REPEAT('x', 2000000) WHERE id = 77");
            Rig.assertStops(rig::verified, Reason.NEEDS_REPAIR, "[77] of t", "max_allowed_packet");
        }
    }

    @Test
    @Tag("soak")
    void aServerThatStaysAwayStopsTheJob() throws Exception {
        try (Rig rig = rig(List.of(TestServers.one()), List.of(TestServers.two()), 1);
                TcpRelay relay = new TcpRelay(TestServers.two());
                Topology relayed = new Topology(rig.through(relay));
                LiveCopy migration = new LiveCopies(rig.through(relay), relayed, rig.name)
                        .open(rig.nextSpec(Paces.withPatience(Rig.SMALL_CHUNKS, Duration.ofMillis(100))))) {
            relay.cut();
            Rig.assertStops(migration::copy, Reason.UNAVAILABLE, "Resume the job");
        }
    }

    @Test
    void aRestartOfASourceOrATargetIsSurvivedAndMakesTheJobCompareAgain() throws Exception {
        try (Rig from = fromOurs();
                Rig to = toOurs()) {
            LiveCopy outwards = from.verified();
            LiveCopy inwards = to.verified();
            primary.kill();
            to.run("UPDATE t SET body = 'meanwhile' WHERE id < 50");
            primary.start();
            // As if the crash had lost commits.
            primary.execute("DELETE FROM " + to.targets.get(0).schema() + ".t WHERE id > 150");
            primary.execute("DELETE FROM " + from.sources.get(0).schema() + ".t WHERE id > 150");
            from.assertComparesAgain(outwards);
            to.assertComparesAgain(inwards);
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aPromotionThatLosesCommitsTakesThemFromTheTargetsToo() throws Exception {
        try (Rig rig = fromOurs()) {
            LiveCopy migration = rig.verified();
            awaitReplica();
            replica.execute("STOP REPLICA");
            rig.run("UPDATE t SET body = 'lost'");
            rig.assertFollowed(migration);
            primary.kill();
            replica.promote();
            rig.assertComparesAgain(migration);
            rig.run("DELETE FROM t WHERE id < 9");
            rig.assertFollowed(migration);
        }
    }
}
