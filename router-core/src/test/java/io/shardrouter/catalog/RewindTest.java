package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.ddl.DdlRouter;
import io.shardrouter.job.Job;
import io.shardrouter.local.LocalServer;
import io.shardrouter.operate.Overview;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.loss.LostWrites;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Home's replica misses all that several databases do, and is then promoted; replica set two stays healthy. The databases
 * share that one promotion, and each test looks at what became of one.
 */
class RewindTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String RULES = "orders: {shard-key: id}, carts: {shard-key: id}";

    private static final String TIGHTEN = "ALTER TABLE carts MODIFY n INT NOT NULL";

    private static final List<AutoCloseable> OPEN = new CopyOnWriteArrayList<>();
    private static LocalServer home;
    private static LocalServer replica;

    private static Shop moved;
    private static Shop movedToHome;
    private static Shop altered;
    private static Shop numbered;

    /** Runs through the promotion. */
    private static Front survivor;

    private static long firstIdOfSurvivor;
    private static String refusedChange;
    private static long idBesideStoppedReplica;

    /** Shard s1 lies on home's set and s2 on set two. */
    private static final class Shop {
        private final TestDatabase database;
        private final Front front;
        private final int onHome;
        private final int onTwo;

        Shop() throws SQLException {
            database = opened(TestDatabase.create(
                    "initial-shards: 2\n" + servers(TestServers.two().address(), RULES)));
            front = opened(Front.library(database.settings(), new SimpleMeterRegistry()));
            front.run("CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, n INT)");
            onHome = front.keysOn("one", "orders", 1)[0];
            onTwo = front.keysOn("two", "orders", 1)[0];
        }

        private static String servers(String two, String rules) {
            return """
                    replica-sets:
                      one: {servers: [{address: "%s"}, {address: "%s"}]}
                      two: {servers: [{address: "%s"}]}
                    tables: {%s}
                    """.formatted(home.address(), replica.address(), two, rules);
        }

        Settings settings(String two, String rules) {
            return Configs.of("database: " + database.name() + "\n" + servers(two, rules));
        }

        Settings settings() {
            return settings(TestServers.two().address(), RULES);
        }

        Front open() throws SQLException {
            return opened(Front.library(settings(), new SimpleMeterRegistry()));
        }

        void fill() throws SQLException {
            front.run("INSERT INTO orders VALUES (%d, 0), (%d, 0)".formatted(onHome, onTwo));
        }

        boolean reshard(ReshardRequest request) throws SQLException {
            Resharder jobs = new Resharder(front.router());
            return !jobs.run(jobs.submit(request).id(), jobs.pace(), progress -> {})
                    .isOpen();
        }

        List<String> problems() throws SQLException {
            try (Topology topology = new Topology(settings())) {
                return Overview.read(settings(), topology).problems();
            }
        }
    }

    @BeforeAll
    static void promoteAReplicaThatIsBehind() throws Exception {
        List<LocalServer> started = opened(new PrivateServers()).start(2);
        home = started.get(0);
        replica = started.get(1);
        replica.replicateFrom(home);
        moved = new Shop();
        movedToHome = new Shop();
        altered = new Shop();
        numbered = new Shop();
        for (Shop shop : List.of(moved, movedToHome, altered)) {
            shop.fill();
        }
        altered.front.run(
                "CREATE TABLE carts (id INT PRIMARY KEY)", "INSERT INTO carts VALUES (1), (2), (3), (4), (5), (6)");
        nextId(numbered.front, 1);
        numbered.front.run(
                "CREATE TABLE carts (id INT PRIMARY KEY, n INT)",
                "INSERT INTO carts VALUES (%d, NULL)".formatted(numbered.onHome));
        try (Connection from = home.connect();
                Connection to = replica.connect()) {
            Sql.string(to, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 60)", Sql.string(from, "SELECT @@gtid_executed"));
        }

        replica.execute("STOP REPLICA");
        try (Connection client = numbered.front.connect()) {
            refusedChange =
                    Jdbc.error(client, "ALTER TABLE orders ADD refused INT").getMessage();
        }
        survivor = numbered.open();
        firstIdOfSurvivor = nextId(survivor, 1);
        idBesideStoppedReplica = nextId(numbered.front, 5000) + 4999;

        replica.kill();
        actWithoutTheReplica();
        home.kill();
        List.of(moved, movedToHome, altered, numbered).forEach(shop -> shop.front.close());
        replica.start();
        replica.promote();
        // The clients' writes are given up, which leaves what the catalog has lost.
        for (Shop shop : List.of(moved, movedToHome, altered, numbered)) {
            try (Topology topology = new Topology(shop.settings())) {
                var unused = topology.forgetAcknowledged("one");
            }
        }
    }

    private static void actWithoutTheReplica() throws Exception {
        List<Callable<Boolean>> jobs = List.of(
                () -> moved.reshard(ReshardRequest.move("s1", "two")),
                () -> moved.reshard(ReshardRequest.split("s2").to(List.of("two"))),
                () -> movedToHome.reshard(ReshardRequest.move("s2", "one")));
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Boolean>> running = jobs.stream().map(threads::submit).toList();
        threads.shutdown();
        new DdlRouter(altered.settings(TestServers.two().address(), "later: {shard-key: id}")).close();
        altered.front.run(
                "ALTER TABLE orders ADD note VARCHAR(9) FIRST",
                "UPDATE orders SET note = 'kept'",
                "ALTER TABLE orders RENAME COLUMN note TO remark",
                "TRUNCATE carts",
                "INSERT INTO carts VALUES (%d)".formatted(altered.onTwo),
                "CREATE TABLE later (id INT AUTO_INCREMENT PRIMARY KEY)",
                "INSERT INTO later VALUES (%d)".formatted(altered.onTwo),
                "CREATE TABLE spare LIKE later",
                "INSERT INTO spare VALUES (%d)".formatted(altered.onTwo),
                "RENAME TABLE spare TO twin");
        numbered.front.run("UPDATE carts SET n = 0", TIGHTEN);
        for (Future<Boolean> job : running) {
            assertThat(job.get()).isTrue();
        }
        moved.front.run("UPDATE orders SET n = 1");
    }

    @AfterAll
    static void stop() throws Exception {
        for (int i = OPEN.size() - 1; i >= 0; i--) {
            OPEN.get(i).close();
        }
    }

    @Test
    void aStoppedReplicaStopsChangesOfTablesButNotIds() throws SQLException {
        assertThat(refusedChange).contains("not begun", "stopped on " + replica.address());
        assertThat(idBesideStoppedReplica).isGreaterThan(firstIdOfSurvivor);
        try (DdlRouter router = new DdlRouter(numbered.settings())) {
            assertThat(router.copiesOf("orders")).noneMatch(copy -> copy.contains("refused"));
        }
    }

    @Test
    void noIdComesTwiceFromARouterThatRunsOnOrFromANewOne() throws SQLException {
        long fromNewRouter = nextId(numbered.open(), 1);
        long fromSurvivor = nextId(survivor, 1);
        long fromNextBlock = nextId(survivor, 5000);

        assertThat(fromNewRouter).isGreaterThan(idBesideStoppedReplica);
        assertThat(fromSurvivor).isEqualTo(firstIdOfSurvivor + 1);
        assertThat(fromNextBlock).isGreaterThan(fromNewRouter);
    }

    @Test
    void lostCutOversWaitForTheSetThatKnowsThemAndAreThenEnteredAgain() throws Exception {
        assertThat(moved.problems()).anyMatch(problem -> problem.contains("older shard map"));
        TcpRelay toTwo = opened(new TcpRelay(TestServers.two()));
        toTwo.cut();
        Front front = opened(Front.library(moved.settings(toTwo.address(), RULES), new SimpleMeterRegistry()));
        Catalog catalog = front.router().catalog();
        ShardMap old = catalog.layout().shards();
        assertThat(old.shards()).hasSize(2).noneMatch(shard -> catalog.leases().admits(shard, old));
        assertThat(catalog.problems()).singleElement().asString().contains("no server of replica set two");
        assertThatThrownBy(() -> nextId(front, 1)).hasMessageContaining("which ids are taken");
        assertThatThrownBy(() -> front.run("CREATE TABLE notes (id INT)")).hasMessageContaining("cannot be changed");

        toTwo.heal();

        await().atMost(PATIENCE).until(() -> catalog.problems().isEmpty());
        assertThat(front.number("SELECT SUM(n) FROM orders")).isEqualTo(2);
        assertThat(catalog.layout().shards().shards())
                .hasSize(3)
                .allMatch(it -> it.replicaSet().equals("two"));
        assertThat(moved.problems()).isEmpty();
        for (Shard retired : old.shards()) {
            try (Connection primary =
                    TestServers.connect(front.router().topology().primary(retired.replicaSet()))) {
                assertThat(Fence.isWritable(primary, retired)).isFalse();
            }
        }
        ReshardRequest next =
                ReshardRequest.move(catalog.layout().shards().shards().get(0).name(), "one");
        Job job = new Resharder(front.router()).submit(next);
        assertThat(job.id()).isEqualTo(3);
        assertThat(job.targets()).extracting(Shard::name).containsExactly("s6");
    }

    @Test
    void aShardWhoseSuccessorIsLostIsOutOfServiceUntilThatIsAccepted() throws SQLException {
        Front front = movedToHome.open();
        String read = "SELECT COUNT(*) FROM orders WHERE id = ";
        assertThatThrownBy(() -> front.number(read + movedToHome.onTwo)).hasMessageContaining("s2 is out of service");
        assertThat(front.number(read + movedToHome.onHome)).isEqualTo(1);
        List<String> problems = movedToHome.problems();
        assertThat(problems).singleElement().asString().contains("s3 replaced s2", "lacks rows of s3", "--accept-loss");

        assertThat(LostWrites.accept(movedToHome.settings(), "one").remarks())
                .singleElement()
                .asString()
                .contains("from s3 to s2");

        await().atMost(PATIENCE).ignoreExceptions().until(() -> front.number(read + movedToHome.onTwo) == 1);
        front.run("UPDATE orders SET n = 2");
        assertThat(movedToHome.problems()).isEmpty();
    }

    @Test
    @Tag("soak")
    void lostChangesOfTablesAreMadeAgainOnHomesSetAlone() throws SQLException {
        assertThat(altered.problems())
                .anyMatch(problem -> problem.contains("lacks a change of carts, later, orders"))
                .anyMatch(problem -> problem.contains("older id blocks of later"));

        Front front = altered.open();

        assertThat(front.number("SELECT COUNT(*) FROM orders WHERE remark = 'kept' AND id = " + altered.onTwo))
                .isEqualTo(1);
        assertThat(front.number("SELECT COUNT(*) FROM orders WHERE remark IS NULL AND id = " + altered.onHome))
                .isEqualTo(1);
        assertThat(front.number("SELECT SUM(id) FROM carts")).isEqualTo(altered.onTwo);
        assertThat(front.number("SELECT SUM(id) FROM later")).isEqualTo(altered.onTwo);
        assertThat(front.number("SELECT SUM(id) FROM twin")).isEqualTo(altered.onTwo);
        assertThat(front.router().catalog().reload().schema().rules()).doesNotContainKey("spare");
        front.run("ALTER TABLE orders ADD more INT", "INSERT INTO later VALUES ()");
        assertThat(front.number("SELECT MAX(id) FROM later")).isGreaterThan(1024);
        assertThat(altered.problems()).isEmpty();

        // As after an import whose end was lost, of which there is no statement to run again.
        replica.execute("DROP TABLE " + altered.database.name() + ".later");
        assertThat(altered.problems()).singleElement().asString().contains("later", "missing in home");
    }

    @Test
    void aLostChangeThatFailsOnTheRowsThatAreLeftIsNotUndoneAndCanBeSentAgain() throws SQLException {
        Front front = numbered.open();
        assertThatThrownBy(() -> front.run("ALTER TABLE carts ADD more INT")).hasMessageContainingAll("NULL", TIGHTEN);
        assertThat(numbered.problems()).anyMatch(problem -> problem.contains("lacks a change of carts"));

        replica.execute("UPDATE " + numbered.database.name() + "__s1.carts SET n = 5");
        front.run(TIGHTEN);

        assertThat(front.number("SELECT SUM(n) FROM carts")).isEqualTo(5);
        assertThat(numbered.problems()).isEmpty();
        try (DdlRouter router = new DdlRouter(numbered.settings())) {
            assertThat(router.copiesOf("carts")).allMatch(copy -> copy.contains("`n` int NOT NULL"));
        }
    }

    private static long nextId(Front front, int count) throws SQLException {
        Catalog catalog = front.router().catalog();
        try (IdUse ids = ((IdBlocks) catalog.idHolder())
                .use(Objects.requireNonNull(catalog.layout().schema().loadTable("orders")), () -> {})) {
            return ids.next(count);
        }
    }

    private static <T extends AutoCloseable> T opened(T resource) {
        OPEN.add(resource);
        return resource;
    }
}
