package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Secret;
import io.shardrouter.ddl.DdlRouter;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.operate.Overview;
import io.shardrouter.operate.Steward;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.importing.ImportRequest;
import io.shardrouter.workflow.importing.Importer;
import io.shardrouter.workflow.importing.Origin;
import io.shardrouter.workflow.importing.SourceLogin;
import io.shardrouter.workflow.reshard.Resharder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens what each format has stored. A dump has 20 rows in the sharded table orders, two in the broadcast table lands, and
 * one in home's table notes.
 */
class MigrationsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String IMPORT_RULES = "tables: {orders: {shard-key: id}, lands: {type: broadcast}}";
    private static final String STRUCTURE = """
            SELECT CONCAT_WS(' ', table_name, column_name, column_type, is_nullable, column_default, collation_name)
            FROM information_schema.columns WHERE table_schema = ? AND table_name <> 'statement_counts'
            ORDER BY table_name, ordinal_position""";

    private final TestDatabase database = TestDatabase.create("initial-shards: 1");
    private final PhysicalNames names = new PhysicalNames(database.name());

    @AfterEach
    void drop() {
        database.close();
    }

    /** A new format fails here until it has a dump. */
    static IntStream formats() {
        return IntStream.rangeClosed(1, Migrations.CURRENT_FORMAT);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void routersThatStartAtOnceFinishTheStoredChangeOfEveryFormat(int format) throws Exception {
        load("format-" + format + "-change.sql");
        CyclicBarrier together = new CyclicBarrier(3);
        Callable<Front> start = () -> {
            together.await();
            return open();
        };
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Front>> started = threads.invokeAll(List.of(start, start, start));
        threads.shutdown();
        try (Front first = started.get(0).get();
                Front second = started.get(1).get();
                Front third = started.get(2).get();
                TestDatabase fresh = TestDatabase.create("initial-shards: 1");
                Connection home = TestServers.connect(TestServers.one())) {
            await().atMost(PATIENCE).until(() -> !first.router().catalog().hasUnfinishedChange());
            assertThat(second.number("SELECT SUM(price) FROM orders")).isEqualTo(140);
            assertWhole(third);
            new DdlRouter(fresh.settings()).close();
            assertThat(Sql.strings(home, STRUCTURE, names.catalog()))
                    .isEqualTo(Sql.strings(home, STRUCTURE, new PhysicalNames(fresh.name()).catalog()));
        }
    }

    @Test
    @Tag("soak")
    void aMigrationThatDiesAtEveryStepIsFinishedAndTheStoredJobResumes() throws Exception {
        load("format-1-job.sql");
        try (Router reader = Router.openToRead(database.settings())) {
            assertThat(new Steward(reader, sentence -> {}).plan().problems()).isEmpty();
            assertThat(reader.catalog().layout().schema().rules()).containsOnlyKeys("orders", "lands");
        }
        for (CrashPoint fatal : List.of(CrashPoint.COLUMNS_ADDED, CrashPoint.OLD_ROUTERS_TOLD)) {
            try (Topology topology = new Topology(database.settings())) {
                assertThat(Overview.read(database.settings(), topology).jobs()).hasSize(2);
                Startup doomed = new Startup(database.settings(), topology, point -> {
                    if (point == fatal) {
                        throw new IllegalStateException("died");
                    }
                });
                assertThatThrownBy(doomed::run).hasMessage("died");
            }
            assertThat(onHome("SELECT format_version FROM " + names.table("state")))
                    .containsExactly("1");
        }
        try (Front front = open()) {
            Resharder jobs = new Resharder(front.router());
            assertThat(jobs.run(2, jobs.pace(), progress -> {}).phase()).isEqualTo(Job.Phase.DONE);
            assertThat(front.router().catalog().layout().shards().shards())
                    .extracting(Shard::name)
                    .containsExactly("s3", "s4", "s5", "s6");
            assertWhole(front);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStoredImportResumesBeforeAndAfterItsCommit(boolean committed) throws Exception {
        try (TestDatabase target = TestDatabase.create(IMPORT_RULES)) {
            load(target, "format-1-import.sql");
            if (committed) {
                try (Connection home = TestServers.connect(TestServers.one(), target.name() + "__catalog")) {
                    Jdbc.run(
                            home,
                            "UPDATE imports SET state = 'COMMITTED', skipped = '[]', first_table = 'lands'",
                            "INSERT INTO sequences VALUES ('orders', 4972901495128341632, 1999, 0, 0)",
                            "INSERT INTO table_rules VALUES ('lands', NULL, 0), ('orders', 'id', 0)");
                }
            }
            ImportRequest request = new ImportRequest(
                    new SourceLogin("root", new Secret(""), target.settings().tls()),
                    List.of(new Origin(TestServers.oracle(), target.name())),
                    Map.of(),
                    Set.of());
            try (Importer checker = Importer.toCheck(target.settings())) {
                assertThat(checker.survey(request).problems()).isEmpty();
            }
            try (Importer importer = new Importer(target.settings())) {
                Set<Job.Phase> phases = ConcurrentHashMap.newKeySet();
                Job job = importer.run(
                        request,
                        importer.survey(request),
                        importer.pace(),
                        true,
                        false,
                        now -> phases.add(now.phase()));
                assertThat(phases.contains(Job.Phase.VERIFYING)).isEqualTo(!committed);
                assertThat(job.id()).isEqualTo(1);
                assertThat(importer.findDone(request)).isPresent();
            }
            assertThatThrownBy(() -> Jdbc.run(target.oracle(), "DELETE FROM notes"))
                    .hasMessageContaining("read only");
            try (Front front = Front.library(target.settings(), new SimpleMeterRegistry())) {
                assertWhole(front);
            }
        }
    }

    @Test
    void aStoredImportIsCancelledWithItsFence() throws Exception {
        load("format-1-import.sql");
        try (Front front = open()) {
            assertThat(Importer.cancel(front.router(), 1, new Secret("")).phase())
                    .isEqualTo(Job.Phase.CANCELLED);
        }
        Jdbc.run(database.oracle(), "DELETE FROM notes");
        assertThat(onHome("SHOW SCHEMAS LIKE '" + names.prefix() + "i%'")).isEmpty();
        assertThat(onHome("SHOW TABLES FROM " + names.catalog() + " LIKE 'import%'"))
                .isEmpty();
    }

    @Test
    void idsThatRepeatAreReportedAndTheirRowsStayInReach() throws Exception {
        load("format-1-job.sql");
        String create = "CREATE TABLE events (id INT AUTO_INCREMENT PRIMARY KEY, account INT, n INT)";
        try (Router reader = Router.openToRead(database.settings())) {
            Layout layout = reader.catalog().layout();
            for (Location location : layout.locations()) {
                try (Connection server =
                        TestServers.connect(reader.topology().primary(location.replicaSet()), location.schema())) {
                    Jdbc.run(server, create);
                    int account = IntStream.range(0, 100)
                            .filter(it -> layout.shards()
                                    .shardOf(KeyHash.ofInteger(it))
                                    .equals(location))
                            .findFirst()
                            .orElse(-1);
                    if (account >= 0 && layout.shards().shards().indexOf((Shard) location) < 2) {
                        Jdbc.run(
                                server,
                                "INSERT INTO events VALUES (7, %d, 0), (8, %1$d, 0), (100 + %1$d, %1$d, 0)"
                                        .formatted(account));
                    }
                }
            }
        }
        onHome("INSERT INTO " + names.table("table_rules") + " VALUES ('events', 'account', 0)");

        try (Front front = open();
                Connection connection = front.connect()) {
            Callable<List<String>> problems =
                    () -> Overview.read(database.settings(), front.router().topology())
                            .problems();
            await().atMost(PATIENCE).until(() -> !problems.call().isEmpty());
            assertThat(problems.call())
                    .singleElement()
                    .asString()
                    .contains("'events.PRIMARY'", "'7', '8'", "`account`", "CHECK TABLE");

            assertThat(front.number("SELECT COUNT(*) FROM events WHERE id = 7")).isEqualTo(2);
            assertThat(Jdbc.column(connection, "SELECT id FROM events WHERE id = 7"))
                    .hasSize(2);
            assertThat(Jdbc.column(connection, "SELECT DISTINCT id FROM events"))
                    .hasSize(4);
            assertThat(Jdbc.column(connection, "SELECT COUNT(*) FROM events GROUP BY id ORDER BY id"))
                    .containsExactly("2", "2", "1", "1");
            assertThat(Jdbc.column(connection, "SELECT e.n FROM notes JOIN events e ON e.id = notes.id + 6"))
                    .hasSize(2);
            Jdbc.run(connection, "UPDATE events SET n = n + 1 WHERE id = 7");
            assertThat(front.number("SELECT SUM(n) FROM events")).isEqualTo(2);
            assertThat(Jdbc.error(connection, "INSERT INTO events VALUES (7, 99, 0)")
                            .getErrorCode())
                    .isEqualTo(1062);

            Jdbc.run(connection, "DELETE FROM events WHERE id = 7");
            assertThat(Jdbc.column(connection, "CHECK TABLE events")).hasSize(2);
            assertThat(problems.call()).singleElement().asString().contains("among them '8'.");
            Jdbc.run(
                    connection,
                    "UPDATE events SET id = 9 WHERE id = 8 AND account = "
                            + front.number("SELECT MAX(account) FROM events"));
            assertThat(Jdbc.column(connection, "CHECK TABLE events")).hasSize(1);
            assertThat(problems.call()).isEmpty();
            assertThat(front.number("SELECT COUNT(*) FROM events")).isEqualTo(4);
        }
    }

    /** The connection does what a router of format 1 does on its own. */
    @Test
    void theFormatRisesOnlyOnceARunningRouterOfFormatOneCanRouteNoTable() throws Exception {
        load("format-1-change.sql");
        byte[] name = database.name().getBytes(StandardCharsets.UTF_8);
        String slot = "shard-router:" + UUID.nameUUIDFromBytes(name).toString().substring(0, 18) + ":r0";
        FutureTask<Front> starting = new FutureTask<>(this::open);
        try (Connection old = TestServers.connect(TestServers.one())) {
            Sql.string(old, "SELECT GET_LOCK(?, 0)", slot);
            String version = "SELECT schema_version FROM " + names.table("state");
            List<String> before = onHome(version);
            Background.start("test", starting);
            await().atMost(PATIENCE).until(() -> !onHome(version).equals(before));

            assertThat(onHome("SELECT format_version FROM " + names.table("state")))
                    .containsExactly("1");
            assertThat(onHome("SELECT table_name FROM " + names.table("table_rules")
                            + " WHERE shard_key LIKE '%Upgrade%'"))
                    .containsExactlyInAnyOrder("orders", "lands", "notes");

            Sql.string(
                    old, "SELECT GET_LOCK(?, 0)", slot + ":" + onHome(version).get(0));
            try (Front front = starting.get()) {
                assertThat(front.router().catalog().layout().schema().rules()).containsOnlyKeys("orders", "lands");
            }
        }
    }

    @Test
    void aRunningRouterStopsWhenTheFormatRises() throws SQLException {
        try (Front front = open();
                Connection home = TestServers.connect(TestServers.one())) {
            front.run("CREATE TABLE notes (id INT PRIMARY KEY)", "SELECT * FROM notes");

            Jdbc.run(
                    home,
                    "UPDATE " + names.table("state") + " SET format_version = 99",
                    "DROP TABLE " + names.table("cut_overs"));

            await().atMost(PATIENCE).until(front.router().catalog()::hasStopped);
            assertThatThrownBy(() -> front.run("SELECT * FROM notes")).hasMessageContainingAll("format 99", "Upgrade");
        }
    }

    private static void assertWhole(Front front) throws SQLException {
        for (int id = 1; id <= 20; id++) {
            assertThat(front.number("SELECT COUNT(*) FROM orders WHERE id = %d AND item = 'i%1$d'".formatted(id)))
                    .isEqualTo(1);
        }
        front.run("INSERT INTO orders (item) VALUES ('new')", "ALTER TABLE lands ADD name CHAR(2)");
        assertThat(front.number("SELECT id FROM orders WHERE item = 'new'")).isGreaterThan(1024);
        assertThat(front.number("SELECT COUNT(*) FROM orders, lands, notes")).isEqualTo(42);
    }

    private Front open() throws SQLException {
        return Front.library(database.settings(), new SimpleMeterRegistry());
    }

    private static List<String> onHome(String query) throws SQLException {
        try (Connection home = TestServers.connect(TestServers.one())) {
            return Sql.strings(home, query);
        }
    }

    private void load(String dump) throws IOException, SQLException {
        load(database, dump);
    }

    private static void load(TestDatabase into, String dump) throws IOException, SQLException {
        // An import's digest depends on its source's name, so what is stored is the text that the first release
        // digested.
        byte[] digested = resource(into, "format-1-import-digested.txt").strip().getBytes(StandardCharsets.UTF_8);
        String[] parts = resource(into, dump)
                .replace("${digest}", UUID.nameUUIDFromBytes(digested).toString())
                .split("-- (replica set \\w+|server of the source)\n", -1);
        List<Server> servers = List.of(TestServers.one(), TestServers.two(), TestServers.oracle());
        for (int i = 1; i < parts.length; i++) {
            try (Connection server = TestServers.connect(servers.get(i - 1))) {
                Jdbc.run(server, parts[i].strip().split(";\n", -1));
            }
        }
    }

    private static String resource(TestDatabase database, String name) throws IOException {
        try (InputStream stored = Objects.requireNonNull(MigrationsTest.class.getResourceAsStream(name), name)) {
            return new String(stored.readAllBytes(), StandardCharsets.UTF_8)
                    .replace("${database}", database.name())
                    .replace("${one}", Integer.toString(TestServers.one().port()))
                    .replace("${two}", Integer.toString(TestServers.two().port()))
                    .replace("${source}", Integer.toString(TestServers.oracle().port()));
        }
    }
}
