package io.shardrouter.analyze;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the writes that a stored program cannot make, since the router would have to see them to keep ids, global indexes,
 * foreign keys or copies. Each objection follows a statement in a sentence. Every method may throw {@link NotLoaded}.
 */
record ProgramWrites(Schema schema) {
    /** What one statement may do to one table. */
    record Change(Table table, boolean inserts, boolean deletes, List<TableColumn> assigned) {
        static Change any(Table table) {
            return new Change(table, true, true, table.columns());
        }

        /** To a table behind a view, whose columns have names of their own. */
        Change passedTo(Table base) {
            return new Change(base, inserts, deletes, assigned.isEmpty() ? List.of() : base.columns());
        }

        boolean fires(String event) {
            return switch (event) {
                case "INSERT" -> inserts;
                case "DELETE" -> deletes;
                default -> !assigned.isEmpty();
            };
        }
    }

    /** For a target that is a table or view. */
    static Change changeOf(Write write, Source target, Resolution resolution) {
        Table table = target.table();
        List<Write.Assignment> assignments = write instanceof Write.Update update
                ? update.set()
                : write instanceof Write.Insert insert ? insert.onDuplicate() : List.of();
        List<TableColumn> assigned = new ArrayList<>();
        for (Write.Assignment assignment : assignments) {
            Field field = write instanceof Write.Update ? resolution.field(assignment.column()) : null;
            TableColumn column = table.column(assignment.column().name().text());
            if (field == null || field.source() == target) {
                assigned.addAll(column == null ? table.columns() : List.of(column));
            }
        }
        return new Change(
                table,
                write instanceof Write.Insert,
                write instanceof Write.Delete || (write instanceof Write.Insert insert && insert.replace()),
                assigned);
    }

    @Nullable
    String objection(Change change) {
        Table table = change.table();
        if (table.placement() == Placement.BROADCAST) {
            return "writes %s, a broadcast table whose copies the router keeps alike".formatted(table);
        }
        if (table.placement() == Placement.SHARDED) {
            TableColumn id = table.autoIncrement();
            if (change.assigned().contains(table.shardKey())) {
                return "changes the shard key of " + table;
            }
            if (id != null && (change.inserts() || change.assigned().contains(id))) {
                return "gives ids to rows of %s, which the router must hand out and check".formatted(table);
            }
            for (GlobalKey key : table.globalKeys()) {
                boolean indexed = key.wantsIndex() || key.entries() != null;
                boolean updates = !change.assigned().isEmpty()
                        && key.inputs().stream()
                                .anyMatch(input ->
                                        input.onUpdate() || change.assigned().contains(input));
                if (change.inserts() || updates || (indexed && change.deletes())) {
                    return "writes %s, and would get round its key %s across shards".formatted(table, key.name());
                }
                if (indexed
                        && key.entries() != null
                        && key.publicIndex() == null
                        && new Ties(table, schema).mattersToUpdate(change.assigned())) {
                    return "writes %s, whose global index %s is being built".formatted(table, key.name());
                }
            }
        }
        ForeignKey key = bypassed(change);
        return key == null ? null : "writes %s, and would get round %s".formatted(table, describe(key));
    }

    /** A foreign key that the router would have to keep for this change. */
    private @Nullable ForeignKey bypassed(Change change) {
        Ties ties = new Ties(change.table(), schema);
        Set<TableColumn> watched = change.assigned().isEmpty() ? Set.of() : ties.watchedForReferences();
        boolean updates = watched.stream()
                .anyMatch(column -> column.onUpdate() || change.assigned().contains(column));
        List<ForeignKey> keys = new ArrayList<>(change.inserts() || updates ? ties.parents() : List.of());
        keys.addAll(change.deletes() || updates ? ties.children() : List.of());
        return first(keys, key -> ForeignKeys.spans(key, schema::rule))
                .or(() -> first(keys, this::cascadesIntoTies))
                .or(() -> first(keys, ForeignKey::cascades))
                .orElse(null);
    }

    private boolean cascadesIntoTies(ForeignKey key) {
        Table child = key.cascades() ? schema.table(key.table()) : null;
        return child != null
                && (new Ties(child, schema).mattersToInsert() || new Ties(child, schema).mattersToDelete());
    }

