package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an update of some rows means for their table's keys across shards. */
final class UpdatedKeys {
    private static final int MOST_TRIES = 3;

    final EntryChanges entries;

    private final TiedTable tied;
    private final RunningWrite running;
    private final DuplicateSearch search;
    private final int rows;

    /** The values that are new to their rows, in unique keys. */
    private final List<DuplicateSearch.Wanted> fresh = new ArrayList<>();

    /** Values that a row keeps while it leaves its place, where only a probe finds them; with the place that it leaves. */
    private final List<DuplicateSearch.Wanted> carried = new ArrayList<>();

    UpdatedKeys(TiedTable tied, List<RowChange> changes, RunningWrite running) throws SQLException {
        this.tied = tied;
        this.running = running;
        this.search = new DuplicateSearch(tied, running);
        this.entries = new EntryChanges(running.layout().shards(), false);
        this.rows = changes.size();
        List<Index> order = UniqueIndexes.of(tied.table);
        List<TableColumn> unique = order.stream()
                .flatMap(index -> tied.table.columns(index.columns()).stream())
                .toList();
        for (GlobalKey key : tied.table.globalKeys()) {
            // A row that gets behind the job that fills an index must bring its own entry.
            boolean filling = key.entries() != null && key.publicIndex() == null;
            add(
                    key,
                    changes.stream()
                            .filter(change -> change.changes(key.inputs())
                                    || change.fromHash() != change.toHash()
                                    || (filling && change.changes(unique)))
                            .toList());
        }
        fresh.sort(Comparator.comparing(wanted -> order.indexOf(wanted.key().index())));
    }

    private void add(GlobalKey key, List<RowChange> changes) throws SQLException {
        List<@Nullable KeyValue> before =
                tied.values(key, changes.stream().map(RowChange::before).toList());
        List<@Nullable KeyValue> after = tied.values(key, RowChange.afterwards(changes));
        for (int i = 0; i < changes.size(); i++) {
            RowChange change = changes.get(i);
            KeyValue old = before.get(i);
            KeyValue value = after.get(i);
            if (value != null && old != null && old.digest().equals(value.digest())) {
                if (change.fromHash() != change.toHash() || key.publicIndex() == null) {
                    entries.keep(key, value, change.fromHash(), change.toHash());
                }
                Location from = tied.location(change.fromHash());
                if (key.needsProbe() && (key.entries() != null || !from.equals(tied.location(change.toHash())))) {
                    carried.add(new DuplicateSearch.Wanted(i, key, value, from));
                }
                continue;
            }
            entries.remove(key, old, change.fromHash());
            entries.add(key, value, change.toHash());
            if (value != null && key.unique()) {
                fresh.add(new DuplicateSearch.Wanted(i, key, value, tied.location(change.toHash())));
            }
        }
    }

    /** Throws if a value is taken in a key without a public index. A moving row's claim keeps probes from missing it. */
    void claim() throws SQLException {
        List<DuplicateSearch.Wanted> probed =
                fresh.stream().filter(wanted -> wanted.key().needsProbe()).toList();
        Set<List<String>> distinct = new HashSet<>();
        DuplicateSearch.Wanted taken = probed.stream()
                .filter(wanted -> !distinct.add(
                        List.of(wanted.key().name(), wanted.value().digest())))
                .findFirst()
                .orElse(null);
        if (taken == null) {
            search.claim(Stream.concat(probed.stream(), carried.stream()).toList());
            taken = search.taken(probed, rows == 1);
        }
        if (taken == null) {
            // Its entry would replace that of a duplicate which the build has yet to find.
            taken = search.taken(
                    carried.stream()
                            .filter(wanted -> wanted.key().entries() != null)
                            .toList(),
                    true);
        }
        if (taken != null) {
            throw taken.value().duplicate(tied.table, taken.key());
        }
    }

    /** Writes the rows' legs and the new entries, and if asked removes the old ones. */
    void writeBeside(List<Leg> rowLegs, boolean removing, SessionSettings settings) throws SQLException {
        List<Leg> legs = new ArrayList<>(rowLegs);
        legs.addAll(entries.additions());
        if (removing) {
            legs.addAll(entries.removals());
        }
        List<DuplicateSearch.Wanted> decided =
                fresh.stream().filter(wanted -> !wanted.key().needsProbe()).toList();
        // Several rows are tried again one by one, so their error need not be exact.
        boolean confirms = rows == 1 && !decided.isEmpty();
        for (int tries = 1; ; tries++) {
            try {
                running.orUndo(confirms, () -> running.scope.quietly(() -> running.scope.write(legs, settings)));
                return;
            } catch (SQLException e) {
                if (!confirms || !ErrorCode.DUPLICATE_KEY.is(e) || !isAboutEntry(e)) {
                    throw e;
                }
            }
            SQLException duplicate = search.confirm(decided);
            if (duplicate != null || tries == MOST_TRIES) {
                throw duplicate != null ? duplicate : search.contended();
            }
        }
    }

    private boolean isAboutEntry(SQLException error) {
        return tied.table.globalKeys().stream()
                .map(GlobalKey::entries)
                .anyMatch(index ->
                        index != null && String.valueOf(error.getMessage()).contains(index.name() + ".PRIMARY"));
    }
}
