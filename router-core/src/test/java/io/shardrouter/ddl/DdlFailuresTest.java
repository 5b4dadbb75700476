package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL whose router dies, or that fails on one shard only. */
class DdlFailuresTest {
    private static final String CREATE = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(9))";
    private static final SessionSettings IMPATIENT = SessionSettings.DEFAULT.with("lock_wait_timeout", "1");
    private static final String WAITING = "SELECT id FROM information_schema.processlist"
            + " WHERE (db = DATABASE() OR INSTR(info, DATABASE())) AND state LIKE '%lock'";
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
                tables:
                  t: {shard-key: id, unique-per-shard: true}
                  u: {shard-key: id, unique-per-shard: true}
                  kinds: {type: broadcast}
                """);
        router = new DdlRouter(database.settings());
        router.ddl(
                "CREATE TABLE kinds (id INT PRIMARY KEY, name VARCHAR(9))",
                "CREATE TABLE notes (id INT, CONSTRAINT taken CHECK (id > 0))");
        for (Location location : router.catalog().layout().locations()) {
            router.execute(location, "INSERT INTO kinds VALUES (1, 'long')");
        }
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    @BeforeEach
    void createTable() throws SQLException {
        router.ddl("DROP TABLE IF EXISTS u, t", CREATE);
    }

    @Tag("soak")
    @ParameterizedTest
    @EnumSource(names = {"CHANGE_RECORDED", "STEP_BEGUN", "STEP_RECORDED", "SHARDS_CHANGED"})
    void anotherRouterFinishesFromEveryOtherPoint(CrashPoint point) throws SQLException {
        anotherRouterFinishes(point);
    }

    @ParameterizedTest
    @EnumSource(names = {"STEP_APPLIED", "HOME_CHANGED"})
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
    void aDerivedRuleComesAndGoesWithItsTable() throws SQLException {
        crashAt(CrashPoint.STEP_APPLIED, "CREATE TABLE model LIKE t");
        crashAt(CrashPoint.HOME_CHANGED, "RENAME TABLE model TO copy");
        assertThat(router.table("copy").shardKey().name()).isEqualTo("id");
        crashAt(CrashPoint.SHARDS_CHANGED, "DROP TABLE copy");
        assertThat(router.catalog().reload().schema().rules()).containsOnlyKeys("t", "u", "kinds");
    }

    @Test
    void callsAreHeldWhileOnlyHomeKnowsOfARoutineForTheShards() throws SQLException {
        AtomicBoolean held = new AtomicBoolean();
        try (DdlRouter changing = new DdlRouter(database.settings())) {
            changing.atCrashPoints(point -> {
                if (point == CrashPoint.HOME_CHANGED) {
                    held.set(changing.catalog().layout().schema().held().any());
                }
            });
            changing.ddl("CREATE PROCEDURE remove(who INT) DELETE FROM t WHERE id = who");
            assertThat(held).isTrue();
            assertThat(changing.catalog().layout().schema().held().any()).isFalse();
        } finally {
            router.ddl("DROP PROCEDURE IF EXISTS remove");
        }
    }

    @Test
    void theShardsHaveATriggerJustIfHomeHasAfterACrash() throws SQLException {
        String triggers = "SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = DATABASE()";
        crashAt(CrashPoint.HOME_CHANGED, "CREATE TRIGGER fills BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1");
        crashAt(CrashPoint.SHARDS_CHANGED, "DROP TRIGGER fills");
        for (Location location : router.catalog().layout().locations()) {
            assertThat(router.query(location, triggers)).containsExactly("fills");
        }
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
        assertChangesNothing(sql, code);
    }

    @ParameterizedTest
    @EnumSource(names = {"UNDO_RECORDED", "STEP_UNDONE"})
    void anotherRouterFinishesAnUndo(CrashPoint point) throws SQLException {
        plantDuplicates();
        List<String> before = router.copiesOf("t");
        crashAt(point, "ALTER TABLE t ADD UNIQUE (a)");
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    /** The row with id 2 fails the change, which then succeeds without it. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            )                                       | NULL | MODIFY a INT NOT NULL, ALGORITHM = INPLACE, LOCK = NONE | 1138
            )                                       | 7    | ADD FOREIGN KEY (a) REFERENCES kinds (id)               | 1452
            , FOREIGN KEY (a) REFERENCES kinds (id))| 1    | ADD UNIQUE (a), ALGORITHM = COPY                        | 1062
            , FULLTEXT (b))                         | 500  | CHANGE a c TINYINT                                      | 1264
            , p POINT NOT NULL SRID 0 DEFAULT (POINT(0, 0)), SPATIAL (p)) | 1 | ADD UNIQUE (a), RENAME TO u          | 1062
            , CONSTRAINT c CHECK (a > 0)) ROW_FORMAT = COMPRESSED | 7 | DROP CHECK c, ADD CHECK (a < 5)              | 3819
            , g INT AS (a + 1) STORED)              | 500  | ADD h TINYINT AS (a) STORED                             | 1264
            )                                       | 0    | ADD KEY ((1 / a))                                       | 1365
            ) PARTITION BY HASH (id) PARTITIONS 2   | NULL | MODIFY a INT NOT NULL                                   | 1138
            )                                       | 1    | FORCE PARTITION BY LIST (id) (PARTITION p VALUES IN (1)) | 1526
            """)
    @Tag("soak")
    void aChangeThatCannotBeUndoneFailsBeforeItBegins(String rest, String value, String actions, int code)
            throws SQLException {
        router.ddl("DROP TABLE t", "CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(9), old INT" + rest);
        Shard shard = router.shards().get(1);
        router.execute(
                shard, "SET foreign_key_checks = 0", "INSERT INTO t (id, a) VALUES (1, 1), (2, %s)".formatted(value));
        String sql = "ALTER TABLE t DROP old, " + actions;
        assertChangesNothing(sql, code);

        router.execute(shard, "DELETE FROM t WHERE id = 2");
        router.ddl(sql);
        assertAlike(sql.contains("TO u") ? "u" : "t");
        assertThat(router.query(shard, "SHOW SCHEMAS LIKE '" + database.name() + "__scratch%'"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ALTER TABLE t DROP b, ADD CONSTRAINT taken CHECK (a > 0) | 3822
            ALTER TABLE kinds MODIFY name VARCHAR(2)                 | 1265
            DROP TABLE t, kinds, absent                              | 1051
            RENAME TABLE t TO u, absent TO other                     | 1146
            """)
    void whatHomeRejectsReachesNoShard(String sql, int code) throws SQLException {
        assertChangesNothing(sql, code);
    }

    @Test
    void partitionsAreRearrangedEverywhere() throws SQLException {
        plantDuplicates();
        router.ddl(
                "ALTER TABLE t PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2), PARTITION q VALUES IN (3))",
                "ALTER TABLE t ADD PARTITION (PARTITION r VALUES IN (4))",
                "ALTER TABLE t REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1))",
                "ALTER TABLE t DROP PARTITION q");
        assertAlike("t");
    }

    @Test
    void aShardThatIsOutOfInstantChangesFollowsTheOthers() throws SQLException {
        for (int i = 0; i < 32; i++) {
            router.execute(router.shards().get(1), "ALTER TABLE t ADD c INT", "ALTER TABLE t DROP c");
        }
        router.ddl("ALTER TABLE t DROP b, ALGORITHM = INSTANT");
        assertAlike("t");
    }

    @Test
    void aChangeThatCanGoNeitherWayIsReportedUntilItIsRunAgain() throws SQLException {
        String sql = "ALTER TABLE t DROP b, ADD UNIQUE (a)";
        try (DdlRouter unlucky = new DdlRouter(database.settings())) {
            unlucky.atCrashPoints(point -> {
                if (point == CrashPoint.CHANGE_RECORDED) {
                    // Behind the routers' hold.
                    assertThatCode(DdlFailuresTest::plantDuplicates).doesNotThrowAnyException();
                    throw new Crash();
                }
            });
            assertThatThrownBy(() -> unlucky.ddl(sql)).isInstanceOf(Crash.class);
        }
        assertThatThrownBy(() -> router.ddl(sql)).hasMessageContainingAll("Duplicate entry", "partly applied", "s2");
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
            assertThat(error.getErrorCode()).isEqualTo(ErrorCode.LOCK_WAIT_TIMEOUT.number());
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
            await().atMost(PATIENCE).until(() -> !Sql.strings(reader, WAITING).isEmpty());
            router.cancel();
            assertThat(running.join().getErrorCode()).isEqualTo(ErrorCode.INTERRUPTED.number());
        }
        assertThat(router.copiesOf("t")).isEqualTo(before);
    }

    @Test
    void anOpenTransactionOnAParentTimesTheChangeOutEverywhere() throws SQLException {
        router.ddl("CREATE TABLE u (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))");
        try (Connection reader = openTransaction()) {
            SQLException error = catchThrowableOfType(SQLException.class, () -> router.run(IMPATIENT, "DROP TABLE u"));
            assertThat(error.getErrorCode()).isEqualTo(ErrorCode.LOCK_WAIT_TIMEOUT.number());
            assertAlike("u");
            reader.rollback();
        }
    }

    private static void assertChangesNothing(String sql, int code) throws SQLException {
        List<List<String>> before = List.of(router.copiesOf("t"), router.copiesOf("kinds"));

        SQLException error = catchThrowableOfType(SQLException.class, () -> router.ddl(sql));

        assertThat((Throwable) error).hasMessageNotContaining("__");
        assertThat(error.getErrorCode()).as(error.getMessage()).isEqualTo(code);
        assertThat(List.of(router.copiesOf("t"), router.copiesOf("kinds"))).isEqualTo(before);
        assertThat(router.unfinished()).isEmpty();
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
