package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.testing.Declared;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Views beside one MySQL: each statement's answer and warnings, and after each case of writes all rows. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ViewCasesTest {
    private static final String FOLDER = "/io/shardrouter/plan/view/";
    private static final List<String> TABLES = List.of("people", "sales", "items", "lands", "memos");

    @RegisterExtension
    static final Twins TWINS = new Twins(
            """
            tables:
              people: {shard-key: id}
              sales: {shard-key: buyer}
              items: {shard-key: id}
              visits: {shard-key: person}
              passing: {shard-key: id}
              copy_sharded: {shard-key: buyer}
              lands: {type: broadcast}
              copy_broadcast: {type: broadcast}
            """, SqlCases.read(FOLDER + "schema.sql").get(0).statements().toArray(String[]::new));

    @TestFactory
    @Order(1)
    Stream<DynamicTest> reads() {
        return Stream.concat(
                tests("reads.sql", Mode.TEXT),
                tests("reads.sql", Mode.PARAMETERS).limit(1));
    }

    @TestFactory
    @Order(2)
    Stream<DynamicTest> writes() {
        return tests("writes.sql", Mode.TEXT);
    }

    @TestFactory
    Stream<DynamicTest> tablesFromQueries() {
        return tests("create-select.sql", Mode.TEXT);
    }

    @Test
    void aDeadStatementsTableMakesWay() throws SQLException {
        try (Connection routed = TWINS.routed()) {
            Twins.run(routed, "CREATE TABLE `again~unfinished` (old INT)", "CREATE TABLE again SELECT 1 AS fresh");
            assertThat(Sql.strings(routed, "SHOW TABLES LIKE 'again%'")).containsExactly("again");
            assertThat(Sql.strings(routed, "SELECT fresh FROM again")).containsExactly("1");
        }
    }

    @Test
    void columnsComeFromTheView() throws Exception {
        for (String sql : List.of(
                "SELECT * FROM renamed r WHERE who = 1",
                "SELECT gross AS g, who FROM renamed",
                "SELECT * FROM spending")) {
            TWINS.assertSame(connection -> {
                try (Statement statement = connection.createStatement();
                        ResultSet rows = statement.executeQuery(sql)) {
                    ResultSetMetaData columns = rows.getMetaData();
                    List<String> origins = new ArrayList<>();
                    for (int i = 1; i <= columns.getColumnCount(); i++) {
                        origins.add(columns.getCatalogName(i) + "." + columns.getTableName(i) + "."
                                + columns.getColumnName(i));
                    }
                    return origins;
                }
            });
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM large_open WHERE buyer = 2",
                "SELECT gross FROM renamed WHERE who = 2 FOR UPDATE",
                "SELECT * FROM stored_sales WHERE buyer = 2",
                "SELECT * FROM counted WHERE id = 2",
                "SELECT * FROM directory JOIN europe ON code = `land code` WHERE id = 2",
                "UPDATE large_open SET amount = 1 WHERE buyer = 2",
                "INSERT INTO visited VALUES (2, 'a')"
            })
    void aKeyLeadsToOneShard(String sql) throws SQLException {
        try (Connection routed = TWINS.routed()) {
            assertThat(Sql.list(routed, "EXPLAIN " + sql, row -> row.getString("step") + " " + row.getString("shards")))
                    .singleElement(InstanceOfAssertFactories.STRING)
                    .matches("route s\\d+");
        }
    }

    @Test
    void loadsThroughAView(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("sales"), "201\t1\t5\n202\t2\t500\n203\t3\t7\n");
        TWINS.onBoth(
                "CREATE VIEW cheap (nr, who, sum) AS SELECT id, buyer, amount FROM sales WHERE amount < 99 WITH CHECK OPTION");
        try (ShardRouterDataSource router = TWINS.open("{driver: {allowLoadLocalInfileInPath: '" + folder + "'}}");
                Connection routed = router.getConnection();
                Connection plain = TWINS.plain(Map.of("allowLoadLocalInfile", "true"))) {
            for (String into : List.of("cheap", "cheap (@n, who, sum) SET nr = @n + 10 + who")) {
                compare(routed, plain, "LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE " + into, Mode.TEXT);
            }
            compare(
                    routed,
                    plain,
                    "-- error: 1288\nLOAD DATA LOCAL INFILE '" + file + "' INTO TABLE receipts",
                    Mode.TEXT);
            compareRows(routed, plain);
            compare(routed, plain, "DELETE FROM cheap WHERE nr > 200", Mode.TEXT);
        }
    }

    @Test
    void aViewThatTheRouterHasNotHeardOfReadsTheShards() throws SQLException {
        String count = "SELECT COUNT(*) FROM sudden";
        try (Connection routed = TWINS.routed();
                Connection home =
                        TestServers.connect(TestServers.one(), TWINS.database().name())) {
            assertThatThrownBy(() -> Sql.string(routed, count)).hasMessageContaining("doesn't exist");
            Sql.execute(home, "CREATE VIEW sudden AS SELECT * FROM people");
            assertThat(Sql.string(routed, count)).isEqualTo("6");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"SHOW TABLES WHERE (SELECT COUNT(*) FROM open_sales)", "DO (SELECT MAX(who) FROM spending)"})
    void homeDoesNotAnswerForTheShards(String sql) throws SQLException {
        try (Connection routed = TWINS.routed()) {
            assertThatThrownBy(() -> Sql.execute(routed, sql)).hasMessageContaining("spans shards");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"open_sales", "large_open NATURAL JOIN items", "with_gross"})
    void aLockingReadLocksTheRowsBehindAView(String from) throws SQLException {
        try (Connection holder = TWINS.routed();
                Connection other = TWINS.routed()) {
            Twins.run(other, "INSERT INTO sales (id, buyer, amount) VALUES (300, 1, 10)");
            Twins.run(holder, "BEGIN", "SELECT * FROM " + from + " FOR UPDATE");
            assertThatThrownBy(() ->
                            Sql.execute(other, "SELECT * FROM sales WHERE buyer = 1 AND id = 300 FOR SHARE NOWAIT"))
                    .hasMessageContaining("NOWAIT");
            Twins.run(holder, "DELETE FROM sales WHERE id = 300", "COMMIT");
        }
    }

    @Test
    void viewsCannotMultiplyWithoutBound() throws SQLException {
        String many = String.join(" UNION ALL ", Collections.nCopies(400, "SELECT id FROM receipts"));
        try (Connection routed = TWINS.routed()) {
            assertThatThrownBy(() -> Sql.execute(routed, many)).hasMessageContaining("once each view is written out");
        }
    }

    private static Stream<DynamicTest> tests(String file, Mode mode) {
        return SqlCases.read(FOLDER + file).stream()
                .map(each -> DynamicTest.dynamicTest(each.name() + " " + mode, () -> {
                    try (Connection routed = TWINS.routed();
                            Connection plain = TWINS.plain()) {
                        for (String statement : each.statements()) {
                            compare(routed, plain, statement.replaceAll("\\bshop\\b", plain.getCatalog()), mode);
                        }
                        if (file.equals("writes.sql")) {
                            compareRows(routed, plain);
                        }
                    }
                }));
    }

    private static void compare(Connection routed, Connection plain, String statement, Mode mode) throws SQLException {
        SqlCases.assertSame(routed, plain, statement, mode);
        String sql = Declared.of(statement).sql();
        if (sql.matches("(?s)(INSERT|REPLACE|UPDATE|DELETE|LOAD|CREATE( TEMPORARY)? TABLE) .*")) {
            assertThat(warnings(routed)).as(sql).isEqualTo(warnings(plain));
        }
    }

    private static void compareRows(Connection routed, Connection plain) {
        for (String table : TABLES) {
            String all = "SELECT * FROM " + table;
            SqlCases.assertSameAnswer(
                    table, SqlCases.answer(routed, all, Mode.TEXT), SqlCases.answer(plain, all, Mode.TEXT));
        }
    }

    private static List<Integer> warnings(Connection connection) throws SQLException {
        return Sql.list(connection, "SHOW WARNINGS", row -> row.getInt(2)).stream()
                .filter(code -> code != 1287)
                .sorted()
                .toList();
    }

    @Test
    void aViewThatComesToReadTheShardsIsNotEmptyMeanwhile() throws Exception {

        try (Connection writer = TWINS.routed();
                Connection reader = TWINS.routed()) {
            Twins.run(writer, "CREATE VIEW turning AS SELECT 1 AS one");
            FutureTask<Long> turn =
                    new FutureTask<>(() -> Sql.update(writer, "ALTER VIEW turning AS SELECT 1 AS one FROM people"));
            String people = Sql.string(reader, "SELECT COUNT(*) FROM people");
            new Thread(turn).start();
            while (!turn.isDone()) {
                assertThat(Sql.string(reader, "SELECT COUNT(*) FROM turning")).isIn("1", people);
            }
            turn.get();
            assertThat(Sql.string(reader, "SELECT COUNT(*) FROM turning"))
                    .isEqualTo(people)
                    .isNotEqualTo("0");
            Twins.run(writer, "DROP VIEW turning");
        }
    }
}
