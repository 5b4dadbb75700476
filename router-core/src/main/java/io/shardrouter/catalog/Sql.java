package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.GtidSet;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Short forms for the router's own JDBC statements, whose results are small. */
public final class Sql {
    private Sql() {}

    /** Reads the current row. */
    public interface Mapper<T> {
        T map(ResultSet row) throws SQLException;
    }

    /** Some statements, and their result. */
    public interface Work<T> {
        T run() throws SQLException;
    }

    /** Null if the work met an outage. */
    public static <T> @Nullable T unlessOutage(Work<T> work) throws SQLException {
        try {
            return work.run();
        } catch (SQLException e) {
            if (ErrorKind.OUTAGE.covers(e)) {
                return null;
            }
            throw e;
        }
    }

    public static <T> List<T> list(Connection connection, String sql, Mapper<T> mapper, @Nullable Object... arguments)
            throws SQLException {
        if (arguments.length == 0) {
            // The text may hold a question mark or braces that the driver must leave alone.
            try (Statement statement = connection.createStatement()) {
                statement.setEscapeProcessing(false);
                return statement.execute(sql) ? mapAll(statement.getResultSet(), mapper) : new ArrayList<>();
            }
        }
        try (PreparedStatement statement = prepare(connection, sql, arguments)) {
            return mapAll(statement.executeQuery(), mapper);
        }
    }

    private static <T> List<T> mapAll(ResultSet rows, Mapper<T> mapper) throws SQLException {
        try (rows) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(mapper.map(rows));
            }
            return all;
        }
    }

    /** The first column of each row. */
    public static List<String> strings(Connection connection, String sql, @Nullable Object... arguments)
            throws SQLException {
        return list(connection, sql, row -> row.getString(1), arguments);
    }

    /** The first value of the first row, or null if it is NULL or there is no row. */
    public static @Nullable String string(Connection connection, String sql, @Nullable Object... arguments)
            throws SQLException {
        List<String> values = strings(connection, sql, arguments);
        return values.isEmpty() ? null : values.get(0);
    }

    public static long update(Connection connection, String sql, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, arguments)) {
            return statement.executeLargeUpdate();
        }
    }

    /** Sends the text as it is: the driver looks for neither markers nor escapes in it. */
    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    /** Runs the work as one transaction, whose reads share a snapshot. */
    public static <T> T transaction(Connection connection, Work<T> work) throws SQLException {
        execute(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        execute(connection, "BEGIN");
        try {
            T result = work.run();
            execute(connection, "COMMIT");
            return result;
        } catch (SQLException | RuntimeException e) {
            try {
                execute(connection, "ROLLBACK");
            } catch (SQLException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    private static PreparedStatement prepare(Connection connection, String sql, @Nullable Object... arguments)
            throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < arguments.length; i++) {
            statement.setObject(i + 1, arguments[i]);
        }
        return statement;
    }

    /** The transactions that the server has now. */
    public static GtidSet executed(Connection server) throws SQLException {
        return GtidSet.parse(strings(server, "SELECT @@GLOBAL.gtid_executed").get(0));
    }
}
