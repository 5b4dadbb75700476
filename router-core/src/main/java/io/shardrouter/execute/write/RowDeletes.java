package io.shardrouter.execute.write;

import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Location;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Deletes locked rows of one table from all their copies, with their entries, and deals with their children. */
record RowDeletes(TiedTable tied, Cascade.@Nullable Cause cause, RunningWrite running) {
    /**
     * Gives the number deleted. The rows have the {@linkplain TiedTable#needed needed} columns.
     *
     * @param readAt the table's {@link TiedTable#cascadedUpdates} when they were read
     */
    long delete(List<PlacedRow> rows, int readAt, boolean ignore) throws SQLException {
        if (ignore) {
            tied.triggers().before("DELETE").changingState().refuse("for a row that IGNORE skips", "Leave IGNORE out");
        }
        long[] deleted = {0};
        boolean alone = ignore || (running.checksForeignKeys() && tied.isOnCycle());
        for (List<PlacedRow> some : Batches.of(rows, alone ? 1 : Batches.ROWS, PlacedRow::values)) {
            running.scope.checkCancelled();
            List<PlacedRow> current = readAt == tied.cascadedUpdates ? some : readAgain(some);
            running.unlessIgnored(ignore, () -> deleted[0] += running.orUndo(ignore, () -> deleteTogether(current)));
        }
        return deleted[0];
    }

    private List<PlacedRow> readAgain(List<PlacedRow> rows) throws SQLException {
        List<PlacedRow> current = new ArrayList<>();
        for (PlacedRow row : rows) {
            Location at = tied.location(row.hash());
            String sql = tied.select(tied.needed(), at) + tied.locator.where(List.<byte[][]>of(row.values()))
                    + " FOR UPDATE";
            for (byte[][] found : running.read(new Leg(at, sql))) {
                current.add(tied.rowOf(tied.needed(), found));
            }
        }
        return current;
    }

    private long deleteTogether(List<PlacedRow> rows) throws SQLException {
        List<byte[][]> values = PlacedRow.valuesOf(rows);
        EntryChanges entries = new EntryChanges(running.layout().shards(), false);
        for (GlobalKey key : tied.table.globalKeys()) {
            List<@Nullable KeyValue> inKey = key.entries() == null ? List.of() : tied.values(key, values);
            for (int i = 0; i < inKey.size(); i++) {
                entries.remove(key, inKey.get(i), rows.get(i).hash());
            }
        }
        boolean checksOff = running.checksForeignKeys() && tied.hidesCascades();
        long deleted = remove(rows, entries, tied.settings(List.of(), checksOff, cause != null));
        if (deleted > 0) {
            new Cascade(tied, values, true, cause, running).followDeletion(tied.children(checksOff));
        }
        return deleted;
    }

    /** Just the rows and these entries. */
    long remove(List<PlacedRow> rows, EntryChanges entries, SessionSettings settings) throws SQLException {
        List<Leg> legs = new ArrayList<>();
        List<Integer> counted = new ArrayList<>();
        Batches.byLocation(rows, row -> tied.location(row.hash())).forEach((at, all) -> {
            for (List<PlacedRow> some : Batches.of(all, tied.locator.unique() ? Batches.ROWS : 1)) {
                String where = tied.locator.where(PlacedRow.valuesOf(some));
                counted.add(legs.size());
                legs.addAll(tied.legs(at, name -> "DELETE FROM " + name + where));
            }
        });
        legs.addAll(entries.removals());
        List<Outcome> outcomes =
                legs.isEmpty() ? List.of() : running.scope.quietly(() -> running.scope.write(legs, settings));
        return counted.stream()
                .mapToLong(place -> outcomes.get(place).affectedRows())
                .sum();
    }
}
