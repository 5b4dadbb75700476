package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Statements that go by global indexes: their answers, the shards that they ask, and what they see of others' changes. */
class LookupsTest {
    private static final int SHARDS = 4;
    private static final MeterRegistry METERS = new SimpleMeterRegistry();

    private static TestDatabase database;
    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: %s
                tables:
                  members: {shard-key: id, global-indexes: [city]}
                  posts: {shard-key: member_id}
                """.formatted(SHARDS));
        proxy = TestProxy.start(database.settings(), METERS);
        for (Connection side : List.of(database.oracle(), proxy.connect())) {
            try (side) {
                Jdbc.run(
                        side,
                        """
                        CREATE TABLE members (id INT PRIMARY KEY, email VARCHAR(40) UNIQUE, org INT, born DATE, city INT,
                          n INT DEFAULT 0, visits INT DEFAULT 0 INVISIBLE, UNIQUE (org, born), KEY (city, n)) COLLATE utf8mb4_0900_ai_ci""",
                        """
                        CREATE TABLE posts (member_id INT, id INT, mentions VARCHAR(40), PRIMARY KEY (member_id, id), KEY (id))
                          COLLATE utf8mb4_0900_ai_ci""",
                        "INSERT INTO members"
                                + Jdbc.values(40, "(#, 'm#@x.test', # % 4, '2001-01-01' + INTERVAL # DAY, # % 20, 0)"),
                        "INSERT INTO members VALUES (41, NULL, NULL, NULL, 3, NULL), (42, NULL, 2, '2001-01-04', NULL, 0)",
                        "INSERT INTO posts" + Jdbc.values(30, "(#, #, 'M2#@x.test')"),
                        "INSERT INTO posts VALUES (7, 31, 'm1@x.test'), (7, 32, NULL)");
            }
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
        database.close();
    }

    /** The later runs have their plans, and know the rows' owners. */
    @TestFactory
    Stream<DynamicTest> answersLikeOneMysql() {
        return SqlCases.read("/io/shardrouter/proxy/frontend/lookups.sql").stream()
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    compare(each, Mode.TEXT, "DO 0");
                    compare(each, Mode.TEXT, "DO 0");
                    compare(each, Mode.PARAMETERS, "DO 0");
                    compare(each, Mode.TEXT, "SET autocommit = 0");
                    compare(each, Mode.TEXT, "SET autocommit = 0, transaction_isolation = 'READ-COMMITTED'");
                    compare(each, Mode.TEXT, "SET autocommit = 0, transaction_isolation = 'SERIALIZABLE'");
                }));
    }

    private static void compare(SqlCases.Case sqlCase, Mode mode, String setting) throws SQLException {
        try (Connection routed = proxy.connect(ProxyFront.OPTIONS);
                Connection plain = database.oracle()) {
            SqlCases.assertSame(routed, plain, setting, Mode.TEXT);
            for (String statement : sqlCase.statements()) {
                SqlCases.assertSame(routed, plain, statement, mode);
            }
            SqlCases.assertSame(routed, plain, "ROLLBACK", Mode.TEXT);
        }
    }

    private static long legs() {
        return (long) METERS.find("shardrouter.parts").counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    /** Peeks are not among them. */
    private static long legsOf(Connection connection, String... statements) throws SQLException {
        long before = legs();
        Jdbc.run(connection, statements);
        return legs() - before;
    }

    @Test
    void asksOnlyTheShardsConcerned() throws SQLException {
        try (Connection connection = proxy.connect()) {
            String byEmail = " FROM members WHERE email = 'm31@x.test'";
            assertThat(legsOf(connection, "SELECT *" + byEmail))
                    .as("the entry and the row")
                    .isEqualTo(2);
            assertThat(legsOf(connection, "SELECT *" + byEmail))
                    .as("the row alone")
                    .isEqualTo(1);
            assertThat(legsOf(connection, "SELECT id" + byEmail + " AND n >= 0"))
                    .isEqualTo(1);
            assertThat(legsOf(connection, "SELECT COUNT(*)" + byEmail))
                    .as("with its proof")
                    .isEqualTo(2);
            assertThat(legsOf(connection, "SELECT *" + byEmail + " FOR UPDATE")).isEqualTo(1);
            assertThat(legsOf(connection, "BEGIN", "SELECT *" + byEmail, "COMMIT"))
                    .isEqualTo(1);
            Jdbc.run(connection, "SELECT * FROM members WHERE email = 'has home describe its columns'");
            assertThat(legsOf(connection, "SELECT * FROM members WHERE email = 'absent'"))
                    .isEqualTo(1);
            assertThat(legsOf(connection, "SELECT * FROM members WHERE email IN ('m32@x.test', 'absent')"))
                    .isLessThanOrEqualTo(3);
            assertThat(legsOf(connection, "SELECT SUM(n) FROM members WHERE city = 14"))
                    .isLessThanOrEqualTo(3);
            assertThat(legsOf(
                            connection,
                            "SELECT m.id FROM posts p JOIN members m ON m.email = p.mentions WHERE p.member_id = 5"))
                    .isEqualTo(3);
            assertThat(legsOf(connection, "UPDATE members SET email = email WHERE n = -1"))
                    .isGreaterThanOrEqualTo(SHARDS);
            assertThat(
                            legsOf(
                                    connection,
                                    "UPDATE posts p JOIN members m ON m.id = p.member_id SET p.mentions = p.mentions WHERE m.email = 'm9@x.test'"))
                    .isLessThanOrEqualTo(2);
            assertThat(legsOf(connection, "UPDATE members SET visits = visits WHERE email = 'm33@x.test'"))
                    .isEqualTo(1);
            assertThat(legsOf(
                            connection,
                            "BEGIN",
                            "UPDATE members SET visits = visits WHERE email = 'm34@x.test'",
                            "COMMIT"))
                    .isEqualTo(1);
            assertThat(legsOf(connection, "DELETE FROM members WHERE email = 'absent'"))
                    .isEqualTo(3);
        }
    }

    @Test
    void aLockOnAnAbsentValueKeepsItsRowsOut() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (Connection holder = proxy.connect();
                Connection other = proxy.connect()) {
            for (String condition : List.of("email = 'locked'", "city = 77")) {
                String read = "SELECT id FROM members WHERE " + condition + " FOR SHARE";
                Jdbc.run(holder, "BEGIN", read);
                Future<?> insert = threads.submit(() -> {
                    Jdbc.run(
                            other,
                            "BEGIN",
                            "INSERT INTO members (id, email, city) VALUES (500, 'locked', 77)",
                            "ROLLBACK");
                    return null;
                });
                await().pollInterval(Duration.ofMillis(10))
                        .until(() -> insert.isDone() || hasLocks("WAITING", TestServers.one(), TestServers.two()));
                assertThat(insert).as(condition).isNotDone();
                Jdbc.run(holder, "COMMIT");
                insert.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    private static boolean hasLocks(String status, Server... servers) throws SQLException {
        String query =
                "SELECT 1 FROM performance_schema.data_locks WHERE lock_status = '%s' AND object_schema LIKE '%s%%' AND object_name <> 'marks'";
        for (Server server : servers) {
            try (Connection direct = TestServers.connect(server)) {
                if (!Jdbc.column(direct, query.formatted(status, database.name()))
                        .isEmpty()) {
                    return true;
                }
            }
        }
        return false;
    }

    @Test
    void aLockThatComesTooLateForARowKeepsNothingOnItsOldServer() throws Exception {
        ShardMap shards = proxy.router().catalog().layout().shards();
        IntFunction<String> setOf = id -> shards.shardOf(KeyHash.ofInteger(id)).replicaSet();
        int from = 700;
        int to = IntStream.iterate(from, id -> id + 1)
                .filter(id -> !setOf.apply(id).equals(setOf.apply(from)))
                .findFirst()
                .orElseThrow();
        ExecutorService threads = Executors.newCachedThreadPool();
        try (Connection mover = proxy.connect();
                Connection late = proxy.connect()) {
            Jdbc.run(
                    mover,
                    "INSERT INTO members (id, email) VALUES (" + from + ", 'late')",
                    "BEGIN",
                    "SELECT 1 FROM members WHERE email = 'late' FOR UPDATE");
            try {
                Jdbc.run(late, "BEGIN");
                Future<List<String>> found = threads.submit(
                        () -> Jdbc.column(late, "SELECT id FROM members WHERE email = 'late' FOR UPDATE"));
                await().pollInterval(Duration.ofMillis(10))
                        .until(() -> hasLocks("WAITING", TestServers.one(), TestServers.two()));
                Jdbc.run(mover, "UPDATE members SET id = " + to + " WHERE id = " + from, "COMMIT");
                assertThat(found.get()).containsExactly(Integer.toString(to));
                assertThat(hasLocks("GRANTED", setOf.apply(from).equals("one") ? TestServers.one() : TestServers.two()))
                        .isFalse();
            } finally {
                Jdbc.run(mover, "ROLLBACK");
                Jdbc.run(late, "ROLLBACK", "DELETE FROM members WHERE email = 'late'");
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void aTransactionSeesTheYoungerRowThatItHasUpdated() throws SQLException {
        try (Connection reader = proxy.connect();
                Connection other = proxy.connect()) {
            Jdbc.run(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            Jdbc.run(other, "INSERT INTO members (id, email, city) VALUES (600, 'young', 88)");
            try {
                assertThat(Jdbc.column(reader, "SELECT id FROM members WHERE email = 'young'"))
                        .isEmpty();
                Jdbc.run(reader, "UPDATE members SET visits = 1 WHERE id = 600");
                assertThat(Jdbc.column(reader, "SELECT id FROM members WHERE email = 'young'"))
                        .containsExactly("600");
                assertThat(Jdbc.column(reader, "SELECT id FROM members WHERE city = 88"))
                        .containsExactly("600");
            } finally {
                Jdbc.run(reader, "ROLLBACK");
                Jdbc.run(other, "DELETE FROM members WHERE id = 600");
            }
        }
    }

    @Test
    void neverMissesOrDoublesARowThatMoves() throws Exception {
        readBesideMoves(20);
    }

    @Test
    @Tag("soak")
    void neverMissesOrDoublesARowThatMovesForLong() throws Exception {
        readBesideMoves(2000);
    }

    /** One row keeps its values and changes its shard. The other also changes between two values. */
    private static void readBesideMoves(int moves) throws Exception {
        List<String> ones = List.of(
                "SELECT 1 FROM members WHERE email = 'moves'",
                "SELECT COUNT(*) FROM members WHERE email = 'moves'",
                "SELECT 1 FROM members WHERE email = 'moves' AND n = 0",
                "SELECT 1 FROM members WHERE email = 'moves' FOR SHARE",
                "SELECT 1 FROM members WHERE email IN ('flip', 'flop')",
                "SELECT COUNT(*) FROM members WHERE city = 90",
                "SELECT COUNT(*) FROM members WHERE city IN (91, 92)");
        List<Connection> connections = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            connections.add(proxy.connect());
        }
        Connection mover = connections.get(3);
        Jdbc.run(connections.get(1), "SET transaction_isolation = 'READ-COMMITTED'");
        Jdbc.run(mover, "INSERT INTO members (id, email, city) VALUES (1000, 'moves', 90), (1001, 'flip', 91)");
        AtomicInteger visits = new AtomicInteger();
        try {
            try (Load readers = new Load(3, (worker, random) -> {
                Connection connection = connections.get(worker);
                String query = ones.get(random.nextInt(ones.size()));
                Jdbc.run(connection, worker == 2 ? "BEGIN" : "DO 0");
                assertThat(Jdbc.column(connection, query)).as(query).containsExactly("1");
                Jdbc.run(connection, "COMMIT");
                if (random.nextInt(4) == 0) {
                    Jdbc.run(connection, "UPDATE members SET visits = visits + 1 WHERE email = 'moves'");
                    visits.incrementAndGet();
                }
            })) {
                for (int i = 0; i < moves; i++) {
                    Jdbc.run(
                            mover,
                            i % 2 == 0
                                    ? "UPDATE members SET id = id + 2 WHERE email = 'moves'"
                                    : "UPDATE members SET id = id + 2, email = IF(email = 'flip', 'flop', 'flip'), city = 183 - city WHERE email IN ('flip', 'flop')");
                }
                readers.awaitSteps(1);
            }
            assertThat(Jdbc.column(mover, "SELECT CONCAT(id, ' ', visits) FROM members WHERE id >= 1000 ORDER BY id"))
                    .containsExactly((1000 + moves) + " " + visits, (1001 + moves) + " 0");
        } finally {
            Jdbc.run(mover, "DELETE FROM members WHERE id >= 1000");
            for (Connection connection : connections) {
                connection.close();
            }
        }
    }

    @Test
    @Tag("soak")
    void aSnapshotOutlivesTheBuildingAndTheRetiringOfAnIndex() throws Exception {
        String query = "SELECT member_id FROM posts WHERE id = 17";
        try (Connection older = proxy.connect();
                Connection younger = proxy.connect();
                Connection alone = proxy.connect();
                Load reads = new Load(
                        1,
                        (worker, random) ->
                                assertThat(Jdbc.column(alone, query)).containsExactly("17"))) {
            Jdbc.run(older, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            nameForPosts("[id]", true, younger, query);
            assertThat(Jdbc.column(older, query)).containsExactly("17");
            Jdbc.run(older, "COMMIT");

            Jdbc.run(younger, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            nameForPosts("[]", false, older, query);
            assertThat(Jdbc.column(younger, query)).containsExactly("17");
            Jdbc.run(younger, "COMMIT");
            reads.awaitSteps(1);
        }
    }

    private static void nameForPosts(String indexes, boolean used, Connection idle, String query) throws SQLException {
        Settings settings = TestProxy.settings(database, "tables: {posts: {global-indexes: %s}}".formatted(indexes));
        try (TestProxy unused = TestProxy.start(settings)) {
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> {
                        try (Statement statement = idle.createStatement();
                                ResultSet steps = statement.executeQuery("EXPLAIN " + query)) {
                            return steps.next() && steps.getString("step").contains("global index") == used;
                        }
                    });
        }
    }
}
