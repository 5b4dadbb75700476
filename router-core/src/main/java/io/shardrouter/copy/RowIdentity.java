package io.shardrouter.copy;

import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How the new table tells which source row each of its rows came from. The source's key, and its columns in cascades, are
 * <i>tracked</i>: each is there as a kept column or as a helper column, under an index. All conditions of a copy use
 * their names in the new table, which a {@linkplain #view view} gives them on the source too.
 */
final class RowIdentity {
    private final ColumnMapping columns;
    private final TableKeys sourceKeys;
    private final List<List<TableColumn>> indexes = new ArrayList<>();

    /** By the old column. */
    private final Map<TableColumn, TableColumn> helpers = new LinkedHashMap<>();

    private final boolean helpersAreVirtual;

    private RowIdentity(
            ColumnMapping columns,
            TableKeys sourceKeys,
            List<List<TableColumn>> inCascades,
            boolean helpersAreVirtual) {
        this.columns = columns;
        this.sourceKeys = sourceKeys;
        this.helpersAreVirtual = helpersAreVirtual;
        indexes.add(sourceKeys.order().columns);
        indexes.addAll(inCascades);
        List<TableColumn> tracked = new ArrayList<>(sourceKeys.rows().columns);
        inCascades.forEach(tracked::addAll);
        // No comparison would show a change of it otherwise.
        TableColumn renumbered = columns.carried.get(columns.numbered());
        if (renumbered != null) {
            tracked.add(renumbered);
        }
        for (TableColumn old : tracked) {
            if (columns.keeping(old) == null) {
                helpers.put(old, ColumnMapping.renamed(old, HelperColumns.PREFIX + old.position()));
            }
        }
    }

    /** Gives the new tables what they lack for it. */
    static RowIdentity establish(
            ColumnMapping columns,
            List<List<TableColumn>> inCascades,
            CopyConnections links,
            List<? extends Location> targets)
            throws SQLException {
        Predicate<TableColumn> kept = column -> columns.keeping(column) != null;
        TableKeys keys = TableKeys.of(columns.before);
        TableKeys ofKept = TableKeys.among(columns.before, kept);
        RowIdentity best = new RowIdentity(columns, keys.rows().namesGroups ? ofKept : keys, inCascades, false);
        try {
            return best.addTo(links, targets);
        } catch (SQLException e) {
            if (!HelperColumns.needsRebuild(e)) {
                throw e;
            }
            links.reset();
        }
        // MySQL would not drop a stored column of this table in an instant.
        if (best.helpers.keySet().stream().allMatch(old -> best.recomputed(old) != null)) {
            return new RowIdentity(columns, best.sourceKeys, inCascades, true).addTo(links, targets);
        }
        RowIdentity without = new RowIdentity(columns, ofKept, inCascades, false);
        if (!without.helpers.isEmpty()) {
            String message =
                    "Table %s is compressed or has a FULLTEXT index, so its column %s cannot be changed in this way"
                            + " while it takes writes. Remove the compression or the index first, and add it again afterwards.";
            SQLException refusal = Refusal.of(message.formatted(
                            columns.before,
                            without.helpers.keySet().iterator().next().name()))
                    .toSqlException();
            throw new CopyStopped(CopyStopped.Reason.ROW_DOES_NOT_FIT, String.valueOf(refusal.getMessage()), refusal);
        }
        return without.addTo(links, targets);
    }

    private RowIdentity addTo(CopyConnections links, List<? extends Location> targets) throws SQLException {
        Map<String, String> added = new LinkedHashMap<>();
        helpers.forEach((old, helper) -> added.put(
                helper.name(),
                columns.oldTexts.type(old) + (helpersAreVirtual ? " AS (" + recomputed(old) + ") VIRTUAL" : " NULL")));
        List<String> missing = indexes.stream()
                .filter(index -> !index.isEmpty()
                        && columns.after.indexes().stream().noneMatch(present -> serves(present, index)))
                .map(index -> HelperColumns.indexParts(
                        columns.before, index, old -> tracked(old).name()))
                .distinct()
                .toList();
        for (Location target : targets) {
            HelperColumns.Shadow shadow =
                    new HelperColumns.Shadow(links.target(target.replicaSet()), target.schema(), columns.after.name());
            HelperColumns.add(shadow, columns.session, added, missing);
        }
        return this;
    }

    private boolean serves(Index index, List<TableColumn> wanted) {
        return index.type().equals("BTREE")
                && index.parts().size() >= wanted.size()
                && IntStream.range(0, wanted.size())
                        .allMatch(i -> index.parts()
                                .get(i)
                                .equals(new Index.Part(
                                        tracked(wanted.get(i)).name(),
                                        HelperColumns.prefixOf(columns.before, wanted.get(i)))));
    }

    /** An expression for an old value, if the new table has all of it in another collation. */
    private @Nullable String recomputed(TableColumn old) {
        for (Map.Entry<TableColumn, TableColumn> pair : columns.carried.entrySet()) {
            TableColumn column = pair.getKey();
            if (pair.getValue().equals(old)
                    && old.isText()
                    && column.dataType().equals(old.dataType())
                    && column.maxLength() >= old.maxLength()
                    && (column.nullable() || !old.nullable())
                    && !columns.restored().contains(column)
                    && (Objects.equals(column.charset(), old.charset()) || "utf8mb4".equals(column.charset()))) {
                return "CONVERT(%s USING %s)".formatted(Quote.name(column.name()), old.charset());
            }
        }
        return null;
    }

    /** An old column under its name in the new table. It keeps its position, by which the binlog has it. */
    TableColumn tracked(TableColumn old) {
        TableColumn helper = helpers.get(old);
        return helper != null
                ? helper
                : ColumnMapping.renamed(
                        old, Objects.requireNonNull(columns.keeping(old)).name());
    }

    TableKeys keys() {
        TableKeys keys = sourceKeys.mapped(this::tracked);
        // MySQL numbers the rows of a table without a key in the order in which they came, which only one scan gives.
        return keys.rows().namesGroups && columns.numbered() != null
                ? new TableKeys(keys.rows(), new KeyColumns(List.of()))
                : keys;
    }

    /** By the old column. */
    Map<TableColumn, TableColumn> helpers() {
        return helpers;
    }

    List<TableColumn> writtenHelpers() {
        return helpersAreVirtual ? List.of() : List.copyOf(helpers.values());
    }

    /** A derived table with the old values under their new names. MySQL merges it into the statement. */
    String view(String table) {
        StringJoiner items = new StringJoiner(", ").setEmptyValue("0");
        columns.carried.forEach(
                (column, old) -> items.add(Quote.name(old.name()) + " AS " + Quote.name(column.name())));
        helpers.forEach((old, helper) -> items.add(Quote.name(old.name()) + " AS " + Quote.name(helper.name())));
        return "(SELECT %s FROM %s) AS `~source`".formatted(items, table);
    }
}
