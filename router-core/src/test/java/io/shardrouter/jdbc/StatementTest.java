package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.attempt;
import static io.shardrouter.jdbc.Twins.rows;
import static io.shardrouter.jdbc.Twins.run;
import static io.shardrouter.jdbc.Twins.table;
import static io.shardrouter.jdbc.Twins.value;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatementTest {
    @RegisterExtension
    static final Twins TWINS = new Twins(
            "tables: {items: {shard-key: id}, events: {shard-key: id}}",
            "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(5) NOT NULL, size INT CHECK (size > 0))",
            "CREATE TABLE events (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(5))",
            "CREATE TABLE notes (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(5))");

    @BeforeEach
    void fill() throws SQLException {
        TWINS.onBoth(
                "DELETE FROM items",
                "INSERT INTO items VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 1), (4, 'd', 1), (5, 'e', 1), (6, 'f', 1)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO items VALUES (1, 'x', 1)",
                "INSERT INTO items VALUES (7, NULL, 1)",
                "INSERT INTO items VALUES (7, 'too long', 1)",
                "INSERT INTO items VALUES (7, 'x', 0)",
                "INSERT INTO items VALUES (7, 'x', 'many')",
                "INSERT INTO items (id) VALUES (7)",
                "UPDATE items SET size = 1e30",
                "SELECT * FROM missing",
                "SELECT missing FROM items",
                "SELECT (SELECT 1 UNION SELECT 2)",
                "SELEKT 1",
                "SELECT 1; SELECT 2",
                "ROLLBACK TO SAVEPOINT missing",
                "SET time_zone = 'nowhere'",
                ""
            })
    void failsWithConnectorJsClassStateAndCode(String sql) throws Exception {
        assertThat(TWINS.assertSame(connection -> attempt(() -> run(connection, sql))))
                .isInstanceOf(Twins.Failed.class);
    }

    @Test
    void refusesMisuseAsConnectorJDoes() throws Exception {
        TWINS.assertSame(connection -> {
            try (Statement statement = connection.createStatement();
                    PreparedStatement prepared = connection.prepareStatement("SELECT name FROM items WHERE id = ?")) {
                return List.of(
                        attempt(() -> statement.executeQuery("DELETE FROM items")),
                        attempt(() -> statement.executeUpdate("SELECT 1")),
                        attempt(statement::getGeneratedKeys),
                        attempt(prepared::executeQuery),
                        attempt(() -> {
                            prepared.setInt(2, 1);
                            return "set";
                        }),
                        value(connection, "SELECT COUNT(*) FROM items"));
            }
        });
    }

    @Test
    void findsMarkersOnlyOutsideStringsAndComments() throws Exception {
        TWINS.assertSame(connection -> {
            try (PreparedStatement statement = connection.prepareStatement(
                    "SELECT '?', {fn ucase(name)} AS `?`, 1-? /* ? */ FROM items WHERE id > ? ORDER BY id DESC LIMIT ? -- ?")) {
                statement.setInt(1, -1);
                statement.setLong(2, 2);
                statement.setObject(3, 3);
                return table(statement.executeQuery());
            }
        });
    }

    @Test
    void batchesGoOnAfterAFailureAndCountEachEntry() throws Exception {
        TWINS.assertSame(connection -> {
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO items VALUES (?, 'n', 1)");
                    Statement mixed = connection.createStatement()) {
                for (int id : new int[] {7, 1, 8}) {
                    insert.setInt(1, id);
                    insert.addBatch();
                }
                mixed.addBatch("UPDATE items SET size = 1");
                mixed.addBatch("DELETE FROM items WHERE id > 6");
                mixed.addBatch("DELETE FROM items WHERE id = 99");
                try {
                    return insert.executeBatch();
                } catch (BatchUpdateException e) {
                    return List.of(
                            e.getSQLState(),
                            e.getErrorCode(),
                            attempt(e::getUpdateCounts),
                            attempt(mixed::executeBatch),
                            attempt(insert::executeBatch));
                }
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"events, false", "events, true", "notes, false", "notes, true"})
    void generatedKeysBelongToTheirRows(String table, boolean rewritten) throws Exception {
        try (ShardRouterDataSource router = TWINS.open("{driver: {rewriteBatchedStatements: '" + rewritten + "'}}");
                Connection connection = router.getConnection();
                PreparedStatement insert = connection.prepareStatement(
                        "INSERT INTO " + table + " (name) VALUES (?)", new String[] {"id"});
                Statement statement = connection.createStatement()) {
            run(connection, "DELETE FROM " + table);
            for (int i = 0; i < 8; i++) {
                insert.setString(1, "n" + i);
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).hasSize(8).containsOnly(rewritten ? Statement.SUCCESS_NO_INFO : 1);
            List<List<String>> keys = table(insert.getGeneratedKeys());
            statement.executeUpdate(
                    "INSERT INTO " + table + " (name) VALUES ('x'), ('y'), ('z')", Statement.RETURN_GENERATED_KEYS);
            keys.addAll(table(statement.getGeneratedKeys()));
            assertThat(keys).isEqualTo(rows(connection, "SELECT id FROM " + table + " ORDER BY name"));
            assertThat(List.of(value(connection, "SELECT LAST_INSERT_ID()"))).isEqualTo(keys.get(8));
        }
    }

    @Test
    void givesWarnings() throws Exception {
        Object warnings = TWINS.assertSame(connection -> {
            List<String> seen = new ArrayList<>();
            try (Statement statement = connection.createStatement()) {
                for (String sql : List.of(
                        "SELECT 1 / 0, CAST(name AS SIGNED) FROM items WHERE id = 1",
                        "INSERT IGNORE INTO items VALUES (1, 'a', 1)",
                        "SELECT name FROM items WHERE id = 1")) {
                    statement.execute(sql);
                    for (SQLWarning each = statement.getWarnings(); each != null; each = each.getNextWarning()) {
                        seen.add(each.getErrorCode() + " " + each.getSQLState() + " " + each.getMessage());
                    }
                }
            }
            return seen;
        });
        assertThat((List<?>) warnings).hasSize(3);
    }

    @Test
    void maxRowsLimitsOnlyItsOwnStatement() throws Exception {
        TWINS.assertSame(connection -> {
            try (Statement limited = connection.createStatement()) {
                limited.setMaxRows(2);
                return List.of(
                        table(limited.executeQuery("SELECT id FROM items ORDER BY id")),
                        table(limited.executeQuery("SELECT id FROM items ORDER BY id LIMIT 4")),
                        table(limited.executeQuery("SELECT COUNT(*) FROM items")),
                        limited.executeUpdate("UPDATE items SET size = 2"),
                        rows(connection, "SELECT id FROM items ORDER BY id"));
            }
        });
    }

    @Test
    void scrollsAndClosesAsConnectorJDoes() throws Exception {
        TWINS.assertSame(connection -> {
            Statement statement =
                    connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
            ResultSet first = statement.executeQuery("SELECT id FROM items ORDER BY id");
            List<Object> seen =
                    new ArrayList<>(List.of(first.last(), first.getRow(), first.absolute(2), first.getInt(1)));
            seen.add(first.getStatement().equals(statement));
            ResultSet second = statement.executeQuery("SELECT 1");
            seen.addAll(List.of(first.isClosed(), attempt(first::next), statement.getUpdateCount()));
            statement.closeOnCompletion();
            second.close();
            seen.addAll(List.of(statement.isClosed(), attempt(() -> statement.execute("DO 1"))));
            connection.close();
            seen.addAll(List.of(connection.isValid(0), attempt(connection::createStatement)));
            return seen;
        });
    }

    @Test
    void runsSeveralStatementsAndCountsChangedRowsWhenTold() throws Exception {
        try (ShardRouterDataSource router =
                        TWINS.open("{driver: {allow-multi-queries: 'true', useAffectedRows: 'true'}}");
                Connection routed = router.getConnection();
                Connection plain = TWINS.plain(Map.of("allowMultiQueries", "true", "useAffectedRows", "true"))) {
            Twins.assertSame(routed, plain, connection -> {
                List<Object> results = new ArrayList<>();
                try (Statement statement = connection.createStatement()) {
                    boolean rows =
                            statement.execute("UPDATE items SET name = 'a'; SELECT ';'; SELECT COUNT(*) FROM items");
                    for (; rows || statement.getUpdateCount() >= 0; rows = statement.getMoreResults()) {
                        results.add(rows ? table(statement.getResultSet()) : statement.getUpdateCount());
                    }
                }
                return results;
            });
        }
    }
}
