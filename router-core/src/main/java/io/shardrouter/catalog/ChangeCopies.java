package io.shardrouter.catalog;

import io.shardrouter.catalog.Evidence.Fact;
import io.shardrouter.catalog.Evidence.Kind;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps on each replica set the changes of tables that are run there: the statement, its steps on that set's shards, and
 * how it ended. From these a {@link Repair} enters a change into a catalog that has lost it, and any router finishes it.
 */
public final class ChangeCopies {
    private static final List<String> COLUMNS = List.of(
            "kind",
            "home_first",
            "home_statement",
            "shard_statement",
            "undo_statement",
            "settings",
            "shard_undo_statement",
            "checks",
            "rules");
    private static final String TABLE = "table:";

    private final Reach reach;
    private final PhysicalNames names;
    private final String homeSet;

    /**
     * One change, as the replica sets know it.
     *
     * @param steps those on the other sets' shards
     * @param finishedOn the sets that know it to be applied everywhere
     */
    record Copy(Fact change, List<Fact> steps, Set<String> finishedOn, boolean undone) {
        long id() {
            return change.number();
        }

        boolean applied() {
            return !finishedOn.isEmpty();
        }

        List<String> tables() {
            return change.detail().keySet().stream()
                    .filter(key -> key.startsWith(TABLE))
                    .map(key -> key.substring(TABLE.length()))
                    .toList();
        }
    }

    ChangeCopies(Reach reach, PhysicalNames names, String homeSet) {
        this.reach = reach;
        this.names = names;
        this.homeSet = homeSet;
    }

    /** Copies a change from the journal, before it is run on a shard. It may be repeated. */
    public void begin(CatalogLock lock, long id, Layout layout) throws SQLException {
        Connection home = lock.connection();
        Map<String, String> detail = new HashMap<>();
        for (String[] row : rows(home, String.join(", ", COLUMNS), "schema_changes", "id = " + id)) {
            IntStream.range(0, row.length).filter(i -> row[i] != null).forEach(i -> detail.put(COLUMNS.get(i), row[i]));
        }
        for (String[] row : rows(home, "table_name, restarts_ids", "schema_change_tables", "change_id = " + id)) {
            detail.put(TABLE + row[0], row[1]);
        }
        for (String set : otherSets(layout)) {
            write(set, evidence -> evidence.put(new Fact(Kind.CHANGE, Long.toString(id), id, detail)));
        }
    }

    private List<String[]> rows(Connection home, String columns, String table, String condition) throws SQLException {
        return Sql.list(home, "SELECT %s FROM %s WHERE %s".formatted(columns, names.table(table), condition), row -> {
            String[] values = new String[row.getMetaData().getColumnCount()];
            for (int i = 0; i < values.length; i++) {
                values[i] = row.getString(i + 1);
            }
            return values;
        });
    }

    /** Home's set needs no copy of its steps: a promotion keeps them together with their effects. */
    public void putStep(long id, Location location, String digestBefore, boolean done) throws SQLException {
        Map<String, String> detail =
                Map.of("schema", location.schema(), "digest", digestBefore, "done", done ? "1" : "0");
        if (!location.replicaSet().equals(homeSet)) {
            write(
                    location.replicaSet(),
                    evidence -> evidence.put(new Fact(Kind.STEP, stepName(id, location), id, detail)));
        }
    }

    public void removeStep(long id, Location location) throws SQLException {
        if (!location.replicaSet().equals(homeSet)) {
            write(location.replicaSet(), evidence -> evidence.remove(Kind.STEP, stepName(id, location)));
        }
    }

    /** Once a change is applied everywhere, or nowhere. Home's set is first, so that others never know more than it. */
    public void end(long id, Layout layout, boolean applied) throws SQLException {
        List<String> sets = new ArrayList<>(otherSets(layout));
        if (!sets.isEmpty()) {
            sets.add(0, homeSet);
        }
        for (String set : sets) {
            write(set, evidence -> {
                evidence.put(new Fact(Kind.OUTCOME, Long.toString(id), id, Map.of("applied", applied ? "1" : "0")));
                evidence.removeSteps(id);
            });
        }
    }

