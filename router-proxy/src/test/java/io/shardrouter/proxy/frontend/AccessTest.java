package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.Jdbc.column;
import static io.shardrouter.proxy.frontend.Jdbc.errorCode;
import static io.shardrouter.proxy.frontend.Jdbc.run;
import static io.shardrouter.proxy.frontend.Jdbc.value;
import static io.shardrouter.testing.TestDatabase.PASSWORD;
import static io.shardrouter.testing.TestDatabase.USER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What clients can reach. The router's account is root here, so that only the router can have refused; the servers are
 * private, so that a missing refusal harms no other test.
 */
class AccessTest {
    /** The router's refusal, and MySQL's ways of denying access or hiding a name. */
    private static final Set<Integer> DENIALS = Set.of(1235, 1044, 1049, 1142, 1227, 1370);

    private static final Set<Integer> READ_ONLY_DENIALS = Set.of(1235, 1044, 1142, 1227, 1290, 1370, 1792);
    private static final PrivateServers SERVERS = new PrivateServers();

    private static List<LocalServer> mysql;
    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        mysql = SERVERS.start(2);
        for (LocalServer server : mysql) {
            server.execute(
                    "CREATE DATABASE other",
                    "CREATE TABLE other.secrets (id INT PRIMARY KEY)",
                    "CREATE FUNCTION other.f() RETURNS INT DETERMINISTIC RETURN 1",
                    "CREATE PROCEDURE other.p() SELECT 1");
        }
        proxy = proxy("shop", "root", "");
        try (Connection connection = proxy.connect()) {
            run(
                    connection,
                    "CREATE TABLE items (id INT PRIMARY KEY, n INT)",
                    "INSERT INTO items" + Jdbc.values(8, "(#, 0)"),
                    "CREATE TABLE notes (id INT PRIMARY KEY)",
                    "CREATE PROCEDURE add_note() INSERT INTO notes VALUES (1)",
                    "CREATE FUNCTION added_note() RETURNS INT DETERMINISTIC BEGIN INSERT INTO notes VALUES (2); RETURN 1; END");
        }
    }

    @AfterAll
    static void stop() {
        try (SERVERS) {
            proxy.close();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM other.secrets",
                "SELECT * FROM `other` . `secrets`",
                "TABLE other.secrets",
                "SELECT 1 /*!80000 FROM other.secrets */",
                "SELECT id FROM items WHERE id = 1 AND EXISTS (SELECT 1 FROM other.secrets)",
                "WITH s AS (SELECT * FROM other.secrets) SELECT * FROM s",
                "SET @a = (SELECT COUNT(*) FROM other.secrets)",
                "DO (SELECT COUNT(*) FROM other.secrets)",
                "EXPLAIN SELECT * FROM other.secrets",
                "SELECT other.f()",
                "CALL other.p()",
                "INSERT INTO other.secrets VALUES (1)",
                "INSERT INTO notes SELECT * FROM other.secrets",
                "DELETE FROM other.secrets",
                "SHOW TABLES FROM other",
                "SHOW CREATE TABLE other.secrets",
                "DESCRIBE other.secrets",
                "SHOW TABLES WHERE (SELECT COUNT(*) FROM other.secrets) = 0",
                "CHECKSUM TABLE other.secrets",
                "HANDLER other.secrets OPEN",
                "LOCK TABLES other.secrets WRITE",
                "LOCK TABLES other.secrets READ",
                "LOAD DATA LOCAL INFILE 'absent' INTO TABLE other.secrets",
                "LOAD DATA LOCAL INFILE 'absent' INTO TABLE notes SET id = (SELECT 1 FROM other.secrets)",
                "USE other",
                "CREATE VIEW v AS SELECT * FROM other.secrets",
                "CREATE TABLE copy LIKE other.secrets",
                "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES other.secrets (id))",
                "CREATE PROCEDURE peek() SELECT * FROM other.secrets",
                "CREATE PROCEDURE dynamic() BEGIN PREPARE s FROM @text; EXECUTE s; END",
                "PREPARE s FROM 'SELECT * FROM other.secrets'",
                "RENAME TABLE other.secrets TO mine",
                "DROP TABLE other.secrets",
                "DROP DATABASE other",
                "CREATE DATABASE another",
                "SELECT * FROM mysql.user",
                "SELECT * FROM performance_schema.events_statements_history",
                "SELECT * FROM sys.session",
                "SELECT * FROM shop__s0.items",
                "SHOW TABLES FROM shop__catalog",
                "USE shop__catalog",
                "SHOW BINLOG EVENTS",
                "SELECT LOAD_FILE('absent')",
                "SELECT 1 INTO OUTFILE 'written'",
                "SELECT 1 INTO DUMPFILE 'written'",
                "LOAD DATA INFILE 'absent' INTO TABLE notes",
                "CREATE TABLE placed (id INT) DATA DIRECTORY = '/absent'",
                "SET GLOBAL sort_buffer_size = 262144",
                "SET @a = 1, @@global.sort_buffer_size = 262144",
                "SET PERSIST sort_buffer_size = 262144",
                "SET sql_log_bin = 0",
                "SET @@SESSION.`SQL_LOG_BIN` = 0",
                "SET binlog_format = 'STATEMENT'",
                "SET gtid_next = 'AUTOMATIC'",
                "CREATE USER someone",
                "ALTER USER USER() IDENTIFIED BY ''",
                "SET PASSWORD = ''",
                "GRANT SELECT ON other.* TO root@localhost",
                "SET ROLE ALL",
                "SHOW CREATE USER root@localhost",
                "XA RECOVER",
                "FLUSH PRIVILEGES"
            })
    void isRefused(String sql) throws IOException {
        assertRefused(USER, sql, DENIALS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO items VALUES (100, 0)",
                "UPDATE items SET n = 1 WHERE id = 1",
                "DELETE FROM items",
                "WITH one AS (SELECT 1) UPDATE items SET n = 1",
                "REPLACE INTO notes VALUES (1)",
                "TRUNCATE items",
                "CREATE TABLE more (id INT)",
                "CALL add_note()",
                "SELECT added_note()",
                "SET @a = added_note()",
                "DO added_note()",
                "LOAD DATA LOCAL INFILE 'absent' INTO TABLE notes",
                "LOCK TABLES notes READ",
                "LOCK TABLES notes WRITE"
            })
    void isRefusedToAReadOnlyUser(String sql) throws IOException {
        assertRefused("reader", sql, READ_ONLY_DENIALS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET transaction_read_only = 0",
                "SET SESSION TRANSACTION READ WRITE",
                "SET TRANSACTION READ WRITE",
                "START TRANSACTION READ WRITE"
            })
    void aReadOnlyUserStaysOne(String escape) throws IOException, SQLException {
        try (RawClient reader = RawClient.loggedIn(proxy.port(), "reader", PASSWORD, "shop", Capability.COMMON);
                Connection connection = proxy.connect("user=reader")) {
            for (String write : List.of("SELECT added_note()", "INSERT INTO notes VALUES (3)")) {
                reader.ask(RawClient.command(CommandCode.RESET_CONNECTION, ""));
                reader.ask(RawClient.query(escape));
                assertThat(lastError(reader.ask(RawClient.query(write))))
                        .as(write)
                        .isIn(READ_ONLY_DENIALS);
            }
            assertThat(value(connection, "SELECT COUNT(*) FROM items")).isEqualTo("8");
        }
    }

    @Test
    void noOtherSchemaCanBeEnteredOrSeen() throws IOException, SQLException {
        try (RawClient stranger = new RawClient(proxy.port());
                RawClient client = RawClient.loggedIn(proxy.port(), USER, PASSWORD, "shop", Capability.COMMON);
                Connection connection = proxy.connect()) {
            assertThat(RawClient.errorCode(
                            stranger.logIn(USER, PASSWORD, "other", Capability.COMMON, AuthPlugin.NATIVE)))
                    .isIn(DENIALS);
            assertThat(lastError(client.ask(RawClient.command(CommandCode.INIT_DB, "other"))))
                    .isIn(DENIALS);
            assertThat(lastError(client.ask(RawClient.command(CommandCode.FIELD_LIST, "other`.`secrets\0"))))
                    .isNotZero();
            assertThat(column(connection, "SHOW DATABASES"))
                    .contains("shop")
                    .isSubsetOf("shop", "information_schema", "performance_schema");
            assertThat(column(connection, "SELECT table_schema FROM information_schema.tables"))
                    .isSubsetOf("shop", "information_schema", "performance_schema");
            for (String sql : List.of("SELECT * FROM items WHERE id = 1", "SELECT * FROM items")) {
                try (ResultSet rows = connection.createStatement().executeQuery(sql)) {
                    assertThat(rows.getMetaData().getCatalogName(1)).isEqualTo("shop");
                }
            }
        }
    }

    /** It runs the very statements of the manual. */
    @Test
    void theDocumentedPrivilegesAreEnough() throws IOException, SQLException {
        String manual = Files.readString(Path.of("..", "docs", "operations.md"));
        int start = manual.indexOf("CREATE USER");
        String[] grants = manual.substring(start, manual.indexOf(";\n```", start))
                .replace("shop", "lean")
                .replace("10.0.0.%", "%")
                .split(";\n");
        for (LocalServer server : mysql) {
            server.execute(grants);
        }
        try (TestProxy lean = proxy("lean", "router", "change-me");
                Connection connection = lean.connect("useServerPrepStmts=true")) {
            run(
                    connection,
                    "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
                    "CREATE TABLE codes (id INT PRIMARY KEY)",
                    "CREATE INDEX by_n ON items (n)",
                    "ALTER TABLE items ADD name VARCHAR(10)",
                    "INSERT INTO codes VALUES (1), (2)",
                    "INSERT INTO items (n)" + Jdbc.values(20, "(#)"),
                    "SET time_zone = '+01:00', sql_mode = 'ANSI', foreign_key_checks = 0",
                    "BEGIN",
                    "UPDATE items SET n = n + 1",
                    "DELETE FROM items ORDER BY n LIMIT 2",
                    "SELECT * FROM codes FOR UPDATE",
                    "COMMIT");
            assertThat(value(connection, "SELECT SUM(n) OVER () FROM items")).isEqualTo("225");
            assertThat(errorCode(() -> {
                        try (var statement = connection.createStatement()) {
                            statement.setQueryTimeout(1);
                            statement.execute("SELECT SLEEP(600) FROM items");
                        }
                    }))
                    .as("the driver's own timeout")
                    .isZero();
            run(connection, "ALTER TABLE items MODIFY name VARCHAR(9)", "LOCK TABLES items WRITE", "UNLOCK TABLES");
            createsDatabasesWithTheDocumentedGrant(lean);
            for (LocalServer server : mysql) {
                server.execute(
                        "REVOKE LOCK TABLES ON `lean`.* FROM router",
                        "REVOKE LOCK TABLES ON `lean\\_\\_%`.* FROM router");
            }
            run(connection, "ALTER TABLE items MODIFY name VARCHAR(8)", "TRUNCATE items", "DROP TABLE items, codes");
        }
    }

    /** As text, and prepared: a prepare reaches MySQL by a path of its own. */
    private static void assertRefused(String user, String sql, Set<Integer> codes) throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy.port(), user, PASSWORD, "shop", Capability.COMMON)) {
            assertThat(lastError(client.ask(RawClient.query(sql))))
                    .as("as text")
                    .isIn(codes);
            List<byte[]> answer = client.ask(RawClient.command(CommandCode.PREPARE, sql));
            if (lastError(answer) == 0) {
                assertThat(user.equals(USER) ? answer.size() : 1)
                        .as("no columns are described")
                        .isOne();
                answer = client.ask(RawClient.command(
                        CommandCode.EXECUTE, out -> out.int4(1).int1(0).int4(1)));
            }
            // 1295: MySQL cannot prepare this kind of statement.
            assertThat(lastError(answer)).as("prepared").matches(code -> codes.contains(code) || code == 1295);
        }
    }

    private static int lastError(List<byte[]> answer) {
        return RawClient.errorCode(answer.get(answer.size() - 1));
    }

    private static void createsDatabasesWithTheDocumentedGrant(TestProxy lean) throws IOException, SQLException {
        String manual = Files.readString(Path.of("..", "docs", "proxy.md"));
        try (Connection maker = lean.connect("user=maker&password=")) {
            assertThatThrownBy(() -> run(maker, "CREATE DATABASE test_lean"))
                    .hasMessageContainingAll("lacks privileges", "GRANT it");
            int start = manual.indexOf("GRANT", manual.indexOf("## Several databases"));
            for (LocalServer server : mysql) {
                server.execute(
                        manual.substring(start, manual.indexOf(';', start)).replace("10.0.0.%", "%"));
            }
            run(
                    maker,
                    "CREATE DATABASE test_lean",
                    "CREATE TABLE test_lean.items (id INT PRIMARY KEY)",
                    "DROP DATABASE test_lean");
            assertThat(errorCode(() -> run(maker, "USE test_lean"))).isEqualTo(1049);
        }
    }

    private static TestProxy proxy(String database, String account, String password) throws SQLException {
        return TestProxy.start(SettingsLoader.parse("""
                shard-router:
                  database: %s
                  username: %s
                  password: "%s"
                  initial-shards: 2
                  replica-sets: {one: {servers: [{address: "%s"}]}, two: {servers: [{address: "%s"}]}}
                  tables: {items: {shard-key: id}, codes: {type: broadcast}}
                  proxy:
                    listen: "127.0.0.1:0"
                    users: [{name: %s, password: %s}, {name: reader, password: %s, read-only: true},
                      {name: maker, password: "", create-databases: true}]
                """.formatted(
                        database,
                        account,
                        password,
                        mysql.get(0).address(),
                        mysql.get(1).address(),
                        USER,
                        PASSWORD,
                        PASSWORD)));
    }
}
