package io.shardrouter.plan.view;

import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * One use of a view that only selects and joins rows, taken apart. Its tables have aliases that nothing else in the
 * statement has, and all its columns are qualified, so each part means the same wherever it is put.
 *
 * @param tables the entries of {@code from}
 * @param conditions of its WHERE, and of the views in it
 * @param checks the conditions that a written row must meet, if the view is written
 * @param order the items of its ORDER BY, or empty
 */
record ViewParts(
        List<ViewColumn> columns,
        String from,
        List<Entry> tables,
        List<String> conditions,
        List<String> checks,
        String order) {
    /** {@code table} is null for a derived table. */
    record Entry(String alias, @Nullable Table table, List<String> columns) {}

    /**
     * @param entry with {@code name}, where it is just that column
     * @param costly whether it has a subquery, or can give another value each time
     */
    record ViewColumn(String sql, @Nullable Entry entry, String name, boolean costly) {
        static ViewColumn of(Entry entry, String name) {
            return new ViewColumn(Quote.name(entry.alias(), name), entry, name, false);
        }

        boolean isComputed() {
            return entry == null;
        }

        /** An integer would be a position. */
        String forSorting() {
            return sql.matches("\\(+\\d+\\)+") ? "NULL" : sql;
        }
    }

    /** How many of its tables have such a column. */
    long countOf(String column) {
        return tables.stream()
                .filter(entry -> entry.columns().stream().anyMatch(column::equalsIgnoreCase))
                .count();
    }

    String query(List<TableColumn> names) {
        StringJoiner sql = new StringJoiner(", ", "SELECT ", " FROM " + from);
        names.forEach(name -> sql.add(columns.get(name.position()).sql() + " AS " + Quote.name(name.name())));
        return sql
                + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions))
                + (order.isEmpty() ? "" : " ORDER BY " + order);
    }
}
