package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Named locks and table locks, which both tie MySQL connections to a client. */
class LocksTest {
    private static TestProxy proxy;
    private static TestProxy narrow;
    private static TestProxy second;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("tables: {items: {shard-key: id}, kinds: {type: broadcast}}");
        try (Connection connection = proxy.connect()) {
            Jdbc.run(
                    connection,
                    "CREATE TABLE items (id INT PRIMARY KEY, n INT)",
                    "CREATE TABLE notes (id INT PRIMARY KEY)",
                    "CREATE TABLE kinds (id INT PRIMARY KEY)",
                    "CREATE TABLE plain (id INT PRIMARY KEY) ENGINE = MyISAM",
                    "INSERT INTO items" + Jdbc.values(8, "(#, 0)"),
                    "INSERT INTO notes VALUES (1)");
        }
        second = proxy.another("{writes: {lock-wait: 1s}}");
        narrow = proxy.another("{pool: {max-size: 1, borrow-timeout: 1s}, limits: {max-table-lock: 1s}}");
    }

    @AfterAll
    static void stop() {
        second.close();
        narrow.close();
        proxy.close();
    }

    /** With a pool of one, another client can use home only once the first has given its connection back. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            DO GET_LOCK('#', 0), GET_LOCK('#', 0), RELEASE_LOCK('#')                   | SELECT RELEASE_LOCK('#')
            SET @n = '#'; SET @got = GET_LOCK(CONCAT(@n, 'x'), 0); SET @n = 'other'    | DO RELEASE_LOCK('#x')
            SELECT GET_LOCK(CONCAT('#', id), 0) FROM notes; DO RELEASE_LOCK('#')       | DO RELEASE_ALL_LOCKS()
            CREATE TEMPORARY TABLE t (id INT); DO GET_LOCK('#', 0); DO RELEASE_LOCK('#') | DROP TABLE t
            BEGIN; SELECT * FROM notes; DO GET_LOCK('#', 0); COMMIT                    | BEGIN; SELECT * FROM notes; DO RELEASE_LOCK('#'); COMMIT
            """)
    void aConnectionIsKeptForJustAsLongAsItHoldsSomething(String taking, String releasing) throws SQLException {
        String name = proxy.database().name();
        try (Connection holder = narrow.connect();
                Connection other = narrow.connect()) {
            Jdbc.run(holder, taking.replace("#", name).split(";"));
            assertThat(Jdbc.errorCode(() -> Jdbc.run(other, "SELECT * FROM notes")))
                    .isEqualTo(1040);
            Jdbc.run(holder, releasing.replace("#", name).split(";"));
            assertThat(Jdbc.value(other, "SELECT RELEASE_ALL_LOCKS()")).isEqualTo("0");
            assertThat(Jdbc.errorCode(() -> Jdbc.run(other, "DO GET_LOCK('', 0)")))
                    .isNotEqualTo(1040);
            assertThat(Jdbc.value(holder, "SELECT id FROM notes")).isEqualTo("1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "useServerPrepStmts=true"})
    void aLockNamesItsHolder(String options) throws SQLException {
        String name = proxy.database().name() + options.length();
        try (Connection holder = proxy.connect(options);
                Connection other = proxy.connect(options);
                Connection elsewhere = narrow.connect();
                java.sql.PreparedStatement take =
                        holder.prepareStatement("SELECT GET_LOCK(?, 0), IS_USED_LOCK(?) = CONNECTION_ID()")) {
            String who = "SELECT IS_USED_LOCK('" + name + "')";
            assertThat(Jdbc.value(other, who)).isEqualTo("null");
            take.setString(1, name);
            take.setString(2, name);
            ResultSet taken = take.executeQuery();
            assertThat(taken.next() && taken.getBoolean(1) && taken.getBoolean(2))
                    .isTrue();
            assertThat(taken.getMetaData().getColumnLabel(2)).matches("IS_USED_LOCK\\(.*\\) = CONNECTION_ID\\(\\)");
            assertThat(Jdbc.value(other, who)).isEqualTo(Jdbc.value(holder, "SELECT CONNECTION_ID()"));
            assertThat(Jdbc.value(elsewhere, who)).isEqualTo("4294967295");
        }
    }

    /** Each takes the lock that the router's DDL needs, by the name in @n or #. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "DO GET_LOCK('#', 0)",
                "SET @got = `get_lock`((UPPER(@n)), 0)",
                "SELECT GET_LOCK(CAST(CONCAT(LEFT(@n, id), MID(@n, id + 1)) AS BINARY), 0) FROM notes",
                "PREPARE s FROM 'DO GET_LOCK(?, 0)'; EXECUTE s USING @n",
                "SHOW TABLES WHERE GET_LOCK(@n, 0) = 2",
                "CREATE PROCEDURE p1() DO GET_LOCK('#', 0); CALL p1()",
                "CREATE FUNCTION f(n TEXT) RETURNS INT NO SQL RETURN GET_LOCK(CONCAT(n, ''), 0); DO f(@n)"
            })
    void aClientsLockIsNeverOneOfTheRouters(String taking) throws SQLException {
        String name = new PhysicalNames(proxy.database().name()).lock("catalog");
        try (Connection holder = proxy.connect();
                Connection other = proxy.connect()) {
            Jdbc.run(holder, "SET @n = '" + name + "'");
            Jdbc.run(holder, taking.replace("#", name).split(";"));
            assertThat(Jdbc.value(other, "SELECT GET_LOCK('" + name + "', 0)")).isEqualTo("0");
            Jdbc.run(other, "SET lock_wait_timeout = 1", "DROP PROCEDURE IF EXISTS p1", "DROP FUNCTION IF EXISTS f");
            assertThat(Jdbc.value(holder, "SELECT RELEASE_LOCK(@n)")).isEqualTo("1");
            Jdbc.run(holder, "DO RELEASE_ALL_LOCKS()");
        }
    }

    @Test
    void lockNamesKeepTheirLimitsAndLabels() throws SQLException {
        String presence = "'" + new PhysicalNames(proxy.database().name()).lock("r0") + "'";
        try (Connection client = proxy.connect();
                Connection server = TestServers.connect(TestServers.one());
                Statement statement = client.createStatement()) {
            String ask = "SELECT CONCAT(IS_FREE_LOCK(#), IS_USED_LOCK(#) IS NULL, RELEASE_LOCK(#) IS NULL)";
            assertThat(Jdbc.value(server, ask.replace("#", presence))).isEqualTo("000");
            assertThat(Jdbc.value(client, ask.replace("#", presence))).isEqualTo("111");
            assertThat(Jdbc.value(client, "SELECT GET_LOCK(RPAD(" + presence + ", 64, 'é'), 0)"))
                    .isEqualTo("1");
            String tooLong = "DO GET_LOCK(RPAD(" + presence + ", 65, 'x'), 0)";
            assertThat(Jdbc.errorCode(() -> Jdbc.run(client, tooLong)))
                    .isEqualTo(Jdbc.errorCode(() -> Jdbc.run(server, tooLong)));

            Jdbc.run(client, "CREATE PROCEDURE p2(n TEXT) SELECT IS_FREE_LOCK(n)");
            String show = "SELECT routine_definition FROM information_schema.routines WHERE routine_name = 'p2'";
            String stored = Jdbc.value(client, show);
            Jdbc.run(client, "DROP PROCEDURE p2", "CREATE PROCEDURE p2(n TEXT) " + stored);
            assertThat(Jdbc.value(client, show)).isEqualTo(stored);
            assertThat(statement.executeQuery("CALL p2('x')").getMetaData().getColumnLabel(1))
                    .isEqualTo("IS_FREE_LOCK(n)");
            Jdbc.run(client, "DROP PROCEDURE p2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"UNLOCK TABLES", "BEGIN", "LOCK TABLES notes READ", ""})
    @Tag("soak")
    void aReadLockHoldsUpWritersOnEveryShardAndRouter(String ending) throws SQLException {
        try (Connection holder = proxy.connect();
                Connection writer = narrow.connect()) {
            Jdbc.run(holder, "LOCK TABLES items READ, items AS i READ");
            Jdbc.run(writer, "SET lock_wait_timeout = 1");
            for (int id = 1; id <= (ending.isEmpty() ? 4 : 1); id++) {
                String update = "UPDATE items SET n = n + 1 WHERE id = " + id;
                assertThat(Jdbc.errorCode(() -> Jdbc.run(writer, update))).isEqualTo(1205);
            }
            assertThat(Jdbc.value(writer, "SELECT COUNT(*) FROM items")).isEqualTo("8");
            assertThat(Jdbc.value(holder, "SELECT COUNT(*) FROM items JOIN items AS i USING (n)"))
                    .isEqualTo("64");
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "DELETE FROM items")))
                    .isEqualTo(1099);
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "SELECT * FROM items FOR UPDATE")))
                    .isEqualTo(1099);
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "SELECT * FROM notes")))
                    .isEqualTo(1100);
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "DROP TABLE items")))
                    .isEqualTo(1192);
            if (ending.isEmpty()) {
                holder.abort(Runnable::run);
            } else {
                Jdbc.run(holder, ending);
            }
            Jdbc.run(writer, "SET lock_wait_timeout = 50", "UPDATE items SET n = n + 1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO items VALUES (20, GET_LOCK('x', 0))",
                "INSERT INTO items VALUES (GET_LOCK('x', 0), 0), (21, 0)",
                "UPDATE items SET n = GET_LOCK('x', 0) WHERE id = 1",
                "SELECT GET_LOCK('x', 0) FROM items"
            })
    void noNamedLockIsTakenOnAShard(String sql) throws SQLException {
        try (Connection connection = proxy.connect()) {
            assertThat(Jdbc.errorCode(() -> Jdbc.run(connection, sql))).isEqualTo(1235);
        }
    }

    @Test
    void aForgottenLockEndsAndItsHolderIsTold() throws SQLException {
        try (Connection holder = narrow.connect();
                Connection other = proxy.connect()) {
            Jdbc.run(holder, "LOCK TABLES items READ");
            Jdbc.run(other, "SET lock_wait_timeout = 50", "ALTER TABLE items COMMENT 'changed'");
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "UNLOCK TABLES"))).isEqualTo(1158);
            assertThat(Jdbc.value(holder, "SELECT id FROM notes")).isEqualTo("1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"items", "kinds", "notes", "plain"})
    void writersWaitWhileADumpIsRestored(String table) throws SQLException {
        String insert = "INSERT INTO " + table + " (id) VALUES ";
        String count = "SELECT COUNT(*) FROM " + table + " WHERE id > 100";
        try (Connection holder = proxy.connect();
                Connection writer = second.connect()) {
            Jdbc.run(
                    holder,
                    "SET foreign_key_checks = 0, unique_checks = 0",
                    "LOCK TABLES " + table + " WRITE",
                    "ALTER TABLE " + table + " DISABLE KEYS",
                    insert + "(101), (102), (103), (104)");
            CompletableFuture<Void> waiting =
                    CompletableFuture.runAsync(() -> assertDoesNotThrow(() -> Jdbc.run(writer, insert + "(200)")));
            await().until(LocksTest::someoneWaitsForATable);
            Jdbc.run(holder, insert + "(105), (106), (107), (108)", "ALTER TABLE " + table + " ENABLE KEYS");
            assertThat(Jdbc.value(holder, count)).isEqualTo("8");
            assertThat(waiting).isNotDone();

            Jdbc.run(holder, "UNLOCK TABLES");
            waiting.join();
            assertThat(Jdbc.value(holder, count)).isEqualTo("9");
            Jdbc.run(holder, "DELETE FROM " + table + " WHERE id > 100");
        }
    }

    @Test
    void aWriteOnSeveralSetsWaitsAsLongAsItsSessionAllows() throws SQLException {
        try (Connection holder = proxy.connect();
                Connection writer = second.connect();
                Connection home = TestServers.connect(TestServers.one())) {
            Jdbc.run(holder, "LOCK TABLES items WRITE");
            CompletableFuture<Void> waiting = CompletableFuture.runAsync(
                    () -> assertDoesNotThrow(() -> Jdbc.run(writer, "UPDATE items SET n = 77")));
            String patient =
                    "SELECT COUNT(*) FROM information_schema.processlist WHERE time > 1 AND info LIKE '(SELECT%"
                            + proxy.database().name() + "%'";
            await().until(() -> Jdbc.value(home, patient).equals("1"));
            Jdbc.run(holder, "UNLOCK TABLES");
            waiting.join();
            assertThat(Jdbc.column(holder, "SELECT DISTINCT n FROM items")).containsExactly("77");
        }
    }

    private static boolean someoneWaitsForATable() throws SQLException {
        String waiting = "SELECT COUNT(*) FROM performance_schema.metadata_locks WHERE lock_status = 'PENDING'"
                + " AND object_schema LIKE '" + proxy.database().name() + "%'";
        try (Connection one = TestServers.connect(TestServers.one());
                Connection two = TestServers.connect(TestServers.two())) {
            return !(Jdbc.value(one, waiting) + Jdbc.value(two, waiting)).equals("00");
        }
    }

    @Test
    void aLockThatFailsHoldsNothingAndOnlyADumpWritesOnTwoSetsUnderOne() throws SQLException {
        try (Connection connection = proxy.connect()) {
            assertThat(Jdbc.errorCode(() -> Jdbc.run(connection, "LOCK TABLES items WRITE, absent READ")))
                    .isEqualTo(1146);
            Jdbc.run(connection, "LOCK TABLES items WRITE, kinds WRITE");
            for (String spanning : List.of("UPDATE items SET n = -1", "INSERT INTO kinds VALUES (-1)")) {
                assertThat(Jdbc.errorCode(() -> Jdbc.run(connection, spanning))).isEqualTo(1235);
            }
            assertThat(Jdbc.column(connection, "SELECT n FROM items WHERE n < 0 UNION SELECT id FROM kinds"))
                    .isEmpty();
            Jdbc.run(
                    connection,
                    "SET foreign_key_checks = 0, unique_checks = 0, autocommit = 0",
                    "LOCK TABLES items WRITE");
            Jdbc.run(connection, "UPDATE items SET n = 100", "UNLOCK TABLES", "ROLLBACK");
            assertThat(Jdbc.value(connection, "SELECT MIN(n) FROM items")).isEqualTo("100");
        }
    }

    @Test
    void anExpiredWriteLockCommitsNothing() throws SQLException {
        try (Connection holder = narrow.connect();
                Connection other = proxy.connect()) {
            Jdbc.run(holder, "SET autocommit = 0", "LOCK TABLES notes WRITE", "INSERT INTO notes VALUES (2)");
            assertThat(Jdbc.value(other, "SELECT COUNT(*) FROM notes")).isEqualTo("1");
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "UNLOCK TABLES"))).isEqualTo(1158);
            assertThat(Jdbc.errorCode(() -> Jdbc.run(holder, "COMMIT"))).isEqualTo(1402);
        }
    }
}