    private List<String> otherSets(Layout layout) {
        return layout.shards().shards().stream()
                .map(Shard::replicaSet)
                .filter(set -> !set.equals(homeSet))
                .distinct()
                .toList();
    }

    private static String stepName(long id, Location location) {
        return id + " " + location.schema();
    }

    private void write(String set, Witnesses.News news) throws SQLException {
        reach.primary(set, primary -> {
            news.tell(new Evidence(primary, names));
            return true;
        });
    }

    /** The changes in the facts of these replica sets, oldest first. */
    static List<Copy> in(Map<String, List<Fact>> testimony) {
        Map<Long, Fact> changes = new TreeMap<>();
        Map<Long, List<Fact>> steps = new HashMap<>();
        Map<Long, Set<String>> finishedOn = new HashMap<>();
        Set<Long> undone = new HashSet<>();
        testimony.forEach((set, facts) -> {
            for (Fact fact : facts) {
                if (fact.kind() == Kind.CHANGE) {
                    changes.put(fact.number(), fact);
                } else if (fact.kind() == Kind.STEP) {
                    steps.computeIfAbsent(fact.number(), id -> new ArrayList<>())
                            .add(fact);
                } else if (fact.kind() == Kind.OUTCOME && fact.text("applied").equals("1")) {
                    finishedOn
                            .computeIfAbsent(fact.number(), id -> new HashSet<>())
                            .add(set);
                } else if (fact.kind() == Kind.OUTCOME) {
                    undone.add(fact.number());
                }
            }
        });
        return changes.values().stream()
                .map(change -> new Copy(
                        change,
                        steps.getOrDefault(change.number(), List.of()),
                        finishedOn.getOrDefault(change.number(), Set.of()),
                        undone.contains(change.number())))
                .toList();
    }

    /** Enters a change that the journal never had. Call it in a transaction, and then {@link #bringUpToDate}. */
    void restore(Connection home, Copy copy) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>(List.of(copy.id()));
        COLUMNS.forEach(column -> values.add(copy.change().detail().get(column)));
        Sql.update(
                home,
                "INSERT INTO %s (state, id, %s) VALUES ('applying', ?%s)"
                        .formatted(
                                names.table("schema_changes"),
                                String.join(", ", COLUMNS),
                                ", ?".repeat(COLUMNS.size())),
                values.toArray());
        for (String table : copy.tables()) {
            Sql.update(
                    home,
                    "INSERT INTO " + names.table("schema_change_tables") + " VALUES (?, ?, ?)",
                    copy.id(),
                    table,
                    copy.change().text(TABLE + table));
        }
    }

    /** Makes the journal say how far a change has really come. Call it in a transaction, while no change runs. */
    void bringUpToDate(Connection home, Copy copy, List<Location> locations) throws SQLException {
        String changes = names.table("schema_changes");
        String steps = names.table("schema_change_steps");
        String putStep = "REPLACE INTO " + steps + " VALUES (?, ?, ?, ?)";
        for (Location location : locations) {
            boolean elsewhere = !location.replicaSet().equals(homeSet);
            if (copy.applied() && (elsewhere || copy.finishedOn().contains(homeSet))) {
                Sql.update(home, putStep, copy.id(), location.schema(), "", true);
            } else if (elsewhere) {
                Sql.update(
                        home,
                        "DELETE FROM " + steps + " WHERE change_id = ? AND schema_name = ?",
                        copy.id(),
                        location.schema());
            }
        }
        if (copy.applied()) {
            // Clients have used the result since: it must not be undone, and their ids must not be handed out again.
            Sql.update(
                    home,
                    "UPDATE " + changes + " SET state = 'applying', undo_statement = NULL, checks = NULL WHERE id = ?",
                    copy.id());
            Sql.update(
                    home,
                    "UPDATE " + names.table("schema_change_tables") + " SET restarts_ids = FALSE WHERE change_id = ?",
                    copy.id());
        } else if (copy.undone()) {
            Sql.update(
                    home,
                    "UPDATE " + changes + " SET state = 'undoing', error = IFNULL(error, 'It failed.') WHERE id = ?",
                    copy.id());
        } else {
            for (Fact step : copy.steps()) {
                Sql.update(home, putStep, copy.id(), step.text("schema"), step.text("digest"), step.text("done"));
            }
        }
    }
}
