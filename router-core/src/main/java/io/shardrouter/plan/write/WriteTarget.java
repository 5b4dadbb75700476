package io.shardrouter.plan.write;

import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Ties;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table that an UPDATE or DELETE changes, and where the locking read has its rows. */
public final class WriteTarget {
    private final Source source;
    private final RowLocator locator;
    private final List<NewValue> values;
    private final boolean staged;
    private final boolean tied;
    private final boolean ordered;
    private final List<TableColumn> selected;
    private final int firstPlace;
    private final int keyPlace;

    /** Adds its items to the read. {@code values} is empty for a DELETE; {@code ties} is null unless the statement touches them. */
    WriteTarget(
            Source source,
            List<NewValue> values,
            boolean needsStage,
            @Nullable Ties ties,
            boolean firesTriggers,
            SelectList items) {
        Table table = source.table();
        this.source = source;
        this.locator = RowLocator.of(table);
        this.values = values;
        this.staged = !values.isEmpty() && (source.isBroadcast() || needsStage || ties != null);
        this.tied = ties != null;
        this.ordered = firesTriggers || (ties != null && values.isEmpty() && ties.isOnCycle());
        this.selected = staged ? table.columns() : ties != null ? neededToDelete(ties) : locator.columns();
        String qualifier = Quote.name(source.alias()) + ".";
        this.firstPlace = items.add(StoredRows.select(selected.get(0), qualifier));
        selected.stream().skip(1).forEach(column -> items.add(StoredRows.select(column, qualifier)));
        this.keyPlace = source.isSharded()
                ? items.add(table.hasher().storedForm(source.key().sql()))
                : -1;
    }

    /** What the router must know of a row to delete it, with its entries and children. */
    public static List<TableColumn> neededToDelete(Ties ties) {
        return Stream.concat(RowLocator.of(ties.table()).columns().stream(), ties.needed().stream())
                .distinct()
                .toList();
    }

    /** Whether the statement touches keys that span locations. */
    public boolean tied() {
        return tied;
    }

    public Source source() {
        return source;
    }

    public Table table() {
        return source.table();
    }

    public RowLocator locator() {
        return locator;
    }

    public List<NewValue> values() {
        return values;
    }

    public List<TableColumn> assigned() {
        return values.stream().map(NewValue::column).distinct().toList();
    }

    /** Whether the new rows must be known before they are written, so that the read has all their columns. */
    public boolean staged() {
        return staged;
    }

    /** Whether the order in which rows change can decide if the statement fails or what its triggers do, or a row can only be found alone. */
    public boolean oneAtATime() {
        return ordered
                || !locator.unique()
                || UniqueKeys.refersToItself(table())
                || UniqueKeys.touchedBy(assigned(), table());
    }

    /** This table's part of a row of the read, as a {@link StoredRows} row. */
    public byte[][] stored(byte[][] row) {
        return StoredRows.row(table(), selected, Arrays.copyOfRange(row, firstPlace, firstPlace + selected.size()));
    }

    /** Of a sharded table only. */
    public long hash(byte[][] row) {
        return table().hasher().ofStored(row[keyPlace]);
    }

    /** Home for a broadcast table. */
    public Location location(byte[][] row, Layout layout) {
        return source.isSharded() ? layout.shards().shardOf(hash(row)) : layout.home();
    }
}
