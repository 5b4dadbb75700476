package io.shardrouter.execute.write;

import io.shardrouter.execute.MovingRows;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives locked rows of one table their new values in all their copies, moves those whose shard changes, and keeps their
 * keys. Rows go together where their order cannot matter: all that is new is written before anything old is removed, so
 * any two that could meet fail the batch, which is then undone and taken row by row.
 */
record RowUpdates(TiedTable tied, List<TableColumn> written, Cascade.@Nullable Cause cause, RunningWrite running) {
    /** Gives the number changed. {@code inOrder}: the order of the rows may decide whether the statement fails. */
    long update(List<RowChange> changes, boolean ignore, boolean inOrder) throws SQLException {
        tied.generate(RowChange.afterwards(changes));
        List<TableColumn> ordering = inOrder ? columnsOfLocalKeys() : List.of();
        List<RowChange> together = new ArrayList<>();
        long changed = 0;
        for (RowChange change : changes) {
            boolean alone = ignore
                    || isReferredTo(change)
                    || (!moves(change) && (!tied.locator.unique() || change.changes(ordering)));
            if (alone) {
                changed += updateTogether(together);
                together.clear();
                changed += running.unlessIgnored(ignore, () -> running.orUndo(ignore, () -> write(List.of(change))))
                        ? 1
                        : 0;
            } else {
                together.add(change);
            }
        }
        return changed + updateTogether(together);
    }

    /** A shard checks those in an order of its own. */
    private List<TableColumn> columnsOfLocalKeys() {
        DuplicateSearch search = new DuplicateSearch(tied, running);
        return UniqueIndexes.asKeys(tied.table).stream()
                .filter(key -> !search.isGlobal(key))
                .flatMap(key -> key.inputs().stream())
                .toList();
    }

    private long updateTogether(List<RowChange> changes) throws SQLException {
        if (changes.size() > 1) {
            try {
                return running.orUndo(true, () -> write(changes));
            } catch (SQLException e) {
                if (!ErrorKind.ABOUT_ROW.covers(e)) {
                    throw e;
                }
            }
        }
        for (RowChange change : changes) {
            running.scope.checkCancelled();
            write(List.of(change));
        }
        return changes.size();
    }

    private boolean moves(RowChange change) {
        return !tied.location(change.fromHash()).equals(tied.location(change.toHash()));
    }

    private boolean isReferredTo(RowChange change) {
        return running.checksForeignKeys()
                && tied.table.referencedBy().stream()
                        .anyMatch(key -> change.changes(tied.table.columns(key.parentColumns())));
    }

    private int write(List<RowChange> changes) throws SQLException {
        RowChange first = changes.get(0);
        boolean checksOff =
                tied.ties.needsChecksOff() || (isReferredTo(first) && (moves(first) || tied.hidesCascades()));
        ParentLocks parents = parentsOf(changes, checksOff);
        SQLException orphan = parents.lock();
        if (orphan != null && changes.size() > 1) {
            throw orphan;
        }
        UpdatedKeys keys = new UpdatedKeys(tied, changes, running);
        keys.claim();
        List<RowChange> moving = changes.stream().filter(this::moves).toList();
        SessionSettings settings =
                tied.settings(RowChange.afterwards(changes), checksOff, cause != null || !moving.isEmpty());
        List<Leg> rows =
                newRows(changes.stream().filter(change -> !moves(change)).toList(), moving);
        keys.writeBeside(rows, moving.isEmpty(), settings);
        if (!moving.isEmpty()) {
            leave(moving, keys.entries, settings);
        }
        orphan = orphan == null ? null : parents.lockAgain(orphan);
        if (isReferredTo(first)) {
            new Cascade(tied, List.<byte[][]>of(first.before()), false, cause, running)
                    .followUpdate(tied.children(checksOff), first);
        }
        if (orphan != null) {
            throw orphan;
        }
        return changes.size();
    }

    /** A row that moves could slip past the search for its parent's children, so it locks its parents too. */
    private ParentLocks parentsOf(List<RowChange> changes, boolean checksOff) throws SQLException {
        ParentLocks parents = new ParentLocks(tied, running);
        Index primary = tied.table.primaryKey();
        List<TableColumn> identity = primary == null ? List.of() : tied.table.columns(primary.columns());
        for (ForeignKey key : tied.parents(checksOff)) {
            for (RowChange change : cause != null && key.equals(cause.via()) ? List.<RowChange>of() : changes) {
                boolean checked = change.changes(tied.table.columns(key.columns())) || change.changes(identity);
                if (checked || moves(change)) {
                    parents.add(key, change.after(), checked);
                }
            }
        }
        return parents;
    }

    private List<Leg> newRows(List<RowChange> staying, List<RowChange> moving) {
        List<Leg> legs = new ArrayList<>();
        Batches.byLocation(moving, change -> tied.location(change.toHash()))
                .forEach((to, some) -> legs.addAll(tied.legs(
                        to,
                        name -> "INSERT INTO " + name
                                + BroadcastCopies.values(tied.table, RowChange.afterwards(some)))));
        Batches.byLocation(staying, change -> tied.location(change.fromHash())).forEach((at, some) -> {
            String assignments = RowChange.assignments(some, written, tied.locator);
            legs.addAll(tied.legs(at, name -> "UPDATE " + name + assignments));
        });
        return legs;
    }

    private void leave(List<RowChange> moved, EntryChanges entries, SessionSettings settings) throws SQLException {
        List<PlacedRow> old = moved.stream()
                .map(change -> new PlacedRow(change.before(), change.fromHash()))
                .toList();
        MovingRows.awaitPeeks(
                tied.table,
                old.stream().map(row -> tied.location(row.hash())).toList(),
                running.layout(),
                running.scope);
        if (new RowDeletes(tied, cause, running).remove(old, entries, settings) != moved.size()) {
            throw Refusal.of("This statement moves a row of %s to another shard twice. Change one table at a time."
                    .formatted(tied.table));
        }
    }
}
