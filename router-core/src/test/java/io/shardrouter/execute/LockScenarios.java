package io.shardrouter.execute;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Layout;
import io.shardrouter.testing.Answer;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which rows a statement that spans shards finds and locks beside other transactions, through either front end. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class LockScenarios {
    private static final int WORKERS = 3;
    private static final int TASKS = 120;
    private static final List<String> LEVELS = List.of("REPEATABLE READ", "READ COMMITTED");

    /** As markers, a setting, a label and a position in the order would mean something else. */
    private static final String LITERALS_MATTER = "SET .*|SELECT \\(.*|.* BY 2 .*";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private TestDatabase database;
    private Front front;

    /** The workers, and one more connection. */
    private final List<Connection> plain = new ArrayList<>();

    private final List<Connection> routed = new ArrayList<>();

    protected abstract Front open(Settings settings, MeterRegistry meters) throws SQLException;

    @BeforeAll
    void start() throws SQLException {
        database = TestDatabase.create("""
                tables:
                  tasks: {shard-key: id}
                  jobs: {shard-key: owner}
                  steps: {shard-key: task}
                  taken: {shard-key: id}
                  mails: {shard-key: address}
                """);
        front = open(database.settings(), new SimpleMeterRegistry());
        for (int i = 0; i <= WORKERS; i++) {
            plain.add(database.oracle());
            routed.add(front.connect());
        }
        for (Connection side : List.of(plain.get(0), routed.get(0))) {
            run(
                    side,
                    "CREATE TABLE tasks (id INT PRIMARY KEY, state VARCHAR(8), rank_ INT, KEY (state), KEY (rank_))",
                    "CREATE TABLE jobs (id INT AUTO_INCREMENT PRIMARY KEY, owner INT, n INT, KEY (n))",
                    "CREATE TABLE steps (task INT, step INT, PRIMARY KEY (task, step))",
                    "CREATE TABLE taken (id INT PRIMARY KEY)",
                    "INSERT INTO tasks VALUES "
                            + IntStream.rangeClosed(1, TASKS)
                                    .mapToObj(i ->
                                            "(%s, '%s', %s)".formatted(i, i % 3 == 0 ? "done" : "new", i * 37 % 127))
                                    .collect(Collectors.joining(",")),
                    "CREATE TABLE mails (address VARCHAR(9) PRIMARY KEY, body TEXT)",
                    "INSERT INTO mails SELECT CONCAT('é\\\\', rank_), state FROM tasks",
                    "INSERT INTO jobs SELECT id, rank_, 0 FROM tasks",
                    "INSERT INTO steps SELECT id, 1 FROM tasks UNION ALL SELECT id, 2 FROM tasks");
        }
    }

    @AfterAll
    void stop() throws SQLException {
        threads.shutdownNow();
        for (Connection connection : routed) {
            connection.close();
        }
        front.close();
        database.close();
    }

    /** {@code NEXT} stands for the usual subquery. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id FROM tasks ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
                "SELECT * FROM tasks WHERE state = 'new' ORDER BY id LIMIT 5 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM tasks ORDER BY id DESC LIMIT 2 OFFSET 3 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM tasks ORDER BY id LIMIT 50 FOR UPDATE SKIP LOCKED",
                "SELECT id, rank_ r FROM tasks t FORCE INDEX (rank_) ORDER BY 2 LIMIT 2 FOR UPDATE SKIP LOCKED",
                "SELECT * FROM steps ORDER BY task, step LIMIT 7 FOR UPDATE SKIP LOCKED",
                "SELECT * FROM mails ORDER BY address LIMIT 1, 6 FOR UPDATE SKIP LOCKED",
                "SELECT * FROM tasks LIMIT 1 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM tasks WHERE id < 3 OR id > 999 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM tasks ORDER BY id LIMIT 2 FOR SHARE SKIP LOCKED",
                "SELECT id FROM tasks ORDER BY id LIMIT 2 FOR UPDATE NOWAIT",
                "SELECT id FROM tasks ORDER BY id LIMIT 1 INTO @id FOR UPDATE SKIP LOCKED; SELECT @id",
                "SET sql_select_limit = 2; SELECT id FROM tasks ORDER BY id FOR UPDATE SKIP LOCKED; SET sql_select_limit = DEFAULT",
                "SELECT id, owner FROM jobs ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED",
                "SELECT t.id FROM tasks t STRAIGHT_JOIN steps s ON s.task = t.id ORDER BY t.id LIMIT 2 FOR UPDATE SKIP LOCKED",
                "SELECT t.id, j.owner FROM tasks t STRAIGHT_JOIN jobs j ON j.id = t.rank_ WHERE j.owner > 60 ORDER BY t.id LIMIT 2 FOR UPDATE OF t SKIP LOCKED",
                "SELECT (NEXT)",
                "SELECT * FROM tasks WHERE id = (NEXT) FOR UPDATE",
                "UPDATE tasks SET state = 'busy' WHERE id = (SELECT id FROM (NEXT) x); SELECT id FROM tasks WHERE state = 'busy'",
                "-- error: 1093 UPDATE tasks SET state = 'busy' WHERE id = (NEXT)",
                "UPDATE tasks JOIN (NEXT) x USING (id) SET state = 'busy'; SELECT id FROM tasks WHERE state = 'busy'",
                "UPDATE tasks t JOIN (SELECT id FROM tasks ORDER BY id LIMIT 4 FOR UPDATE SKIP LOCKED) x ON x.id = t.id SET rank_ = 0",
                "WITH x AS (NEXT) DELETE FROM tasks WHERE id IN (SELECT id FROM x); SELECT MIN(id) FROM tasks",
                "INSERT INTO taken NEXT; SELECT * FROM taken",
                "DELETE FROM tasks WHERE id = 1; INSERT INTO tasks VALUES (-1, 'new', 0); NEXT"
            })
    void workersGetTheRowsOfOneMysqlAndLockNoMore(String script) throws SQLException {
        String[] statements = script.replace(
                        "NEXT", "SELECT id FROM tasks WHERE id > -9 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED")
                .split("; ", -1);
        // A second worker would wait for the first one's DELETE.
        int workers = script.startsWith("DELETE") ? 1 : WORKERS;
        for (String level : LEVELS) {
            Mode mode = level.equals(LEVELS.get(0)) ? Mode.TEXT : Mode.PARAMETERS;
            try {
                begin(level);
                for (int i = 0; i < workers; i++) {
                    for (String sql : statements) {
                        String meetsLocks = i > 0 && sql.endsWith("NOWAIT") ? "-- error: 3572 " : "";
                        assertSame(i, meetsLocks + sql, sql.matches(LITERALS_MATTER) ? Mode.TEXT : mode);
                    }
                }
                for (String table : List.of("tasks", "jobs")) {
                    String free = "SELECT id FROM %s FORCE INDEX (PRIMARY) FOR UPDATE SKIP LOCKED".formatted(table);
                    assertThat(column(routed.get(WORKERS), free))
                            .as("free %s under %s", table, level)
                            .containsAll(column(plain.get(WORKERS), free));
                }
            } finally {
                rollBack();
            }
        }
    }

    @Test
    void nowaitMindsOnlyTheLocksBeforeItsLastRow() throws SQLException {
        try {
            begin(LEVELS.get(0));
            for (int id = 3; id < 15; id++) {
                assertSame(0, "SELECT id FROM tasks WHERE id = " + id + " FOR SHARE", Mode.TEXT);
            }
            assertSame(1, "SELECT id FROM tasks ORDER BY id LIMIT 1 FOR UPDATE NOWAIT", Mode.TEXT);
            assertSame(1, "DELETE FROM tasks WHERE id = 1", Mode.TEXT);
            assertSame(2, "-- error: 3572 SELECT id FROM tasks ORDER BY id LIMIT 1 FOR UPDATE NOWAIT", Mode.TEXT);
        } finally {
            rollBack();
        }
    }

    @Test
    void aQueueShowsTheNewestRowsAndTakesNoSnapshot() throws SQLException {
        String next = "SELECT id FROM tasks WHERE state = 'late' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED";
        try {
            begin(LEVELS.get(0));
            assertSame(0, "SELECT COUNT(*) FROM tasks", Mode.TEXT);
            assertSame(1, "SELECT id FROM tasks ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED", Mode.TEXT);
            assertSame(
                    WORKERS,
                    "INSERT INTO tasks VALUES (901, 'late', 0), (902, 'late', 0), (903, 'late', 0)",
                    Mode.TEXT);
            assertSame(0, next, Mode.TEXT);
            assertSame(1, next, Mode.TEXT);
            assertSame(0, "SELECT COUNT(*) FROM tasks", Mode.TEXT);
            assertSame(1, "SELECT COUNT(*) FROM tasks", Mode.TEXT);
        } finally {
            rollBack();
            assertSame(WORKERS, "DELETE FROM tasks WHERE id > 900", Mode.TEXT);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"REPEATABLE READ", "READ COMMITTED"})
    void racingWorkersTakeEachRowOnceAndStopOnlyAtTheEnd(String level) throws Exception {
        int rows = 40;
        run(routed.get(0), "INSERT INTO taken SELECT id FROM tasks WHERE id <= " + rows);
        List<Future<List<String>>> workers = new ArrayList<>();
        for (Connection worker : routed) {
            workers.add(threads.submit(() -> {
                List<String> done = new ArrayList<>();
                while (true) {
                    run(worker, "SET TRANSACTION ISOLATION LEVEL " + level, "BEGIN");
                    List<String> next =
                            column(worker, "SELECT id FROM taken ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED");
                    if (next.isEmpty()) {
                        assertThat(number(worker, "SELECT COUNT(*) FROM taken")).isLessThanOrEqualTo(WORKERS);
                        run(worker, "COMMIT");
                        return done;
                    }
                    run(worker, "DELETE FROM taken WHERE id = " + next.get(0), "COMMIT");
                    done.addAll(next);
                }
            }));
        }
        List<String> all = new ArrayList<>();
        for (Future<List<String>> worker : workers) {
            all.addAll(worker.get());
        }
        assertThat(all).hasSize(rows).doesNotHaveDuplicates();
    }

    /** The mover has locked the row before the statement starts, and moves it once the statement waits. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        READ COMMITTED   | UPDATE jobs SET n = 1 WHERE id = 7
        READ UNCOMMITTED | UPDATE jobs SET n = 1 WHERE id + 0 = 7
        READ COMMITTED   | UPDATE jobs SET owner = owner + 1 WHERE id = 7
        READ COMMITTED   | UPDATE jobs j JOIN tasks t ON t.id = j.id SET j.n = t.rank_ WHERE t.id = 7
        READ COMMITTED   | DELETE FROM jobs WHERE id >= 7 ORDER BY id LIMIT 1
        READ COMMITTED   | SELECT id FROM jobs WHERE id BETWEEN 6 AND 8 FOR UPDATE
        READ COMMITTED   | SELECT COUNT(*) FROM jobs FOR SHARE
        """)
    void aStatementFindsARowThatMovesWhileItWaits(String level, String sql) throws Exception {
        String first = "UPDATE jobs SET owner = %s WHERE id = 7".formatted(front.keysOn("one", "jobs", 1)[0]);
        String last = "UPDATE jobs SET owner = %s WHERE id = 7".formatted(front.keysOn("two", "jobs", 1)[0]);
        Connection mover = routed.get(1);
        run(plain.get(WORKERS), first);
        run(mover, last);
        try {
            begin(level);
            run(mover, "SELECT id FROM jobs WHERE id = 7 FOR UPDATE");
            Future<Answer> answer = threads.submit(() -> SqlCases.answer(routed.get(0), sql, Mode.TEXT));
            awaitLockWait();
            run(mover, first, "COMMIT");
            SqlCases.assertSameAnswer(sql, answer.get(), SqlCases.answer(plain.get(0), sql, Mode.TEXT));
            assertSame(0, "SELECT id, n FROM jobs", Mode.TEXT);
        } finally {
            rollBack();
        }
    }

    @Test
    void lookingForMovingRowsChangesNoAnswer() throws SQLException {
        try {
            for (Connection side : List.of(plain.get(0), routed.get(0))) {
                run(side, "CREATE TEMPORARY TABLE chosen (id INT PRIMARY KEY)", "INSERT INTO chosen VALUES (3), (4)");
            }
            begin("READ COMMITTED");
            for (String sql : List.of(
                    "SAVEPOINT earlier",
                    "UPDATE jobs JOIN chosen USING (id) SET n = 1",
                    "WITH few AS (SELECT 5 id) UPDATE jobs JOIN few USING (id) SET n = 2",
                    "DELETE FROM jobs AS j WHERE j.n = 2 LIMIT 3",
                    "DELETE j FROM tasks t LEFT JOIN jobs j ON j.id = t.id + 118",
                    "-- error: 1054 UPDATE jobs SET n = 3 WHERE nothing = 1",
                    "SELECT n, COUNT(*) FROM jobs GROUP BY n ORDER BY 2 DESC LIMIT 1 FOR UPDATE",
                    "SELECT id + n AS sum FROM jobs ORDER BY sum LIMIT 4 FOR SHARE",
                    "ROLLBACK TO earlier",
                    "SELECT id, n FROM jobs")) {
                assertSame(0, sql, Mode.TEXT);
            }
        } finally {
            rollBack();
            assertSame(0, "DROP TEMPORARY TABLE chosen", Mode.TEXT);
        }
    }

    private void awaitLockWait() throws SQLException {
        awaitLockWait(TestServers.two());
    }

    private void awaitLockWait(Server server) throws SQLException {
        String waits =
                "SELECT COUNT(*) FROM performance_schema.data_locks WHERE lock_status = 'WAITING' AND object_schema LIKE '%s%%'";
        try (Connection direct = TestServers.connect(server)) {
            await().pollInterval(Duration.ofMillis(5))
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> number(direct, waits.formatted(database.name())) > 0);
        }
    }

    @Test
    void aRowThatKeepsMovingIsUpdatedOnceEachTime() throws Exception {
        int updates = 40;
        AtomicBoolean ended = new AtomicBoolean();
        Random owners = new Random(9);
        Callable<Integer> mover = () -> {
            try (Connection connection = front.connect()) {
                run(connection, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
                int moves = 0;
                for (; !ended.get(); moves++) {
                    String move = "UPDATE jobs SET owner = %s WHERE id = 1000".formatted(owners.nextInt(1000));
                    assertThat(SqlCases.answer(connection, move, Mode.TEXT)).isEqualTo(new Answer.Count(1));
                }
                return moves;
            }
        };
        try (Connection connection = front.connect()) {
            run(
                    connection,
                    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                    "INSERT INTO jobs VALUES (1000, 1, 0)");
            List<Future<Integer>> movers =
                    Collections.nCopies(2, mover).stream().map(threads::submit).toList();
            try {
                for (int i = 0; i < updates; i++) {
                    assertThat(SqlCases.answer(connection, "UPDATE jobs SET n = n + 1 WHERE id = 1000", Mode.TEXT))
                            .isEqualTo(new Answer.Count(1));
                }
            } finally {
                ended.set(true);
            }
            for (Future<Integer> moves : movers) {
                assertThat(moves.get()).isPositive();
            }
            assertThat(column(connection, "SELECT n FROM jobs WHERE id = 1000"))
                    .containsExactly(Integer.toString(updates));
        } finally {
            front.run("DELETE FROM jobs WHERE id = 1000");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"DO 0", "BEGIN"})
    void aWriteThatWaitsOnOneSetKeepsNoLocksOnTheNext(String opening) throws Exception {
        String lock = "SELECT id FROM tasks WHERE id = %s FOR UPDATE";
        Connection holder = routed.get(0);
        Connection writer = routed.get(1);
        run(holder, "BEGIN", lock.formatted(front.keysOn("one", "tasks", 1)[0]));
        try {
            run(writer, opening);
            Future<Answer> update =
                    threads.submit(() -> SqlCases.answer(writer, "UPDATE tasks SET rank_ = rank_ + 1000", Mode.TEXT));
            awaitLockWait(TestServers.one());
            run(holder, lock.formatted(front.keysOn("two", "tasks", 1)[0]), "COMMIT");
            assertThat(update.get()).isEqualTo(new Answer.Count(TASKS));
            assertThat(number(writer, "SELECT COUNT(*) FROM tasks WHERE rank_ DIV 1000 = 1"))
                    .isEqualTo(TASKS);
        } finally {
            run(holder, "ROLLBACK");
            run(writer, "COMMIT", "UPDATE tasks SET rank_ = rank_ % 1000");
        }
    }

    @Test
    void clientsThatUpdateAllRowsQueueAsOnOneMysql() throws Exception {
        int updates = 2;
        List<Callable<Void>> clients = Collections.nCopies(10, () -> {
            front.run(Collections.nCopies(updates, "UPDATE jobs SET n = n + 1").toArray(String[]::new));
            return null;
        });
        try {
            for (Future<Void> client : threads.invokeAll(clients)) {
                client.get();
            }
            assertThat(column(routed.get(0), "SELECT DISTINCT n FROM jobs"))
                    .containsExactly(Integer.toString(updates * clients.size()));
        } finally {
            front.run("UPDATE jobs SET n = 0");
        }
    }

    @Test
    void legsThatShareAPacketKeepTheirWarningsAndCounts() throws SQLException {
        begin("REPEATABLE READ");
        try {
            assertSame(0, "UPDATE IGNORE tasks SET state = CONCAT(';', id / (id % 2)) WHERE id < 20", Mode.TEXT);
            assertSame(0, "SHOW WARNINGS", Mode.TEXT);
        } finally {
            rollBack();
        }
    }

    @Test
    void aCommitAcrossSetsDoesNotDependOnTheConnectionsCollation() throws SQLException {
        front.run(
                "SET collation_connection = utf16_general_ci",
                "UPDATE jobs SET n = n + 1",
                "UPDATE jobs SET n = n - 1");
        assertThat(front.number("SELECT SUM(n) FROM jobs")).isZero();
    }

    @Test
    void aWriteByAnIdOffTheKeyAnswersAsOneMysql() {
        for (Mode mode : Mode.values()) {
            for (String sql : List.of(
                    "INSERT INTO jobs VALUES (2000, 1, 0), (2001, 2, 0), (2002, 3, 0), (2003, 4, 0)",
                    "UPDATE jobs SET n = n + 1 WHERE id = 2000",
                    "UPDATE jobs SET n = n WHERE 2000 = id",
                    "UPDATE jobs j SET n = 5 WHERE j.id = '2001' AND n = 1",
                    "UPDATE IGNORE jobs SET n = 'x;' WHERE id = 2000",
                    "SHOW WARNINGS",
                    "-- error: 1366 UPDATE jobs SET n = 'x;' WHERE id = 2000",
                    "-- error: 1054 UPDATE jobs SET nothing = 1 WHERE id = 2999",
                    "UPDATE jobs SET n = 7 WHERE id = 2002 LIMIT 0",
                    "DELETE FROM jobs WHERE id = 2003 LIMIT 1",
                    "DELETE FROM jobs WHERE id = 2003",
                    "SELECT * FROM jobs WHERE id >= 2000 ORDER BY id",
                    "DELETE FROM jobs WHERE id >= 2000")) {
                assertSame(0, sql, mode);
            }
        }
    }

    @Test
    void aWriteByAnIdThatTwoShardsHaveChangesBoth() throws SQLException {
        // As the first release could store it.
        Layout layout = front.router().catalog().layout();
        for (String set : List.of("one", "two")) {
            int key = front.keysOn(set, "jobs", 1)[0];
            try (Connection server = TestServers.connect(set.equals("one") ? TestServers.one() : TestServers.two())) {
                run(
                        server,
                        "INSERT INTO %s.jobs VALUES (3000, %s, 0)"
                                .formatted(
                                        layout.shards()
                                                .shardOf(KeyHash.ofInteger(key))
                                                .schema(),
                                        key));
            }
        }
        assertThat(SqlCases.answer(routed.get(0), "DELETE FROM jobs WHERE id = 3000", Mode.TEXT))
                .isEqualTo(new Answer.Count(2));
    }

    private void assertSame(int worker, String sql, Mode mode) {
        SqlCases.assertSame(routed.get(worker), plain.get(worker), sql, mode);
    }

    private void begin(String level) throws SQLException {
        for (int i = 0; i < WORKERS; i++) {
            for (Connection side : List.of(plain.get(i), routed.get(i))) {
                run(side, "SET TRANSACTION ISOLATION LEVEL " + level, "BEGIN");
            }
        }
    }

    private void rollBack() throws SQLException {
        for (int i = 0; i < WORKERS; i++) {
            run(plain.get(i), "ROLLBACK");
            run(routed.get(i), "ROLLBACK");
        }
    }
}
