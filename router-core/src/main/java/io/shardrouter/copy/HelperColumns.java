package io.shardrouter.copy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The columns and indexes that a copy adds to a new table, where that would not tell which source row each of its rows
 * came from.
 */
public final class HelperColumns {
    static final String PREFIX = "~copy~";

    private static final String NAMES =
            "SELECT DISTINCT %1$s_name FROM information_schema.%2$s WHERE table_schema = %3$s"
                    + " AND table_name = %4$s AND %1$s_name LIKE '" + PREFIX + "%%'";

    /** The two errors by which MySQL refuses an {@code ALGORITHM}. */
    private static final Set<Integer> OTHER_ALGORITHM = Set.of(1845, 1846);

    /** A new table, and a channel to its server. */
    record Shadow(Channel channel, String schema, String table) {}

    private HelperColumns() {}

    /** Adds those that it lacks. What MySQL adds in an instant, it also drops so. */
    static void add(Shadow shadow, ConversionSession session, Map<String, String> columns, List<String> indexes)
            throws SQLException {
        Map<String, String> named = new LinkedHashMap<>();
        indexes.forEach(parts -> named.put(PREFIX + TargetState.digest(parts), parts));
        add(shadow, session, "COLUMN", "columns", columns, "INSTANT");
        add(shadow, session, "INDEX", "statistics", named, "DEFAULT");
    }

    private static void add(
            Shadow shadow, ConversionSession session, String kind, String view, Map<String, String> wanted, String how)
            throws SQLException {
        if (wanted.isEmpty()) {
            return;
        }
        List<String> present = shadow.channel()
                .strings(NAMES.formatted(
                        kind, view, TargetState.text(shadow.schema()), TargetState.text(shadow.table())));
        String additions = wanted.entrySet().stream()
                .filter(entry -> !present.contains(entry.getKey()))
                .map(entry -> "ADD %s %s %s, ".formatted(kind, Quote.name(entry.getKey()), entry.getValue()))
                .collect(Collectors.joining());
        if (!additions.isEmpty()) {
            shadow.channel()
                    .execute(session.storing("ALTER TABLE %s %sALGORITHM = %s"
                            .formatted(Quote.name(shadow.schema(), shadow.table()), additions, how)));
        }
    }

    /** A table that is read from a target after the first run has them. */
    static Table without(Table table) {
        TableDefinition with = table.definition();
        TableDefinition definition = new TableDefinition(
                with.name(),
                with.engine(),
                with.columns().stream()
                        .filter(column -> !column.name().startsWith(PREFIX))
                        .toList(),
                with.indexes().stream()
                        .filter(index -> !index.name().startsWith(PREFIX))
                        .toList(),
                with.foreignKeys(),
                with.referencedBy());
        boolean sharded = table.placement() == Placement.SHARDED;
        Settings.TableRule rule = table.placement() == Placement.HOME
                ? null
                : new Settings.TableRule(sharded ? table.shardKey().name() : null, table.uniquePerShard());
        return new Table(definition, rule, sharded ? table.hasher() : null, table.expressions(), table.globalKeys());
    }

    /** False if the table of this {@code SHOW CREATE TABLE} has none. */
    public static boolean mayBeIn(String createStatement) {
        return createStatement.contains(PREFIX);
    }

    static boolean needsRebuild(SQLException error) {
        return OTHER_ALGORITHM.contains(error.getErrorCode());
    }

    /** In parentheses, for some of a source table's columns. */
    static String indexParts(Table source, List<TableColumn> columns, Function<TableColumn, String> naming) {
        StringJoiner parts = new StringJoiner(", ", "(", ")");
        for (TableColumn column : columns) {
            int prefix = prefixOf(source, column);
            parts.add(Quote.name(naming.apply(column)) + (prefix == 0 ? "" : "(" + prefix + ")"));
        }
        return parts.toString();
    }

    /** How much of a tracked column is indexed; 0 for all. Only a primary key is tracked though it has less. */
    static int prefixOf(Table source, TableColumn column) {
        Index primary = source.primaryKey();
        return primary == null
                ? 0
                : primary.parts().stream()
                        .filter(part -> column.name().equals(part.column()))
                        .mapToInt(Index.Part::prefix)
                        .sum();
    }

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
        List<String> drops = Sql.strings(connection, NAMES.formatted(kind, view, "?", "?"), schema, table).stream()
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
