package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The bytes that tables use on a server. InnoDB's statistics cover every table, but it renews them only seconds after a
 * tenth of a table has changed. A file's size less its free space is current, but only an account with {@code PROCESS}
 * sees it, and it leaves out tables in shared tablespaces. So the larger of the two counts.
 */
public final class SchemaSizes {
    private static final long EXTENT = 1 << 20;
    private static final long EMPTY_FILE = 7 * 16384;
    /** How MySQL spells punctuation in the name of a file. */
    private static final Pattern ESCAPE = Pattern.compile("@(00[0-7][0-9a-f])");

    private static final String STATISTICS = """
            SELECT table_schema, table_name, data_length, index_length, data_free, table_rows
            FROM information_schema.tables
            WHERE (table_schema = ? OR table_schema LIKE ? ESCAPE '!') AND table_type = 'BASE TABLE' ORDER BY 1, 2""";
    private static final String FILES = """
            SELECT SUBSTRING_INDEX(name, '#', 1), SUM(file_size), COUNT(*) FROM information_schema.innodb_tablespaces
            WHERE name LIKE ? ESCAPE '!' GROUP BY 1""";

    private SchemaSizes() {}

    /** {@code dataBytes} is the part of {@code bytes} that is in no secondary index. */
    public record Size(String schema, String table, long bytes, long dataBytes, long rows) {}

    /** Those of one table, which has several if it is partitioned. */
    private record Files(long bytes, int count) {
        /** InnoDB keeps three extents and a hundredth of each file in reserve, and does not report them as free. */
        long used(long free) {
            return bytes < count * EXTENT
                    ? bytes - count * EMPTY_FILE
                    : bytes - free - bytes / 100 - Math.min(bytes / 2, count * 3L * EXTENT);
        }
    }

    /** The bytes of home, and of each schema that the router made. One without tables is left out. */
    public static Map<String, Long> measure(Connection server, String database) throws SQLException {
        Map<String, Long> sums = new HashMap<>();
        tables(server, new PhysicalNames(database))
                .forEach((schema, sizes) ->
                        sums.put(schema, sizes.stream().mapToLong(Size::bytes).sum()));
        return sums;
    }

    /** The tables of those schemas. */
    public static Map<String, List<Size>> tables(Connection server, PhysicalNames names) throws SQLException {
        // Otherwise the server answers from a cache that it keeps for a day.
        Sql.execute(server, "SET SESSION information_schema_stats_expiry = 0");
        Map<String, Files> files = new HashMap<>();
        Privileged.list(
                        server,
                        FILES,
                        row -> Map.entry(unescape(row.getString(1)), new Files(row.getLong(2), row.getInt(3))),
                        Privileged.startingWith(names.database().replaceFirst("\\W.*", "")))
                .forEach(table -> files.put(table.getKey(), table.getValue()));
        List<Size> sizes = Sql.list(
                server,
                STATISTICS,
                row -> {
                    long data = row.getLong(3);
                    long counted = data + row.getLong(4);
                    Files own = files.get(row.getString(1) + "/" + row.getString(2));
                    long bytes = own == null ? counted : Math.max(counted, own.used(row.getLong(5)));
                    long dataBytes = counted == 0 ? bytes : (long) ((double) bytes * data / counted);
                    return new Size(row.getString(1), row.getString(2), bytes, dataBytes, row.getLong(6));
                },
                names.database(),
                Privileged.startingWith(names.prefix()));
        Map<String, List<Size>> bySchema = new HashMap<>();
        sizes.forEach(size -> bySchema.computeIfAbsent(size.schema(), schema -> new ArrayList<>())
                .add(size));
        return bySchema;
    }

    private static String unescape(String fileName) {
        return ESCAPE.matcher(fileName)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))));
    }

    /** How many instant changes of its columns a table has had since it was last built; 0 without {@code PROCESS}. */
    public static int rowVersions(Connection server, String schema, String table) throws SQLException {
        String sql =
                "SELECT name, total_row_versions FROM information_schema.innodb_tables WHERE name LIKE ? ESCAPE '!'";
        String name = schema + "/" + table;
        return Privileged.list(
                        server,
                        sql,
                        row -> unescape(row.getString(1).replaceFirst("#.*", ""))
                                        .equals(name)
                                ? row.getInt(2)
                                : 0,
                        Privileged.startingWith(name.replaceFirst("[^\\w/].*", "")))
                .stream()
                .max(Integer::compare)
                .orElse(0);
    }
}
