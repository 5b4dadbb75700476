package io.shardrouter.plan.tree;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A temporary table that stands for some of a query's tables.
 *
 * @param primaryKey the names of the columns that keep the rows in their source's order
 * @param numbered whether the rows need a number to tell them apart, in a last column that ends the primary key
 * @param indexed the columns that have an index each
 * @param copies the names of further tables with the same rows, since a query can open each only once
 */
public record TempTable(
        String name,
        List<TableColumn> columns,
        List<String> primaryKey,
        boolean numbered,
        List<TableColumn> indexed,
        List<String> copies) {
    private static final String ROW_NUMBER = "~row";
    /** What the MEMORY engine spends on a row beside its values, with its place in the primary key. */
    private static final int ROW_OVERHEAD = 80;

    /** And on its place in a further index. */
    private static final int INDEX_OVERHEAD = 64;

    /** As many characters of four bytes as a TINYTEXT holds. */
    private static final int INDEXED_PREFIX = 63;

    public String createSql() {
        StringJoiner sql =
                new StringJoiner(", ", "CREATE TEMPORARY TABLE " + Quote.name(name) + " (", ") ENGINE=InnoDB");
        for (TableColumn column : columns) {
            sql.add(Quote.name(column.name()) + " " + column.typeSql() + (column.nullable() ? " NULL" : " NOT NULL")
                    + (column.invisible() ? " INVISIBLE" : ""));
        }
        if (numbered) {
            sql.add(Quote.name(ROW_NUMBER) + " bigint NOT NULL INVISIBLE");
        }
        sql.add("PRIMARY KEY USING BTREE (" + withNumber(primaryKey.stream()) + ")");
        indexed.forEach(column -> sql.add("KEY USING BTREE (" + partsOfIndex(column) + ")"));
        return sql.toString();
    }

    /** InnoDB ends every index with the primary key by itself, and so gives equal values in its order. */
    private String partsOfIndex(TableColumn column) {
        if (suitsMemory()) {
            return withNumber(
                    Stream.concat(Stream.of(column.name()), primaryKey.stream()).distinct());
        }
        return Quote.name(column.name()) + (ColumnTypes.isShort(column) ? "" : "(" + INDEXED_PREFIX + ")");
    }

    /**
     * Whether the MEMORY engine can hold the rows, and gives them back in the order that InnoDB would once they have been
     * inserted in {@link #keyOrder}.
     */
    public boolean suitsMemory() {
        return indexed.stream().allMatch(column -> column.integerBits() > 0)
                && columns.stream().allMatch(ColumnTypes::isShort)
                && keyColumns().allMatch(column -> columns.get(column).integerBits() > 0);
    }

    /** At most, with its copies. */
    public long rowBytesInMemory() {
        return (ROW_OVERHEAD
                        + (long) INDEX_OVERHEAD * indexed.size()
                        + columns.stream().mapToLong(TempTable::widthOf).sum())
                * (1 + copies.size());
    }

    /** The order of a primary key of integers. */
    public List<SortKey> keyOrder() {
        return keyColumns()
                .mapToObj(column -> new SortKey(SortKey.Kind.NUMBER, column, false))
                .toList();
    }

    private IntStream keyColumns() {
        return primaryKey.stream()
                .mapToInt(columns.stream().map(TableColumn::name).toList()::indexOf);
    }

    /** MEMORY stores every value at its type's full length. */
    private static long widthOf(TableColumn column) {
        return column.integerBits() > 0 ? Long.BYTES : Math.max(32, 4 * column.maxLength() + 2);
    }

    /** With the names spelled out, because {@code *} omits invisible columns. */
    public String columnList() {
        return withNumber(columns.stream().map(TableColumn::name));
    }

    private String withNumber(Stream<String> names) {
        return Stream.concat(names, numbered ? Stream.of(ROW_NUMBER) : Stream.empty())
                .map(Quote::name)
                .collect(Collectors.joining(", "));
    }
}
