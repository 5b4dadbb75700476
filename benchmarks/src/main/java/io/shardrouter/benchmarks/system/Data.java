package io.shardrouter.benchmarks.system;

import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Fills tables, and checks what comes back. */
final class Data {
    private static final int ROWS_A_STATEMENT = 5000;
    private static final int SHOWN_CHARACTERS = 400;

    private Data() {}

    /** Runs statements that end in semicolons. */
    static void script(Connection connection, String statements) throws SQLException {
        for (String sql : statements.split(";", -1)) {
            if (!sql.isBlank()) {
                Sql.execute(connection, sql);
            }
        }
    }

    /** Inserts the rows numbered from {@code first} on. {@code values} gives one's literals, without parentheses. */
    static void insert(Connection connection, String table, int first, int count, IntFunction<String> values)
            throws SQLException {
        int end = first + count;
        for (int from = first; from < end; from += ROWS_A_STATEMENT) {
            StringJoiner sql = new StringJoiner("),(", "INSERT INTO " + table + " VALUES (", ")");
            for (int row = from; row < Math.min(end, from + ROWS_A_STATEMENT); row++) {
                sql.add(values.apply(row));
            }
            Sql.execute(connection, sql.toString());
        }
    }

    /** Each row as its values with spaces between. */
    static List<String> rows(Connection connection, String sql) throws SQLException {
        return Sql.list(connection, sql, row -> {
            List<String> values = new ArrayList<>();
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.add(String.valueOf(row.getString(i)));
            }
            return String.join(" ", values);
        });
    }

    static long number(Connection connection, String sql) throws SQLException {
        return Sql.list(connection, sql, row -> row.getLong(1)).get(0);
    }

    static void requireEqual(String what, @Nullable Object actual, Object expected) {
        if (!Objects.equals(actual, expected)) {
            throw new IllegalStateException(
                    "Wrong answer for %s: %s instead of %s.".formatted(what, shorten(actual), shorten(expected)));
        }
    }

    private static String shorten(@Nullable Object value) {
        String text = String.valueOf(value);
        return text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
    }
}
