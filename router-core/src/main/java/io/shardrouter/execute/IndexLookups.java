package io.shardrouter.execute;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.FoundShards;
import io.shardrouter.analyze.IndexSearch;
import io.shardrouter.analyze.OneRowQuery;
import io.shardrouter.analyze.Source;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.plan.lookup.IndexLookup;
import io.shardrouter.plan.lookup.Locks;
import io.shardrouter.plan.lookup.WholeStatement;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.plan.tree.KeyLookup;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.write.WriteOnEachShard;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sql.ast.Write;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Reads global indexes for one query or write, before it runs. Blocks.
 *
 * <p>A plain read takes the entries from its own snapshot. A statement that locks must keep to the writers' order, rows
 * before entries. So it peeks at the entries, and locks the rows where they lead. A unique value whose row is locked can
 * neither move nor get another row; for any other it then locks the entries too, which also shows the rows that it missed.
 * If rows were not where it looked, it lets go and starts again: their next move may need the gaps that it has locked.
 */
public final class IndexLookups {
    /** How often it follows rows that keep moving, before it keeps its locks and waits for them. */
    private static final int MOST_TRIES = 50;

    private final Analysis analysis;
    private final Bindings bindings;
    private final ShardMap shards;
    private final Scope scope;
    private final IndexAccess indexes;

    /** One for which a peek has just found no entry. */
    private @Nullable IndexLookup absent;

    /** {@code places} are in the shard map. */
    private record Owners(BitSet places, int entries) {}

    public IndexLookups(Analysis analysis, Bindings bindings, Scope scope) {
        this.analysis = analysis;
        this.bindings = bindings;
        this.shards = bindings.layout().shards();
        this.scope = scope;
        this.indexes = scope.indexes();
    }

    /** The statement's bindings, or ones in which sources have only the shards of their entries. */
    Bindings narrow() throws SQLException {
        if (analysis.searches().isEmpty() || !indexes.isOpen()) {
            return bindings;
        }
        Map<Source, BitSet> found =
                find(indexes.loading(() -> IndexLookup.of(analysis, bindings, indexes.isolation())));
        if (found.isEmpty()) {
            return bindings;
        }
        scope.report().byIndex();
        return bindings.with(new FoundShards(found));
    }

    /** The same for a write with this tree. */
    public Bindings narrowWrite(Operator tree) throws SQLException {
        return indexes.loading(() -> IndexLookup.mayPrecede(tree, analysis, bindings, scope.locksGaps()))
                ? narrow()
                : bindings;
    }

    /** The places in the shard map that have rows with the values which a join looks up; null if any may. */
    @Nullable
    BitSet forJoin(KeyLookup join, List<byte[]> values, Remote query) throws SQLException {
        IndexLookup lookup = indexes.loading(() ->
                        Optional.ofNullable(IndexLookup.ofJoin(join, values, query, bindings, indexes.isolation())))
                .orElse(null);
        return lookup == null ? null : find(List.of(lookup)).get(lookup.source());
    }

    /** Null if it cannot be made, or would spare no shard. */
    @Nullable
    IndexLookup lookupFor(IndexSearch search) throws SQLException {
        return !indexes.isOpen()
                ? null
                : indexes.loading(() ->
                                Optional.ofNullable(IndexLookup.of(search, analysis, bindings, indexes.isolation())))
                        .orElse(null);
    }

    /**
     * Runs a locking read by a unique value where its entry leads. If it has a result there, the row is locked, and the
     * entry needs no lock. Null otherwise.
     */
    @Nullable
    Rows lockOneRow(ReadPlanner.Use use) throws SQLException {
        OneRowQuery query = analysis.oneRow();
        IndexLookup lookup = query != null && query.showsRow() && WholeStatement.canBeLeg(analysis, bindings, use)
                ? lookupFor(query.search())
                : null;
        Shard shard = lookup == null || lookup.locks() == Locks.NONE ? null : peekAtOne(lookup);
        if (shard == null) {
            return null;
        }
        IndexAccess.Trial trial = indexes.beginTrial();
        List<Warnings> raised = new ArrayList<>();
        List<Leg> leg = List.of(new Leg(shard, analysis.sql(bindings, shard, true)));
        Rows rows = StartedRows.unlessEmpty(scope.report()
                .diverting(raised::add, () -> scope.spool(scope.read(leg).get(0))));
        if (rows != null) {
            raised.forEach(scope.report()::collect);
            scope.report().byIndex();
        } else {
            trial.letGo();
        }
        return rows;
    }

    /** Null unless all that a write matches goes with one row, which a unique value finds. */
    public @Nullable IndexLookup forOneRow(WriteOnEachShard write) throws SQLException {
        if (analysis.statement() instanceof Write.Insert
                || write.anchor().nullable()
                || analysis.traits().setsLastInsertId()) {
            return null;
        }
        for (IndexSearch search : analysis.searches()) {
            if (search.source() == write.anchor() && search.findsOneRow()) {
                return lookupFor(search);
            }
        }
        return null;
    }

