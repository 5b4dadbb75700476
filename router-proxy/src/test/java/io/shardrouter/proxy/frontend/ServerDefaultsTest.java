package io.shardrouter.proxy.frontend;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.proxy.backend.TestCertificate;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.Greeting;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server whose defaults are all unlike MySQL's own, through the library and the proxy. */
class ServerDefaultsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final PrivateServers SERVERS = new PrivateServers();

    /** Clients get these from home. */
    private static final List<String> INHERITED = List.of("""
            block_encryption_mode = 'aes-256-ecb'; collation_server = 'latin1_bin'; cte_max_recursion_depth = 5; \
            default_collation_for_utf8mb4 = 'utf8mb4_general_ci'; default_tmp_storage_engine = 'MEMORY'; \
            default_week_format = 3; div_precision_increment = 9; explicit_defaults_for_timestamp = 0; \
            foreign_key_checks = 0; group_concat_max_len = 7; innodb_ft_enable_stopword = 0; \
            innodb_lock_wait_timeout = 7; lc_messages = 'de_DE'; lc_time_names = 'de_DE'; lock_wait_timeout = 77; \
            max_error_count = 3; max_execution_time = 77000; max_join_size = 7000000; max_points_in_geometry = 7; \
            max_sort_length = 700; max_sp_recursion_depth = 7; show_create_table_verbosity = 1; \
            show_gipk_in_create_table_and_information_schema = 0; sql_generate_invisible_primary_key = 1; \
            sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,STRICT_TRANS_TABLES'; sql_notes = 0; sql_quote_show_create = 0; \
            sql_require_primary_key = 1; sql_safe_updates = 1; sql_select_limit = 3; sql_warnings = 1; \
            time_zone = '+05:00'; transaction_isolation = 'READ-COMMITTED'; unique_checks = 0; \
            updatable_views_with_limit = 'NO'; windowing_use_high_precision = 0""".split("; "));

    /** Clients of the router never get these. */
    private static final List<String> OVERRULED = List.of("""
            auto_increment_increment = 7; auto_increment_offset = 3; completion_type = 'CHAIN'; innodb_table_locks = 0; \
            old_alter_table = 1; sql_auto_is_null = 1; xa_detach_on_prepare = 0; session_track_state_change = 1; \
            session_track_transaction_info = 'CHARACTERISTICS'; session_track_system_variables = '*'""".split("; "));

    private static final List<String> WORST = List.of("""
            autocommit = 0; transaction_read_only = 1; default_storage_engine = 'MyISAM'; max_join_size = 1; \
            sql_mode = 'NO_BACKSLASH_ESCAPES'; sql_select_limit = 0; wait_timeout = 1; net_read_timeout = 1; net_write_timeout = 1""".split("; "));

    private static final String TABLES = "tables: {items: {shard-key: id}, tags: {type: broadcast}}\n";
    private static final String ITEMS = """
            CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, n INT, name VARCHAR(12), at TIMESTAMP NULL)""";
    private static final String ROWS = IntStream.rangeClosed(1, 12)
            .mapToObj(id -> "(%d, %d, 'a\\\\%d', '2024-12-%d 22:00:00')".formatted(id, id % 5, id, 19 + id))
            .collect(Collectors.joining(", ", "INSERT INTO items VALUES ", ""));
    private static final String VARIABLES = SessionVariables.BASELINE.keySet().stream()
            .filter(SessionVariables::isInherited)
            .collect(Collectors.joining(", @@", "@@", ""));
    private static final String COMPUTED = """
            id, n / 7, name, at, UNIX_TIMESTAMP(at), MONTHNAME(at), WEEK(at), HEX(AES_ENCRYPT(name, 'k')), \
            COLLATION(CONVERT(name USING utf8mb4)), CONVERT_TZ(at, @@time_zone, '+01:00')""";
    private static final String ALL_ROWS = "SELECT " + COMPUTED + " FROM items ORDER BY id LIMIT 99";

    @TempDir
    static Path folder;

    private static LocalServer odd;
    private static Connection admin;
    private final List<String> changed = new ArrayList<>();

    @BeforeAll
    static void start() throws Exception {
        TestCertificate own = TestCertificate.create(folder, "own");
        odd = SERVERS.start("ssl-cert=" + own.certificate(), "ssl-key=" + own.key(), "ssl-ca=" + own.certificate());
        admin = odd.connect();
    }

    @AfterEach
    void restoreDefaults() throws SQLException {
        for (String name : changed) {
            run(admin, "SET GLOBAL " + name + " = " + (name.endsWith("_checks") ? "1" : "DEFAULT"));
        }
    }

    @AfterAll
    static void stop() throws SQLException {
        try (SERVERS) {
            admin.close();
        }
    }

    @Test
    @Tag("soak")
    void anotherSetsDefaultsChangeNothingEvenAfterAMove() throws Exception {
        setGlobal(INHERITED);
        setGlobal(OVERRULED);
        setGlobal(WORST);
        try (TestDatabase database = database(TestServers.one(), PrivateServers.serverOf(odd));
                Front library = library(database.settings());
                Front proxy = new ProxyFront(database.settings(), new SimpleMeterRegistry())) {
            assertSame(library, database::oracle, ITEMS, ROWS, "CREATE TABLE tags (name TEXT, at TIMESTAMP)");
            for (Front front : List.of(library, proxy)) {
                assertSameAnswers(front, database::oracle);
                assertSame(front, database::oracle, "TRUNCATE tags", "INSERT INTO tags VALUES ('a', NULL)");
                assertSame(front, database::oracle, "SELECT * FROM items JOIN tags ON tags.at IS NULL ORDER BY id");
                assertTextStaysText(front);
            }
            assertIdleBranchesOutlastWaitTimeout(library, proxy);
            assertSame(proxy, database::oracle, "ALTER TABLE tags MODIFY name VARCHAR(9) PRIMARY KEY");
            Resharder jobs = new Resharder(library.router());
            String shard = library.router().catalog().layout().shards().shards().stream()
                    .filter(each -> each.replicaSet().equals("one"))
                    .findFirst()
                    .orElseThrow()
                    .name();
            jobs.run(jobs.submit(ReshardRequest.move(shard, "two")).id(), jobs.pace(), job -> {});
            assertSame(proxy, database::oracle, ALL_ROWS, "SELECT * FROM items, tags ORDER BY id");
        }
    }

    @Test
    void clientsGetHomesDefaultsOnEveryShardAlsoWhenTheyChange() throws Exception {
        try (TestDatabase database = database(PrivateServers.serverOf(odd), TestServers.two());
                Front library = library(database.settings());
                Front proxy = new ProxyFront(database.settings(), new SimpleMeterRegistry());
                Connection early = proxy.connect()) {
            run(admin, "CREATE DATABASE plain COLLATE utf8mb4_0900_ai_ci");
            SqlCases.Connections plain = () -> TestServers.connect(PrivateServers.serverOf(odd), "plain");
            assertSame(proxy, plain, ITEMS, ROWS, "CREATE TABLE tags (id INT PRIMARY KEY)", ALL_ROWS);
            setGlobal(INHERITED);
            for (Front front : List.of(library, proxy)) {
                await().atMost(PATIENCE)
                        .until(() -> !front.router().clientDefaults().isOn("windowing_use_high_precision"));
                assertSameAnswers(front, plain);
                assertTextStaysText(front);
            }
            assertThat(column(early, "SELECT DISTINCT 1 / 3 FROM items")).containsExactly("0.3333");
            run(early, "SET div_precision_increment = DEFAULT");
            assertThat(column(early, "SELECT DISTINCT 1 / 3 FROM items")).containsExactly("0.333333333");
        }
    }

    @Test
    void whatHomeSaysOfTransactionsAndEscapesReachesTheGreetingAndLosesNoWrite() throws Exception {
        setGlobal(OVERRULED);
        setGlobal(List.of("autocommit = 0", "sql_mode = 'NO_BACKSLASH_ESCAPES'", "time_zone = '+05:00'"));
        try (TestDatabase database = database(
                        PrivateServers.serverOf(odd),
                        TestServers.two(),
                        "pool: {driver: {connectionTimeZone: SERVER}}");
                Front library = library(database.settings());
                TestProxy proxy = TestProxy.start(database.settings());
                Connection connection = library.connect();
                RawClient raw = new RawClient(proxy.port())) {
            assertThat(Greeting.decode(raw.read()).status()).isEqualTo(ServerStatus.NO_BACKSLASH_ESCAPES);
            run(connection, ITEMS);
            int[] keys = library.keysOn("one", "items", 2);
            run(connection, "BEGIN", "INSERT INTO items (id) VALUES (" + keys[0] + ")", "COMMIT");
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO items (id, at) VALUES (?, ?)")) {
                insert.setInt(1, keys[1]);
                insert.setTimestamp(2, new Timestamp(1_000_000_000_000L));
                insert.execute();
            }
            try (Connection other = proxy.connect()) {
                assertThat(column(other, "SELECT UNIX_TIMESTAMP(at) FROM items ORDER BY id"))
                        .containsExactly(null, "1000000000");
            }
        }
    }

    @Test
    void initConnectHoldsForEveryClientOnEveryConnection() throws Exception {
        run(admin, "CREATE USER plain");
        setGlobal(
                List.of(
                        "init_connect = 'SET time_zone = ''+03:00'', auto_increment_increment = 5, timestamp = 9, @n = 1.50, @t = ''x'''"));
        // This account cannot set it, and need not.
        setGlobal(List.of("sql_require_primary_key = 1"));
        try (Front proxy = new ProxyFront(alone("plain", "pool: {max-size: 4}"), new SimpleMeterRegistry())) {
            proxy.run(ITEMS, ROWS);
            String hour = "SELECT DISTINCT HOUR(FROM_UNIXTIME(0)) FROM items WHERE UNIX_TIMESTAMP() > 9";
            for (String[] change : new String[][] {{"'+07:00'", "7"}, {"'+00:00'", "0"}}) {
                try (Connection connection = proxy.connect()) {
                    assertThat(column(connection, hour)).containsExactly("3");
                    assertThat(column(connection, "SELECT DISTINCT CONCAT(@n, @t) FROM items"))
                            .containsExactly("1.50x");
                    run(connection, "SET @n = 7, @t = NULL, time_zone = " + change[0]);
                    assertThat(column(connection, hour)).containsExactly(change[1]);
                    assertThat(number(connection, "SELECT @@auto_increment_increment"))
                            .isOne();
                }
            }
        }
    }

    @Test
    @Tag("soak")
    void theDriversOptionsReachEveryConnectionOfTheLibrary() throws Exception {
        run(admin, "CREATE USER certified REQUIRE X509");
        String tls = "tls: {mode: required}\n";
        assertThatThrownBy(() -> library(alone("certified", tls))).hasMessageContaining("Access denied");
        String options = """
                pool:
                  driver:
                    client-certificate-key-store-url: "%s"
                    clientCertificateKeyStorePassword: throwaway
                    maxRows: 1
                """.formatted(folder.resolve("own.p12").toUri());
        try (Front library = library(alone("certified", tls + options))) {
            library.run(ITEMS, ROWS);
            Resharder jobs = new Resharder(library.router());
            String shard =
                    library.router().catalog().layout().shards().shards().get(0).name();
            jobs.run(jobs.submit(ReshardRequest.split(shard)).id(), jobs.pace(), job -> {});
            assertThat(library.number("SELECT COUNT(*) FROM items")).isEqualTo(12);
        }
    }

    @Test
    void aLoginMayAskThatSpacesAfterFunctionNamesBeIgnored() throws Exception {
        byte[] count = RawClient.query("SELECT COUNT (*) FROM items");
        try (TestProxy proxy = TestProxy.start(TABLES);
                Connection connection = proxy.connect();
                RawClient client = RawClient.loggedIn(
                        proxy.port(),
                        TestDatabase.USER,
                        TestDatabase.PASSWORD,
                        "",
                        Capability.COMMON | Capability.IGNORE_SPACE)) {
            run(connection, ITEMS);
            assertThat(RawClient.errorCode(client.ask(count).get(0))).isZero();
            client.ask(RawClient.command(CommandCode.RESET_CONNECTION, ""));
            assertThat(RawClient.errorCode(client.ask(count).get(0))).isEqualTo(1064);
        }
    }

    private static void assertSameAnswers(Front front, SqlCases.Connections plain) throws SQLException {
        List<String> statements = new ArrayList<>(List.of(
                "SELECT " + VARIABLES + ", @@wait_timeout, @@net_write_timeout",
                "SELECT " + VARIABLES + " FROM items ORDER BY id LIMIT 99",
                "SHOW VARIABLES WHERE variable_name IN ('time_zone', 'sql_select_limit', 'wait_timeout')",
                "SELECT " + VARIABLES + ", COUNT(DISTINCT n) FROM items",
                ALL_ROWS,
                "SELECT id FROM items ORDER BY id",
                "SELECT COUNT(*), AVG(n), GROUP_CONCAT(id ORDER BY id) FROM items",
                "SELECT a.id, b.at, a.n / 3 FROM items a JOIN items b ON b.id = a.n ORDER BY a.id",
                "SELECT id FROM items WHERE id IS NULL",
                "SELECT @@GLOBAL.sql_mode, @@GLOBAL.time_zone, @@GLOBAL.div_precision_increment FROM items LIMIT 99",
                "SET NAMES utf8mb4",
                "SELECT @@collation_connection",
                "SET time_zone = 'SYSTEM', sql_mode = '', div_precision_increment = 2, max_join_size = 9999999",
                "SELECT " + VARIABLES + " FROM items ORDER BY id LIMIT 99",
                "SET time_zone = DEFAULT, sql_mode = DEFAULT, div_precision_increment = DEFAULT, sql_big_selects = 1",
                "SELECT " + VARIABLES + " FROM items ORDER BY id LIMIT 99"));
        for (String set : List.of("one", "two")) {
            int key = front.keysOn(set, "items", 1)[0];
            statements.addAll(List.of(
                    "-- error: 1406 UPDATE items SET name = REPEAT('x', 13) WHERE id = " + key,
                    "BEGIN",
                    "UPDATE items SET at = at + INTERVAL 1 HOUR WHERE id = " + key,
                    "COMMIT",
                    "UPDATE items SET n = n + 1 WHERE id = " + key,
                    "SELECT " + COMPUTED + " FROM items WHERE id = " + key));
        }
        statements.add("UPDATE items SET n = n + 1 WHERE id > 0");
        assertSame(front, plain, statements.toArray(String[]::new));
        assertSame(front, plain, ALL_ROWS);
    }

    private static void assertTextStaysText(Front front) throws SQLException {
        String text = "\\'' OR \"\\";
        try (Connection connection = front.connect();
                PreparedStatement select = connection.prepareStatement("SELECT ?, ?, ?, ? FROM items WHERE id = ?")) {
            for (String set : List.of("one", "two")) {
                select.setString(1, text);
                select.setNString(2, text);
                select.setCharacterStream(3, new StringReader(text));
                select.setBytes(4, text.getBytes(StandardCharsets.UTF_8));
                select.setInt(5, front.keysOn(set, "items", 1)[0]);
                ResultSet row = select.executeQuery();
                assertThat(row.next()).isTrue();
                for (int i = 1; i <= 4; i++) {
                    assertThat(row.getString(i)).isEqualTo(text);
                }
            }
        }
    }

    private static void assertIdleBranchesOutlastWaitTimeout(Front library, Front proxy) throws SQLException {
        int[] keys = library.keysOn("two", "items", 2);
        try (Connection first = library.connect();
                Connection second = proxy.connect()) {
            run(first, "BEGIN", "SELECT * FROM items WHERE id = " + keys[0] + " FOR UPDATE");
            run(second, "BEGIN", "SELECT * FROM items WHERE id = " + keys[1] + " FOR UPDATE");
            String idle = "SELECT COUNT(*) FROM information_schema.innodb_trx JOIN performance_schema.processlist"
                    + " ON id = trx_mysql_thread_id WHERE time > 1";
            await().atMost(PATIENCE).pollInterval(Duration.ofMillis(200)).until(() -> number(admin, idle) == 2);
            run(first, "COMMIT");
            run(second, "COMMIT");
        }
    }

    private static void assertSame(Front front, SqlCases.Connections plain, String... statements) throws SQLException {
        try (Connection routed = front.connect();
                Connection direct = plain.open()) {
            for (String sql : statements) {
                SqlCases.assertSame(routed, direct, sql, SqlCases.Mode.TEXT);
            }
        }
    }

    private void setGlobal(List<String> assignments) throws SQLException {
        run(admin, "SET GLOBAL " + String.join(", GLOBAL ", assignments));
        assignments.forEach(assignment -> changed.add(assignment.substring(0, assignment.indexOf(' '))));
    }

    private static Front library(Settings settings) throws SQLException {
        return Front.library(settings, new SimpleMeterRegistry());
    }

    private static TestDatabase database(Server home, Server other, String... more) {
        String sets = "replica-sets: {one: {servers: [{address: '%s'}]}, two: {servers: [{address: '%s'}]}}\n";
        return TestDatabase.create(TABLES + sets.formatted(home, other) + String.join("\n", more));
    }

    /** A database of the account's name, on the odd server alone. */
    private static Settings alone(String account, String more) throws SQLException {
        run(
                admin,
                "GRANT REPLICATION CLIENT, REPLICATION SLAVE, XA_RECOVER_ADMIN ON *.* TO " + account,
                "GRANT ALL ON `%s_db%%`.* TO %s".formatted(account, account));
        String yaml = """
                database: %s_db
                username: %s
                initial-shards: 2
                replica-sets: {one: {servers: [{address: '%s'}]}}
                proxy: {listen: "127.0.0.1:0", http: "127.0.0.1:0", users: [{name: %s, password: %s}]}
                """.formatted(account, account, odd.address(), TestDatabase.USER, TestDatabase.PASSWORD);
        return SettingsLoader.parse("shard-router:\n" + (yaml + TABLES + more).indent(2));
    }
}
