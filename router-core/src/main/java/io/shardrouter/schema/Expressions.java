package io.shardrouter.schema;

import io.shardrouter.sql.Quote;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * What keeping a table's keys needs beyond its definition. Its SQL reads alike in every {@code sql_mode} and character set.
 *
 * @param byColumn of its generated columns
 * @param byIndex of each index's functional parts, in their order
 * @param keyOrder the names of its indexes as MySQL orders them; may be empty if it has only a primary key to order
 * @param invisible the indexes that no query can name
 */
public record Expressions(
        Map<String, String> byColumn, Map<String, List<String>> byIndex, List<String> keyOrder, Set<String> invisible) {
    public static final Expressions NONE = new Expressions(Map.of(), Map.of(), List.of(), Set.of());

    public List<String> of(Index index) {
        return byIndex.getOrDefault(index.name(), List.of());
    }

    /** Whether a row can have many values in it. */
    public boolean isMultiValued(Index index) {
        return of(index).stream().anyMatch(part -> part.endsWith(" array)"));
    }

    public String of(TableColumn generated) {
        return Objects.requireNonNull(byColumn.get(generated.name()), generated.name());
    }

    /** These columns, and all from which they are generated, in the table's order. */
    public List<TableColumn> withInputs(Collection<TableColumn> columns, TableDefinition table) {
        Set<TableColumn> all = new HashSet<>(columns);
        // A generated column reads only those generated ones that come before it.
        for (int i = table.columns().size() - 1; i >= 0; i--) {
            TableColumn column = table.columns().get(i);
            if (column.generated() && all.contains(column)) {
                all.addAll(readBy(of(column), table));
            }
        }
        return table.columns().stream().filter(all::contains).toList();
    }

    /** Whether one of these columns is generated from a {@code TIMESTAMP}, and so perhaps by the writer's time zone. */
    public boolean readInstants(List<TableColumn> columns, TableDefinition table) {
        return columns.stream()
                .filter(column -> column.generated() && byColumn.containsKey(column.name()))
                .flatMap(column -> withInputs(readBy(of(column), table), table).stream())
                .anyMatch(Expressions::isInstant);
    }

    /** The same for an index, and its expressions. */
    public boolean readInstants(Index index, TableDefinition table) {
        List<TableColumn> columns = index.columns().stream()
                .map(table::column)
                .filter(Objects::nonNull)
                .toList();
        return readInstants(columns, table)
                || of(index).stream()
                        .flatMap(part -> withInputs(readBy(part, table), table).stream())
                        .anyMatch(Expressions::isInstant);
    }

    private static boolean isInstant(TableColumn column) {
        return column.dataType().equals("timestamp");
    }

    static List<TableColumn> readBy(String expression, TableDefinition table) {
        String text = expression.toLowerCase(Locale.ROOT);
        return table.columns().stream()
                .filter(column -> text.contains(Quote.name(column.name()).toLowerCase(Locale.ROOT)))
                .toList();
    }
}
