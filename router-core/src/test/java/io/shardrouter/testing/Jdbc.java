package io.shardrouter.testing;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** One-line forms of what tests do with a connection. */
public final class Jdbc {
    private Jdbc() {}

    public static void run(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** The first column. */
    public static List<String> column(Connection connection, String query) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                values.add(rows.getString(1));
            }
        }
        return values;
    }

    public static long number(Connection connection, String query) throws SQLException {
        return Long.parseLong(column(connection, query).get(0));
    }

    /** The error of the first statement that fails; one must. */
    public static SQLException error(Connection connection, String... statements) {
        SQLException error = catchThrowableOfType(SQLException.class, () -> run(connection, statements));
        return Objects.requireNonNull(error, () -> "No error from " + List.of(statements));
    }
}
