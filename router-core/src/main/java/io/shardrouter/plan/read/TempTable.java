package io.shardrouter.plan.read;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A temporary table that stands for some of a query's tables.
 *
 * @param primaryKey the names of the columns that keep the rows in their source's order
 * @param numbered whether the rows need a number to tell them apart, in a last column that ends the primary key
 * @param indexes each as a table definition spells it
 * @param copies the names of further tables with the same rows, since a query can open each only once
 */
public record TempTable(
        String name,
        List<TableColumn> columns,
        List<String> primaryKey,
        boolean numbered,
        List<String> indexes,
        List<String> copies) {
    private static final String ROW_NUMBER = "~row";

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
        sql.add("PRIMARY KEY (" + withNumber(primaryKey.stream()) + ")");
        indexes.forEach(sql::add);
        return sql.toString();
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
