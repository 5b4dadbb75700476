package io.shardrouter.plan.write;

import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.Quote;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What a table's unique keys and foreign keys mean for the order in which its rows are written. */
public final class UniqueKeys {
    private UniqueKeys() {}

    public static List<TableColumn> columnsOf(Index index, Table table) {
        return table.columns(index.columns());
    }

    /** Whether it holds nothing but the whole values of columns that an INSERT fills. */
    public static boolean isPlain(Index index, Table table) {
        return index.parts().stream().allMatch(part -> part.column() != null && part.prefix() == 0)
                && !isComputed(index, table);
    }

    private static boolean isComputed(Index index, Table table) {
        return index.columns().size() < index.parts().size()
                || columnsOf(index, table).stream().anyMatch(TableColumn::generated);
    }

    /** Whether changing these columns can change a unique key, or a value that other rows refer to. */
    public static boolean touchedBy(Collection<TableColumn> assigned, Table table) {
        if (assigned.isEmpty()) {
            return false;
        }
        return UniqueIndexes.of(table).stream()
                        .anyMatch(index ->
                                isComputed(index, table) || !Collections.disjoint(columnsOf(index, table), assigned))
                || table.referencedBy().stream()
                        .anyMatch(key -> !Collections.disjoint(table.columns(key.parentColumns()), assigned));
    }

    public static boolean refersToItself(Table table) {
        return table.referencedBy().stream().anyMatch(key -> key.table().equals(table.name()));
    }

    /** The condition for the rows that have these columns' values; null if one is NULL, which equals nothing. */
    public static @Nullable String equalTo(List<TableColumn> columns, byte[][] row) {
        StringJoiner condition = new StringJoiner(" AND ");
        for (TableColumn column : columns) {
            if (row[column.position()] == null) {
                return null;
            }
            condition.add(Quote.name(column.name()) + " = " + StoredRows.literal(column, row));
        }
        return condition.toString();
    }
}
