package io.shardrouter.catalog;

import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sql.Value;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Replaces the shard of a key on set two with a copy beside it. One router runs the cut-over; the other serves clients,
 * and reaches home through a relay.
 */
class CutOverTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final AtomicInteger SHARD_NUMBERS = new AtomicInteger(100);

    private static TestDatabase database;
    private static TcpRelay toHome;
    private static Front runner;
    private static Front front;
    private static int key;
    private static int neighbour;

    @BeforeAll
    static void start() throws Exception {
        database = TestDatabase.create("tables: {counters: {shard-key: id}}");
        runner = Front.library(database.settings(), new SimpleMeterRegistry());
        runner.run("CREATE TABLE counters (id INT PRIMARY KEY, n INT)");
        int[] keys = runner.keysOn("two", "counters", 20);
        key = keys[0];
        neighbour = Arrays.stream(keys)
                .filter(it -> !shardOf(it).equals(shardOf(key)))
                .findFirst()
                .orElseThrow();
        runner.run("INSERT INTO counters VALUES (%d, 0), (%d, 0)".formatted(key, neighbour));
        toHome = new TcpRelay(TestServers.one());
        Settings settings = Configs.of("""
                database: %s
                writes: {primary-wait: 30s}
                replica-sets:
                  one: {servers: [{address: "%s"}]}
                  two: {servers: [{address: "%s"}]}
                """.formatted(database.name(), toHome.address(), TestServers.two()));
        front = Front.library(settings, new SimpleMeterRegistry());
        assertThat(front.number(read(key))).isZero();
    }

    @AfterAll
    static void stop() throws IOException {
        front.close();
        runner.close();
        toHome.close();
        database.close();
    }

    @AfterEach
    void heal() {
        toHome.heal();
    }

    @Test
    void trafficGoesOnAndNothingIsLost() throws Exception {
        long before = front.number(read(key));
        Load load = new Load(3, (worker, random) -> {
            if (worker == 0) {
                front.run("BEGIN", read(key) + " FOR UPDATE", raise(key), "COMMIT");
            } else {
                front.run(worker == 1 ? raise(key) : "UPDATE counters SET n = n + 1");
            }
        });
        try (load) {
            load.awaitSteps(10);
            replace();
            load.awaitSteps(10);
        }
        assertThat(runner.number(read(key))).isEqualTo(before + load.steps());
    }

    @Test
    void anOpenTransactionPostponesIt() throws SQLException {
        try (Connection connection = front.connect()) {
            run(connection, "BEGIN", raise(key));
            Copy job = new Copy(step -> {
                if (step == CutOver.Step.HOLDING) {
                    await().atMost(PATIENCE)
                            .until(() -> !front.router().catalog().leases().admits(shardOf(key), map()));
                    await().untilAsserted(() -> run(connection, raise(key)));
                }
            });
            assertThat(job.attempt()).isFalse();
            assertThat(job.reason).contains("still uses");
            run(connection, "COMMIT", raise(key));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"UPDATE counters SET n = n + 1", "SELECT n FROM counters"})
    @Tag("soak")
    void aTransactionOnOneSourceOfAMergeMayGoOnToTheOther(String statement) throws SQLException {
        for (int[] ids : new int[][] {{key, neighbour}, {neighbour, key}}) {
            await().atMost(PATIENCE).until(() -> drainsWhile(statement, ids[0], ids[1]));
        }
    }

    /** Whether an attempt on both keys' shards gets past its drain. It never swaps. */
    private static boolean drainsWhile(String statement, int first, int second) throws SQLException {
        List<CutOver.Step> reached = new ArrayList<>();
        try (Connection connection = front.connect()) {
            run(connection, "BEGIN", statement + " WHERE id = " + first);
            CutOver.Job job = new CutOver.Job() {
                @Override
                public boolean applyLastChanges(Duration limit) {
                    return !reached.contains(CutOver.Step.FENCED);
                }

                @Override
                public void recordSwap(Connection catalog) {}

                @Override
                public void reached(CutOver.Step step) {
                    reached.add(step);
                    if (step == CutOver.Step.HOLDING) {
                        await().pollInterval(Duration.ofMillis(5))
                                .until(front.router().catalog().leases()::anyHolding);
                        assertThatNoException()
                                .isThrownBy(() -> run(connection, statement + " WHERE id = " + second, "COMMIT"));
                    }
                }
            };
            Router router = runner.router();
            List<Shard> sources = List.of(shardOf(first), shardOf(second));
            assertThat(CutOver.attempt(router.catalog(), router.topology(), sources, List.of(), job))
                    .isFalse();
        }
        return reached.contains(CutOver.Step.DRAINED);
    }

    @Test
    void aSnapshotOlderThanAShardIsRenewedForItUnlessItsTransactionHasWritten() throws SQLException {
        try (Connection reader = front.connect();
                Connection writer = front.connect();
                Connection committed = front.connect();
                Connection ancient = front.connect()) {
            run(ancient, "BEGIN", read(neighbour));
            Copy job = new Copy(step -> {});
            run(reader, "BEGIN", read(neighbour));
            run(writer, "BEGIN", read(neighbour));
            run(committed, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", read(neighbour));
            long n = runner.number(read(key));
            replace(job);
            assertThat(error(ancient, raise(key)).getSQLState()).isEqualTo("40001");
            assertThat(number(reader, read(key))).isEqualTo(n);
            assertThat(number(committed, read(key))).isEqualTo(n);
            assertThat(number(writer, read(key) + " FOR UPDATE")).isEqualTo(n);
            run(writer, raise(key));
            assertThat(error(writer, read(key)).getSQLState()).isEqualTo("40001");
            run(writer, raise(key));
            assertThat(number(reader, read(key))).isEqualTo(n);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HOLDING", "FENCED"})
    @Tag("soak")
    void routersAbortTheAttemptOfAFrozenRunnerWhichThenDoesNoHarm(CutOver.Step frozenAt) throws SQLException {
        Shard source = shardOf(key);
        long n = front.number(read(key));
        Copy job = new Copy(step -> {
            if (step == frozenAt) {
                await().atMost(PATIENCE)
                        .until(() -> runner.router().catalog().leases().anyCutOver());
                await().atMost(PATIENCE)
                        .until(() -> !runner.router().catalog().leases().anyCutOver());
                await().untilAsserted(() -> front.run(raise(key)));
            }
        });
        assertThatThrownBy(() -> await().atMost(PATIENCE).until(job::attempt)).isInstanceOf(SQLException.class);
        front.run(raise(key));
        assertThat(shardOf(key)).isEqualTo(source);
        assertThat(runner.number(read(key))).isEqualTo(n + 2);
    }

    @Test
    void aRouterWithoutTheCatalogServesOnButNeverFromARetiredShard() throws SQLException {
        toHome.cut();
        await().atMost(PATIENCE).until(() -> !front.router().catalog().leases().admits(shardOf(key), map()));
        front.run(raise(key));
        long n = front.number(read(key));
        replace();
        runner.run(raise(key));
        front.run(raise(neighbour));
        try (Connection connection = front.connect();
                Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.executeQuery(read(key))).isInstanceOf(SQLTimeoutException.class);
        }
        toHome.heal();
        assertThat(front.number(read(key))).isEqualTo(n + 1);
    }

    private static String read(int id) {
        return "SELECT n FROM counters WHERE id = " + id;
    }

    private static String raise(int id) {
        return "UPDATE counters SET n = n + 1 WHERE id = " + id;
    }

    private static ShardMap map() {
        return runner.router().catalog().layout().shards();
    }

    private static Shard shardOf(int id) {
        KeyHasher hasher =
                runner.router().catalog().layout().schema().table("counters").hasher();
        return map().shardOf(hasher.forLookup(new Value.Int(id)).orElseThrow());
    }

    private static void replace() throws SQLException {
        replace(new Copy(step -> {}));
    }

    private static void replace(Copy job) {
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).until(job::attempt);
        assertThat(shardOf(key)).isEqualTo(job.target);
    }

    /** The simplest job there is: it copies all rows each time. */
    private static final class Copy implements CutOver.Job {
        private final Shard source = shardOf(key);
        private final Shard target;
        private final Consumer<CutOver.Step> steps;
        private String reason = "";

        Copy(Consumer<CutOver.Step> steps) throws SQLException {
            this.steps = steps;
            String name = "s" + SHARD_NUMBERS.incrementAndGet();
            target = new Shard(name, source.range(), "two", database.name() + "__" + name);
            onServer("CREATE SCHEMA %2$s", "CREATE TABLE %2$s.counters LIKE %1$s.counters");
        }

        boolean attempt() throws SQLException {
            Router router = runner.router();
            return CutOver.attempt(router.catalog(), router.topology(), List.of(source), List.of(target), this);
        }

        @Override
        public boolean applyLastChanges(Duration limit) throws SQLException {
            onServer(
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                    "REPLACE INTO %2$s.counters SELECT * FROM %1$s.counters");
            return true;
        }

        private void onServer(String... statements) throws SQLException {
            try (Connection server = runner.router().topology().control(TestServers.two())) {
                for (String sql : statements) {
                    run(server, sql.formatted(source.schema(), target.schema()));
                }
            }
        }

        @Override
        public void recordSwap(Connection catalog) {}

        @Override
        public Duration longestHold() {
            return Duration.ofMillis(900);
        }

        @Override
        public void postponed(String why) {
            reason = why;
        }

        @Override
        public void reached(CutOver.Step step) {
            steps.accept(step);
        }
    }
}
