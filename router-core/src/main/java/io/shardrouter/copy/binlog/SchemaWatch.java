package io.shardrouter.copy.binlog;

import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One job's interest in one schema. Equal only to itself. */
public final class SchemaWatch {
    final String replicaSet;
    final String schema;
    final Map<String, Table> tables;
    final Backlog backlog;

    /** Otherwise DDL on the schema's other tables is of no concern. */
    final boolean coversSchema;

    /** The tables are given by their names in the schema. */
    public SchemaWatch(String replicaSet, String schema, Map<String, Table> tables, Backlog backlog) {
        this(replicaSet, schema, tables, backlog, true);
    }

    /** For a job that leaves the schema's other tables alone. */
    public static SchemaWatch ofTables(String replicaSet, String schema, Map<String, Table> tables, Backlog backlog) {
        return new SchemaWatch(replicaSet, schema, tables, backlog, false);
    }

    private SchemaWatch(
            String replicaSet, String schema, Map<String, Table> tables, Backlog backlog, boolean coversSchema) {
        this.coversSchema = coversSchema;
        this.replicaSet = replicaSet;
        this.schema = schema;
        this.tables = tables;
        this.backlog = backlog;
    }

    /** What to take from a table's rows. */
    public static final class Table {
        /** Under which its keys are recorded; null if they are not. */
        final @Nullable String name;

        final List<TableColumn> columns;
        final List<TableColumn> key;
        final boolean keyNamesGroups;
        final List<CascadingKey> cascades;
        final boolean relaysCascades;

        /** By position; null for the columns that are passed over. */
        final @Nullable Transfer[] wanted;

        /**
         * Says what a table's changes are recorded as.
         *
         * @param relaysCascades whether cascades pass through the table, so that its rows can lose children unlogged
         */
        public Table(
                @Nullable String name,
                List<TableColumn> columns,
                List<TableColumn> key,
                boolean keyNamesGroups,
                List<CascadingKey> cascades,
                boolean relaysCascades) {
            this.name = name;
            this.columns = columns;
            this.key = key;
            this.keyNamesGroups = keyNamesGroups;
            this.cascades = cascades;
            this.relaysCascades = relaysCascades;
            this.wanted = new Transfer[columns.size()];
            key.forEach(this::want);
            cascades.forEach(cascade -> cascade.parentColumns().forEach(this::want));
        }

        /** A table that is not copied, but sets off cascades into one that is. */
        public static Table ofParent(List<TableColumn> columns, List<CascadingKey> cascades) {
            return new Table(null, columns, List.of(), false, cascades, false);
        }

        private void want(TableColumn column) {
            wanted[column.position()] = Transfer.of(column);
        }
    }
}
