package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.plan.write.UniqueKeys;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes shared locks on the parents of rows that are about to be written, which the commit proves to be alive. Should a
 * restart then cost a prepared branch its shared locks, the child's own lock still stops whoever deletes the parent.
 */
final class ParentLocks {
    private static final String SHARED = " FOR SHARE";

    private final TiedTable child;
    private final RunningWrite running;
    private final Map<Wanted, Reference> missing = new LinkedHashMap<>();
    private boolean reliesOnNewRows;

    /** The keys whose parent table has been dropped. */
    private final Set<ForeignKey> dangling = new LinkedHashSet<>();

    private record Wanted(ForeignKey key, String condition, boolean required) {}

    ParentLocks(TiedTable child, RunningWrite running) {
        this.child = child;
        this.running = running;
    }

    /** The parents of rows that are inserted in this order. One may be among them, before its child. */
    void addOfNewRows(List<ForeignKey> keys, List<byte[][]> rows) throws SQLException {
        for (ForeignKey key : keys) {
            Set<String> earlier = new HashSet<>();
            for (byte[][] row : rows) {
                if (refersToItself(key)) {
                    earlier.add(UniqueKeys.equalTo(child.table.columns(key.parentColumns()), row));
                }
                add(key, row, true, earlier);
            }
        }
    }

    /** Unless it is {@code required}, a parent that is there is locked, and none is no fault. */
    void add(ForeignKey key, byte[][] row, boolean required) throws SQLException {
        add(key, row, required, Set.of());
    }

    private void add(ForeignKey key, byte[][] row, boolean required, Set<String> present) throws SQLException {
        List<TableColumn> columns = child.table.columns(key.columns());
        Table parent = running.layout().schema().loadTable(key.parentTable());
        if (parent == null) {
            if (required && UniqueKeys.equalTo(columns, row) != null) {
                dangling.add(key);
            }
            return;
        }
        Reference reference = Reference.to(parent, key.parentColumns(), row, columns);
        if (reference != null && present.contains(reference.condition)) {
            reliesOnNewRows = true;
        } else if (reference != null) {
            missing.put(new Wanted(key, reference.condition, required), reference);
        }
    }

    /** Whether a parent is among the new rows, so that none of them may be skipped. */
    boolean reliesOnNewRows() {
        return reliesOnNewRows;
    }

    private boolean refersToItself(ForeignKey key) {
        return key.parentTable().equals(child.table.name());
    }

    /** Gives MySQL's error if a parent is missing. */
    @Nullable
    SQLException lock() throws SQLException {
        lockWhereSeen();
        // Without locks on gaps, a parent that moves to another shard can slip past one round.
        int misses = running.scope.locksGaps() ? 1 : 2;
        while (!missing.isEmpty() && misses > 0) {
            misses -= lockAnywhere() ? 0 : 1;
        }
        return Stream.concat(
                        dangling.stream(),
                        missing.keySet().stream().filter(Wanted::required).map(Wanted::key))
                .min(Comparator.comparingInt(new FaultOrder(child.table)::of))
                .map(key -> ErrorCode.NO_REFERENCED_ROW_2.error(
                        "Cannot add or update a child row: " + Reference.describe(key, running.layout())))
                .orElse(null);
    }

    /** After one row was written whose parent was missing: it may be its own. */
    @Nullable
    SQLException lockAgain(SQLException before) throws SQLException {
        return missing.keySet().stream().anyMatch(wanted -> refersToItself(wanted.key)) ? lock() : before;
    }

    /** Asking a shard that lacks the parent would lock the gap where others insert. */
    private void lockWhereSeen() throws SQLException {
        Search<Wanted> locking = new Search<>(running);
        Search<Wanted> guess = new Search<>(running);
        for (Map.Entry<Wanted, Reference> one : missing.entrySet()) {
            Location known = one.getValue().location(running.layout());
            if (known != null) {
                ask(locking, List.of(known), one.getKey());
            } else if (!one.getValue().askIndex(guess, one.getKey())) {
                ask(guess, running.shards(), one.getKey());
            }
        }
        guess.peek().forEach(hit -> ask(locking, List.of(hit.at()), hit.wanted()));
        locking.lock(SHARED).forEach(hit -> missing.remove(hit.wanted()));
    }

    /** Whether it found any. Of values that differ but are equal, each round finds one. */
    private boolean lockAnywhere() throws SQLException {
        Search<Wanted> locking = new Search<>(running);
        for (Map.Entry<Wanted, Reference> one : missing.entrySet()) {
            Location known = one.getValue().location(running.layout());
            ask(locking, known != null ? List.of(known) : running.shards(), one.getKey());
        }
        int before = missing.size();
        locking.lock(SHARED).forEach(hit -> missing.remove(hit.wanted()));
        return missing.size() < before;
    }

    private void ask(Search<Wanted> search, List<? extends Location> locations, Wanted wanted) {
        Reference parent = Objects.requireNonNull(missing.get(wanted));
        Index index = parent.index();
        locations.forEach(at -> search.inRows(at, parent.table, index, parent.condition, wanted));
    }
}
