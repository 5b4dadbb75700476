package io.shardrouter.analyze;

import io.shardrouter.analyze.Program.Change;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the views and stored programs that would get round a foreign key across shards. They run inside home, where the
 * router sees none of their writes. Every method may throw {@link io.shardrouter.sql.NotLoaded}.
 *
 * @param currentNames gives the name by which the schema knows the table or view that will have a name
 */
public record ProgramGuard(Schema schema, List<Program> programs, UnaryOperator<String> currentNames) {
    public ProgramGuard(Schema schema, List<Program> programs) {
        this(schema, programs, UnaryOperator.identity());
    }

    /** Each names a program, what it would break, and the remedy. */
    public Set<String> problems() {
        Set<String> problems = new LinkedHashSet<>();
        for (Program program : programs) {
            String objection = objection(program);
            if (objection != null) {
                problems.add("The %s %s. Do that work in the application%s."
                        .formatted(
                                program, objection, objection.contains("foreign key") ? ", or leave the key out" : ""));
            }
        }
        return problems;
    }

    /** What follows the program's name in a sentence; null if it is harmless. */
    public @Nullable String objection(Program program) {
        if (program.changes() == null) {
            ForeignKey key = schema.rules().keySet().stream()
                    .map(schema::table)
                    .filter(Objects::nonNull)
                    .flatMap(ProgramGuard::keysOf)
                    .filter(it -> ForeignKeys.spans(it, schema::rule)
                            && (schema.rule(it.table()) == null || schema.rule(it.parentTable()) == null))
                    .findAny()
                    .orElse(null);
            return key == null ? null : "cannot be read without SHOW_ROUTINE, and may get round " + describe(key);
        }
        for (String name : program.isView() ? Set.<String>of() : program.names()) {
            for (String table : tablesBehind(name)) {
                if (schema.rule(table) != null) {
                    return "names the view %s, and would not find the rows of %s on the shards".formatted(name, table);
                }
            }
        }
        for (Change change : baseChanges(program)) {
            ForeignKey key = bypassed(change);
            if (key != null) {
                return "writes %s, and would get round %s".formatted(change.table(), describe(key));
            }
        }
        Program.Trigger trigger = program.trigger();
        Ties ties = trigger == null ? null : inHome(trigger.table());
        return trigger == null || ties == null ? null : objection(program, trigger, ties);
    }

    private @Nullable String objection(Program program, Program.Trigger trigger, Ties ties) {
        Table table = ties.table();
        boolean onInsert = trigger.event().equals("INSERT");
        ForeignKey assigned = onInsert
                ? first(
                        ties.parents(),
                        key -> table.expressions().withInputs(table.columns(key.columns()), table.definition()).stream()
                                .anyMatch(columns(table, trigger.assigned())::contains))
                : bypassed(new Change(table.name(), false, false, trigger.assigned()));
        if (assigned != null) {
            return "sets a column that is checked for " + describe(assigned);
        }
        for (ForeignKey key : table.foreignKeys()) {
            Table parent = firesOn(key, trigger.event()) ? schema.table(key.parentTable()) : null;
            if (parent != null && new Ties(parent, schema).children().contains(key)) {
                return "would fire when the router runs the cascade of %s, as it does not in MySQL's own"
                        .formatted(describe(key));
            }
        }
        List<ForeignKey> unchecked = new ArrayList<>(onInsert || !ties.hidesCascades() ? List.of() : ties.children());
        if (ties.needsChecksOff() && !trigger.event().equals("DELETE")) {
            unchecked.addAll(ties.parents());
        }
        for (Change change : unchecked.isEmpty() ? List.<Change>of() : setOffBy(program)) {
            Ties written = inHome(change.table());
            if (written != null && keysOf(written.table()).findAny().isPresent()) {
                return "writes %s, whose foreign keys may be off while the router keeps %s"
                        .formatted(change.table(), describe(unchecked.get(0)));
            }
        }
        return null;
    }

