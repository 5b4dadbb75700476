package io.shardrouter.execute.write;

import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Triggers;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives staged rows their new values one at a time, so that the table's UPDATE triggers fire once for each, and what they
 * set reaches every copy of the row.
 */
record TriggeredUpdate(Source target, TiedTable tied, List<TableColumn> written, boolean ignore, RunningWrite running) {
    /** Gives the number of rows that have changed. */
    long apply(ApplyRows operator, List<RowChange> changes, WriteBatch.Sink next) throws SQLException {
        Triggers triggers = tied.triggers().on("UPDATE");
        if (ignore) {
            triggers.before("UPDATE").changingState().refuse("for a row that IGNORE skips", "Leave IGNORE out");
        }
        triggers.setting(tied.locator.columns())
                .refuse(
                        "where the router must find its row again",
                        "Give the table a primary key that no trigger sets");
        boolean copied = operator.method() == ApplyRows.Method.UPDATE;
        boolean amends = !triggers.setting(tied.table.columns()).isEmpty();
        if (!copied && tied.table.placement() == Placement.BROADCAST) {
            triggers.before("UPDATE")
                    .refuse("where the router keeps a foreign key", "Leave the key's columns unchanged");
        }
        long changed = 0;
        for (RowChange change : changes) {
            running.scope.checkCancelled();
            Location to = tied.location(change.toHash());
            RowChange done;
            if (copied) {
                done = inHome(change, next);
            } else if (!to.equals(tied.location(change.fromHash()))) {
                triggers.usingRows().refuse("for a row that changes its shard", "Use INSERT and DELETE");
                done = keepingKeys(rehearsed(change));
            } else {
                done = keepingKeys(change);
                done = done != null && amends ? readBack(done, to) : done;
            }
            changed += done != null && done.changes(StoredRows.columnsOf(tied.table)) ? 1 : 0;
        }
        return changed;
    }

    /** Null if IGNORE has skipped it. */
    private @Nullable RowChange keepingKeys(@Nullable RowChange change) throws SQLException {
        return change != null && new RowUpdates(tied, written, null, running).update(List.of(change), ignore, false) > 0
                ? change
                : null;
    }

    /** The shards' copies have no triggers, and take the row as home has stored it. */
    private @Nullable RowChange inHome(RowChange change, WriteBatch.Sink next) throws SQLException {
        Location home = running.layout().home();
        if (!running.unlessIgnored(ignore, () -> send(home, change, written, firing(change, false)))) {
            return null;
        }
        RowChange stored = readBack(change, home);
        String assignments = RowChange.assignments(List.of(stored), StoredRows.columnsOf(tied.table), tied.locator);
        next.accept(new WriteBatch.Written(
                target,
                shard -> "UPDATE " + RunningWrite.name(shard, tied.table) + assignments,
                RowChange.afterwards(List.of(stored))));
        return stored;
    }

    /** Fires the triggers where the row lies now, and puts it back; it then moves without any. */
    private @Nullable RowChange rehearsed(RowChange change) throws SQLException {
        Location from = tied.location(change.fromHash());
        if (!running.unlessIgnored(ignore, () -> send(from, change, written, firing(change, true)))) {
            return null;
        }
        RowChange stored = readBack(change, from);
        RowChange back = new RowChange(
                /* before= */ stored.after(), /* after= */ change.before(), change.fromHash(), change.fromHash());
        send(
                from,
                back,
                StoredRows.columnsOf(tied.table),
                tied.settings(RowChange.afterwards(List.of(back)), true, true));
        return stored;
    }

    private SessionSettings firing(RowChange change, boolean checksOff) throws SQLException {
        return tied.settings(RowChange.afterwards(List.of(change)), checksOff, false);
    }

    private void send(Location at, RowChange change, List<TableColumn> columns, SessionSettings settings)
            throws SQLException {
        String sql = "UPDATE " + RunningWrite.name(at, tied.table)
                + RowChange.assignments(List.of(change), columns, tied.locator);
        running.scope.quietly(() -> running.scope.write(List.of(new Leg(at, sql)), settings));
    }

    private RowChange readBack(RowChange change, Location at) throws SQLException {
        List<TableColumn> columns = tied.table.columns();
        String sql = tied.select(columns, at) + tied.locator.where(List.<byte[][]>of(change.after())) + " FOR UPDATE";
        List<byte[][]> found = running.read(new Leg(at, sql));
        if (found.isEmpty()) {
            tied.triggers().refuse("where the router cannot find its row again", "Give the table a primary key");
        }
        return new RowChange(
                change.before(), tied.rowOf(columns, found.get(0)).values(), change.fromHash(), change.toHash());
    }
}
