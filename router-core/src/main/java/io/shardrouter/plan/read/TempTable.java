package io.shardrouter.plan.read;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * A temporary table that stands for some of a query's tables.
 *
 * @param indexes each as a table definition spells it
 * @param copies the names of further tables with the same rows, since a query can open each only once
 */
public record TempTable(String name, List<TableColumn> columns, List<String> indexes, List<String> copies) {

    public String createSql() {
        StringJoiner sql =
                new StringJoiner(", ", "CREATE TEMPORARY TABLE " + Quote.name(name) + " (", ") ENGINE=InnoDB");
        for (TableColumn column : columns) {
            sql.add(Quote.name(column.name()) + " " + column.typeSql() + (column.nullable() ? " NULL" : " NOT NULL")
                    + (column.invisible() ? " INVISIBLE" : ""));
        }
        indexes.forEach(sql::add);
        return sql.toString();
    }

    /** With the names spelled out, because {@code *} omits invisible columns. */
    public String columnList() {
        return columns.stream().map(column -> Quote.name(column.name())).collect(Collectors.joining(", "));
    }
}
