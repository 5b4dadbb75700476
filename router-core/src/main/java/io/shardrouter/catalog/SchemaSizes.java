package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/**
 * The bytes that schemas take on a server. The size of their files is current, but only an account with {@code PROCESS}
 * sees it, and it leaves out tables in shared tablespaces. InnoDB's statistics cover every table, but it renews them only
 * seconds after a tenth of a table has changed. So the larger of the two counts.
 */
public final class SchemaSizes {
    private static final int PRIVILEGE_MISSING = 1227;
    private static final String STATISTICS = """
            SELECT table_schema, SUM(data_length + index_length) FROM information_schema.tables
            WHERE table_schema LIKE ? ESCAPE '!' GROUP BY 1""";
    private static final String FILES = """
            SELECT SUBSTRING_INDEX(name, '/', 1), SUM(file_size) FROM information_schema.innodb_tablespaces
            WHERE name LIKE ? ESCAPE '!' GROUP BY 1""";

    private SchemaSizes() {}

    /** Of each schema whose name starts with {@code prefix}. One without tables is left out. */
    public static Map<String, Long> measure(Connection server, String prefix) throws SQLException {
        try (Statement statement = server.createStatement()) {
            // Otherwise the server answers from a cache that it keeps for a day.
            statement.execute("SET SESSION information_schema_stats_expiry = 0");
        }
        String pattern = prefix.replaceAll("[!%_]", "!$0") + "%";
        Map<String, Long> sizes = new HashMap<>();
        raise(sizes, server, STATISTICS, pattern);
        try {
            raise(sizes, server, FILES, pattern);
        } catch (SQLException e) {
            if (e.getErrorCode() != PRIVILEGE_MISSING) {
                throw e;
            }
        }
        return sizes;
    }

    private static void raise(Map<String, Long> sizes, Connection server, String sql, String pattern)
            throws SQLException {
        try (PreparedStatement statement = server.prepareStatement(sql)) {
            statement.setString(1, pattern);
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    sizes.merge(rows.getString(1), rows.getLong(2), Math::max);
                }
            }
        }
    }
}
