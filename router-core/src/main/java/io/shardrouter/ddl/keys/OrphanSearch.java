package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.ShardText;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks that each row of a table has its parent, wherever either lies. Writers must be keeping the foreign key already. */
final class OrphanSearch {
    private final Attempts attempts;
    private final Layout layout;
    private final ForeignKey key;
    private final Table child;
    private final Table parent;
    private final UnaryOperator<Location> childAt;
    private final List<TableColumn> columns;
    private final List<TableColumn> parentColumns;

    /** The place of the parent's shard key among the columns, or -1. */
    private final int keyPlace;

    OrphanSearch(Attempts attempts, Layout layout, ForeignKey key, Table child, Table parent) {
        this(attempts, layout, key, child, parent, UnaryOperator.identity());
    }

    /** {@code childAt} gives the schema that has the child in place of a location. */
    OrphanSearch(
            Attempts attempts,
            Layout layout,
            ForeignKey key,
            Table child,
            Table parent,
            UnaryOperator<Location> childAt) {
        this.childAt = childAt;
        this.attempts = attempts;
        this.layout = layout;
        this.key = key;
        this.child = child;
        this.parent = parent;
        this.columns = columnsOf(child, key.columns());
        this.parentColumns = columnsOf(parent, key.parentColumns());
        this.keyPlace = parent.placement() == Placement.SHARDED ? parentColumns.indexOf(parent.shardKey()) : -1;
    }

    private static List<TableColumn> columnsOf(Table table, List<String> names) {
        return names.stream()
                .map(name -> Objects.requireNonNull(table.column(name), name))
                .toList();
    }

    /** Throws error 1452 at the first orphan. */
    void run(String checkpoint, WalkPosition progress) throws SQLException {
        List<String> items = new ArrayList<>(List.of(StoredRows.select(columns)));
        if (keyPlace >= 0) {
            items.add(
                    parent.hasher().storedForm(Quote.name(columns.get(keyPlace).name())));
        }
        // In the foreign key's own order, one parent's children could make a chunk of any size.
        new RowWalk(attempts, child.name(), RowWalk.identityOr(child, columns), RowWalk.notNull(columns), items)
                .run(
                        locationsOf(child).stream().map(childAt).toList(),
                        checkpoint,
                        progress,
                        (piece, location, rows) ->
                                new OrphanSearch(piece, layout, key, child, parent, childAt).check(rows));
    }

    private void check(List<byte[][]> rows) throws SQLException {
        Map<List<? extends Location>, Set<String>> byPlace = new LinkedHashMap<>();
        for (byte[][] row : rows) {
            List<? extends Location> places = keyPlace < 0
                    ? locationsOf(parent)
                    : List.of(layout.shards().shardOf(parent.hasher().ofStored(row[columns.size()])));
            byPlace.computeIfAbsent(places, unused -> new LinkedHashSet<>()).add(conditionFor(row));
        }
        for (Map.Entry<List<? extends Location>, Set<String>> part : byPlace.entrySet()) {
            Set<String> unmatched = part.getValue();
            for (Location place : part.getKey()) {
                if (!unmatched.isEmpty()) {
                    parentsAt(place, String.join(" OR ", unmatched))
                            .forEach(row -> unmatched.remove(conditionFor(row)));
                }
            }
            // Only MySQL knows which of the rest a parent spells in another way.
            for (String condition : unmatched) {
                requireParent(part.getKey(), condition);
            }
        }
    }

    private void requireParent(List<? extends Location> places, String condition) throws SQLException {
        for (Location place : places) {
            if (!parentsAt(place, condition).isEmpty()) {
                return;
            }
        }
        // The parent may just have moved to a shard that was asked before.
        attempts.requireGapLocks();
        throw violation();
    }

    private List<byte[][]> parentsAt(Location place, String condition) throws SQLException {
        String hint = parent.indexes().stream()
                .filter(it -> it.columns().size() >= parentColumns.size()
                        && columnsOf(parent, it.columns())
                                .subList(0, parentColumns.size())
                                .equals(parentColumns))
                .map(it -> RepeatedValueSearch.hint(parent, it))
                .findFirst()
                .orElse("");
        Location at = parent.name().equals(child.name()) ? childAt.apply(place) : place;
        return attempts.lock(
                at,
                "SELECT %s DISTINCT %s FROM %s WHERE %s"
                        .formatted(
                                hint,
                                StoredRows.select(parentColumns),
                                Quote.name(at.schema(), parent.name()),
                                condition));
    }

    /** For the parent of a row that begins with the key's values. */
    private String conditionFor(byte[][] row) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> Quote.name(parentColumns.get(i).name()) + " = "
                        + StoredRows.literal(parentColumns.get(i), row[i]))
                .collect(Collectors.joining(" AND "));
    }

    private List<? extends Location> locationsOf(Table table) {
        return table.placement() == Placement.SHARDED ? layout.shards().shards() : List.of(layout.home());
    }

    private SQLException violation() {
        return ErrorCode.NO_REFERENCED_ROW_2.error(
                "Cannot add or update a child row: a foreign key constraint fails (%s, %s)"
                        .formatted(Quote.name(layout.schema().database(), key.table()), ShardText.clauseOf(key)));
    }
}
