package io.shardrouter.analyze;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What ties a table's rows to rows that MySQL cannot see beside them: its keys across shards, and the foreign keys that
 * the router must keep. Whatever looks at other tables may throw {@link io.shardrouter.sql.NotLoaded}.
 */
public record Ties(Table table, Schema schema) {
    /** Whether MySQL's own foreign key checks would fail its new rows, since home lacks their parents. */
    public boolean needsChecksOff() {
        return table.foreignKeys().stream().anyMatch(key -> ForeignKeys.failsInHome(key, schema::rule));
    }

    /** The foreign keys by which the router must lock the parents of its new rows. */
    public List<ForeignKey> parents() {
        return needsChecksOff() ? table.foreignKeys() : spanning(table.foreignKeys());
    }

    /** The foreign keys by which the router must find the children of a row that changes. */
    public List<ForeignKey> children() {
        return hidesCascades() ? table.referencedBy() : spanning(table.referencedBy());
    }

    /** Whether one of MySQL's own cascades would change rows that have ties, unseen. The router then runs them all. */
    public boolean hidesCascades() {
        return hidesCascades(table, new HashSet<>());
    }

    private boolean hidesCascades(Table parent, Set<String> seen) {
        if (!seen.add(parent.name())) {
            return false;
        }
        for (ForeignKey key : parent.referencedBy()) {
            if (key.cascades()
                    && spans(key)
                    && parent.placement() == Placement.HOME
                    && Placement.of(schema.rule(key.table())) == Placement.BROADCAST) {
                // It would change home's copy alone.
                return true;
            }
            Table child = key.cascades() && !spans(key) ? schema.table(key.table()) : null;
            if (child != null && (hasTies(child, key) || hidesCascades(child, seen))) {
                return true;
            }
        }
        return false;
    }

    private boolean hasTies(Table child, ForeignKey cascade) {
        return child.globalKeys().stream().anyMatch(key -> key.entries() != null || key.wantsIndex() || !isIdAlone(key))
                || !spanning(child.referencedBy()).isEmpty()
                || (new Ties(child, schema).needsChecksOff()
                        && (cascade.onDelete().startsWith("SET ")
                                || !cascade.onUpdate().matches("RESTRICT|NO ACTION")))
                || spanning(child.foreignKeys()).stream()
                        .anyMatch(key -> !Collections.disjoint(key.columns(), cascade.columns()));
    }

    private static boolean isIdAlone(GlobalKey key) {
        return key.holdsId() && key.parts().size() == 1;
    }

    /** Whether no key has more than the id, so that a row can take any id that is free. */
    boolean idStandsAlone() {
        return table.globalKeys().stream().filter(GlobalKey::holdsId).allMatch(Ties::isIdAlone);
    }

    public boolean hasEntries() {
        return table.globalKeys().stream().anyMatch(key -> key.entries() != null);
    }

    /** Whether a new row needs more than its own location, even if its id is generated. */
    public boolean mattersToInsert() {
        return hasEntries()
                || table.globalKeys().stream().anyMatch(key -> key.unique() && !key.holdsId())
                || !parents().isEmpty();
    }

    public boolean mattersToDelete() {
        return hasEntries() || !children().isEmpty();
    }

    /** Whether assigning these columns may need more than the rows' own location. */
    public boolean mattersToUpdate(Collection<TableColumn> assigned) {
        Set<TableColumn> watched = watched();
        return !assigned.isEmpty()
                && (!Collections.disjoint(watched, assigned) || watched.stream().anyMatch(TableColumn::onUpdate));
    }

    /** The columns whose change the router must see. */
    public Set<TableColumn> watched() {
        Set<TableColumn> columns = watchedForReferences();
        for (GlobalKey key : table.globalKeys()) {
            columns.addAll(key.inputs());
            columns.add(table.shardKey());
            if (key.entries() != null && key.publicIndex() == null) {
                // The row could get behind the job that fills the index.
                columns.addAll(indexed(Index::unique));
            }
        }
        return columns;
    }

    /** Those of them that foreign keys account for. */
    public Set<TableColumn> watchedForReferences() {
        List<TableColumn> columns = new ArrayList<>();
        for (ForeignKey key : parents()) {
            columns.addAll(table.columns(key.columns()));
            // MySQL checks a foreign key again whenever the row's entry in its index is written anew.
            columns.addAll(indexed(index -> index.primary() || needsChecksOff()));
        }
        children().forEach(key -> columns.addAll(table.columns(key.parentColumns())));
        return new HashSet<>(withInputs(columns));
    }

    /** All that the router may need of a row that it deletes, in the table's order. */
    public List<TableColumn> needed() {
        List<TableColumn> columns = new ArrayList<>(watched());
        table.foreignKeys().forEach(key -> columns.addAll(table.columns(key.columns())));
        table.referencedBy().forEach(key -> columns.addAll(table.columns(key.parentColumns())));
        if (table.placement() == Placement.SHARDED) {
            columns.add(table.shardKey());
        }
        return withInputs(columns);
    }

    /** Whether what a row's deletion sets off can come back to this table, so that the order of its rows matters. */
    public boolean isOnCycle() {
        Deque<Table> open = new ArrayDeque<>(List.of(table));
        Set<String> seen = new HashSet<>();
        while (!open.isEmpty()) {
            for (ForeignKey key : open.pop().referencedBy()) {
                if (key.table().equals(table.name())) {
                    return true;
                }
                Table child = key.cascades() && seen.add(key.table()) ? schema.table(key.table()) : null;
                if (child != null) {
                    open.add(child);
                }
            }
        }
        return false;
    }

    private List<TableColumn> withInputs(Collection<TableColumn> columns) {
        return table.expressions().withInputs(columns, table.definition());
    }

    private List<TableColumn> indexed(Predicate<Index> which) {
        return table.indexes().stream()
                .filter(which)
                .flatMap(index -> table.columns(index.columns()).stream())
                .toList();
    }

    private List<ForeignKey> spanning(List<ForeignKey> keys) {
        return keys.isEmpty() ? keys : keys.stream().filter(this::spans).toList();
    }

    private boolean spans(ForeignKey key) {
        return ForeignKeys.spans(key, schema::rule);
    }
}
