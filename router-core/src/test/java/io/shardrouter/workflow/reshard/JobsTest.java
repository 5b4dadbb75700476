package io.shardrouter.workflow.reshard;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Sql;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.Job.Phase;
import io.shardrouter.job.JobAdmission;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobListener;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.NativeDigits;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Each test works on the shards that it finds. */
class JobsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String ROWS = "SELECT CONCAT_WS(' ', k, n, SHA2(body, 256)) FROM items ORDER BY k, n";

    private static TestDatabase database;
    private static Front front;
    private static Resharder jobs;
    private static List<String> rows;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 6
                reshard: {keep-retired: 1h}
                tables: {items: {shard-key: k}, odd: {shard-key: k}, named: {shard-key: name}, keyed: {shard-key: k, global-indexes: [by_item]}}
                """);
        front = Front.library(database.settings(), new SimpleMeterRegistry());
        jobs = new Resharder(front.router());
        front.run(
                "CREATE TABLE items (k INT, n INT, body BLOB, PRIMARY KEY (k, n))",
                IntStream.range(0, 1200)
                        .mapToObj(k -> "(" + k + ", 0, RANDOM_BYTES(100))")
                        .collect(Collectors.joining(", ", "INSERT INTO items VALUES ", "")));
        rows = all(ROWS);
    }

    @AfterAll
    static void stop() {
        front.close();
        database.close();
    }

    @AfterEach
    void nothingIsLost() throws SQLException {
        for (Job job : jobs.list()) {
            if (job.isOpen()) {
                jobs.cancel(job.id());
            }
        }
        front.run("DELETE FROM items WHERE n > 0", "DROP TABLE IF EXISTS keyed, odd, named, plain");
        assertThat(all(ROWS)).isEqualTo(rows);
    }

    @Test
    @Tag("soak")
    void jobsOnDifferentShardsRunAtOnceAndAreFoundAgain() throws SQLException {
        createKeyed();
        ReshardRequest split = ReshardRequest.split(shard(0).name()).into(3);
        ReshardRequest merge = ReshardRequest.merge(List.of(shard(3).name(), shard(2).name()));
        List<Job> done = List.of(jobs.submit(split), jobs.submit(merge)).stream()
                .map(job -> inBackground(job, progress -> {}))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        for (Job job : done) {
            assertThat(job.phase()).isEqualTo(Phase.DONE);
            assertThat(job.dropAt()).isAfter(job.createdAt().plus(Duration.ofHours(1)));
            assertThat(shards()).containsAll(job.targets()).doesNotContainAnyElementsOf(job.sources());
        }
        assertThat(done.get(0).targets()).hasSize(3);
        assertKeyedIsWhole(200);
        assertThat(jobs.submit(split)).isEqualTo(done.get(0));
        assertThat(jobs.submit(ReshardRequest.split(split.shards().get(0)))).isEqualTo(done.get(0));
        assertThat(jobs.submit(merge)).isEqualTo(done.get(1));
        assertThatThrownBy(() -> jobs.submit(split.into(2)))
                .hasMessageContaining("is gone: " + done.get(0).title());
        assertThatThrownBy(() -> jobs.cancel(done.get(0).id())).hasMessageContaining("has cut over");
        staysReadOnlyUntilARouterDropsIt(done.get(0));
    }

    @Test
    @Tag("soak")
    void newShardsGetTriggersAndRoutinesThatCopyingDoesNotSetOff() throws SQLException {
        front.run(
                "CREATE TABLE odd (k INT PRIMARY KEY, fired INT NOT NULL DEFAULT 0)",
                "CREATE TRIGGER doubled BEFORE INSERT ON odd FOR EACH ROW SET NEW.fired = NEW.fired * 2",
                "CREATE TRIGGER raised BEFORE INSERT ON odd FOR EACH ROW PRECEDES doubled SET NEW.fired = NEW.fired + 1",
                "CREATE FUNCTION fired_for(wanted INT) RETURNS INT READS SQL DATA RETURN (SELECT fired FROM odd WHERE k = wanted)",
                "INSERT INTO odd (k) SELECT k FROM items WHERE k < 100");

        Job split = jobs.submit(ReshardRequest.split(shard(0).name()));
        assertThat(jobs.run(split.id(), jobs.pace(), progress -> {}).phase()).isEqualTo(Phase.DONE);

        front.run("INSERT INTO odd (k) SELECT k FROM items WHERE k BETWEEN 100 AND 199");
        assertThat(all("SELECT fired_for(k) FROM odd")).hasSize(200).containsOnly("2");
        front.run("DROP FUNCTION fired_for");
    }

    @Test
    @ExtendWith(NativeDigits.class)
    @Tag("soak")
    void aJobRunsInALocaleWithOtherDigits() throws SQLException {
        front.run(
                "CREATE TABLE odd (k INT PRIMARY KEY, size ENUM('small', 'large'))",
                "INSERT INTO odd SELECT k, 'large' FROM items");

        Job split = jobs.submit(ReshardRequest.split(shard(0).name()));
        Job done = jobs.run(split.id(), jobs.pace(), progress -> {});

        assertThat(jobs.list()).contains(done);
        assertThat(all("SELECT k FROM odd WHERE size = 'large'")).hasSameSizeAs(rows);
    }

    /** Its keys and its parents lie on other shards than its rows. */
    private static void createKeyed() throws SQLException {
        front.run(
                "CREATE TABLE keyed (k INT PRIMARY KEY, code INT UNIQUE, item INT, n INT, KEY by_item (item, n),"
                        + " FOREIGN KEY (item, n) REFERENCES items (k, n) ON DELETE CASCADE)",
                "INSERT INTO keyed SELECT k, -k, k + 1, 0 FROM items WHERE k < 200");
    }

    /** Each row has an entry in both indexes, and is found by them. */
    private static void assertKeyedIsWhole(int count) throws SQLException {
        long entries = 0;
        for (Shard shard : shards()) {
            try (Connection primary = primaryOf(shard)) {
                for (String table : column(primary, "SHOW TABLES FROM " + shard.schema() + " LIKE '~%'")) {
                    entries += Jdbc.number(primary, "SELECT COUNT(*) FROM " + Quote.name(shard.schema(), table));
                }
            }
        }
        assertThat(entries).isEqualTo(2L * count);
        for (String column : List.of("code", "item")) {
            String values = String.join(", ", all("SELECT " + column + " FROM keyed"));
            assertThat(all("SELECT k FROM keyed WHERE " + column + " IN (" + values + ")"))
                    .hasSize(count);
        }
        assertThatThrownBy(() -> front.run("INSERT INTO keyed (k, code) VALUES (-1, -199)"))
                .hasMessageContaining("keyed.code");
    }

    private static void staysReadOnlyUntilARouterDropsIt(Job job) throws SQLException {
        Shard source = job.sources().get(0);
        front.router().catalog().dropRetiredShards();
        try (Connection primary = primaryOf(source);
                Connection home = TestServers.connect(TestServers.one())) {
            assertThat(error(primary, "DELETE FROM " + source.schema() + ".items")
                            .getErrorCode())
                    .isEqualTo(3989);
            run(
                    home,
                    "UPDATE %s__catalog.shards SET drop_at = '2020-01-01' WHERE name = '%s'"
                            .formatted(database.name(), source.name()));
            await().atMost(PATIENCE).until(() -> jobs.get(job.id()).dropAt() == null);
            assertThat(column(primary, "SHOW SCHEMAS")).doesNotContain(source.schema());
        }
    }

    @Test
    void tablesComeOutExactlyAndACorruptedRowIsFound() throws SQLException {
        front.run("""
                CREATE TABLE odd (
                  k INT, n INT DEFAULT 0,
                  mood ENUM('😀', 'it''s', '😁', 'a\\\\b?') DEFAULT '😁', tags SET('a', '😀'), ratio FLOAT DEFAULT 1.2345678,
                  latin VARCHAR(3) CHARACTER SET latin1 DEFAULT 'é', since TIMESTAMP NULL DEFAULT '2020-03-29 01:30:00',
                  twice INT AS (2 * LENGTH(latin)) STORED, hidden INT INVISIBLE DEFAULT (k + 1) COMMENT 'why? ''so''',
                  PRIMARY KEY (k), KEY ((twice + 1)), CONSTRAINT positive CHECK (k >= 0),
                  FOREIGN KEY (k, n) REFERENCES items (k, n) ON DELETE CASCADE
                ) ROW_FORMAT = COMPACT""");
        createKeyed();
        front.run(
                "INSERT INTO items SELECT k, 1, '' FROM items WHERE k BETWEEN 1 AND 50",
                "UPDATE keyed SET n = 1 WHERE k < 50");
        Shard source = shard(1);
        List<String> keys = keysOf(source);
        front.run("INSERT INTO odd (k, mood, tags) VALUES (" + keys.get(0) + ", '😀', 'a,😀')");
        Job job = jobs.submit(
                ReshardRequest.move(source.name(), source.replicaSet().equals("one") ? "two" : "one"));
        Shard target = job.targets().get(0);

        jobs.run(job.id(), jobs.pace(), Moment.VERIFYING.then(() -> {
            try (Connection primary = primaryOf(target)) {
                front.run("DELETE FROM items WHERE n = 1", "UPDATE keyed SET code = k WHERE k < 150");
                String items = target.schema() + ".items";
                run(
                        primary,
                        "UPDATE " + items + " SET body = 'rotten' WHERE k = " + keys.get(1),
                        "DELETE FROM " + items + " WHERE k = " + keys.get(2),
                        "INSERT INTO " + items + " VALUES (" + keys.get(3) + ", -1, 'stray')");
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }));

        front.run(
                "INSERT INTO odd (k) VALUES (" + keys.get(1) + ")",
                "INSERT INTO odd (k, mood) VALUES (" + keys.get(2) + ", 'a\\\\b?')");
        assertThat(all("SELECT CONCAT_WS(' ', mood, tags, CAST(ratio AS DOUBLE), latin) FROM odd ORDER BY k"))
                .containsExactly(
                        "😀 a,😀 1.2345677614212036 é", "😁 1.2345677614212036 é", "a\\b? 1.2345677614212036 é");
        assertThat(all(ROWS)).isEqualTo(rows);
        assertKeyedIsWhole(150);
    }

    @Test
    @Tag("soak")
    void anOpenTransactionPutsOffTheCutOverAndTheReasonIsShown() throws SQLException {
        Shard source = shard(1);
        List<String> notes = new CopyOnWriteArrayList<>();
        Job job = jobs.submit(ReshardRequest.split(source.name()));
        try (Connection client = front.connect()) {
            run(client, "BEGIN", "INSERT INTO items VALUES (" + keysOf(source).get(0) + ", 1, 'late')");
            CompletableFuture<Job> runner = inBackground(job, progress -> {});
            await().atMost(PATIENCE).until(() -> jobs.get(job.id()).runner() != null);
            CompletableFuture<Job> watcher = inBackground(
                    job,
                    progress -> notes.add(Objects.toString(progress.progress().note(), "")));
            await().atMost(PATIENCE).until(() -> notes.stream().anyMatch(note -> note.contains("was put off")));
            run(client, "COMMIT");
            assertThat(runner.join().phase()).isEqualTo(Phase.DONE);
            assertThat(watcher.join().phase()).isEqualTo(Phase.DONE);
        }
        assertThat(all("SELECT body FROM items WHERE n = 1")).containsExactly("late");
    }

    @Test
    @Tag("soak")
    void cancellingUnderTheFenceLetsTrafficGoOn() throws SQLException {
        Shard source = shard(1);
        Job job = jobs.submit(ReshardRequest.split(source.name()));
        CompletableFuture<CompletableFuture<Job>> cancelling = new CompletableFuture<>();
        JobListener cancels = Moment.APPLIED.then(() -> {
            cancelling.complete(async(() -> jobs.cancel(job.id())));
            await().atMost(PATIENCE).until(() -> !jobs.get(job.id()).isOpen());
        });
        assertThatThrownBy(() -> jobs.run(job.id(), jobs.pace(), cancels)).hasMessageContaining("was cancelled");
        assertThat(cancelling.join().join().phase()).isEqualTo(Phase.CANCELLED);
        assertThat(jobs.cancel(job.id()).phase()).isEqualTo(Phase.CANCELLED);

        assertThat(shards()).contains(source);
        front.run("INSERT INTO items VALUES (" + keysOf(source).get(0) + ", 1, '')");
        for (Shard target : job.targets()) {
            try (Connection primary = primaryOf(target)) {
                assertThat(column(primary, "SHOW SCHEMAS")).doesNotContain(target.schema());
            }
        }
        assertThat(jobs.submit(ReshardRequest.split(source.name())).targets())
                .extracting(Shard::name)
                .doesNotContainAnyElementsOf(
                        job.targets().stream().map(Shard::name).toList());
    }

    @Test
    void aJobWithoutARunnerStillExcludesDdlAndOtherJobs() throws SQLException {
        Job job = jobs.submit(ReshardRequest.split(shard(0).name()));
        try (Connection client = front.connect()) {
            for (String ddl : List.of("ALTER TABLE items ADD c INT", "TRUNCATE items", "DROP TABLE items")) {
                assertThat(error(client, ddl).getMessage()).contains("must wait for " + job.title());
            }
            run(
                    client,
                    "CREATE TABLE plain (k INT PRIMARY KEY)",
                    "CREATE TABLE IF NOT EXISTS items (k INT PRIMARY KEY)");
        }
        assertThatThrownBy(() -> Front.library(
                        Configs.of("""
                        database: %s
                        replica-sets: {one: {servers: [{address: "%s"}]}}
                        tables: {plain: {type: broadcast}}
                        """.formatted(database.name(), TestServers.one())), new SimpleMeterRegistry()))
                .hasMessageContaining("must wait for " + job.title());
        assertThatThrownBy(() -> jobs.submit(ReshardRequest.merge(List.of(shard(0).name(), shard(1).name()))))
                .hasMessageContaining("belongs to the unfinished " + job.title());
        Router router = front.router();
        JobAdmission admission =
                new JobAdmission(new JobDatabase(router.settings(), router.topology(), router.catalog()));
        assertThatThrownBy(
                        () -> admission.admit(Job.Kind.IMPORT, "import", store -> Optional.empty(), store -> job.id()))
                .hasMessageContaining("An import runs alone");
        jobs.cancel(job.id());
        front.run("CREATE TABLE odd (k INT PRIMARY KEY)");
    }

    @Test
    @Tag("soak")
    void aTableThatIsCreatedMeanwhileIsTakenAlong() throws SQLException {
        Job job = jobs.submit(ReshardRequest.split(shard(0).name()));
        AtomicBoolean created = new AtomicBoolean();
        Job done = jobs.run(job.id(), jobs.pace(), new JobListener() {
            @Override
            public void progress(Job now) {}

            @Override
            public void verified() {
                try {
                    if (!created.getAndSet(true)) {
                        createKeyed();
                    }
                } catch (SQLException e) {
                    throw new AssertionError(e);
                }
            }
        });
        assertThat(shards()).containsAll(done.targets());
        assertKeyedIsWhole(200);
    }

    @Test
    void noJobStartsWhileAChangeOfTablesIsUnfinished() throws SQLException {
        try (Connection home = TestServers.connect(TestServers.one(), database.name() + "__catalog")) {
            run(home, """
                    INSERT INTO schema_changes (state, kind, home_first, home_statement, shard_statement, settings)
                    VALUES ('stuck', 'ALTER', FALSE, '', '', '')""");
            try {
                assertThatThrownBy(() -> jobs.submit(ReshardRequest.split(shard(0).name())))
                        .hasMessageContaining("A change of tables is unfinished");
            } finally {
                run(home, "DELETE FROM schema_changes");
            }
        }
    }

    @Test
    void aSplitHalvesTheBytesAndNotTheRange() throws SQLException {
        Shard source = shard(shards().size() - 1);
        List<Long> hashes = keysOf(source).stream()
                .map(key -> KeyHash.ofInteger(Long.parseLong(key)))
                .sorted(Long::compareUnsigned)
                .toList();
        for (String key : keysOf(source)) {
            if (hashes.indexOf(KeyHash.ofInteger(Long.parseLong(key))) < 4) {
                front.run("INSERT INTO items VALUES (" + key + ", 1, REPEAT('x', 60000))");
            }
        }
        Shard first = jobs.submit(ReshardRequest.split(source.name())).targets().get(0);
        assertThat(hashes).filteredOn(hash -> first.range().contains(hash)).hasSize(2);
        assertThat(jobs.weigh(source).heaviestShare()).isBetween(0.2, 0.25);
    }

    @Test
    void aKeyToSplitAtBeginsTheSecondShard() throws SQLException {
        Shard source = shard(0);
        String key = keysOf(source).get(0);
        long hash = jobs.hashOf(null, key);
        Job job = jobs.submit(
                ReshardRequest.split(source.name()).at(List.of(hash)).to(List.of("two", "one")));
        assertThat(job.targets()).extracting(Shard::replicaSet).containsExactly("two", "one");
        assertThat(job.targets().get(1).range().first()).isEqualTo(hash);
        jobs.cancel(job.id());

        assertThatThrownBy(() -> jobs.hashOf(null, "seven")).hasMessageContaining("no value of the shard key");
        front.run("CREATE TABLE named (name VARCHAR(20) PRIMARY KEY)");
        assertThat(jobs.hashOf(null, "José")).isEqualTo(jobs.hashOf("named", "JOSE"));
        assertThatThrownBy(() -> jobs.hashOf(null, key)).hasMessageContaining("--table");
        assertThat(jobs.hashOf("items", key)).isEqualTo(hash);
    }

    @Test
    void badRequestsAreRefusedAndLeaveNoJob() throws SQLException {
        int before = jobs.list().size();
        String first = shard(0).name();
        refused(ReshardRequest.split("s0").to(List.of("mars")), "no shard s0", "no replica set mars");
        refused(ReshardRequest.split(first).into(65), "from 2 to 64");
        refused(ReshardRequest.split(first).into(3).at(List.of(5L)), "need 2 points");
        refused(ReshardRequest.split(first).at(List.of(5L, 5L)), "are the same");
        refused(ReshardRequest.split(first).at(List.of(0L, -1L)), "already begins at", "not in " + first);
        refused(ReshardRequest.split(first).into(3).to(List.of("one", "two")), "one for each");
        refused(ReshardRequest.merge(List.of(first, first)), "different shards");
        refused(ReshardRequest.merge(List.of(first, shard(2).name())), "not neighbours");
        assertThatThrownBy(() -> jobs.cancel(4711)).hasMessageContaining("no job 4711");
        assertThat(jobs.list()).hasSize(before);
    }

    @Test
    @Tag("soak")
    void aTableWithoutAPrimaryKeyIsSplitWithItsDuplicates() throws SQLException {
        String odd = "SELECT CONCAT_WS(' ', k, v) FROM odd ORDER BY 1";
        front.run(
                "CREATE TABLE odd (k INT, v TEXT)",
                "INSERT INTO odd SELECT NULLIF(k % 100, 0), 'same' FROM items WHERE k < 300");
        List<String> before = all(odd);
        Job job = jobs.submit(ReshardRequest.split(shard(0).name()));
        assertThat(jobs.run(job.id(), jobs.pace(), progress -> {}).phase()).isEqualTo(Phase.DONE);
        assertThat(all(odd)).hasSize(300).isEqualTo(before);
    }

    @Test
    void everyProblemOfTheTablesIsNamedAtOnce() throws SQLException {
        Shard source = shard(0);
        front.run("CREATE TABLE odd (k INT)", "CREATE TABLE named (name CHAR(9) PRIMARY KEY, CHECK (name <> '😀'))");
        try (Connection primary = primaryOf(source)) {
            run(primary, "USE " + source.schema(), "CREATE TABLE stranger (k INT)", "ALTER TABLE odd ADD c INT");
            refused(
                    ReshardRequest.split(source.name()),
                    "odd has other columns on " + source.name(),
                    "table stranger in " + source.schema(),
                    "named has an expression with a character of four bytes");
            assertThat(number(primary, "SELECT COUNT(*) FROM stranger")).isZero();
            run(primary, "DROP TABLE stranger");
        }
    }

    private static void refused(ReshardRequest request, String... parts) {
        assertThatThrownBy(() -> jobs.submit(request)).hasMessageContainingAll(parts);
    }

    private static CompletableFuture<Job> inBackground(Job job, JobListener listener) {
        return async(() -> jobs.run(job.id(), jobs.pace(), listener));
    }

    private static CompletableFuture<Job> async(Sql.Work<Job> work) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return work.run();
                    } catch (SQLException e) {
                        throw new CompletionException(e);
                    }
                },
                task -> new Thread(task).start());
    }

    private static List<Shard> shards() throws SQLException {
        return front.router().catalog().reload().shards().shards();
    }

    private static Shard shard(int index) throws SQLException {
        return shards().get(index);
    }

    private static Connection primaryOf(Shard shard) throws SQLException {
        return TestServers.connect(shard.replicaSet().equals("one") ? TestServers.one() : TestServers.two());
    }

    private static List<String> keysOf(Shard shard) throws SQLException {
        try (Connection primary = primaryOf(shard)) {
            return column(primary, "SELECT DISTINCT k FROM " + shard.schema() + ".items ORDER BY k");
        }
    }

    private static List<String> all(String query) throws SQLException {
        try (Connection connection = front.connect()) {
            return column(connection, query);
        }
    }
}