    /** Runs such a write where its row seems to be. Null if it has matched nothing there, and so changed nothing. */
    public @Nullable Outcome writeOneRow(IndexLookup lookup, SqlTemplate write) throws SQLException {
        // In a transaction, a wrong guess would keep a gap locked.
        boolean alone = indexes.mayWriteAlone();
        OptionalLong last = alone ? indexes.lastOwner(lookup.values().get(0)) : OptionalLong.empty();
        Shard tried = last.isPresent() ? shards.shardOf(last.getAsLong()) : null;
        Outcome outcome = tried == null ? null : indexes.writeAlone(new Leg(tried, write.at(tried)));
        Shard shard = outcome != null ? null : peekAtOne(lookup);
        if (shard == null || shard.equals(tried)) {
            return outcome;
        }
        Leg leg = new Leg(shard, write.at(shard));
        if (alone) {
            return indexes.writeAlone(leg);
        }
        IndexAccess.Trial trial = indexes.beginTrial();
        List<Warnings> raised = new ArrayList<>();
        outcome = scope.report()
                .diverting(raised::add, () -> scope.write(List.of(leg)))
                .get(0);
        if (!outcome.foundRows()) {
            trial.letGo();
            return null;
        }
        raised.forEach(scope.report()::collect);
        return outcome;
    }

    /** At least one place for each source that it can narrow. */
    private Map<Source, BitSet> find(List<IndexLookup> lookups) throws SQLException {
        Map<Source, BitSet> found = new HashMap<>();
        Map<Source, List<Rows>> plain = new HashMap<>();
        List<IndexLookup> unlocked =
                lookups.stream().filter(lookup -> lookup.locks() == Locks.NONE).toList();
        if (!unlocked.isEmpty() && indexes.plainEntries() == IndexAccess.PlainEntries.EXACT) {
            List<List<Leg>> legs = unlocked.stream()
                    .map(lookup -> lookup.entries(shards, Locks.NONE))
                    .toList();
            indexes.expectFurtherLegs();
            List<Rows> answers = read(legs.stream().flatMap(List::stream).toList());
            for (int i = 0, from = 0; i < legs.size(); from += legs.get(i).size(), i++) {
                plain.put(
                        unlocked.get(i).source(),
                        answers.subList(from, from + legs.get(i).size()));
            }
        }
        for (IndexLookup lookup : lookups) {
            List<Rows> answers = plain.get(lookup.source());
            BitSet places = answers != null
                    ? placesOf(lookup, owners(lookup, answers))
                    : lookup.locks() == Locks.NONE ? null : lock(lookup);
            if (places != null) {
                found.put(lookup.source(), places);
            }
        }
        return indexes.isOpen() ? found : Map.of();
    }

    /** Where there is no row, the statement runs beside the entries, on a connection that it has already. */
    private @Nullable BitSet placesOf(IndexLookup lookup, @Nullable Owners owners) {
        if (owners == null) {
            return null;
        }
        BitSet places = (BitSet) owners.places.clone();
        places.or(lookup.byShardKey());
        if (places.isEmpty()) {
            places.set(shards.indexOf(KeyHash.ofInteger(lookup.values().get(0).hash())));
        }
        return places;
    }

    /** Null if the entries are too many. */
    private @Nullable BitSet lock(IndexLookup lookup) throws SQLException {
        IndexAccess.Trial trial = indexes.beginTrial();
        Owners seen = lookup.equals(absent) ? new Owners(new BitSet(), 0) : peek(lookup);
        Owners missed = null;
        for (int tries = 1; seen != null; tries++) {
            // Also where there is no entry: the statement must not come to wait for a row while it holds the entry's
            // gap.
            BitSet locked = Objects.requireNonNull(placesOf(lookup, seen));
            long rows = Executor.sum(
                    lookup.rows(locked.stream().mapToObj(shards.shards()::get).toList()), scope);
            if (lookup.isUnique() && rows == lookup.values().size()) {
                return locked;
            }
            // Entries that lead to no row twice are left over, or another value's.
            if (rows >= seen.entries || seen.equals(missed) || tries == MOST_TRIES) {
                Owners held = owners(lookup, read(lookup.entries(shards, lookup.locks())));
                if (held == null) {
                    return null;
                }
                int asked = locked.cardinality();
                locked.or(held.places);
                if (locked.cardinality() == asked || tries == MOST_TRIES) {
                    return locked;
                }
            }
            missed = seen;
            trial.letGo();
            seen = peek(lookup);
        }
        return null;
    }

    /** The shard that the newest entry of a unique value leads to, committed or not; null unless there is just one. */
    private @Nullable Shard peekAtOne(IndexLookup lookup) throws SQLException {
        Owners seen = peek(lookup);
        absent = seen != null && seen.entries == 0 ? lookup : null;
        return seen == null || seen.entries != 1 ? null : shards.shards().get(seen.places.nextSetBit(0));
    }

    private @Nullable Owners peek(IndexLookup lookup) throws SQLException {
        return scope.peeking(() -> Optional.ofNullable(owners(lookup, read(lookup.entries(shards, Locks.NONE)))))
                .orElse(null);
    }

    private List<Rows> read(List<Leg> legs) throws SQLException {
        return scope.quietly(() -> scope.read(legs));
    }

    /** Null if they are too many. */
    private @Nullable Owners owners(IndexLookup lookup, List<Rows> answers) throws SQLException {
        BitSet places = new BitSet();
        int entries = 0;
        long owner = 0;
        boolean complete = true;
        for (Rows answer : answers) {
            List<byte[][]> rows = answer.toList();
            complete &= rows.size() <= IndexLookup.MOST_ENTRIES;
            entries += rows.size();
            for (byte[][] row : rows) {
                owner = ownerOf(row);
                places.set(shards.indexOf(owner));
            }
        }
        if (lookup.values().size() == 1 && lookup.isUnique()) {
            indexes.remember(lookup.values().get(0), entries == 1 ? OptionalLong.of(owner) : OptionalLong.empty());
        }
        return complete ? new Owners(places, entries) : null;
    }

    static long ownerOf(byte[][] entry) {
        return Long.parseUnsignedLong(new String(entry[0], StandardCharsets.US_ASCII));
    }
}
