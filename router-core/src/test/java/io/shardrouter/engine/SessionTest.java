package io.shardrouter.engine;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With few connections to each server, so that sessions share them all the time. */
class SessionTest {
    private static final String[] SCHEMA = {
        "CREATE TABLE items (id INT PRIMARY KEY, n INT NOT NULL, at DATETIME(6) DEFAULT NOW(6))",
        "CREATE TABLE log (id INT PRIMARY KEY AUTO_INCREMENT, what VARCHAR(20))",
        "CREATE PROCEDURE twice(IN x INT, OUT y INT) BEGIN SET y = 2 * x; SET @seen = x; END",
        "CREATE PROCEDURE note(what VARCHAR(20)) INSERT INTO log (what) VALUES (what)",
        "CREATE PROCEDURE leave_open() BEGIN START TRANSACTION; INSERT INTO log VALUES (900, 'open'); END",
        "CREATE PROCEDURE finish() COMMIT",
        "CREATE PROCEDURE travel() SET time_zone = '+05:00'",
        "CREATE FUNCTION count_up() RETURNS INT DETERMINISTIC RETURN @calls := COALESCE(@calls, 0) + 1",
        "INSERT INTO items (id, n) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 7), (8, 8)"
    };

    private static TestDatabase database;
    private static Front front;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("{tables: {items: {shard-key: id}}, pool: {max-size: 4}}");
        front = Front.library(database.settings(), new SimpleMeterRegistry());
        front.run(SCHEMA);
        run(database.oracle(), SCHEMA);
    }

    @AfterAll
    static void stop() {
        front.close();
        database.close();
    }

    /** With each key in turn, so that the transaction begins on every replica set. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TEMPORARY TABLE t (a INT); BEGIN; UPDATE items SET n = -n WHERE id = #; INSERT INTO t VALUES (1); INSERT INTO log SELECT 800, a FROM t; UPDATE items SET n = -n WHERE id = #; DELETE FROM log WHERE id = 800; COMMIT; SELECT * FROM t",
                "CREATE TEMPORARY TABLE t (a INT); INSERT INTO t SELECT n FROM items WHERE id = #; SELECT * FROM t",
                "BEGIN; UPDATE items SET n = -n WHERE id = #; CREATE TEMPORARY TABLE t (a INT); INSERT INTO t SELECT n FROM items; SELECT COUNT(*) FROM t JOIN items ON a = n; UPDATE items SET n = -n WHERE n IN (SELECT a FROM t WHERE a < 0); COMMIT; SELECT * FROM t ORDER BY a",
                "BEGIN; UPDATE items SET n = 0 WHERE id = #; UPDATE items SET n = n + 1; CREATE TEMPORARY TABLE t (a INT); INSERT INTO t VALUES (1); SAVEPOINT s; INSERT INTO t VALUES (2); ROLLBACK TO s; SELECT * FROM t; DESCRIBE t; SELECT GET_LOCK(DATABASE(), 0); SELECT SUM(n) FROM items; ROLLBACK; SELECT * FROM t; SELECT RELEASE_LOCK(DATABASE())",
                "BEGIN; SELECT n FROM items WHERE id = #; CREATE TEMPORARY TABLE t SELECT COUNT(*) >= 0 AS a FROM log; SELECT * FROM t; DROP TEMPORARY TABLE t; SELECT SUM(n) FROM items; COMMIT"
            })
    void temporaryTablesWorkWhereverATransactionBegan(String script) throws SQLException {
        for (int id = 1; id <= 4; id++) {
            answersAsOneMysql(script.replace("#", Integer.toString(id)));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "LOCK TABLES items WRITE, log READ; UPDATE items SET n = -n WHERE id = 1; UPDATE items SET n = -n WHERE id = 2; SELECT * FROM log WHERE id = 0; -- error: 1099 DELETE FROM log; SELECT SUM(n) FROM items; UNLOCK TABLES; UPDATE items SET n = ABS(n)",
                "LOCK TABLES items AS i WRITE, items READ; SELECT COUNT(*) FROM items JOIN items AS i USING (n); -- error: 1100 SELECT * FROM log; -- error: 1066 LOCK TABLES log WRITE, log READ",
                "CREATE TEMPORARY TABLE t (a INT); LOCK TABLES log WRITE; INSERT INTO t VALUES (802); INSERT INTO log SELECT a, 'x' FROM t; DELETE FROM log WHERE id = 802; UNLOCK TABLES; SELECT * FROM t",
                "LOCK TABLES log WRITE; SELECT GET_LOCK(DATABASE(), 0); UNLOCK TABLES; SELECT RELEASE_LOCK(DATABASE())",
                "SET autocommit = 0; LOCK TABLES log WRITE; INSERT INTO log VALUES (803, 'x'); ROLLBACK; INSERT INTO log VALUES (804, 'x'); BEGIN; ROLLBACK; DELETE FROM log WHERE id IN (803, 804); COMMIT",
                "SET foreign_key_checks = 0, unique_checks = 0; LOCK TABLES items WRITE; ALTER TABLE items DISABLE KEYS; SHOW WARNINGS; -- error: 1062 INSERT INTO items (id, n) VALUES (40, 0), (41, 0), (42, 0), (43, 0), (8, 0); UPDATE items SET n = -n; SET autocommit = 0; DELETE FROM items; ROLLBACK; UPDATE items SET n = n * 2; UNLOCK TABLES; ROLLBACK; SELECT id, n FROM items ORDER BY id; UPDATE items SET n = id; COMMIT"
            })
    void writeLocksBehaveAsInMysql(String script) throws SQLException {
        answersAsOneMysql(script);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET @a = 1, @b = 'x', @c = 1.50, @d = 1e3, @e = X'00FF', @f = NULL; SELECT @a, @b, @c, @d, @e, ISNULL(@f), COLLATION(@b)",
                "SET @a = 1; SET @a = 2, @b = @a, @c = @a + 1; SELECT @a, @b, @c",
                "SET @Big = 18446744073709551615, @`a b` = _latin1 X'E9'; SELECT @big, @big - 1, @`A B`, CHARSET(@`a b`)",
                "SET @a = (SELECT SUM(n) FROM items), @b = (SELECT n FROM items WHERE id = 3); SELECT @a, @b",
                "SET @a = 5; -- error: 1231 SET @a = 6, sql_mode = 'NO_SUCH_MODE'; SELECT @a, @@sql_mode",
                "-- error: 1242 SET @a = (SELECT n FROM items); SELECT @a",
                "SELECT @x := n FROM items WHERE id = 4; SELECT @x; SELECT n FROM items WHERE id = @x",
                "SELECT MAX(n), MIN(n) INTO @hi, @lo FROM items; SELECT ROW_COUNT(), @hi, @lo",
                "SET @v = 1; SELECT n INTO @v FROM items WHERE id = 99; SHOW WARNINGS; SELECT @v",
                "SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES'); SELECT \"n\" FROM items WHERE id = 2; SET sql_mode = DEFAULT; SELECT \"n\"",
                "SET @old = @@time_zone, time_zone = '+02:00'; SELECT FROM_UNIXTIME(0); SET time_zone = @old; SELECT @@time_zone",
                "SET optimizer_switch = 'index_merge=off'; SET optimizer_switch = 'mrr=off'; SELECT @@optimizer_switch",
                "SET group_concat_max_len = 1; SHOW WARNINGS; SELECT @@group_concat_max_len",
                "-- error: 1193 SET no_such_variable = 1; -- error: 1231 SET autocommit = 7; -- error: 1298 SET time_zone = 'nowhere'",
                "SET timestamp = 1000000000; SELECT UNIX_TIMESTAMP(), COUNT(*) FROM items; SET timestamp = DEFAULT; SELECT UNIX_TIMESTAMP() > 1000000000",
                "SET sql_select_limit = 2; SELECT id FROM items ORDER BY id; SELECT COUNT(*) FROM items; SET @a = 1 + 1; SELECT @a",
                "SET wait_timeout = 77; SELECT @@wait_timeout + 0; SHOW VARIABLES LIKE 'wait_timeout'",
                "SET autocommit = OFF; SELECT @@autocommit + 0; SHOW VARIABLES LIKE 'autocommit'",
                "SELECT 1 / 0; SHOW COUNT(*) WARNINGS; SHOW WARNINGS; SELECT @@warning_count + 0; SHOW WARNINGS",
                "-- error: 1054 SELECT nope FROM items WHERE id = 1; SHOW ERRORS; SELECT ROW_COUNT()",
                "SELECT SQL_CALC_FOUND_ROWS id FROM items WHERE id = 1 LIMIT 0; SELECT FOUND_ROWS()",
                "SELECT id FROM items WHERE n < 4; SELECT FOUND_ROWS(), ROW_COUNT()",
                "SELECT LAST_INSERT_ID(42); SELECT LAST_INSERT_ID(); SET last_insert_id = 7; SELECT LAST_INSERT_ID(), @@identity + 0",
                "CALL twice(4, @out); SELECT @out, @seen",
                "SELECT count_up(); SELECT count_up(); SELECT @calls",
                "CALL note('a'); SELECT LAST_INSERT_ID() = MAX(id) FROM log",
                "CALL leave_open(); SELECT what FROM log WHERE id = 900; ROLLBACK; SELECT what FROM log WHERE id = 900",
                "BEGIN; INSERT INTO log VALUES (901, 'kept'); CALL finish(); ROLLBACK; SELECT what FROM log WHERE id = 901",
                "CREATE TEMPORARY TABLE t (a INT); INSERT INTO t VALUES (1), (2); SELECT SUM(a) FROM t; TRUNCATE t; SELECT * FROM t; DROP TABLE t; -- error: 1146 SELECT * FROM t",
                "BEGIN; CREATE TEMPORARY TABLE t SELECT 5 AS a; SELECT * FROM t; COMMIT; SELECT * FROM t",
                "SELECT GET_LOCK(DATABASE(), 0); SELECT COUNT(*) FROM items; SELECT RELEASE_LOCK(DATABASE()); SELECT RELEASE_LOCK(DATABASE())",
                "BEGIN; UPDATE items SET n = 0; SAVEPOINT a; DELETE FROM items; ROLLBACK TO a; SELECT SUM(n), COUNT(*) FROM items; ROLLBACK; SELECT SUM(n) FROM items",
                "BEGIN; SAVEPOINT a; UPDATE items SET n = 0 WHERE id = 1; SAVEPOINT b; UPDATE items SET n = -1; ROLLBACK TO b; SELECT SUM(n) FROM items; ROLLBACK TO a; SELECT SUM(n) FROM items; -- error: 1305 RELEASE SAVEPOINT b; ROLLBACK",
                "SAVEPOINT a; -- error: 1305 ROLLBACK TO a",
                "BEGIN; -- error: 1062 INSERT INTO items (id, n) VALUES (20, 1), (21, 1), (22, 1), (23, 1), (8, 1); SELECT COUNT(*) FROM items; ROLLBACK",
                "-- error: 1062 INSERT INTO items (id, n) VALUES (20, 1), (21, 1), (22, 1), (23, 1), (8, 1); SELECT COUNT(*) FROM items",
                "BEGIN; INSERT INTO items (id, n) VALUES (30, 0), (31, 0), (32, 0), (33, 0); SELECT COUNT(DISTINCT at) FROM items WHERE n = 0; ROLLBACK",
                "SET autocommit = 0; UPDATE items SET n = n + 1; SET autocommit = 1; ROLLBACK; SELECT SUM(n) FROM items; UPDATE items SET n = n - 1",
                "BEGIN; UPDATE items SET n = n + 1; COMMIT AND CHAIN; UPDATE items SET n = 0; ROLLBACK; UPDATE items SET n = n - 1; SELECT SUM(n) FROM items",
                "START TRANSACTION READ ONLY; SELECT SUM(n) FROM items; -- error: 1792 UPDATE items SET n = 0 WHERE id = 1; -- error: 1568 SET TRANSACTION READ WRITE; COMMIT",
                "SET TRANSACTION READ ONLY; BEGIN; -- error: 1792 DELETE FROM items; COMMIT; DELETE FROM items WHERE id = 99",
                "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE; SELECT @@transaction_isolation; START TRANSACTION WITH CONSISTENT SNAPSHOT; SELECT COUNT(*) FROM items; COMMIT",
                "SHOW TABLES; SHOW COLUMNS FROM items; DESCRIBE log; SHOW CREATE TABLE items",
                "-- error: 1064 SELEC 1; -- error: 1064 SELECT 'open; -- error: 1146 SELECT * FROM missing"
            })
    void answersAsOneMysql(String script) throws SQLException {
        try (Connection oracle = database.oracle();
                Connection routed = front.connect()) {
            for (String sql : script.split("; ", -1)) {
                SqlCases.assertSame(routed, oracle, sql, SqlCases.Mode.TEXT);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET GLOBAL max_connections = 5",
                "SET PERSIST max_connections = 5",
                "SET @@global.read_only = 1",
                "SET sql_log_bin = 0",
                "SET @a = 1, gtid_next = 'AUTOMATIC'",
                "SET auto_increment_increment = 2",
                "SET NAMES gbk",
                "SET @a = (SELECT COUNT(*) FROM mysql.user)",
                "SHOW TABLES FROM mysql",
                "SHOW COLUMNS FROM mysql.user",
                "DESCRIBE mysql.user",
                "SHOW CREATE DATABASE mysql",
                "SHOW GRANTS FOR someone",
                "DELETE FROM mysql.time_zone_name WHERE FALSE",
                "SHOW BINLOG EVENTS",
                "CREATE TEMPORARY TABLE mysql.t (a INT)",
                "CREATE TEMPORARY TABLE t LIKE mysql.user",
                "CREATE TEMPORARY TABLE t SELECT * FROM mysql.user",
                "CREATE TEMPORARY TABLE items (id INT)",
                "CREATE USER someone",
                "XA START 'x'",
                "FLUSH TABLES"
            })
    void refuses(String sql) throws SQLException {
        try (Connection connection = front.connect()) {
            assertThat(error(connection, sql).getErrorCode()).isEqualTo(Refusal.CODE);
            assertThat(column(connection, "SELECT @a")).containsExactly((String) null);
        }
    }

    @Test
    void safeUpdatesStopAWriteWithoutAKeyHoweverItWouldRun() throws SQLException {
        try (Connection connection = front.connect()) {
            run(connection, "SET sql_safe_updates = 1");
            assertThat(error(connection, "DELETE FROM items").getErrorCode()).isEqualTo(1175);
            assertThat(error(connection, "UPDATE items SET id = id + 100").getMessage())
                    .contains("sql_safe_updates");
        }
    }

    @Test
    void showsOnlyItsOwnDatabase() throws SQLException {
        try (Connection connection = front.connect()) {
            assertThat(column(connection, "SHOW DATABASES")).containsExactly("information_schema", database.name());
            assertThat(column(connection, "SHOW PROCEDURE STATUS")).containsOnly(database.name());
            assertThat(error(connection, "USE mysql").getErrorCode()).isEqualTo(1049);
        }
    }

    @Test
    void stateNeverReachesAnotherSession() throws Exception {
        try (Load load = new Load(6, (worker, random) -> {
            try (Connection connection = front.connect()) {
                String state = "SELECT CONCAT_WS('/', @mine, @seen, @@time_zone) FROM items WHERE id = "
                        + (1 + random.nextInt(8));
                assertThat(column(connection, state)).containsExactly("SYSTEM");
                run(connection, "SET time_zone = '+0" + worker + ":00'", "CALL twice(" + worker + ", @mine)");
                assertThat(column(connection, state))
                        .containsExactly("%d/%d/+0%d:00".formatted(2 * worker, worker, worker));
                if (random.nextInt(20) == 0) {
                    run(connection, "CALL travel()");
                }
            }
        })) {
            load.awaitSteps(200);
        }
    }

    @Test
    void transactionsThatTakeTheSetsInEitherOrderDoNotExhaustThePools() throws Exception {
        int[] keys = {front.keysOn("one", "items", 1)[0], front.keysOn("two", "items", 1)[0]};
        String read = "SELECT n FROM items WHERE id = ";
        try (Load load = new Load(
                16,
                (worker, random) -> front.run(
                        worker < 12 ? "BEGIN" : "DO 0",
                        read + keys[worker % 2],
                        read + keys[1 - worker % 2],
                        "SELECT SUM(n) FROM items",
                        "COMMIT"))) {
            load.awaitSteps(200);
        }
    }

    @Test
    void aRepeatedSetAndATransactionOnOneSetCostNoExtraStatement() throws SQLException {
        // Questions counts the statements of the pooled connection, which the open transaction keeps.
        String questions = "SHOW SESSION STATUS LIKE 'Questions'";
        try (Connection connection = front.connect()) {
            run(connection, "SET sql_mode = 'TRADITIONAL'", "BEGIN", "SELECT * FROM log");
            long before = questions(connection, questions);
            run(connection, "SET sql_mode = 'TRADITIONAL'", "SET autocommit = 1", "SET SESSION TRANSACTION READ WRITE");
            run(connection, "UPDATE items SET n = n WHERE id = " + front.keysOn("one", "items", 1)[0]);
            assertThat(questions(connection, questions) - before).isEqualTo(2);
        }
    }

    private static long questions(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getLong(2);
        }
    }

    @Test
    void aSessionHearsThatItsLocksAreGone() throws SQLException {
        try (Connection connection = front.connect();
                Connection server = TestServers.connect(TestServers.one())) {
            String name = "'lost-" + database.name() + "'";
            run(connection, "DO GET_LOCK(" + name + ", 0)");
            run(server, "KILL " + number(server, "SELECT IS_USED_LOCK(" + name + ")"));
            assertThat(error(connection, "SELECT * FROM log").getErrorCode())
                    .isEqualTo(ErrorCode.CONNECTION_LOST.number());
            assertThat(error(connection, "SELECT * FROM items").getMessage()).contains("named locks");
            assertThat(number(connection, "SELECT COUNT(*) FROM items")).isEqualTo(8);
        }
    }
}
