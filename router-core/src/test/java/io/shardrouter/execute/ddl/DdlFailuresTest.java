package io.shardrouter.execute.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.shardrouter.backend.Errors;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.Sql;
import io.shardrouter.shard.Shard;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL whose router dies, or that fails on one shard only. */
class DdlFailuresTest {
    private static final String CREATE = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(9))";
    private static final SessionSettings IMPATIENT = SessionSettings.DEFAULT.with("lock_wait_timeout", "1");
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static TestDatabase database;
    private static DdlRouter router;

    /** Unwinds a router as its death would: its connections close, and it does nothing more. */
    private static final class Crash extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 3
                tables: {t: {shard-key: id, unique-per-shard: true}, u: {shard-key: id, unique-per-shard: true}}
                """);
        router = new DdlRouter(database.settings());
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    @BeforeEach
    void createTable() throws SQLException {
        router.ddl("DROP TABLE IF EXISTS t, u", CREATE);
    }

    @ParameterizedTest
    @EnumSource(
            names = {"CHANGE_RECORDED", "STEP_BEGUN", "STEP_APPLIED", "STEP_RECORDED", "SHARDS_CHANGED", "HOME_CHANGED"
            })
    void anotherRouterFinishes(CrashPoint point) throws SQLException {
        // Without a name, an index that was added twice would show.
        crashAt(point, "ALTER TABLE t ADD INDEX (a)");
        assertThat(router.table("t").indexes()).hasSize(2);
        assertAlike("t");

        crashAt(point, "CREATE TABLE u (id INT PRIMARY KEY, a INT, b VARCHAR(9), KEY (a))");
        assertThat(router.table("u").columns()).hasSize(3);
        assertAlike("u");

        // The two tables look alike, so only their rows show whether the swap ran exactly once.
        for (Shard shard : router.shards()) {
            router.execute(shard, "INSERT INTO t (id) VALUES (1)");
        }
        crashAt(point, "RENAME TABLE t TO swap, u TO t, swap TO u");
        for (Shard shard : router.shards()) {
            assertThat(router.query(shard, "SELECT id FROM u")).containsExactly("1");
        }

        crashAt(point, "DROP TABLE t, u");
        assertThat(router.copiesOf("u")).containsOnly("");
        assertThat(router.find("t")).isNull();
    }

    @Test
    void aCrashBeforeTheRecordChangesNothing() throws SQLException {
        List<String> before = router.copiesOf("t");
        crashAt(CrashPoint.CHANGE_TRIED, "ALTER TABLE t DROP a");
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    @Test
    void aChangeOfHomeAloneIsAnnouncedAfterACrash() throws SQLException {
        assertThat(router.find("local")).isNull();
        crashAt(CrashPoint.HOME_CHANGED, "CREATE TABLE local (id INT)");
        assertThat(router.find("local")).isNotNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ALTER TABLE t ADD UNIQUE (a), ADD c INT        | 1062
            ALTER TABLE t ADD CHECK (a < 0)                | 3819
            ALTER TABLE t MODIFY a TINYINT                 | 1264
            ALTER TABLE t MODIFY b VARCHAR(2)              | 1265
            ALTER TABLE t DROP b, ADD UNIQUE (a)           | 1062
            """)
    void rowsOfOneShardFailTheWholeChange(String sql, int code) throws SQLException {
        plantDuplicates();
        List<String> before = router.copiesOf("t");

        SQLException error = catchThrowableOfType(SQLException.class, () -> router.ddl(sql));

        assertThat((Throwable) error).hasMessageNotContaining("__").hasMessageNotContaining("rehearsal");
        assertThat(error.getErrorCode()).as(error.getMessage()).isEqualTo(code);
        assertThat(router.copiesOf("t")).isEqualTo(before);
        assertThat(router.unfinished()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"UNDO_RECORDED", "STEP_UNDONE"})
    void anotherRouterFinishesAnUndo(CrashPoint point) throws SQLException {
        plantDuplicates();
        List<String> before = router.copiesOf("t");
        crashAt(point, "ALTER TABLE t ADD UNIQUE (a)");
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    @Test
    void aChangeThatCanGoNeitherWayIsReportedUntilItIsRunAgain() throws SQLException {
        String sql = "ALTER TABLE t DROP b, ADD UNIQUE (a)";
        try (DdlRouter unlucky = new DdlRouter(database.settings())) {
            unlucky.atCrashPoints(point -> {
                if (point == CrashPoint.CHANGE_RECORDED) {
                    assertDoesNotThrow(DdlFailuresTest::plantDuplicates);
                }
            });
            assertThatThrownBy(() -> unlucky.ddl(sql))
                    .hasMessageContainingAll("Duplicate entry", "partly applied", "s2");
        }
        assertThatThrownBy(() -> router.ddl("ALTER TABLE t ADD c INT")).hasMessageContaining(sql);

        router.execute(router.shards().get(1), "DELETE FROM t WHERE id = 2");
        router.ddl(sql);

        assertAlike("t");
        assertThat(router.table("t").column("b")).isNull();
        assertThat(router.unfinished()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ALTER TABLE t ADD c INT", "ALTER TABLE t DROP b", "DROP TABLE t"})
    void anOpenTransactionOnOneShardTimesTheChangeOutEverywhere(String sql) throws SQLException {
        List<String> before = router.copiesOf("t");
        try (Connection reader = openTransaction()) {
            SQLException error = catchThrowableOfType(SQLException.class, () -> router.run(IMPATIENT, sql));
            assertThat(error.getErrorCode()).isEqualTo(Errors.LOCK_WAIT_TIMEOUT);
            reader.rollback();
        }
        assertThat(router.unfinished()).isEmpty();
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ALTER TABLE t ADD c INT", "ALTER TABLE t DROP b"})
    void aWaitingChangeCanBeCancelled(String sql) throws SQLException {
        List<String> before = router.copiesOf("t");
        try (Connection reader = openTransaction()) {
            CompletableFuture<SQLException> running = CompletableFuture.supplyAsync(
                    () -> catchThrowableOfType(SQLException.class, () -> router.ddl(sql)),
                    work -> Background.start("test", work));
            String waiting =
                    "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%lock'";
            await().atMost(PATIENCE).until(() -> !Sql.strings(reader, waiting).isEmpty());
            router.cancel();
            assertThat(running.join().getErrorCode()).isEqualTo(Errors.INTERRUPTED);
        }
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    private static Connection openTransaction() throws SQLException {
        Connection reader = router.connect(router.shards().get(1));
        reader.setAutoCommit(false);
        Sql.execute(reader, "SELECT * FROM t");
        return reader;
    }

    /** On the second shard of its replica set, so that the first has changed by then. */
    private static void plantDuplicates() throws SQLException {
        router.execute(router.shards().get(1), "INSERT INTO t VALUES (1, 500, 'long'), (2, 500, 'long')");
    }

    private static void assertAlike(String table) throws SQLException {
        assertThat(Set.copyOf(router.copiesOf(table))).hasSize(1).doesNotContain("");
    }

    /** Returns when the surviving router has dealt with what the other left. */
    private static void crashAt(CrashPoint fatal, String sql) throws SQLException {
        try (DdlRouter doomed = new DdlRouter(database.settings())) {
            AtomicBoolean dead = new AtomicBoolean();
            doomed.atCrashPoints(point -> {
                if (point == fatal || dead.get()) {
                    dead.set(true);
                    throw new Crash();
                }
            });
            assertThatThrownBy(() -> doomed.ddl(sql)).isInstanceOf(Crash.class);
        }
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(30))
                .until(() -> router.unfinished().isEmpty());
    }
}
