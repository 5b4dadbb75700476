package io.shardrouter.schema;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What MySQL says about a table or view, wherever it lies.
 *
 * @param engine null for a view
 * @param referencedBy the foreign keys, in the same schema, whose parent this table is
 */
public record TableDefinition(
        String name,
        @Nullable String engine,
        List<TableColumn> columns,
        List<Index> indexes,
        List<ForeignKey> foreignKeys,
        List<ForeignKey> referencedBy) {

    public @Nullable TableColumn column(String columnName) {
        for (TableColumn column : columns) {
            if (column.name().equalsIgnoreCase(columnName)) {
                return column;
            }
        }
        return null;
    }

    public @Nullable TableColumn autoIncrement() {
        return columns.stream().filter(TableColumn::autoIncrement).findFirst().orElse(null);
    }

    /** Whether Group Replication takes writes to it. A unique key of {@code NOT NULL} columns stands in for a primary key. */
    public boolean suitsGroups() {
        return "InnoDB".equalsIgnoreCase(engine)
                && indexes.stream()
                        .anyMatch(index -> index.unique()
                                && index.columns().size() == index.parts().size()
                                && index.columns().stream()
                                        .map(this::column)
                                        .allMatch(column -> column != null && !column.nullable()));
    }
}
