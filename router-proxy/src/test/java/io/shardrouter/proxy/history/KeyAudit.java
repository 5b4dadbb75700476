package io.shardrouter.proxy.history;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** All rows of the {@link KeyClients}' tables as one snapshot has them, and what must hold of them. */
final class KeyAudit {
    static final List<String> TABLES = List.of("users", "posts", "likes", "badges");

    private static final String NULL = "null";

    enum Breach {
        DUPLICATE,
        ORPHAN,
        /** A read by an indexed value misses a row, or has one too many. */
        LOOKUP,
        CHECK_TABLE
    }

    private final Connection connection;
    private final BiConsumer<Breach, String> found;
    private final Map<String, List<Map<String, String>>> rows = new HashMap<>();

    /** The connection is in a transaction with a consistent snapshot. */
    KeyAudit(Connection connection, BiConsumer<Breach, String> found) throws SQLException {
        this.connection = connection;
        this.found = found;
        for (String table : TABLES) {
            rows.put(table, read("SELECT * FROM " + table));
        }
    }

    void keys() {
        TABLES.forEach(table -> unique(table, "id"));
        unique("users", "email");
        refers("users", "boss", "users", "id");
        refers("posts", "author", "users", "id");
        refers("likes", "post", "posts", "id");
        refers("badges", "email", "users", "email");
    }

    void unique(String table, String column) {
        Set<String> seen = new HashSet<>();
        for (String value : values(table, column)) {
            if (!seen.add(value)) {
                found.accept(Breach.DUPLICATE, table + " has " + matching(table, column, value));
            }
        }
    }

    private void refers(String child, String column, String parent, String key) {
        Set<String> parents = new HashSet<>(values(parent, key));
        for (String value : values(child, column)) {
            if (!parents.contains(value)) {
                found.accept(Breach.ORPHAN, child + " has " + matching(child, column, value));
            }
        }
    }

    /** @param literal a number, or text in quotes */
    void lookup(String table, String column, Object literal) throws SQLException {
        String sql = "SELECT * FROM %s WHERE %s = %s".formatted(table, column, literal);
        List<Map<String, String>> answer = read(sql);
        List<Map<String, String>> expected =
                matching(table, column, literal.toString().replace("'", "").toLowerCase(Locale.ROOT));
        if (answer.size() != expected.size() || !answer.containsAll(expected)) {
            found.accept(Breach.LOOKUP, sql + " gave " + answer + " for " + expected);
        }
    }

    /** Without NULLs. */
    List<String> values(String table, String column) {
        return rows.get(table).stream()
                .map(row -> row.get(column))
                .filter(value -> !value.equals(NULL))
                .toList();
    }

    private List<Map<String, String>> matching(String table, String column, String value) {
        return rows.get(table).stream()
                .filter(row -> row.get(column).equals(value))
                .toList();
    }

    /** In lower case, as the collation compares. */
    private List<Map<String, String>> read(String sql) throws SQLException {
        List<Map<String, String>> all = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            while (result.next()) {
                Map<String, String> row = new HashMap<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.put(
                            result.getMetaData().getColumnLabel(i),
                            String.valueOf(result.getString(i)).toLowerCase(Locale.ROOT));
                }
                all.add(row);
            }
        }
        return all;
    }
}
