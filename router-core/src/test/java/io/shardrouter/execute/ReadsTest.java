package io.shardrouter.execute;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.Shop;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestDatabase;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries that span shards, against one plain MySQL; and the plans that they get. */
class ReadsTest {
    private static final String CASES = "/io/shardrouter/execute/reads.sql";

    private static TestDatabase database;
    private static ShardRouterDataSource router;
    private static SqlCases cases;
    private static boolean forced;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create(Shop.RULES + "  kinds: {shard-key: id}\nlimits: {max-gather: 128KB}\n");
        router = ShardRouterDataSource.open(database.settings());
        cases = new SqlCases(database::oracle, ReadsTest::connect);
        cases.assertSame("SELECT 1");
        for (SqlCases.Connections side : List.<SqlCases.Connections>of(database::oracle, router::getConnection)) {
            try (Connection connection = side.open()) {
                EveryType.load(connection, 48);
            }
        }
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    private static Connection connect() throws SQLException {
        Connection connection = router.getConnection();
        try (Statement statement = connection.createStatement()) {
            statement.execute("SET shard_router_force_gather = " + forced);
        }
        return connection;
    }

    @TestFactory
    Stream<DynamicTest> answersLikeOneMysql() {
        return tests(CASES, Mode.TEXT, false);
    }

    @TestFactory
    Stream<DynamicTest> answersWithParameters() {
        return tests(CASES, Mode.PARAMETERS, false);
    }

    @TestFactory
    @Tag("soak")
    Stream<DynamicTest> answersAlikeWhenForcedToGather() {
        return Stream.concat(tests(CASES, Mode.TEXT, true), tests("queries.sql", Mode.TEXT, true));
    }