    /** For the columns of NEW that a trigger sets, after the router has gone by them. */
    @Nullable
    String objectionToSetting(Table table, String event, List<TableColumn> set) {
        if (set.isEmpty()) {
            return null;
        }
        List<TableColumn> keys = new ArrayList<>();
        if (table.placement() == Placement.SHARDED) {
            keys.add(table.shardKey());
            keys.addAll(Stream.ofNullable(table.autoIncrement()).toList());
            table.globalKeys().forEach(key -> keys.addAll(key.inputs()));
        } else if (table.placement() == Placement.BROADCAST) {
            table.indexes().stream()
                    .filter(Index::unique)
                    .forEach(index -> keys.addAll(withInputs(table, index.columns())));
        }
        for (TableColumn column : set) {
            if (keys.contains(column)) {
                return "sets NEW.%s, by which the router has placed or checked the row already"
                        .formatted(column.name());
            }
        }
        ForeignKey key = event.equals("INSERT")
                ? first(
                                new Ties(table, schema).parents(),
                                parent -> !Collections.disjoint(withInputs(table, parent.columns()), set))
                        .orElse(null)
                : bypassed(new Change(table, false, false, set));
        return key == null ? null : "sets a column that is checked for " + describe(key);
    }

    /** For a trigger that uses these tables, where the router keeps foreign keys of the trigger's own. */
    @Nullable
    String objectionToFiring(Table table, String event, Set<Table> used, Set<Table> written) {
        for (ForeignKey key : table.placement() == Placement.SHARDED ? List.<ForeignKey>of() : table.foreignKeys()) {
            Table parent = firesOn(key, event) ? schema.table(key.parentTable()) : null;
            if (parent != null && new Ties(parent, schema).children().contains(key)) {
                return "would fire when the router runs the cascade of %s, as it does not in MySQL's own"
                        .formatted(describe(key));
            }
        }
        Ties ties = new Ties(table, schema);
        List<ForeignKey> children = event.equals("INSERT") ? List.of() : ties.children();
        List<ForeignKey> unchecked = new ArrayList<>(ties.hidesCascades() ? children : List.of());
        if (ties.needsChecksOff() && !event.equals("DELETE")) {
            unchecked.addAll(ties.parents());
        }
        for (Table other : unchecked.isEmpty() ? Set.<Table>of() : written) {
            if (keysOf(other).findAny().isPresent()) {
                return "writes %s, whose foreign keys may be off while the router keeps %s"
                        .formatted(other, describe(unchecked.get(0)));
            }
        }
        for (ForeignKey key : children) {
            for (Table child : used.isEmpty() ? Set.<Table>of() : cascadedInto(List.of(key))) {
                if (used.contains(child)) {
                    return "uses %s, which the cascade of %s would reach only after it".formatted(child, describe(key));
                }
            }
        }
        return null;
    }

    /** The tables that these keys' actions may change, and so on. */
    Set<Table> cascadedInto(List<ForeignKey> keys) {
        Set<Table> reached = new LinkedHashSet<>();
        Deque<ForeignKey> open = new ArrayDeque<>(keys);
        while (!open.isEmpty()) {
            ForeignKey key = open.pop();
            Table child = key.cascades() ? schema.table(key.table()) : null;
            if (child != null && reached.add(child)) {
                open.addAll(child.referencedBy());
            }
        }
        return reached;
    }

    /** Why a program in home cannot be taken on trust, if it cannot. */
    @Nullable
    String hiddenBody() {
        return schema.rules().keySet().stream()
                .map(schema::table)
                .filter(Objects::nonNull)
                .flatMap(ProgramWrites::keysOf)
                .filter(key -> ForeignKeys.spans(key, schema::rule)
                        && (schema.rule(key.table()) == null || schema.rule(key.parentTable()) == null))
                .findAny()
                .map(key -> "cannot be read without SHOW_ROUTINE, and may get round " + describe(key))
                .orElse(null);
    }

    private static boolean firesOn(ForeignKey key, String event) {
        boolean updates = key.onDelete().startsWith("SET ")
                || key.onUpdate().startsWith("SET ")
                || key.onUpdate().equals("CASCADE");
        return event.equals("DELETE") ? key.onDelete().equals("CASCADE") : event.equals("UPDATE") && updates;
    }

    private static List<TableColumn> withInputs(Table table, List<String> columns) {
        return table.expressions().withInputs(table.columns(columns), table.definition());
    }

    private static Stream<ForeignKey> keysOf(Table table) {
        return Stream.concat(table.foreignKeys().stream(), table.referencedBy().stream());
    }

    private static Optional<ForeignKey> first(List<ForeignKey> keys, Predicate<ForeignKey> which) {
        return keys.stream().filter(which).findFirst();
    }

    private static String describe(ForeignKey key) {
        return "the foreign key %s from %s to %s".formatted(key.name(), key.table(), key.parentTable());
    }
}
