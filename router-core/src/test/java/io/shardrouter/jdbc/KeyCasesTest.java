package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.testing.Answer;
import io.shardrouter.testing.Declared;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Keys across shards beside one MySQL: after each statement its count or error, its warnings, and all rows. */
class KeyCasesTest {
    private static final String FOLDER = "/io/shardrouter/execute/write/";
    private static final List<String> ROLES = List.of("parent", "child", "third");

    /** A table's name says where it lies: sharded by k, by id, or by k with a global index; broadcast; in home. */
    @RegisterExtension
    static final Twins TWINS = new Twins(
            ROLES.stream()
                    .map(role -> """
                      k_%1$s: {shard-key: k}
                      id_%1$s: {shard-key: id}
                      indexed_%1$s: {shard-key: k, global-indexes: [PRIMARY, gone, holds]}
                      broadcast_%1$s: {type: broadcast}
                    """.formatted(role))
                    .collect(Collectors.joining(
                            "", TestDatabase.KEEP_NOTHING + "tables:\n  nothing: {shard-key: k}\n", "")),
            "CREATE TABLE nothing (k INT PRIMARY KEY)");

    @TestFactory
    Stream<DynamicTest> uniqueKeys() {
        return Stream.concat(
                tests("unique-keys.sql", "k"),
                tests("unique-keys.sql", "indexed")
                        .filter(test -> test.getDisplayName().startsWith("explicit-ids")));
    }

    @TestFactory
    Stream<DynamicTest> foreignKeys() {
        return Stream.of("k id k", "home broadcast indexed")
                .flatMap(placements -> tests("foreign-keys.sql", placements.split(" ")));
    }

    @Tag("soak")
    @TestFactory
    Stream<DynamicTest> foreignKeysOfEveryPlacement() {
        List<String> all = List.of("k", "id", "indexed", "broadcast", "home");
        return all.stream()
                .flatMap(parent -> all.stream()
                        .flatMap(child ->
                                all.stream().flatMap(third -> tests("foreign-keys.sql", parent, child, third))));
    }

    private static Stream<DynamicTest> tests(String file, String... placements) {
        return SqlCases.read(FOLDER + file).stream()
                .map(each -> DynamicTest.dynamicTest(
                        each.name() + " " + List.of(placements), () -> compare(each, placements)));
    }

    private static void compare(SqlCases.Case each, String[] placements) throws SQLException {
        List<String> tables = new ArrayList<>();
        try (Connection routed = TWINS.routed();
                Connection plain = TWINS.plain()) {
            for (String statement : each.statements()) {
                for (int i = 0; i < placements.length; i++) {
                    statement = statement.replaceAll("\\b" + ROLES.get(i) + "\\b", placements[i] + "_" + ROLES.get(i));
                }
                Declared declared = Declared.of(statement);
                String sql = declared.sql();
                Answer expected = declared.require(SqlCases.answer(plain, sql, SqlCases.Mode.TEXT));
                assertThat(SqlCases.answer(routed, sql, SqlCases.Mode.TEXT))
                        .as(sql)
                        .isEqualTo(expected);
                if (sql.startsWith("CREATE TABLE")) {
                    tables.add(0, sql.split(" ", -1)[2]);
                } else if (declared.error() == 0) {
                    assertThat(warnings(routed)).as(sql).isEqualTo(warnings(plain));
                }
                for (String table : declared.error() == 0 || sql.contains("), (") ? tables : List.<String>of()) {
                    String all = "SELECT * FROM " + table;
                    Answer stored = SqlCases.answer(plain, all, SqlCases.Mode.TEXT);
                    SqlCases.assertSameAnswer(
                            table + " after " + sql, SqlCases.answer(routed, all, SqlCases.Mode.TEXT), stored);
                    if (table.startsWith("broadcast")) {
                        // The subquery has it read on a shard.
                        String copy = all + " WHERE NOT EXISTS (SELECT 1 FROM nothing WHERE k = 1)";
                        SqlCases.assertSameAnswer(
                                copy + " after " + sql, SqlCases.answer(routed, copy, SqlCases.Mode.TEXT), stored);
                    }
                }
            }
            for (String table : tables) {
                assertThat(report(routed, table)).endsWith("OK");
            }
        } finally {
            for (String table : tables) {
                TWINS.onBoth("DROP TABLE " + table);
            }
        }
    }

    private static List<String> report(Connection connection, String table) throws SQLException {
        return Sql.list(connection, "CHECK TABLE " + table, row -> row.getString(4));
    }

    private static List<String> warnings(Connection connection) throws SQLException {
        return Sql.list(connection, "SHOW WARNINGS", row -> row.getString(2) + " " + row.getString(3)).stream()
                .sorted()
                .toList();
    }
}
