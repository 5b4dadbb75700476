package io.shardrouter.execute.write;

import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.write.UniqueKeys;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rows of one of a foreign key's two tables that have one value in its columns, and where they can lie. */
final class Reference {
    final Table table;
    final String condition;
    private final List<TableColumn> columns;
    private final byte[][] row;

    private Reference(Table table, List<TableColumn> columns, byte[][] row, String condition) {
        this.table = table;
        this.columns = columns;
        this.row = row;
        this.condition = condition;
    }

    /** For the value that a row of the other table has in its columns; null if that holds a NULL. */
    static @Nullable Reference to(Table table, List<String> names, byte[][] other, List<TableColumn> otherColumns) {
        List<TableColumn> columns = table.columns(names);
        byte[][] row = copy(other, otherColumns, new byte[table.columns().size()][], columns);
        String condition = UniqueKeys.equalTo(columns, row);
        return condition == null ? null : new Reference(table, columns, row, condition);
    }

    static byte[][] copy(byte[][] from, List<TableColumn> fromColumns, byte[][] to, List<TableColumn> toColumns) {
        for (int i = 0; i < toColumns.size(); i++) {
            to[toColumns.get(i).position()] = from[fromColumns.get(i).position()];
        }
        return to;
    }

    /** The one that MySQL would use for the foreign key. */
    @Nullable
    Index index() {
        List<Index.Part> parts =
                columns.stream().map(column -> new Index.Part(column.name(), 0)).toList();
        return table.indexes().stream()
                .filter(index -> Collections.indexOfSubList(index.parts(), parts) == 0
                        && index.type().equals("BTREE"))
                .filter(index ->
                        index.primary() || !table.expressions().invisible().contains(index.name()))
                .findFirst()
                .orElse(null);
    }

    /** Null unless the value itself tells. */
    @Nullable
    Location location(Layout layout) throws SQLException {
        if (table.placement() != Placement.SHARDED) {
            return layout.home();
        }
        OptionalLong hash = columns.contains(table.shardKey())
                ? hashOf(table, row[table.shardKey().position()])
                : OptionalLong.empty();
        return hash.isPresent() ? layout.shards().shardOf(hash.getAsLong()) : null;
    }

    /** Of a stored shard key; empty if only MySQL can weigh it. */
    static OptionalLong hashOf(Table table, byte[] key) throws SQLException {
        return table.shardKey().isText()
                ? NotLoaded.loading(() -> table.hasher().forLookup(new Value.Bytes(key)))
                : OptionalLong.of(table.hasher().ofStored(key));
    }

    /** Adds a question to a global index that can find the rows. False if there is none. */
    <T> boolean askIndex(Search<T> search, T wanted) throws SQLException {
        for (GlobalKey key : table.globalKeys()) {
            GlobalIndex index = key.publicIndex();
            OptionalLong hash = index == null ? OptionalLong.empty() : NotLoaded.loading(() -> hashIn(key));
            if (index != null && hash.isPresent()) {
                search.inEntries(index, hash.getAsLong(), "hash = " + Long.toUnsignedString(hash.getAsLong()), wanted);
                return true;
            }
        }
        return false;
    }

    private OptionalLong hashIn(GlobalKey key) {
        List<Long> hashes = new ArrayList<>();
        for (KeyPart part : key.parts().subList(0, new Entries(key).partsNeeded())) {
            TableColumn column = part.column();
            if (column == null || !columns.contains(column) || part.prefix() != 0 || part.formSql() != null) {
                return OptionalLong.empty();
            }
            hashes.add(part.hash(part.form(row[column.position()])));
        }
        return OptionalLong.of(Entries.hash(hashes));
    }

    /** The end of MySQL's errors 1451 and 1452. */
    static String describe(ForeignKey key, Layout layout) {
        String actions = (isDefault(key.onDelete()) ? "" : " ON DELETE " + key.onDelete())
                + (isDefault(key.onUpdate()) ? "" : " ON UPDATE " + key.onUpdate());
        return "a foreign key constraint fails (%s, CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)%s)"
                .formatted(
                        Quote.name(layout.schema().database(), key.table()),
                        Quote.name(key.name()),
                        quoted(key.columns()),
                        Quote.name(key.parentTable()),
                        quoted(key.parentColumns()),
                        actions);
    }

    private static boolean isDefault(String action) {
        return action.equals("NO ACTION");
    }

    private static String quoted(List<String> names) {
        return names.stream().map(Quote::name).collect(Collectors.joining(", "));
    }
}
