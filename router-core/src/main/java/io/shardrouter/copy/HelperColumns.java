package io.shardrouter.copy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The columns and indexes that a copy adds to a new table, where that would not tell which source row each of its rows
 * came from.
 */
public final class HelperColumns {
    static final String PREFIX = "~copy~";

    private HelperColumns() {}

    /**
     * Takes them away, if there are any, without touching the rows. Call it after the last change has been applied: the
     * copy cannot go on without them. It can be repeated, and works under {@code LOCK TABLES}.
     */
    public static void drop(Connection connection, String schema, String table) throws SQLException {
        drop(connection, schema, table, "INDEX", "statistics", "INPLACE");
        drop(connection, schema, table, "COLUMN", "columns", "INSTANT");
    }

    private static void drop(Connection connection, String schema, String table, String kind, String view, String how)
            throws SQLException {
        String sql =
                "SELECT DISTINCT %1$s_name FROM information_schema.%2$s WHERE table_schema = ? AND table_name = ? AND %1$s_name LIKE ?";
        List<String> drops = Sql.strings(connection, sql.formatted(kind, view), schema, table, PREFIX + "%").stream()
                .map(name -> "DROP " + kind + " " + Quote.name(name))
                .toList();
        if (!drops.isEmpty()) {
            Sql.execute(
                    connection,
                    "ALTER TABLE %s %s, ALGORITHM = %s"
                            .formatted(Quote.name(schema, table), String.join(", ", drops), how));
        }
    }
}
