package io.shardrouter.operate.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.engine.Router;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.operate.Bulk;
import io.shardrouter.operate.measure.Survey;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.operate.measure.Vitals;
import io.shardrouter.schema.Layout;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.NativeDigits;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

class AdvisorTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static TestDatabase database;
    private static ShardRouterDataSource source;
    private static Connection connection;

    @BeforeAll
    static void open() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 2
                budget: {check-every: 200ms}
                tables:
                  orders: {shard-key: customer}
                  events: {shard-key: customer}
                  tickets: {shard-key: id}
                  visits: {shard-key: customer}
                  sessions: {shard-key: token}
                """);
        source = ShardRouterDataSource.open(database.settings());
        connection = source.getConnection();
        Jdbc.run(
                connection,
                "CREATE TABLE orders (id INT, customer INT, code INT, note TEXT, PRIMARY KEY (customer, id), KEY by_code (customer, code))");
    }

    @AfterAll
    static void close() throws SQLException {
        connection.close();
        source.close();
        database.close();
    }

    private static List<Advice> advice(UnaryOperator<Vitals> changed, String... kinds) throws SQLException {
        Router router = source.unwrap(Router.class);
        Usage real = Survey.take(
                        router.settings(),
                        router.topology(),
                        router.catalog().layout().shards())
                .usage();
        List<Usage.OfSet> sets = real.sets().stream()
                .map(set -> new Usage.OfSet(
                        set.name(),
                        set.measured(),
                        set.bytes(),
                        set.growth(),
                        set.homeTables(),
                        set.servers().stream()
                                .map(server -> new Usage.OfServer(
                                        server.status(), server.host(), changed.apply(server.vitals())))
                                .toList()))
                .toList();
        Advisor.Report report = Advisor.advise(
                router.settings(),
                router.topology(),
                router.catalog(),
                new Usage(real.shards(), sets, real.problems()));
        assertThat(report.problems()).isEmpty();
        return report.advice().stream()
                .filter(advice -> List.of(kinds).contains(advice.kind()))
                .toList();
    }

    private static List<Advice> advice(String... kinds) throws SQLException {
        return advice(vitals -> vitals, kinds);
    }

    private static UnaryOperator<Vitals> pool(long bytes) {
        return it -> new Vitals(
                it.cores(),
                it.windowSeconds(),
                0,
                new Vitals.Memory(bytes, 1.0, 0, false, false, null),
                it.reads(),
                it.writes());
    }

    @Test
    @ExtendWith(NativeDigits.class)
    void namesRandomAndWideUniqueIndexesOnlyOnceTheyOutgrowMemory() throws SQLException {
        Jdbc.run(
                connection,
                """
                CREATE TABLE tokens (id INT PRIMARY KEY AUTO_INCREMENT,
                  uuid4 BINARY(16) UNIQUE, sha CHAR(64) UNIQUE, number BIGINT UNIQUE, mail VARCHAR(40) UNIQUE,
                  uuid7 CHAR(36) UNIQUE, swapped BINARY(16) UNIQUE, serial CHAR(20) UNIQUE, falling INT UNIQUE,
                  url VARCHAR(200) UNIQUE, plain CHAR(32), KEY (plain))""",
                "CREATE TABLE sessions (token CHAR(32) PRIMARY KEY)",
                "CREATE TABLE snowflakes (id BIGINT PRIMARY KEY)",
                "CREATE TABLE lots (id BIGINT PRIMARY KEY)");
        Bulk.insert(
                connection,
                "tokens",
                "NULL, UNHEX(LEFT(SHA2(#, 224), 32)), SHA2(#, 256), CRC32(#) * 4096 + #, CONCAT('u', CRC32(#), '@example.com'),"
                        + " CONCAT('0190', LPAD(HEX(#), 8, 0), LEFT(SHA2(#, 224), 24)), UUID_TO_BIN(UUID(), 1), LPAD(#, 20, 0), 9999 - #,"
                        + " CONCAT(REPEAT('/path', 30), LPAD(#, 9, 0)), LEFT(SHA2(#, 224), 32)",
                0,
                2000);
        Bulk.insert(connection, "sessions", "LEFT(SHA2(#, 224), 32)", 0, 2000);
        Bulk.insert(connection, "snowflakes", "(400000000000 + # * 1000) << 22", 0, 2000);
        Bulk.insert(connection, "lots", "CRC32(#) * 4096 + #", 0, 2000);
        Jdbc.column(connection, "ANALYZE TABLE tokens, sessions, snowflakes, lots");

        assertThat(advice(pool(1 << 30), "random-index", "wide-index")).isEmpty();
        assertThat(advice(pool(256 << 10), "random-index", "wide-index"))
                .extracting(advice -> advice.kind() + " " + advice.subject())
                .containsExactlyInAnyOrder(
                        "random-index tokens.uuid4",
                        "random-index tokens.sha",
                        "random-index tokens.number",
                        "random-index tokens.mail",
                        "random-index sessions.PRIMARY",
                        "random-index lots.PRIMARY",
                        "wide-index tokens.url");
    }

    @Test
    void namesMissingKeysAndIdsThatRunOut() throws SQLException {
        Jdbc.run(
                connection,
                "CREATE TABLE events (customer INT, what TEXT)",
                "CREATE TABLE tickets (id INT PRIMARY KEY AUTO_INCREMENT)",
                "INSERT INTO tickets VALUES (1), (2000000000)",
                "CREATE TABLE `odd ``name` (id SMALLINT UNSIGNED PRIMARY KEY AUTO_INCREMENT) AUTO_INCREMENT = 60000",
                "CREATE TABLE roomy (id INT UNSIGNED PRIMARY KEY AUTO_INCREMENT)",
                "INSERT INTO roomy VALUES (2000000000)",
                "CREATE TABLE hashed (id INT UNSIGNED PRIMARY KEY)");
        Bulk.insert(connection, "hashed", "CRC32(#)", 0, 300);

        assertThat(advice("no-primary-key")).singleElement().satisfies(advice -> {
            assertThat(advice.subject()).isEqualTo("events");
            assertThat(advice.fix()).contains("includes customer");
        });
        List<Advice> ids = advice("id-near-limit");
        assertThat(ids).extracting(Advice::subject).containsExactly("odd `name.id", "tickets.id");
        assertThat(ids.get(1).evidence()).contains("93%");
        Jdbc.run(connection, ids.get(0).fix().replaceFirst(".*: (ALTER .*)\\.$", "$1"));
        assertThat(advice("id-near-limit")).extracting(Advice::subject).containsExactly("tickets.id");
        Jdbc.run(connection, "DROP TABLE hashed");
    }

    @Test
    void namesStatementsWithoutTheirLiterals() throws SQLException {
        for (int i = 0; i < 3; i++) {
            Jdbc.column(
                    connection,
                    "SELECT id FROM orders /* secret */ WHERE note IN ('secret'" + ", \"secret\"".repeat(i)
                            + ") AND code = 4711");
        }
        Jdbc.column(
                connection,
                "SELECT a.id AS 'secret' FROM orders a JOIN orders b ON a.code < b.code WHERE b.note = X'5ec2e7'");
        try (PreparedStatement byCode =
                        connection.prepareStatement("SELECT * FROM orders WHERE customer = ? AND code = 4711");
                PreparedStatement byKey = connection.prepareStatement(
                        "SELECT * FROM orders WHERE customer = ? AND id = 1 AND code = 4711")) {
            await().atMost(PATIENCE).until(() -> {
                for (int i = 0; i < 400; i++) {
                    for (PreparedStatement lookup : List.of(byCode, byKey)) {
                        lookup.setInt(1, i);
                        lookup.executeQuery().close();
                    }
                }
                return !advice("select-star").isEmpty();
            });
        }
        List<Advice> found = advice("scatter", "gather", "select-star");
        assertThat(found)
                .extracting(advice -> advice.kind() + " " + advice.subject())
                .containsExactly(
                        "gather SELECT a.id AS ? FROM orders a JOIN orders b ON a.code < b.code WHERE b.note = ?",
                        "scatter SELECT id FROM orders WHERE note IN (?) AND code = ?",
                        "select-star SELECT * FROM orders WHERE customer = ? AND code = ?");
        assertThat(found.get(1).evidence()).contains("3 times");
        assertThat(found.get(1).fix()).contains("orders.customer");
        assertThat(found.get(2).evidence()).contains("by_code");
    }

    @Test
    void namesTheIndexesByWhichFrequentStatementsAskEveryShard() throws SQLException {
        Jdbc.run(connection, "CREATE TABLE desks (id INT PRIMARY KEY)", """
                CREATE TABLE visits (id INT AUTO_INCREMENT PRIMARY KEY, customer INT, page INT, day INT, KEY (page), KEY (day),
                  KEY (customer), desk INT, KEY by_desk (desk), FOREIGN KEY (desk) REFERENCES desks (id))""");
        Layout layout = source.unwrap(Router.class).catalog().layout();
        List<Advice> found = GlobalIndexAdvice.find(
                List.of(
                        new StatementCounts.Count("scatter", "SELECT day FROM visits WHERE page IN (?)", 150, 9000),
                        new StatementCounts.Count("write", "DELETE FROM visits WHERE page = ? AND day < ?", 50, 8000),
                        new StatementCounts.Count(
                                "scatter", "SELECT day FROM visits WHERE id = ? AND page = ?", 300, 7000),
                        new StatementCounts.Count(
                                "scatter", "SELECT id FROM visits WHERE day = ? AND customer IN (?)", 900, 6000),
                        new StatementCounts.Count("scatter", "SELECT id FROM visits WHERE day = ? OR ...", 900, 5000),
                        new StatementCounts.Count(
                                "lookup",
                                "SELECT v.id FROM orders o JOIN visits v ON v.day = o.code WHERE o.customer = ?",
                                200,
                                4000),
                        new StatementCounts.Count("write", "DELETE FROM desks WHERE id = ?", 200, 3000)),
                layout.schema());
        assertThat(found)
                .extracting(Advice::subject)
                .containsExactly("visits.page", "visits.PRIMARY", "visits.day", "visits.by_desk");
        assertThat(found.get(0).evidence()).contains("200 times", "WHERE page IN (?)");
        assertThat(found.get(0).fix()).contains("tables.visits", "global-indexes: [page]");
    }

    @Test
    void namesAShardThatOneKeyMakesLargeAndBusy() throws SQLException {
        Bulk.insert(connection, "orders", "#, -7, #, REPEAT('x', 13000)", 0, 700);
        await().atMost(PATIENCE).until(() -> {
            for (int i = 0; i < 50; i++) {
                Jdbc.column(connection, "SELECT SUM(code) FROM orders WHERE customer = -7");
            }
            return advice("skewed-shard", "hot-shard").size() == 2;
        });
        List<Advice> found = advice("skewed-shard", "hot-shard");
        assertThat(found.get(0).evidence()).contains("50% of the key space", "in orders");
        assertThat(found.get(1).subject()).isEqualTo(found.get(0).subject());
    }
}
