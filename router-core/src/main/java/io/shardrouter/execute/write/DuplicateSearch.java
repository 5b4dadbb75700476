package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that have the values of others in a table's unique keys. Writers lock a row before its entries and its
 * claims, and no server sees a deadlock across servers; so a search looks before it locks, and keeps to that order.
 */
final class DuplicateSearch {
    private final TiedTable tied;
    private final Table table;
    private final RunningWrite running;

    /**
     * One row's value in one key.
     *
     * @param own where the row is to lie
     */
    record Wanted(int row, GlobalKey key, KeyValue value, Location own) {
        /** Each stands for itself, and a key is costly to compare. */
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Wanted that
                    && row == that.row
                    && value.equals(that.value)
                    && key.name().equals(that.key.name());
        }

        @Override
        public int hashCode() {
            return Long.hashCode(value.hash()) + row;
        }
    }

    /** A row that is locked. */
    record Duplicate(Wanted wanted, Location at, PlacedRow row) {}

    DuplicateSearch(TiedTable tied, RunningWrite running) {
        this.tied = tied;
        this.table = tied.table;
        this.running = running;
    }

    boolean isGlobal(GlobalKey key) {
        return !key.signature().isEmpty();
    }

    /** Where each value may be taken, by a look that locks nothing. */
    Map<Wanted, Set<Location>> look(List<Wanted> values) throws SQLException {
        Search<Wanted> search = new Search<>(running);
        for (Wanted wanted : values) {
            GlobalIndex index = wanted.key.publicIndex();
            if (index != null) {
                search.inEntries(index, wanted.value.hash(), wanted.value.entrySql(), wanted);
            } else {
                ask(search, wanted, isGlobal(wanted.key) ? running.shards() : List.of(wanted.own));
            }
        }
        Map<Wanted, Set<Location>> seen = new HashMap<>();
        search.probe()
                .forEach(hit -> seen.computeIfAbsent(hit.wanted(), any -> new LinkedHashSet<>())
                        .add(hit.at()));
        return seen;
    }

    private void ask(Search<Wanted> search, Wanted wanted, Collection<? extends Location> locations) {
        Index index = usable(wanted.key);
        locations.forEach(at -> search.inRows(at, table, index, wanted.value.condition(), wanted));
    }

    private @Nullable Index usable(GlobalKey key) {
        return table.expressions().invisible().contains(key.name()) ? null : key.index();
    }

    /** Keeps all other writers from these values until the transaction ends. Only for keys without a public index. */
    void claim(List<Wanted> values) throws SQLException {
        Map<Shard, Set<Long>> numbers = new HashMap<>();
        for (Wanted wanted : values) {
            long number = HexFormat.fromHexDigitsToLong(wanted.value.digest(), 0, 2 * Long.BYTES)
                    ^ table.name().hashCode();
            numbers.computeIfAbsent(wanted.value.shard(running.layout().shards()), any -> new TreeSet<>())
                    .add(number);
        }
        if (!numbers.isEmpty()) {
            running.scope.claim(table, numbers);
        }
    }

    /** The first of these claimed values that a row has, if any; where {@code elsewhere}, not counting its own location. */
    @Nullable
    Wanted taken(List<Wanted> claimed, boolean elsewhere) throws SQLException {
        Search<Wanted> search = new Search<>(running);
        for (Wanted wanted : claimed) {
            ask(
                    search,
                    wanted,
                    running.shards().stream()
                            .filter(shard -> !(elsewhere && shard.equals(wanted.own)))
                            .toList());
        }
        Set<Search.Hit<Wanted>> hits = search.probe();
        if (hits.stream().allMatch(Search.Hit::busy)) {
            hits = settled(hits);
        }
        Set<Wanted> found =
                hits.stream().filter(hit -> !hit.busy()).map(Search.Hit::wanted).collect(Collectors.toSet());
        return claimed.stream().filter(found::contains).findFirst().orElse(null);
    }

    /** The lock may be this transaction's own. If it is another's, that may next want the claim that this one has. */
    private Set<Search.Hit<Wanted>> settled(Set<Search.Hit<Wanted>> busy) throws SQLException {
        Search<Wanted> search = new Search<>(running);
        busy.forEach(hit -> ask(search, hit.wanted(), List.of(hit.at())));
        Set<Search.Hit<Wanted>> hits = search.lock(running.mayStartAgain() ? " FOR SHARE NOWAIT" : " FOR SHARE");
        if (hits.stream().anyMatch(Search.Hit::busy)) {
            throw contended();
        }
        return hits;
    }

    SQLException contended() {
        return ErrorCode.DEADLOCK.error(
                "Other writers keep taking a value of a unique key of %s; try restarting transaction".formatted(table));
    }

    /**
     * Locks the first row that has one of the values, and reads these columns of it.
     *
     * @param seen what a {@link #look} gave; null to lock wherever the row could be
     */
    @Nullable
    Duplicate lock(
            List<Wanted> values, @Nullable Map<Wanted, Set<Location>> seen, List<TableColumn> columns, String clause)
            throws SQLException {
        for (Wanted wanted : values) {
            GlobalIndex index = wanted.key.publicIndex();
            Collection<? extends Location> places = seen != null
                    ? seen.getOrDefault(wanted, Set.of())
                    : index != null ? List.of() : isGlobal(wanted.key) ? running.shards() : List.of(wanted.own);
            Duplicate found = null;
            for (Iterator<? extends Location> at = LockOrder.of(places).iterator(); found == null && at.hasNext(); ) {
                found = lockAt(at.next(), wanted, wanted.value.condition(), columns, clause);
            }
            if (found == null && index != null && seen == null) {
                found = lockByEntry(index, wanted, columns, clause);
            }
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** An entry that leads to no row is left from a router that lagged behind a build, and goes. */
    private @Nullable Duplicate lockByEntry(GlobalIndex index, Wanted wanted, List<TableColumn> columns, String clause)
            throws SQLException {
        KeyValue value = wanted.value;
        Search<Wanted> entry = new Search<>(running);
        entry.inEntries(index, value.hash(), value.entrySql(), wanted);
        for (Search.Hit<Wanted> owner : entry.lock(clause)) {
            for (String condition : new LinkedHashSet<>(List.of(value.condition(), value.scan()))) {
                Duplicate found = lockAt(owner.at(), wanted, condition, columns, clause);
                if (found != null) {
                    return found;
                }
            }
            running.scope.write(List.of(
                    EntryChanges.removal(index, value.shard(running.layout().shards()), value.entrySql())));
        }
        return null;
    }

    private @Nullable Duplicate lockAt(
            Location at, Wanted wanted, String condition, List<TableColumn> columns, String clause)
            throws SQLException {
        String sql = tied.select(columns, at) + Search.forcing(usable(wanted.key)) + " WHERE " + condition + " LIMIT 1"
                + clause;
        return running.read(new Leg(at, sql)).stream()
                .map(row -> new Duplicate(wanted, at, tied.rowOf(columns, row)))
                .findFirst()
                .orElse(null);
    }

    /** After an entry was in the way: MySQL's error for the first value that a row has; null if none has any more. */
    @Nullable
    SQLException confirm(List<Wanted> values) throws SQLException {
        // The entry may still be locked, so waiting for its row could deadlock with a writer that is deleting both.
        Map<Wanted, Set<Location>> seen = look(values);
        Search<Wanted> rows = new Search<>(running);
        seen.forEach((wanted, places) -> ask(rows, wanted, places));
        Set<Wanted> found = rows.peek().stream().map(Search.Hit::wanted).collect(Collectors.toSet());
        Wanted first = values.stream().filter(found::contains).findFirst().orElse(null);
        if (first == null) {
            Duplicate locked = lock(values, null, tied.needed(), " FOR SHARE");
            first = locked == null ? null : locked.wanted;
        }
        return first == null ? null : first.value.duplicate(table, first.key);
    }
}
