package io.shardrouter.plan.write;

import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows again that a locking read has chosen: by a unique key, or else by all of their values. Rows that are equal
 * in all values can stand in for each other, so writing any one of them is exact.
 */
public record Locator(
        List<TableColumn> columns, boolean unique, @Nullable TableColumn shardKey) {
    public static Locator of(Table table) {
        TableColumn key = table.placement() == Placement.SHARDED ? table.shardKey() : null;
        Comparator<Index> primaryFirst = Comparator.comparing(index -> !index.primary());
        for (Index index : table.indexes().stream().sorted(primaryFirst).toList()) {
            List<TableColumn> columns = columnsOf(index, table);
            if (index.unique()
                    && columns.size() == index.parts().size()
                    && columns.stream().noneMatch(TableColumn::nullable)) {
                return new Locator(columns, true, key);
            }
        }
        return new Locator(
                table.columns().stream().filter(column -> !column.generated()).toList(), false, key);
    }

    public static List<TableColumn> columnsOf(Index index, Table table) {
        return index.columns().stream()
                .map(name -> Objects.requireNonNull(table.column(name)))
                .toList();
    }

    /** The select items whose values {@link #match} takes. */
    public List<String> select(String qualifier) {
        return columns.stream().map(column -> Stored.select(column, qualifier)).toList();
    }

    /** A condition for the row whose values start with those of {@link #select}. */
    public String match(byte[][] row) {
        StringJoiner condition = new StringJoiner(" AND ");
        for (int i = 0; i < columns.size(); i++) {
            TableColumn column = columns.get(i);
            if (unique || column.equals(shardKey)) {
                condition.add(Quote.name(column.name()) + (unique ? " = " : " <=> ") + Stored.literal(column, row[i]));
            }
            if (!unique) {
                // By its bytes, because a collation calls different texts equal.
                condition.add("CAST(" + Stored.select(column, "") + " AS BINARY) <=> "
                        + (row[i] == null ? "NULL" : Quote.bytes(row[i])));
            }
        }
        return condition.toString();
    }

    /** The WHERE clause for these rows, of which there is one unless the locator is unique. */
    public String where(List<byte[][]> rows) {
        if (unique && columns.size() == 1) {
            TableColumn column = columns.get(0);
            return rows.stream()
                    .map(row -> Stored.literal(column, row[0]))
                    .collect(Collectors.joining(", ", " WHERE " + Quote.name(column.name()) + " IN (", ")"));
        }
        return rows.stream().map(this::match).collect(Collectors.joining(" OR ", " WHERE ", unique ? "" : " LIMIT 1"));
    }

    /** An expression that gives each row its value. */
    public String choose(List<byte[][]> rows, List<String> values) {
        if (values.stream().distinct().count() == 1) {
            return values.get(0);
        }
        StringBuilder sql = new StringBuilder("CASE");
        for (int i = 0; i < rows.size(); i++) {
            sql.append(" WHEN ").append(match(rows.get(i))).append(" THEN ").append(values.get(i));
        }
        return sql.append(" END").toString();
    }

    /** An ORDER BY clause that takes the rows as they are listed. */
    public String orderBy(List<byte[][]> rows) {
        List<String> places =
                IntStream.range(0, rows.size()).mapToObj(Integer::toString).toList();
        return rows.size() == 1 ? "" : " ORDER BY " + choose(rows, places);
    }
}
