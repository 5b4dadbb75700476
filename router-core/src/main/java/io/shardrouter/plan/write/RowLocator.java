package io.shardrouter.plan.write;

import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows again that a locking read has chosen: by a unique key, or else by all of their values. Rows that are equal
 * in all values can stand in for each other, so writing any one of them is exact. Rows are as in {@link StoredRows}.
 */
public record RowLocator(
        List<TableColumn> columns, boolean unique, @Nullable TableColumn shardKey) {
    public static RowLocator of(Table table) {
        TableColumn key = table.placement() == Placement.SHARDED ? table.shardKey() : null;
        for (Index index : UniqueIndexes.of(table)) {
            List<TableColumn> columns = UniqueKeys.columnsOf(index, table);
            if (columns.size() == index.parts().size() && columns.stream().noneMatch(TableColumn::nullable)) {
                return new RowLocator(columns, true, key);
            }
        }
        return new RowLocator(StoredRows.columnsOf(table), false, key);
    }

    /** Whether a row can go unfound: an index looks up only one of the two instants that share a local time. */
    public boolean mayMiss() {
        return unique && columns.stream().anyMatch(RowLocator::isInstant);
    }

    private static boolean isInstant(TableColumn column) {
        return column.dataType().equals("timestamp");
    }

    /** A condition for the row. */
    public String match(byte[][] row) {
        StringJoiner condition = new StringJoiner(" AND ");
        for (TableColumn column : columns) {
            byte[] value = row[column.position()];
            if (unique || column.equals(shardKey)) {
                condition.add(Quote.name(column.name()) + (unique ? " = " : " <=> ") + StoredRows.literal(column, row));
            }
            if (!unique || isInstant(column)) {
                // By its bytes, because a collation calls different texts equal, and a local time can be two instants.
                condition.add("CAST(" + StoredRows.select(column, "") + " AS BINARY) <=> "
                        + (value == null ? "NULL" : Quote.bytes(value)));
            }
        }
        return condition.toString();
    }

    /** The WHERE clause for these rows, of which there is one unless the locator is unique. */
    public String where(List<byte[][]> rows) {
        if (unique && columns.size() == 1 && !mayMiss()) {
            TableColumn column = columns.get(0);
            return rows.stream()
                    .map(row -> StoredRows.literal(column, row))
                    .collect(Collectors.joining(", ", " WHERE " + Quote.name(column.name()) + " IN (", ")"));
        }
        return rows.stream().map(this::match).collect(Collectors.joining(" OR ", " WHERE ", unique ? "" : " LIMIT 1"));
    }

    /** An expression that gives each row its value. */
    public String choose(List<byte[][]> rows, List<String> values) {
        return StoredRows.choose(row -> match(rows.get(row)), values);
    }
}
