package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.Jdbc.column;
import static io.shardrouter.proxy.frontend.Jdbc.errorCode;
import static io.shardrouter.proxy.frontend.Jdbc.run;
import static io.shardrouter.proxy.frontend.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.config.Server;
import io.shardrouter.engine.Router;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The databases that clients create. */
class DatabasesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static TestProxy proxy;
    private static String main;
    private static String other;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("""
                tables: {items: {shard-key: id}}
                proxy:
                  users:
                    - {name: app, password: app-secret, create-databases: true}
                    - {name: plain, password: app-secret}
                    - {name: reader, password: app-secret, read-only: true, create-databases: true}
                """);
        main = proxy.database().name();
        other = main + "_other";
        try (Connection client = proxy.connect()) {
            run(
                    client,
                    "CREATE TABLE items (id INT PRIMARY KEY, place VARCHAR(9))",
                    "INSERT INTO items" + Jdbc.values(8, "(#, 'main')"),
                    "CREATE DATABASE " + other + " DEFAULT CHARSET = latin1 COLLATE 'latin1_bin' ENCRYPTION 'N'",
                    "USE " + other,
                    "CREATE TABLE items (id INT PRIMARY KEY, place VARCHAR(9))",
                    "INSERT INTO items" + Jdbc.values(20, "(#, 'other')"));
        }
    }

    @AfterAll
    static void stop() throws SQLException {
        try (Connection client = proxy.connect()) {
            run(client, "DROP DATABASE " + other);
            assertThat(schemasOf(other)).isEmpty();
        } finally {
            proxy.close();
        }
    }

    @Test
    void itIsShardedByTheSameRulesAndHasItsOwnDefaults() throws SQLException {
        try (Connection client = proxy.connect("dbname=" + other);
                Connection two = TestServers.connect(TestServers.two())) {
            assertThat(value(client, "SELECT CONCAT(DATABASE(), COUNT(*), COLLATION(MIN(place))) FROM items"))
                    .isEqualTo(other + "20latin1_bin");
            assertThat(column(two, "SELECT id FROM " + other + "__s4.items")).hasSizeBetween(1, 19);
            run(client, "ALTER DATABASE CHARACTER SET latin1 COLLATE latin1_bin");
            assertThat(errorCode(() -> run(client, "ALTER DATABASE CHARACTER SET utf8mb4")))
                    .isEqualTo(1235);
        }
    }

    @Test
    void aSessionKeepsItsStateAndItsPreparedStatementsTheirDatabase() throws SQLException {
        try (Connection client = proxy.connect("useServerPrepStmts=true");
                PreparedStatement prepared =
                        client.prepareStatement("SELECT place, DATABASE() FROM items WHERE id = ?")) {
            String id = value(client, "SELECT CONNECTION_ID()");
            run(client, "SET @kept = 7, time_zone = '+03:00'", "PREPARE s FROM 'SELECT place FROM items WHERE id = 1'");
            client.setCatalog(other);
            for (int twice = 0; twice < 2; twice++) {
                assertThat(value(client, "SELECT place FROM items WHERE id = 1"))
                        .isEqualTo("other");
                assertThat(value(client, "EXECUTE s")).isEqualTo("main");
                prepared.setInt(1, 1);
                try (ResultSet row = prepared.executeQuery()) {
                    assertThat(row.next()).isTrue();
                    assertThat(row.getString(1) + row.getString(2)).isEqualTo("main" + main);
                }
            }
            assertThat(value(client, "SELECT CONCAT(@kept, @@time_zone, DATABASE(), CONNECTION_ID())"))
                    .isEqualTo("7+03:00" + other + id);
            client.unwrap(JdbcConnection.class).changeUser("reader", "app-secret");
            assertThat(value(client, "SELECT COUNT(*) FROM items")).isEqualTo("20");
        }
    }

    @Test
    void qualifiedNamesReachOneOtherDatabase() throws SQLException {
        try (Connection client = proxy.connect()) {
            assertThat(value(
                            client,
                            "WITH c AS (SELECT id FROM %s.items) SELECT CONCAT(COUNT(*), DATABASE()) FROM c"
                                    .formatted(other)))
                    .isEqualTo("20" + main);
            run(client, "CREATE TABLE " + other + ".notes (id INT)", "INSERT INTO " + other + ".notes VALUES (1)");
            assertThat(column(client, "SHOW TABLES FROM " + other)).containsExactly("items", "notes");
            assertThat(column(client, "SHOW TABLES")).containsExactly("items");
            assertThat(column(
                            client,
                            "SELECT table_name FROM information_schema.tables WHERE table_schema = '" + other + "'"))
                    .containsExactlyInAnyOrder("items", "notes");
            run(client, "DROP TABLE " + other + ".notes");
            for (String sql : List.of(
                    "SELECT * FROM items JOIN %s.items o USING (id)",
                    "INSERT INTO items SELECT * FROM %s.items",
                    "WITH items AS (SELECT * FROM items) SELECT * FROM items, %s.items o",
                    "CREATE TABLE %s.copy LIKE items",
                    "RENAME TABLE items TO %s.moved",
                    "SELECT * FROM %s__s1.items")) {
                assertThat(errorCode(() -> run(client, sql.formatted(other))))
                        .as(sql)
                        .isEqualTo(1235);
            }
        }
    }

    @Test
    void aTransactionStaysInOneDatabase() throws SQLException {
        try (Connection client = proxy.connect()) {
            client.setAutoCommit(false);
            run(client, "SELECT DATABASE()", "USE " + other, "DELETE FROM items", "USE " + main);
            assertThat(value(client, "SELECT DATABASE()")).isEqualTo(main);
            assertThat(errorCode(() -> run(client, "DELETE FROM items"))).isEqualTo(1235);
            client.rollback();
            assertThat(value(client, "SELECT COUNT(*) FROM items")).isEqualTo("8");
            client.commit();
            assertThat(value(client, "SELECT COUNT(*) FROM " + other + ".items"))
                    .isEqualTo("20");
        }
    }

    @Test
    void onlyUsersWithTheRightSeeThem() throws SQLException {
        try (Connection app = proxy.connect();
                Connection plain = proxy.connect("user=plain");
                Connection reader = proxy.connect("user=reader")) {
            for (String sql : List.of("SHOW DATABASES", "SELECT schema_name FROM information_schema.schemata")) {
                assertThat(column(app, sql)).containsExactlyInAnyOrder("information_schema", main, other);
                assertThat(column(plain, sql)).containsExactlyInAnyOrder("information_schema", main);
            }
            assertThat(errorCode(() -> run(plain, "USE " + other))).isEqualTo(1049);
            assertThat(errorCode(() -> proxy.connect("user=plain&dbname=" + other)))
                    .isEqualTo(1049);
            assertThat(errorCode(() -> proxy.connect("dbname=" + main + "_none")))
                    .isEqualTo(1049);
            for (String sql : List.of("SELECT * FROM %s.items", "DROP DATABASE %s", "CREATE DATABASE %sx")) {
                assertThat(errorCode(() -> run(plain, sql.formatted(other))))
                        .as(sql)
                        .isEqualTo(1235);
            }
            assertThat(errorCode(() -> run(reader, "CREATE DATABASE " + other + "x")))
                    .isEqualTo(1792);
            assertThat(errorCode(() -> run(reader, "DROP DATABASE " + other))).isEqualTo(1792);
        }
    }

    @Test
    void killAndTheProcessListSpanThem() throws SQLException {
        try (Connection here = proxy.connect();
                Connection there = proxy.connect("dbname=" + other);
                ResultSet rows = here.createStatement().executeQuery("SHOW PROCESSLIST")) {
            List<String> listed = new ArrayList<>();
            while (rows.next()) {
                listed.add(rows.getString("Id") + rows.getString("db"));
            }
            String id = value(there, "SELECT CONNECTION_ID()");
            assertThat(listed).contains(id + other);
            run(here, "KILL " + id);
            await().atMost(PATIENCE).until(() -> !there.isValid(0));
        }
    }

    @Test
    void schemasThatItDidNotCreateAreOutOfReach() throws SQLException {
        String foreign = main + "_foreign";
        try (Connection client = proxy.connect();
                Connection one = TestServers.connect(TestServers.one());
                Connection two = TestServers.connect(TestServers.two())) {
            run(one, "CREATE DATABASE " + foreign);
            run(two, "CREATE DATABASE " + foreign + "2__x");
            try {
                for (String line : List.of(
                        "1007 CREATE DATABASE %s_foreign",
                        "1007 CREATE DATABASE %s_FOREIGN",
                        "1007 CREATE DATABASE %s_foreign2",
                        "1007 CREATE DATABASE %s",
                        "1007 CREATE SCHEMA %s_other",
                        "1044 CREATE DATABASE IF NOT EXISTS %s_foreign",
                        "1044 DROP DATABASE IF EXISTS %s_foreign",
                        "1044 DROP DATABASE %s",
                        "1044 DROP DATABASE %s__catalog",
                        "1044 DROP DATABASE %s_other__s1",
                        "1008 DROP DATABASE %s_none",
                        "1049 USE %s_foreign",
                        "1049 USE %s__s1",
                        "1049 SHOW TABLES FROM %s_foreign",
                        "1102 CREATE DATABASE %s__s9",
                        "1102 CREATE DATABASE %s_",
                        "1102 CREATE DATABASE `%s``; x`",
                        "1102 CREATE DATABASE `%s%%`",
                        "1115 CREATE DATABASE %s_none CHARSET `no such`",
                        "1064 CREATE DATABASE %s_none NONSENSE")) {
                    assertThat(errorCode(() -> run(client, line.substring(5).formatted(main))))
                            .as(line)
                            .hasToString(line.substring(0, 4));
                }
                run(client, "DROP DATABASE IF EXISTS " + main + "_none", "CREATE DATABASE IF NOT EXISTS " + other);
                assertThat(column(client, "SHOW WARNINGS")).containsExactly("Note");
                assertThat(records(one)).containsExactly(other);
            } finally {
                run(one, "DROP DATABASE " + foreign);
                run(two, "DROP DATABASE " + foreign + "2__x");
            }
        }
    }

    @Test
    void oneThatIsInUseElsewhereIsDroppedCleanly() throws SQLException {
        // As long as that of Prisma's shadow database.
        String name = main + "-".repeat(47) + "x";
        String quoted = Quote.name(name);
        try (TestProxy second = proxy.another("{}");
                Connection client = proxy.connect()) {
            run(client, "CREATE DATABASE " + quoted, "USE " + quoted, "CREATE TABLE items (id INT PRIMARY KEY)");
            try (Connection elsewhere = second.connect("dbname=" + name);
                    Router command = Router.open(proxy.router().settings().withDatabase(name), null)) {
                run(elsewhere, "BEGIN", "INSERT INTO items" + Jdbc.values(8, "(#)"));
                run(client, "DROP DATABASE " + quoted);
                assertThat(schemasOf(name)).isEmpty();
                assertThat(command.catalog().hasStopped()).isTrue();
                assertThat(value(client, "SELECT DATABASE()")).isEqualTo("null");
                assertThat(errorCode(() -> run(client, "DELETE FROM items"))).isEqualTo(1046);
                assertThat(errorCode(() -> run(elsewhere, "COMMIT"))).isEqualTo(1049);
                assertThat(errorCode(() -> run(elsewhere, "DELETE FROM items"))).isEqualTo(1049);
                assertThat(value(elsewhere, "SELECT DATABASE()")).isEqualTo(name);
                assertThat(schemasOf(name)).isEmpty();
            }
        }
    }

    @Test
    void whatADeadProxyLeftIsFinishedThoughNoClientAsks() throws SQLException {
        String name = main + "_left";
        String table = main + "__catalog.created_databases";
        try (Connection client = proxy.connect();
                Connection one = TestServers.connect(TestServers.one());
                Connection two = TestServers.connect(TestServers.two())) {
            run(client, "CREATE DATABASE " + name);
            String id = value(one, "SELECT catalog_id FROM " + name + "__catalog.state") + "-dead";
            String xid = new PreparedBranches.Name(id, "one").sql();
            run(two, "CREATE TABLE " + name + "__s4.t (n INT)", "CREATE DATABASE " + name + "__notes");
            run(one, "INSERT INTO %s__commits.decisions (xid, committed) VALUES ('%s', TRUE)".formatted(name, id));
            try (Connection dying = TestServers.connect(TestServers.two())) {
                run(
                        dying,
                        "XA START " + xid,
                        "INSERT INTO " + name + "__s4.t VALUES (1)",
                        "XA END " + xid,
                        "XA PREPARE " + xid);
            }
            await().atMost(PATIENCE)
                    .until(() ->
                            !column(two, "SELECT n FROM " + name + "__s4.t").isEmpty());

            run(
                    one,
                    "CREATE DATABASE " + name + "2",
                    "INSERT INTO %s (name, state) VALUES ('%s2', 'CREATING')".formatted(table, name),
                    "UPDATE %s SET state = 'DROPPING' WHERE name = '%s'".formatted(table, name));
            await().atMost(PATIENCE).until(() -> records(one).equals(List.of(other)));
            assertThat(schemasOf(name + "2")).isEmpty();
            assertThat(schemasOf(name)).containsExactly(name + "__notes");
            run(two, "DROP DATABASE " + name + "__notes");
        }
    }

    private static List<String> records(Connection home) throws SQLException {
        return column(home, "SELECT name FROM " + main + "__catalog.created_databases");
    }

    private static List<String> schemasOf(String database) throws SQLException {
        List<String> schemas = new ArrayList<>();
        for (Server server : List.of(TestServers.one(), TestServers.two())) {
            try (Connection connection = TestServers.connect(server)) {
                schemas.addAll(column(connection, "SHOW DATABASES"));
            }
        }
        schemas.removeIf(
                schema -> !schema.equals(database) && !schema.startsWith(new PhysicalNames(database).prefix()));
        return schemas;
    }
}