    private static boolean firesOn(ForeignKey key, String event) {
        boolean updates = key.onDelete().startsWith("SET ")
                || key.onUpdate().startsWith("SET ")
                || key.onUpdate().equals("CASCADE");
        return event.equals("DELETE") ? key.onDelete().equals("CASCADE") : event.equals("UPDATE") && updates;
    }

    /** A foreign key that the router would have to keep for this change. */
    private @Nullable ForeignKey bypassed(Change change) {
        Ties ties = inHome(change.table());
        if (ties == null) {
            return null;
        }
        List<TableColumn> assigned = columns(ties.table(), change.assigned());
        boolean updates = ties.mattersToUpdate(assigned);
        List<ForeignKey> keys = new ArrayList<>(change.inserts() || updates ? ties.parents() : List.of());
        keys.addAll(change.deletes() || updates ? ties.children() : List.of());
        ForeignKey spanning = first(keys, key -> ForeignKeys.spans(key, schema::rule));
        return spanning != null ? spanning : first(keys, this::cascadesIntoTies);
    }

    private boolean cascadesIntoTies(ForeignKey key) {
        Ties child = key.cascades() ? inHome(key.table()) : null;
        return child != null && (child.mattersToInsert() || child.mattersToDelete());
    }

    /** Its own changes, and those of the routines and triggers that it may set off. */
    private List<Change> setOffBy(Program first) {
        List<Program> reached = new ArrayList<>(List.of(first));
        List<Change> changes = new ArrayList<>();
        for (int i = 0; i < reached.size(); i++) {
            Set<String> names = reached.get(i).names();
            changes.addAll(baseChanges(reached.get(i)));
            for (Program other : programs) {
                Program.Trigger trigger = other.trigger();
                boolean runs = trigger == null
                        ? names.stream().anyMatch(other.name()::equalsIgnoreCase)
                        : changes.stream().anyMatch(change -> change.table().equalsIgnoreCase(trigger.table()));
                if (runs && !reached.contains(other)) {
                    reached.add(other);
                }
            }
        }
        return changes;
    }

    private List<Change> baseChanges(Program program) {
        return Objects.requireNonNullElse(program.changes(), List.<Change>of()).stream()
                .filter(change ->
                        change.inserts() || change.deletes() || !Set.of().equals(change.assigned()))
                .flatMap(change -> onBaseTables(change).stream())
                .toList();
    }

    /** The names that a view reads, directly or through others; empty for any other name. */
    public List<String> tablesBehind(String view) {
        return onBaseTables(new Change(view, false, false, Set.of())).stream()
                .skip(1)
                .map(Change::table)
                .toList();
    }

    /** By their current names. A change of a view counts for all its tables. */
    private List<Change> onBaseTables(Change change) {
        List<Change> all = new ArrayList<>(List.of(
                new Change(currentNames.apply(change.table()), change.inserts(), change.deletes(), change.assigned())));
        for (int i = 0; i < all.size(); i++) {
            for (Program view : programs) {
                if (view.isView()
                        && schema.defaults()
                                .fold(view.name())
                                .equals(schema.defaults().fold(all.get(i).table()))) {
                    view.names().stream()
                            .map(currentNames)
                            .map(change::passedTo)
                            .filter(base -> !all.contains(base))
                            .forEach(all::add);
                }
            }
        }
        return all;
    }

    private @Nullable Ties inHome(String name) {
        Table table = schema.rule(name) == null ? schema.table(name) : null;
        return table == null ? null : new Ties(table, schema);
    }

    private static List<TableColumn> columns(Table table, @Nullable Set<String> names) {
        return names == null
                ? table.columns()
                : names.stream().map(table::column).filter(Objects::nonNull).toList();
    }

    private static Stream<ForeignKey> keysOf(Table table) {
        return Stream.concat(table.foreignKeys().stream(), table.referencedBy().stream());
    }

    private static @Nullable ForeignKey first(List<ForeignKey> keys, Predicate<ForeignKey> which) {
        return keys.stream().filter(which).findFirst().orElse(null);
    }

    private static String describe(ForeignKey key) {
        return "the foreign key %s from %s to %s".formatted(key.name(), key.table(), key.parentTable());
    }
}
