package io.shardrouter.proxy.frontend;

import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** Short forms of what the tests do with a connection. */
final class Jdbc {
    private Jdbc() {}

    static void run(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** The first column, with NULL as {@code "null"}. */
    static List<String> column(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(String.valueOf(rows.getString(1)));
            }
            return values;
        }
    }

    static String value(Connection connection, String sql) throws SQLException {
        return column(connection, sql).get(0);
    }

    static int errorCode(Executable failing) {
        return assertThrows(SQLException.class, failing).getErrorCode();
    }

    /** Rows for an INSERT; each {@code #} in {@code row} becomes the row's number, from 1. */
    static String values(int count, String row) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> row.replace("#", Integer.toString(i)))
                .collect(Collectors.joining(", ", " VALUES ", ""));
    }
}