    private static Stream<DynamicTest> tests(String resource, Mode mode, boolean gather) {
        return SqlCases.read(resource).stream()
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    forced = gather;
                    try {
                        cases.check(each, mode);
                    } finally {
                        forced = false;
                    }
                }));
    }

    @TestFactory
    Stream<DynamicTest> sortsGroupsAndMovesEveryType() {
        return EveryType.columns().stream()
                .map(column -> DynamicTest.dynamicTest(
                        column,
                        () -> cases.assertSame(Stream.of(
                                        "SELECT id, $ FROM kinds ORDER BY $, id",
                                        "SELECT id FROM kinds ORDER BY $ DESC, id LIMIT 3, 20",
                                        "SELECT id FROM kinds ORDER BY IF(id > 0, $, NULL), id",
                                        "SELECT id, $, HEX($), ROW_NUMBER() OVER (ORDER BY id) FROM kinds",
                                        "SELECT MIN(id), COUNT($), COUNT(DISTINCT other) FROM kinds GROUP BY $",
                                        "SELECT COUNT(*) FROM (SELECT DISTINCT $ FROM kinds) AS t",
                                        "SELECT MIN(id), COUNT($), SUM(other) FROM kinds GROUP BY $",
                                        "SELECT $, id FROM kinds WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)",
                                        "SELECT a.id, b.id, b.$ FROM kinds a LEFT JOIN kinds b ON b.$ = a.$ WHERE a.other = 1",
                                        "SELECT b.$ FROM kinds a JOIN kinds b ON b.other = a.id ORDER BY b.$, b.id",
                                        "SELECT a.id, COUNT(*) FROM kinds a JOIN kinds b ON b.$ = a.$ "
                                                + "WHERE a.other = 1 GROUP BY a.id")
                                .map(sql -> sql.replace("$", column))
                                .toArray(String[]::new))));
    }

    /** A query is united from its second run on; in a transaction, however long the first has taken. */
    @TestFactory
    Stream<DynamicTest> unitesShardsWithEveryType() {
        return EveryType.columns().stream()
                .map(column -> DynamicTest.dynamicTest(
                        column,
                        () -> assertSameWhenUnited(Stream.of(
                                        "SELECT id, $ FROM kinds ORDER BY $, id",
                                        "SELECT $ FROM kinds WHERE other < 4 ORDER BY id DESC LIMIT 3, 20",
                                        "SELECT MIN(id), COUNT($), AVG(other) FROM kinds GROUP BY $")
                                .map(sql -> sql.replace("$", column))
                                .toList())));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM orders WHERE id = 7",
                "SELECT * FROM orders LIMIT 5, 5",
                "SELECT o.*, 1 AS one FROM orders o WHERE id BETWEEN 5 AND 90 ORDER BY status DESC, id",
                "SELECT DISTINCT status FROM orders WHERE status IS NULL OR id > 0 ORDER BY 1",
                "SELECT COUNT(*), SUM(total), AVG(total), MIN(id) FROM orders WHERE id < 0",
                "SELECT COUNT(*), MAX(total) FROM orders GROUP BY status HAVING SUM(quantity) > 1 ORDER BY status LIMIT 2",
                "SELECT COUNT(*), MAX(total) FROM orders GROUP BY status ORDER BY status DESC LIMIT 2",
                "SELECT customer_id, SUM(total) FROM orders GROUP BY customer_id ORDER BY 2 DESC, 1 LIMIT 9"
            })
    void asksEachServerOnce(String sql) throws SQLException {
        assertSameWhenUnited(List.of(sql));
        try (Connection connection = router.getConnection()) {
            connection.setAutoCommit(false);
            long first = selectsAfter(sql, connection);
            assertThat(selectsAfter(sql, connection) - first).isEqualTo(1);
        }
    }

    /** Those that the transaction's connection to home's server has run. */
    private static long selectsAfter(String sql, Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            try (ResultSet row = statement.executeQuery("SHOW SESSION STATUS LIKE 'Com_select'")) {
                row.next();
                return row.getLong(2);
            }
        }
    }

    @Test
    void asksEachShardAgainWhereAUnionWouldChangeTheAnswer() throws SQLException {
        String dates = "SELECT id, day, moment FROM kinds WHERE id <= %d ORDER BY id";
        String text = "SELECT id FROM kinds WHERE other = '%s'";
        String wide = "SELECT id, story FROM kinds WHERE id BETWEEN 1 AND %d";
        cases.assertSame(
                "BEGIN",
                "SET sql_mode = 'ALLOW_INVALID_DATES'",
                "UPDATE kinds SET day = '2023-02-31', moment = 0, story = REPEAT('x', 60000) WHERE id > 40",
                "SET sql_mode = DEFAULT",
                dates.formatted(9),
                dates.formatted(48),
                "SHOW WARNINGS",
                text.formatted("1"),
                text.formatted("2x"),
                "SHOW WARNINGS",
                wide.formatted(9),
                wide.formatted(48),
                "ROLLBACK");
    }

    private static void assertSameWhenUnited(List<String> queries) throws SQLException {
        cases.assertSame(Stream.concat(Stream.of("BEGIN"), queries.stream().flatMap(sql -> Stream.of(sql, sql)))
                .toArray(String[]::new));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "signed_big",
                "unsigned_big",
                "filled",
                "exact",
                "single",
                "fixed_double",
                "wide",
                "bits",
                "yr",
                "day",
                "clock",
                "moment",
                "instant",
                "choice",
                "choices",
                "raw",
                "padded_raw",
                "accents"
            })
    void findsTheExtremesAndDistinctValuesOf(String column) throws SQLException {
        cases.assertSame(Stream.of(
                        "SELECT MIN($), MAX($) FROM kinds",
                        "SELECT other, MIN($), MAX($) FROM kinds GROUP BY other",
                        "SELECT DISTINCT $ FROM kinds",
                        "SELECT DISTINCT $, id FROM kinds ORDER BY 2",
                        "SELECT DISTINCT $ FROM kinds ORDER BY 1 DESC LIMIT 4",
                        "SELECT id FROM kinds WHERE $ >= (SELECT MAX($) FROM kinds)")
                .map(sql -> sql.replace("$", column))
                .toArray(String[]::new));
    }

    @ParameterizedTest
    @ValueSource(strings = {"yr", "bits"})
    void rollsUpAnOuterJoinBy(String column) throws SQLException {
        cases.assertSame(("SELECT k.%1$s, SUM(DISTINCT k.other) FROM customers c LEFT JOIN kinds k ON k.id = c.id "
                        + "GROUP BY k.%1$s WITH ROLLUP")
                .formatted(column));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "JOIN products p ON p.id = d.q JOIN products again ON again.id = p.id"})
    void groupsACorrelatedDerivedTableAsMysqlDoesBySorting(String joins) throws SQLException {
        String sql = "SELECT c.id, g.* FROM customers c, LATERAL (SELECT %s MAX(q) top, q * 2 twice FROM "
                + "(SELECT quantity q FROM orders WHERE product_id = c.id GROUP BY 1) d %s GROUP BY q * 2) g "
                + "WHERE c.id < 9 ORDER BY 1, 2";
        assertSameAs(sql.formatted("SQL_BIG_RESULT", joins), sql.formatted("", joins));
    }

    /** For a query that MySQL answers wrongly unless it is put in other words. */
    private static void assertSameAs(String forMysql, String sql) throws SQLException {
        try (Connection routed = router.getConnection();
                Connection plain = database.oracle()) {
            SqlCases.assertSameAnswer(
                    sql, SqlCases.answer(routed, sql, Mode.TEXT), SqlCases.answer(plain, forMysql, Mode.TEXT));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "LIMIT 9"})
    void computesWithTheAggregatesOfASortedOperandAsMysqlDoesWhenItStoresThem(String limit) throws SQLException {
        String sql = "(SELECT SUM(total) + 1 x FROM orders GROUP BY quantity ORDER BY quantity LIMIT 3) "
                + "UNION ALL SELECT 0 " + limit;
        assertSameAs("SELECT * FROM (" + sql + ") stored_first", sql);
    }

    @Test
    void explainsEachOperatorAfterItsInputsAndNamesNoPhysicalSchema() throws SQLException {
        List<List<String>> steps = explain("SELECT title FROM orders JOIN products p ON p.id = product_id");
        assertThat(steps).extracting(step -> step.get(1)).startsWith("scatter", "lookup", "lookup join");
        assertThat(steps).extracting(step -> step.get(0)).containsOnly("3");
        assertThat(steps.toString()).contains("`p`.`id` IN (").doesNotContain(database.name() + "__");
    }

    @Test
    void explainsAWriteAfterThePlanOfItsQuery() throws SQLException {
        List<List<String>> steps = explain("INSERT INTO orders (customer_id) SELECT id FROM customers");
        assertThat(steps)
                .extracting(step -> step.get(1))
                .containsExactly("scatter", "read", "select rows", "evaluate", "assign ids", "apply rows");
        assertThat(steps.toString()).doesNotContain(database.name() + "__");
    }

    @Test
    void asksOnlyTheShardsThatOwnTheKeys() throws SQLException {
        Set<String> owners = new HashSet<>();
        for (int id = 1; owners.size() < 2; id++) {
            owners.add(
                    explain("SELECT * FROM customers WHERE id = " + id).get(0).get(2));
            String keys =
                    IntStream.rangeClosed(1, id).mapToObj(Integer::toString).collect(Collectors.joining(","));
            String asked = explain("SELECT * FROM customers WHERE id IN (" + keys + ")")
                    .get(0)
                    .get(2);
            assertThat(asked.split(",", -1)).containsExactlyInAnyOrderElementsOf(owners);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        SELECT * FROM mysql.user                                                  | cannot be reached
        SELECT * FROM orders, performance_schema.threads                          | cannot be reached
        SELECT LOAD_FILE('x') FROM orders                                         | files
        SELECT * FROM orders INTO OUTFILE 'x'                                     | files
        SELECT * FROM information_schema.processlist                              | not served
        SELECT 1 FROM orders, information_schema.tables                           | Use two statements
        SELECT DEFAULT(total), RANK() OVER () FROM orders                         | needs the table itself
        (SELECT CONCAT(GROUP_CONCAT(id)) FROM orders GROUP BY status WITH ROLLUP ORDER BY 1 LIMIT 2) UNION ALL SELECT 1 | crash MySQL
        SELECT (SELECT 1 UNION ALL (SELECT STD(value) + 1 FROM settings GROUP BY name WITH ROLLUP ORDER BY 1 LIMIT 1))  | crash MySQL
        WITH r AS (SELECT RAND() x FROM orders) SELECT 1 FROM r a, r b            | Read each only once
        WITH o AS (TABLE orders) SELECT 1 FROM o a JOIN o b USING (id) JOIN o c USING (id) JOIN o d USING (id) JOIN o e USING (id) JOIN o f USING (id) | limits.max-gather
        """)
    void refuses(String sql, String reason) throws SQLException {
        try (Connection connection = router.getConnection();
                Statement statement = connection.createStatement()) {
            assertThatThrownBy(() -> statement.execute(sql))
                    .isInstanceOfSatisfying(
                            SQLException.class,
                            e -> assertThat(e.getErrorCode()).isEqualTo(Refusal.CODE))
                    .hasMessageContaining(reason);
            assertThat(statement.execute("SELECT AVG(total) FROM orders")).isTrue();
        }
    }

    /** Its syntax error makes it harmless, and would be MySQL's answer if that were asked. */
    @ParameterizedTest
    @ValueSource(strings = {"%s", "PREPARE p FROM '%s'"})
    void showsNoServerAStatementThatGrowsTooLarge(String form) throws SQLException {
        refuses(
                form.formatted(
                        "WITH c AS (SELECT 0x%s) %s WHERE".formatted("00".repeat(40_000), "TABLE c UNION ".repeat(40))),
                "too large");
    }

    @Test
    void showsOnlyItsOwnDatabase() throws SQLException {
        assertThat(rows("SELECT schema_name FROM information_schema.schemata"))
                .containsExactlyInAnyOrder(List.of(database.name()), List.of("information_schema"));
    }

    @Test
    void explainsInEveryFormat() throws SQLException {
        String query = "SELECT id, 'a\"\\\\\n' FROM customers ORDER BY id LIMIT 3";
        assertThat(explain("FORMAT=TRADITIONAL " + query)).isEqualTo(explain(query));
        assertThat(explain("FORMAT=tree " + query).get(0).get(0))
                .startsWith("-> tier 2\n    -> limit: LIMIT 0, 3\n        -> merge\n            -> scatter on s1,");
        assertThat(explain("ANALYZE " + query).get(0).get(0)).contains(" rows=3 loops=1)\n    -> limit");
        String json = HexFormat.of()
                .formatHex(explain("FORMAT='json' " + query).get(0).get(0).getBytes(StandardCharsets.UTF_8));
        assertThat(rows("SELECT JSON_UNQUOTE(JSON_EXTRACT(_utf8mb4 X'%s', '$.steps[0].inputs[0].inputs[0].sql'))"
                        .formatted(json)))
                .containsExactly(List.of(explain(query).get(0).get(3)));
        cases.assertSame("-- error: 1791 EXPLAIN FORMAT=XML SELECT id FROM customers");
    }

    @Test
    void failsWhenOneShardFailsAfterItsFirstRows() throws SQLException {
        // Only the highest id overflows, and its shard has by then sent more than fits a buffer.
        String sql = "SELECT id + 1, REPEAT('x', 9000) FROM customers";
        cases.assertSame(
                "-- error: 1690 " + sql,
                "-- error: 1690 " + sql + " ORDER BY id",
                sql + " WHERE id < " + Long.MAX_VALUE);
    }

    private static List<List<String>> explain(String sql) throws SQLException {
        return rows("EXPLAIN " + sql);
    }

    private static List<List<String>> rows(String sql) throws SQLException {
        try (Connection connection = router.getConnection();
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        }
    }
}
