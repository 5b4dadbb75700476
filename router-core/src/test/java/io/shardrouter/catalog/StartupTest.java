package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.ddl.DdlRouter;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.operate.Overview;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StartupTest {
    private static final String USERS = "users: {shard-key: id}";

    private final TestDatabase database = TestDatabase.create("initial-shards: 2\ntables: {" + USERS + "}");

    @AfterEach
    void drop() {
        database.close();
    }

    @Test
    void routersThatStartAtOnceAgreeOnOneCatalog() throws Exception {
        List<Callable<String>> starts = new ArrayList<>();
        CyclicBarrier together = new CyclicBarrier(4);
        for (int shards = 2; shards < 6; shards++) {
            Settings settings = edited("initial-shards: 2", "initial-shards: " + shards);
            starts.add(() -> {
                together.await();
                try (DdlRouter router = new DdlRouter(settings)) {
                    return router.catalog().id() + router.shards();
                }
            });
        }
        Set<String> views = new HashSet<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<String> start : threads.invokeAll(starts)) {
            views.add(start.get());
        }
        threads.shutdown();
        assertThat(views).hasSize(1);
    }

    @Test
    @Tag("soak")
    void aStartThatDiesAtEveryStepIsFinishedByTheNext() throws SQLException {
        onHome("CREATE TABLE users (id INT PRIMARY KEY)");
        for (CrashPoint fatal : List.of(
                CrashPoint.CATALOG_CREATED,
                CrashPoint.SHARDS_RECORDED,
                CrashPoint.SHARD_CREATED,
                CrashPoint.TABLE_COPIED)) {
            try (Topology topology = new Topology(database.settings())) {
                Startup doomed = new Startup(database.settings(), topology, point -> {
                    if (point == fatal) {
                        throw new IllegalStateException("died");
                    }
                });
                assertThatThrownBy(doomed::run).hasMessage("died");
            }
        }
        try (DdlRouter router = new DdlRouter(edited("initial-shards: 2", "initial-shards: 8"))) {
            assertThat(router.shards()).extracting(Shard::replicaSet).containsExactly("one", "two");
            assertThat(router.copiesOf("users")).doesNotContain("");
        }
    }

    @Test
    void shardsGetWhatMysqlCannotPrintOfADefinition() throws SQLException {
        onHome("CREATE TABLE users (id INT PRIMARY KEY, mood ENUM('🙂', '🙁'), tags SET('🐈', '🐕'),"
                + " share FLOAT DEFAULT 1.2345678)");
        try (ShardRouterDataSource router = ShardRouterDataSource.open(database.settings());
                Connection routed = router.getConnection()) {
            Jdbc.run(routed, "INSERT INTO users (id, mood, tags) VALUES (1, '🙁', '🐕')");
            assertThat(Jdbc.column(routed, "SELECT CONCAT(mood, tags, share = CAST(1.2345678 AS FLOAT)) FROM users"))
                    .containsExactly("🙁🐕1");
        }
    }

    @Test
    void anExpressionThatMysqlCannotPrintStopsTheStart() throws SQLException {
        onHome("CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(9), CHECK (name <> '🙂'))");
        assertThatThrownBy(() -> new DdlRouter(database.settings())).hasMessageContaining("character of four bytes");
    }

    @Test
    void newRulesAreMergedAndReachRunningRouters() throws SQLException {
        try (DdlRouter running = new DdlRouter(database.settings())) {
            running.ddl("CREATE TABLE later (id INT PRIMARY KEY)", """
                    CREATE TABLE lands (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9) CHARACTER SET latin1, f FLOAT,
                      d DOUBLE, n DECIMAL(30, 9), raw BINARY(3), bits BIT(9), at TIMESTAMP(6) NULL, span TIME, y YEAR,
                      day DATE, doc JSON, e ENUM('2', '1'), s SET('a', 'é'), g POINT, twice INT AS (y * 2))""");
            running.execute(
                    running.home(),
                    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', time_zone = '+05:00'",
                    """
                    INSERT INTO lands VALUES (0, 'é''\\\\', 1.0000001, -1.2345678901234567e-300, -123456789012345678901.5, X'FF00',
                      b'100000001', '2020-01-02 03:04:05.678', '-800:01:02', 0, '0000-00-00', '{"é": [1, 2.5]}', '1', 'a,é',
                      POINT(1, 2), DEFAULT)""",
                    "INSERT INTO lands (id, doc) VALUES (5, JSON_ARRAY(CAST(1 AS UNSIGNED), 1.50, CURDATE(), X'01'))");
            assertThat(running.table("later").placement()).isEqualTo(Placement.HOME);

            new DdlRouter(edited(USERS, "later: {shard-key: id}\n    lands: {type: broadcast}")).close();

            running.catalog().awaitCurrent();
            assertThat(running.table("later").placement()).isEqualTo(Placement.SHARDED);
            assertThat(running.catalog().layout().schema().rule("users")).isNotNull();
            assertThat(running.copiesOf("later")).doesNotContain("");
            String rows = """
                    SELECT CONCAT_WS('|', id, HEX(name), CAST(f AS DOUBLE), n, HEX(raw), bits + 0, at, span, y, day, doc, e, s,
                      HEX(g), twice, d = -1.2345678901234567e-300, JSON_TYPE(doc->'$[0]'), JSON_TYPE(doc->'$[2]'))
                    FROM lands ORDER BY id""";
            for (Shard shard : running.shards()) {
                assertThat(running.query(shard, rows)).hasSize(2).isEqualTo(running.query(running.home(), rows));
            }
        }
    }

    @Test
    void aNewRuleMovesForeignKeysBetweenTheRouterAndTheShards() throws SQLException {
        try (DdlRouter running = new DdlRouter(database.settings())) {
            running.ddl(
                    "CREATE TABLE lands (id INT PRIMARY KEY)",
                    "CREATE TABLE users (id INT PRIMARY KEY, land INT, CONSTRAINT lives FOREIGN KEY (land) REFERENCES lands (id) ON DELETE SET NULL)",
                    "CREATE TABLE topics (id INT PRIMARY KEY)",
                    "CREATE TABLE posts (id INT PRIMARY KEY, topic INT, KEY by_topic (topic), FOREIGN KEY (topic) REFERENCES topics (id))",
                    "CREATE PROCEDURE tidy() DELETE FROM topics");
            Settings spread = edited(
                    USERS, "posts: {shard-key: id, global-indexes: [by_topic, typo]}\n    lands: {type: broadcast}");

            assertRefused(spread, "\"DELETE FROM topics\" writes topics");
            running.ddl("DROP PROCEDURE tidy");
            new DdlRouter(spread).close();

            assertThat(Set.copyOf(running.copiesOf("users")))
                    .singleElement()
                    .asString()
                    .contains("lives");
            assertThat(running.copiesOf("posts"))
                    .allMatch(copy -> copy.contains("by_topic"))
                    .extracting(copy -> copy.contains("FOREIGN KEY"))
                    .containsExactly(true, false, false);
            assertThat(Overview.read(spread, running.topology()).problems())
                    .anyMatch(problem -> problem.startsWith("typo under global-indexes of posts"));

            Map<String, TableRule> stored = running.catalog().reload().schema().rules();
            assertThat(RuleCopies.in(RuleCopies.of(1, stored))).isEqualTo(stored);
            ServerDefaults defaults = running.catalog().layout().schema().defaults();
            assertThat(new RuleChanges(Map.of("posts", new TableRule("id", true)), stored, Map.of(), defaults)
                            .changed())
                    .containsExactly(Map.entry("posts", new TableRule("id", true, List.of("by_topic", "typo"))));
            assertThat(new RuleChanges(
                                    Map.of("posts", new TableRule("id", false, List.of())), stored, Map.of(), defaults)
                            .changed())
                    .containsExactly(Map.entry("posts", new TableRule("id", false, List.of())));
        }
    }

    @Test
    void settingsThatConflictWithTheCatalogAreRefusedWithTheReason() throws SQLException {
        try (DdlRouter running = new DdlRouter(database.settings())) {
            running.ddl(
                    "CREATE TABLE users (id INT PRIMARY KEY)",
                    "CREATE TABLE filled (id INT PRIMARY KEY, email CHAR(9) UNIQUE)");
            onHome("INSERT INTO filled VALUES (1, 'a')");

            assertRefused(edited(USERS, "users: {shard-key: email}"), "sharded by email", "has it sharded by id");
            assertRefused(edited(USERS, "users: {type: broadcast}"), "call table users broadcast");
            assertRefused(edited(USERS, "filled: {shard-key: id}"), "home holds rows");
            assertRefused(edited("  one:", "  uno:"), "calls it one");
            String one = TestServers.one().address();
            String two = TestServers.two().address();
            assertRefused(edited(one, "@@", two, one, "@@", two), "The catalog lies on replica set two");

            onHome("INSERT INTO users VALUES (1)");
            assertRefused(database.settings(), "users is sharded, but home holds rows");

            onHome("UPDATE " + running.catalog().names().table("state") + " SET format_version = 99");
            assertRefused(database.settings(), "format 99", "Upgrade");
        }
    }

    @Test
    void aPollThatFindsItsConnectionClosedDoesNotTakeTheCatalogForDown() throws SQLException {
        try (DdlRouter router = new DdlRouter(database.settings());
                Poller poller = new Poller(router.catalog(), router.topology(), "one", "another")) {
            poller.poll();
            String slot = Quote.text(router.catalog().names().lock("r") + poller.slot());
            onHome("KILL "
                    + router.query(router.home(), "SELECT IS_USED_LOCK(" + slot + ")")
                            .get(0));

            poller.poll();

            assertThat(poller.failing()).isFalse();
        }
    }

    @Test
    void aServerThatIsDownIsNamedAndNothingIsMade() throws SQLException {
        String nobody = "127.0.0.1:" + PrivateServers.freePort();
        assertRefused(edited(TestServers.two().address(), nobody), nobody);
        try (Connection home = TestServers.connect(TestServers.one())) {
            assertThat(Sql.strings(home, "SHOW SCHEMAS")).noneMatch(schema -> schema.startsWith(database.name()));
        }
    }

    @Test
    void everyWrongVariableAndMissingPrivilegeIsNamed() {
        Server server = new Server("db1", 3306, null);
        Map<String, String> variables =
                Map.of("version", "8.0.29-log", "gtid_mode", "OFF", "log_bin", "OFF", "binlog_format", "MIXED");
        assertThat(ServerChecks.judge(server, variables)).hasSize(4).allMatch(problem -> problem.contains("db1:3306"));
        assertThat(ServerChecks.judge(server, Map.of("version", "11.4.2-MariaDB")))
                .singleElement()
                .asString()
                .contains("MariaDB");

        Grants grants = new Grants(List.of(
                "GRANT REPLICATION CLIENT ON *.* TO `router`@`%`", "GRANT ALL PRIVILEGES ON `shop`.* TO `router`@`%`"));
        List<String> missing = grants.missing(new PhysicalNames("shop"));
        assertThat(missing).hasSize(2).contains("XA_RECOVER_ADMIN ON *.*");
        assertThat(missing.get(1)).endsWith("ON `shop\\_\\_%`.*");
    }

    private static void assertRefused(Settings settings, String... reasons) {
        assertThatThrownBy(() -> new DdlRouter(settings).close()).hasMessageContainingAll(reasons);
    }

    private void onHome(String sql) throws SQLException {
        try (Connection home = TestServers.connect(TestServers.one())) {
            Sql.execute(home, "CREATE SCHEMA IF NOT EXISTS " + database.name());
            Sql.execute(home, "USE " + database.name());
            Sql.execute(home, sql);
        }
    }

    /** The database's settings after some replacements, each given as the old text and the new. */
    private Settings edited(String... replacements) {
        try {
            String yaml = Files.readString(database.configFile());
            for (int i = 0; i < replacements.length; i += 2) {
                assertThat(yaml).contains(replacements[i]);
                yaml = yaml.replace(replacements[i], replacements[i + 1]);
            }
            Path file = Files.writeString(Files.createTempFile("edited", ".yml"), yaml);
            try {
                return SettingsLoader.load(file);
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
