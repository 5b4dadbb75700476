package io.shardrouter.topology;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Load;
import io.shardrouter.topology.Zones.Site;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What must hold of reads and promotions through either front end. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
public abstract class ReplicaScenarios extends ReplicaFixture {
    @Test
    void eachKindOfReadFindsItsServer() throws Exception {
        Front front = router("");
        awaitReadsOn(front, zones.near);
        String port = portFor(keys[0]);
        String scatter = "SELECT DISTINCT @@port FROM notes WHERE id IN (%s)"
                .formatted(
                        IntStream.of(keys).limit(20).mapToObj(Integer::toString).collect(Collectors.joining(",")));
        Map<String, Site> expected = new LinkedHashMap<>();
        expected.put(port, zones.near);
        expected.put(scatter, zones.near);
        expected.put("START TRANSACTION READ ONLY; " + port, zones.near);
        expected.put("SET SESSION TRANSACTION READ ONLY; SET autocommit = 0; " + scatter, zones.near);
        expected.put("BEGIN; " + port, zones.primary);
        expected.put(port + " FOR SHARE", zones.primary);
        expected.put("SELECT @@port * GET_LOCK('x', 5)", zones.primary);
        expected.put("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY; BEGIN; " + port, zones.primary);
        expected.put("SET shard_router_consistency = 'primary'; " + port, zones.primary);
        expected.put("/* shard-router: consistency=primary */ " + scatter, zones.primary);
        for (Map.Entry<String, Site> script : expected.entrySet()) {
            // A busy machine can make a probe late, and a read take a detour.
            await(script.getKey())
                    .atMost(Zones.PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .until(() -> lastNumber(front, script.getKey())
                            == script.getValue().port());
        }
        // A scatter's connections come back once their snapshots have ended, after the client has its answer.
        await().untilAsserted(() ->
                assertThat(meters.get("shardrouter.pool.idle").gauges()).anyMatch(idle -> idle.value() > 0));
        assertThat(meters.counter("shardrouter.reads", "outcome", "near").count())
                .isPositive();
        assertThat(meters.get("shardrouter.statements")
                        .tag("server", zones.near.relay().address())
                        .timers())
                .isNotEmpty();
    }

    private static long lastNumber(Front front, String script) throws SQLException {
        String[] statements = script.split("; ", -1);
        try (Connection connection = front.connect()) {
            run(connection, Arrays.copyOf(statements, statements.length - 1));
            return number(connection, statements[statements.length - 1]);
        }
    }

    @Test
    protected void aWriteMovesOnlyItsOwnKeyAndATokenCarriesIt() throws Exception {
        Front writer = router("reads: {max-lag: 60s}");
        Front stranger = router("reads: {max-lag: 60s, consistency: eventual}");
        awaitReadsOn(writer, zones.near);
        awaitReadsOn(stranger, zones.near);
        await().until(() ->
                !writer.router().topology().set("one").otherRouters().mayMissCommits());
        String version = versionOf(keys[1]);
        long old = writer.number(version + " FOR SHARE");
        try (Connection stall = zones.near.stall();
                Connection connection = writer.connect()) {
            run(connection, raise(keys[1]));
            awaitReadsOn(writer, zones.near);
            assertThat(writer.number(version)).isEqualTo(old + 1);
            assertThat(lastNumber(writer, "START TRANSACTION READ ONLY; " + version))
                    .isEqualTo(old + 1);
            assertThat(writer.number("SELECT SUM(version) FROM notes"))
                    .isEqualTo(writer.number("SELECT SUM(version) FROM notes FOR SHARE"));
            await().until(() -> writer.number("/* shard-router: consistency=eventual */ " + version) == old);
            await().until(() -> stranger.number(version) == old);

            String token = column(connection, "SELECT @@shard_router_token").get(0);
            assertThat(lastNumber(stranger, "SET shard_router_token = '" + token + "'; " + version))
                    .isEqualTo(old + 1);
            assertThat(error(connection, "SET shard_router_token = 'nonsense'").getErrorCode())
                    .isEqualTo(1231);
            run(stall, "UNLOCK TABLES");
        }
        await().atMost(Zones.PATIENCE).until(() -> writer.number(portFor(keys[1])) == zones.near.port());
    }

    @Test
    protected void aClientReadsItsWriteThroughAnyRouter() throws Exception {
        Front writer = router("reads: {max-lag: 60s}");
        Front reader = router("reads: {max-lag: 60s}");
        awaitReadsOn(reader, zones.near);
        try (Connection writes = writer.connect();
                Connection reads = reader.connect()) {
            long version = number(writes, versionOf(keys[6]) + " FOR SHARE");
            for (int i = 0; i < 100; i++) {

                try (Connection stall = i == 90 ? zones.near.stall() : null) {
                    run(
                            writes,
                            i % 2 == 0
                                    ? new String[] {raise(keys[6])}
                                    : new String[] {"BEGIN", raise(keys[6]), raise(otherKey), "COMMIT"});
                    assertThat(number(reads, versionOf(keys[6]))).isEqualTo(++version);
                }
            }
        }
        await().atMost(Zones.PATIENCE).until(() -> {
            writer.run(raise(keys[6]));
            return reader.number(portFor(keys[6])) == zones.near.port();
        });
    }

    @Test
    protected void aReportKeepsToItsReplicaAndIsWholeWhileTransfersCommit() throws Exception {
        Front front = router("");
        awaitReadsOn(front, zones.near);
        String report = "SELECT SUM(balance) * 100000 + MAX(IF(@@port = %d, 0, @@port)) FROM wallets"
                .formatted(zones.other.port());
        try (Load load = new Load(2, (worker, random) -> transfer(front, random, new HashSet<>()))) {
            load.awaitSteps(5);
            AtomicLong onReplica = new AtomicLong();
            await().atMost(Zones.PATIENCE).pollInterval(Duration.ofMillis(1)).until(() -> {
                long port = lastNumber(front, "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT; " + report);
                assertThat(port).isIn((long) zones.near.port(), (long) zones.primary.port());
                return onReplica.addAndGet(port == zones.near.port() ? 1 : -1) >= 8;
            });
        }
        front.run("DELETE FROM transfers", "UPDATE wallets SET balance = 0");
    }

    @Test
    protected void noReadIsStaleWhileReplicasStall() throws Exception {
        assertThat(writeThenRead(2000)).as("reads on replicas").isPositive();
    }

    @Test
    @Tag("soak")
    void aReplicaThatIsUnfitGetsNoReadsAndReturnsByItself() throws Exception {
        Front front = router("reads: {max-lag: 2s}");
        awaitReadsOn(front, zones.near);
        try (Connection reader = front.connect();
                Load reads = new Load(
                        1,
                        (worker, random) -> number(
                                reader, random.nextBoolean() ? versionOf(keys[2]) : "SELECT COUNT(*) FROM notes"))) {
            for (Runnable fault : List.<Runnable>of(zones.near.relay()::freeze, zones.near.relay()::cut)) {
                fault.run();
                reads.awaitSteps(5);
                awaitReadsOn(front, zones.far);
                zones.heal();
                awaitReadsOn(front, zones.near);
            }
        }
        zones.near.mysql().execute("STOP REPLICA SQL_THREAD");
        awaitReadsOn(front, zones.far);
        zones.near.mysql().execute("START REPLICA");
        awaitReadsOn(front, zones.near);
        try (Connection stall = zones.near.stall()) {
            front.run(raise(keys[2]));
            awaitReadsOn(front, zones.far);
            run(stall, "UNLOCK TABLES");
        }
        awaitReadsOn(front, zones.near);
    }

    @Test
    protected void withoutZonesLatencyDecides() throws Exception {
        zones.primary.relay().delay(Duration.ofMillis(20));
        zones.near.relay().delay(Duration.ofMillis(20));
        Front front = router(zones.settings("", false));
        awaitReadsOn(front, zones.far);
        zones.far.relay().delay(Duration.ofMillis(20));
        zones.near.relay().heal();
        awaitReadsOn(front, zones.near);
    }

    @Test
    void replicasServeWhileThePrimaryIsDownAndWritesWaitForIt() throws Exception {
        Front front = router("reads: {max-lag: 60s}\nwrites: {primary-wait: 60s}");
        awaitReadsOn(front, zones.near);
        zones.primary.relay().cut();
        await().atMost(Zones.PATIENCE)
                .until(() -> front.router().topology().set("one").primary() == null);
        CompletableFuture<Long> write = CompletableFuture.supplyAsync(() -> {
            try {
                return lastNumber(front, raise(keys[3]) + "; SELECT ROW_COUNT()");
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
        assertThat(front.number(portFor(keys[0]))).isEqualTo(zones.near.port());
        assertThat(front.number("SELECT COUNT(*) FROM notes")).isEqualTo(1000);
        assertThat(write).isNotDone();
        zones.heal();
        assertThat(write.get()).isOne();
    }

    @Test
    void aDeadHomeSetDoesNotStopTheOthers() throws Exception {
        Front front = router("writes: {primary-wait: 1s}");
        awaitReadsOn(front, zones.near);
        String others = IntStream.of(front.keysOn("two", "notes", 20))
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));
        List.of(zones.primary, zones.near, zones.far)
                .forEach(site -> site.relay().cut());
        try (Connection connection = front.connect()) {
            assertThat(error(connection, versionOf(keys[0])).getMessage()).contains("Replica set one");
            long old = number(connection, versionOf(otherKey));
            run(
                    connection,
                    "SET time_zone = '+01:00'",
                    "BEGIN",
                    raise(otherKey),
                    "COMMIT",
                    raise(otherKey),
                    "SELECT 1");
            assertThat(number(connection, versionOf(otherKey))).isEqualTo(old + 2);
            assertThat(number(connection, "SELECT COUNT(*) FROM notes WHERE id IN (" + others + ")"))
                    .isEqualTo(20);
            try (PreparedStatement prepared = connection.prepareStatement("SELECT version FROM notes WHERE id = ?")) {
                assertThat(prepared.getMetaData().getCatalogName(1)).isEqualTo("notes");
            }
        }
    }

    @Test
    protected void twoWritableServersStopTheirSetsWrites() throws Exception {
        Front front = router("");
        zones.far.mysql().execute("SET GLOBAL read_only = OFF");
        try (Connection connection = front.connect()) {
            await().atMost(Zones.PATIENCE)
                    .until(() -> front.router().topology().set("one").primary() == null);
            assertThat(error(connection, raise(keys[0])).getMessage())
                    .contains("both writable", zones.far.relay().address());
            run(connection, raise(otherKey));
        } finally {
            zones.far.mysql().execute("SET GLOBAL super_read_only = ON");
        }
        await().atMost(Zones.PATIENCE).ignoreExceptions().untilAsserted(() -> front.run(raise(keys[4])));
    }

    @Test
    protected void aCommitWaitsForItsCopy() throws Exception {
        Front front = router("writes: {durability: other-zone, durability-timeout: 2s}");
        long old = front.number(versionOf(keys[5]) + " FOR SHARE");
        try (Connection connection = front.connect();
                Connection nearStall = zones.near.stall()) {
            zones.far.catchUpWith(zones.primary);
            run(connection, raise(keys[5]));
            try (Connection far = zones.far.stall()) {
                String shard = front.router().catalog().layout().shards().shards().stream()
                        .filter(it -> it.replicaSet().equals("one"))
                        .map(it -> "SELECT version FROM %s.notes WHERE id = %d".formatted(it.schema(), keys[5]))
                        .collect(Collectors.joining(" UNION "));
                assertThat(number(far, shard)).isEqualTo(old + 1);
                SQLException error = error(connection, "BEGIN", raise(keys[5]), "COMMIT");
                assertThat(error.getErrorCode()).isEqualTo(ErrorCode.COMMITTED_NOT_COPIED.number());
            }
            assertThat(number(connection, versionOf(keys[5]))).isEqualTo(old + 2);
            run(nearStall, "UNLOCK TABLES");
        }
    }

    @Test
    void aPlannedSwitchFailsNoAutocommitStatement() throws Exception {
        Front front = router("writes: {primary-wait: 60s}");
        front.run("UPDATE notes SET version = 0");
        AtomicLong raised = new AtomicLong();
        try (Load load = new Load(4, (worker, random) -> {
            try (Connection connection = front.connect()) {
                int key = keys[4 * random.nextInt(50) + worker];
                long old = number(connection, versionOf(key));
                boolean across = worker == 0;
                run(connection, raise(key) + (across ? " OR id = " + otherKey : ""));
                raised.addAndGet(across ? 2 : 1);
                assertThat(number(connection, versionOf(key))).isEqualTo(old + 1);
            }
        })) {
            load.awaitSteps(100);
            zones.switchOver(zones.primary, zones.near);
            load.awaitSteps(100);
            zones.switchOver(zones.near, zones.primary);
            load.awaitSteps(100);
        }
        assertThat(front.number("SELECT SUM(version) FROM notes")).isEqualTo(raised.get());
    }

    /** Last, since the old primary may hold commits that nobody was told of, and cannot rejoin. */
    @Test
    @Order(Integer.MAX_VALUE)
    void aPromotionUnderSemiSynchronousReplicationLosesAndTearsNothing() throws Exception {
        Front front = router("writes: {primary-wait: 60s}");
        Set<String> acknowledged = ConcurrentHashMap.newKeySet();
        zones.near.mysql().execute("SET GLOBAL rpl_semi_sync_replica_enabled = ON", "STOP REPLICA", "START REPLICA");
        zones.far.mysql().execute("STOP REPLICA");
        zones.primary
                .mysql()
                .execute("SET GLOBAL rpl_semi_sync_source_timeout = 600000, GLOBAL rpl_semi_sync_source_enabled = ON");
        try (Load load = new Load(4, (worker, random) -> transfer(front, random, acknowledged))) {
            await().atMost(Zones.PATIENCE).until(() -> acknowledged.size() > 100 || load.steps() > 100_000);
            zones.primary.mysql().kill();
            try (Connection near = zones.near.mysql().connect()) {
                run(near, "STOP REPLICA IO_THREAD");
                run(
                        near,
                        "DO WAIT_FOR_EXECUTED_GTID_SET((SELECT received_transaction_set FROM performance_schema.replication_connection_status), 60)");
            }
            zones.lead(zones.near);
            int before = acknowledged.size();
            await().atMost(Zones.PATIENCE).until(() -> acknowledged.size() > before + 100);
        }
        try (Connection audit = front.connect()) {
            for (Site site : List.of(zones.near, zones.other)) {
                try (Connection direct = site.mysql().connect()) {
                    await().atMost(Zones.PATIENCE)
                            .until(() -> column(direct, "XA RECOVER").isEmpty());
                }
            }
            run(audit, "SET shard_router_consistency = 'primary'");
            assertThat(new HashSet<>(column(audit, "SELECT id FROM transfers"))).containsAll(acknowledged);
            assertThat(column(audit, """
                    SELECT w.id FROM wallets w WHERE balance <> (SELECT COUNT(*) FROM transfers WHERE payee = w.id)
                    - (SELECT COUNT(*) FROM transfers WHERE payer = w.id)""")).isEmpty();
        }
    }

    private static void transfer(Front front, Random random, Set<String> acknowledged) throws SQLException {
        long id = random.nextLong() >>> 2;
        int payer = 1 + random.nextInt(50);
        int payee = 51 + random.nextInt(50);
        try (Connection connection = front.connect()) {
            run(
                    connection,
                    "BEGIN",
                    "UPDATE wallets SET balance = balance - 1 WHERE id = " + payer,
                    "UPDATE wallets SET balance = balance + 1 WHERE id = " + payee,
                    "INSERT INTO transfers VALUES (%d, %d, %d)".formatted(id, payer, payee),
                    "COMMIT");
            acknowledged.add(Long.toString(id));
        } catch (SQLException e) {
            if (!Set.of(
                            ErrorCode.CONNECTION_LOST.number(),
                            ErrorCode.OUTCOME_UNKNOWN.number(),
                            ErrorCode.DEADLOCK.number())
                    .contains(e.getErrorCode())) {
                throw e;
            }
        }
    }
}
