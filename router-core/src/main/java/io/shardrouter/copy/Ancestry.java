package io.shardrouter.copy;

import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The tables from which InnoDB's cascades can reach one table, and the foreign keys by which they do. The binlog shows only the change
 * that set a cascade off.
 *
 * @param tables by name, the table itself among them
 */
record Ancestry(Map<String, Table> tables, List<ForeignKey> keys) {

    static Ancestry of(TableReader reader, String schema, String name) throws SQLException {
        Map<String, Table> tables = new LinkedHashMap<>();
        List<ForeignKey> keys = new ArrayList<>();
        Deque<String> unread = new ArrayDeque<>(List.of(name));
        while (!unread.isEmpty()) {
            String next = unread.remove();
            TableDefinition definition = tables.containsKey(next) ? null : reader.read(next);
            if (definition == null) {
                continue;
            }
            tables.put(next, new Table(definition, null, null));
            for (ForeignKey key : definition.foreignKeys()) {
                if (key.cascades() && (next.equals(name) || goesOn(key, definition))) {
                    requireWithin(schema, key);
                    keys.add(key);
                    unread.add(key.parentTable());
                }
            }
        }
        keys.removeIf(key -> !tables.containsKey(key.parentTable()));
        return new Ancestry(tables, keys);
    }

    /** Whether what a cascade does to a table can set off another. */
    private static boolean goesOn(ForeignKey key, TableDefinition table) {
        return key.onDelete().equals("CASCADE")
                || table.referencedBy().stream()
                        .anyMatch(child -> !Collections.disjoint(child.parentColumns(), key.columns()));
    }

    private static void requireWithin(String schema, ForeignKey key) throws CopyStopped {
        if (!key.parentSchema().equalsIgnoreCase(schema)) {
            throw new CopyStopped(
                    CopyStopped.Reason.NEEDS_REPAIR,
                    "The foreign key %s of %s cascades from another database, whose changes a job does not follow. Drop it for the job's time."
                            .formatted(key.name(), key.table()));
        }
    }

    boolean isChild(Table table) {
        return keys.stream().anyMatch(key -> key.table().equals(table.name()));
    }

    /** A table's columns in each key that leads from or to it. */
    List<List<TableColumn>> columnsIn(Table table) {
        List<List<TableColumn>> lists = new ArrayList<>();
        for (ForeignKey key : keys) {
            if (key.table().equals(table.name())) {
                lists.add(table.columns(key.columns()));
            }
            if (key.parentTable().equals(table.name())) {
                lists.add(table.columns(key.parentColumns()));
            }
        }
        return lists;
    }

    /** Those by which its rows are named or found, in the table's order. */
    List<TableColumn> followedColumns(Table table) {
        Set<TableColumn> used =
                new HashSet<>(isChild(table) ? TableKeys.of(table).rows().columns : List.of());
        columnsIn(table).forEach(used::addAll);
        return table.columns().stream().filter(used::contains).toList();
    }

    /** Differs if the binlog would have to be read otherwise. */
    String signature() {
        return keys
                + tables.values().stream()
                        .flatMap(table -> followedColumns(table).stream())
                        .map(column -> column.position() + column.name() + column.typeSql())
                        .collect(Collectors.joining());
    }
}
