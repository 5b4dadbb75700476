package io.shardrouter.operate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.job.Job;
import io.shardrouter.operate.decide.PlannedJob;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.reshard.Resharder;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BudgetKeeperTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int ROWS = 900;

    private static Settings settings(TestDatabase database, String home, boolean secondSet, String more) {
        String two = secondSet ? ", two: {servers: [{address: \"" + TestServers.two() + "\"}]}" : "";
        return Configs.of("""
                database: %s
                replica-sets: {one: {servers: [{address: "%s"}]}%s}
                tables: {bulk: {shard-key: id}}
                %s
                """.formatted(database.name(), home, two, more));
    }

    @Test
    @Tag("soak")
    void oneProxyActsAndAnotherFinishesItsJobOnASetThatOnlyAThirdWasToldOf() throws SQLException {
        String budget = "budget: {max-size: 14MB, check-every: 200ms, auto: true}";
        String home = TestServers.one().address();
        try (TestDatabase database =
                        TestDatabase.create("initial-shards: 1\nreplica-sets: {one: {servers: [{address: \"" + home
                                + "\"}]}}\ntables: {bulk: {shard-key: id}}");
                ShardRouterDataSource client = ShardRouterDataSource.open(database.settings());
                ShardRouterDataSource slow = ShardRouterDataSource.open(
                        settings(database, home, false, budget + "\nreshard: {max-rate: 100KB}"));
                ShardRouterDataSource fast = ShardRouterDataSource.open(settings(database, home, false, budget));
                Connection connection = client.getConnection()) {
            Jdbc.run(connection, "CREATE TABLE bulk (id INT PRIMARY KEY, body BLOB)");
            Bulk.insert(connection, "bulk", "#, REPEAT('x', 13000)", 0, ROWS);
            ShardRouterDataSource.open(settings(database, home, true, "")).close();
            Router router = client.unwrap(Router.class);
            Resharder jobs = new Resharder(router);

            try (BudgetKeeper first = BudgetKeeper.start(slow.unwrap(Router.class))) {
                await().atMost(PATIENCE)
                        .until(() -> jobs.list().stream().anyMatch(job -> job.phase() == Job.Phase.COPYING));
                try (BudgetKeeper second = BudgetKeeper.start(fast.unwrap(Router.class))) {
                    await().atMost(PATIENCE)
                            .during(Duration.ofSeconds(1))
                            .until(() -> first.isInCharge() && !second.isInCharge());
                    assertThat(Overview.read(router.settings(), router.topology())
                                    .steps())
                            .isEmpty();
                    stop(first);
                    await().atMost(PATIENCE).until(() -> jobs.list().get(0).phase() == Job.Phase.DONE);
                }
            }

            assertThat(jobs.list()).singleElement().satisfies(job -> {
                assertThat(job.reason()).contains("s1 holds", "max-size (14MB)");
                assertThat(job.targets()).extracting(Shard::replicaSet).contains("one", "two");
            });
            assertThat(Jdbc.number(connection, "SELECT COUNT(*) FROM bulk")).isEqualTo(ROWS);
            Overview after = Overview.read(router.settings(), router.topology());
            assertThat(after.shards())
                    .allSatisfy(shard -> assertThat(shard.bytes()).isLessThan(11 << 20));
        }
    }

    private static void stop(BudgetKeeper keeper) {
        keeper.close();
    }

    @Test
    void theLockPassesOnWhenItsHolderIsCutOff() throws IOException, SQLException {
        loseTheLock(false);
    }

    @Test
    @Tag("soak")
    void theLockPassesOnWhenItsHolderFallsSilent() throws IOException, SQLException {
        loseTheLock(true);
    }

    private static void loseTheLock(boolean silently) throws IOException, SQLException {
        try (TestDatabase database = TestDatabase.create();
                TcpRelay relay = new TcpRelay(TestServers.one());
                Topology far = new Topology(settings(database, relay.address(), false, ""));
                Topology near = new Topology(database.settings());
                Election first = new Election(far, "one", database.name());
                Election second = new Election(near, "one", database.name())) {
            await().atMost(PATIENCE).until(() -> wins(first));
            near.primary("one");
            assertThat(wins(second)).isFalse();
            if (silently) {
                relay.freeze();
            } else {
                relay.cut();
            }
            await().atMost(PATIENCE).until(() -> wins(second));
            relay.heal();
            assertThat(wins(first)).isFalse();
        }
    }

    private static boolean wins(Election election) {
        election.stand();
        return election.isWon();
    }

    @Test
    void failuresAndCancellationsPauseAShard() {
        Setbacks setbacks = new Setbacks(Duration.ofMinutes(20));
        Instant now = Instant.EPOCH;
        assertThat(setbacks.failed(List.of("s1"), now)).hasMinutes(20);
        assertThat(setbacks.failed(List.of("s1"), now)).hasMinutes(40);
        assertThat(setbacks.failed(List.of("s1"), now)).hasMinutes(60);
        List<Shard> sources = List.of(new Shard("s2", KeyRange.ALL, "one", "s2"));
        List<Job> jobs = List.of(new Job(
                1,
                Job.Kind.SPLIT,
                "",
                "",
                Job.Phase.CANCELLED,
                sources,
                List.of(),
                null,
                new Job.Progress(0, 0, 0, Duration.ZERO, null),
                null,
                now,
                now,
                null,
                List.of(),
                null,
                null));
        for (String shard : List.of("s1", "s2")) {
            assertThat(setbacks.avoids(shard, jobs, now.plusSeconds(3599))).isTrue();
            assertThat(setbacks.avoids(shard, jobs, now.plusSeconds(3600))).isFalse();
        }
        assertThat(setbacks.avoids("s3", jobs, now)).isFalse();
    }

    @Test
    void whatAnUndoBroughtBackIsLeftAloneForADayAndANoticeSaysSo() {
        Instant now = Instant.EPOCH;
        List<Job> jobs = List.of(new Job(
                2,
                Job.Kind.MERGE,
                "undo 1",
                null,
                Job.Phase.DONE,
                List.of(),
                List.of(new Shard("s7", KeyRange.ALL, "one", "")),
                null,
                new Job.Progress(0, 0, 0, Duration.ZERO, null),
                null,
                now,
                now,
                null,
                List.of(),
                1L,
                null));
        PlannedJob split = new PlannedJob(List.of("s7"), List.of("one", "two"), "s7 is large.");
        Setbacks setbacks = new Setbacks(Duration.ofMinutes(1));
        Instant nextDay = now.plus(Duration.ofDays(1));

        assertThat(setbacks.avoids("s7", jobs, nextDay.minusSeconds(1))).isTrue();
        assertThat(Setbacks.heldBack(split, jobs, now).orElseThrow().text())
                .contains("job 2 (undo 1)", "1970-01-02", "s7 is large.");
        assertThat(setbacks.avoids("s7", jobs, nextDay)).isFalse();
        assertThat(Setbacks.heldBack(split, jobs, nextDay)).isEmpty();
    }
}
