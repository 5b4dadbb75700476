package io.shardrouter.copy;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The columns by which a table's rows are named and walked. Where no index tells its rows apart, a key names a <i>group</i>:
 * all rows that agree in some columns. Any columns would be right, even none; more of them make the groups smaller.
 *
 * @param order the leading columns of an index, all of them in {@code rows}; with none, the table is one chunk
 */
record TableKeys(KeyColumns rows, KeyColumns order) {
    private static final int MOST_COLUMNS = 16;
    private static final int LONGEST_STRING = 255;

    static TableKeys of(Table table) {
        return among(table, column -> true);
    }

    /** The best that some of its columns give. */
    static TableKeys among(Table table, Predicate<TableColumn> usable) {
        Index primary = table.primaryKey();
        if (primary != null && columnsOf(table, primary.columns()).stream().allMatch(usable)) {
            return unique(columnsOf(table, primary.columns()));
        }
        List<List<TableColumn>> indexed = new ArrayList<>();
        for (Index index : table.indexes()) {
            List<TableColumn> leading =
                    leadingColumns(table, index).stream().takeWhile(usable).toList();
            if (index.unique()
                    && leading.size() == index.parts().size()
                    && leading.stream().noneMatch(TableColumn::nullable)) {
                return unique(leading);
            }
            indexed.add(leading);
        }
        List<TableColumn> order =
                indexed.stream().max(Comparator.comparingInt(List::size)).orElse(List.of());
        Set<TableColumn> columns = new LinkedHashSet<>(order);
        if (table.placement() == Placement.SHARDED && canName(table, table.shardKey())) {
            columns.add(table.shardKey());
        }
        indexed.forEach(columns::addAll);
        table.columns().stream()
                .filter(column -> canName(table, column) && isShort(column))
                .forEach(columns::add);
        return new TableKeys(
                KeyColumns.ofGroups(
                        columns.stream().filter(usable).limit(MOST_COLUMNS).toList()),
                new KeyColumns(order));
    }

    /** The same under other names. */
    TableKeys mapped(UnaryOperator<TableColumn> renaming) {
        List<TableColumn> naming = rows.columns.stream().map(renaming).toList();
        return rows.namesGroups
                ? new TableKeys(
                        KeyColumns.ofGroups(naming),
                        new KeyColumns(order.columns.stream().map(renaming).toList()))
                : unique(naming);
    }

    private static TableKeys unique(List<TableColumn> columns) {
        KeyColumns key = new KeyColumns(columns);
        return new TableKeys(key, key);
    }

    static List<TableColumn> columnsOf(Table table, List<String> names) {
        return names.stream()
                .map(name -> Objects.requireNonNull(table.column(name)))
                .toList();
    }

    private static List<TableColumn> leadingColumns(Table table, Index index) {
        List<String> whole = index.parts().stream()
                .takeWhile(part -> index.type().equals("BTREE") && part.column() != null && part.prefix() == 0)
                .map(part -> Objects.requireNonNull(part.column()))
                .toList();
        return columnsOf(table, whole).stream()
                .takeWhile(column -> canName(table, column))
                .toList();
    }

    /** The binlog must have its value, and a comparison with that value must find the row. */
    private static boolean canName(Table table, TableColumn column) {
        return !column.generated()
                && !column.dataType().equals("float")
                && !column.dataType().equals("double")
                && table.foreignKeys().stream().noneMatch(key -> mayClear(key, column));
    }

    /** Such a cascade would move a row into a group that neither the binlog nor its parent leads to. */
    private static boolean mayClear(ForeignKey key, TableColumn column) {
        return column.nullable()
                && key.columns().stream().anyMatch(column.name()::equalsIgnoreCase)
                && (key.onDelete().startsWith("SET ")
                        || key.onUpdate().startsWith("SET ")
                        || key.onUpdate().equals("CASCADE"));
    }

    private static boolean isShort(TableColumn column) {
        return switch (column.dataType()) {
            case "decimal", "year", "date", "time", "datetime", "timestamp", "enum", "set", "bit" -> true;
            case "char", "varchar", "binary", "varbinary" -> column.maxLength() <= LONGEST_STRING;
            default -> column.integerBits() > 0;
        };
    }
}
