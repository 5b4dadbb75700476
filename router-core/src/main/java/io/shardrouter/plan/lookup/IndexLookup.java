package io.shardrouter.plan.lookup;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.IndexSearch;
import io.shardrouter.analyze.KeyConstraint;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.lock.LockingSteps;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.KeyLookup;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.plan.write.WriteOnEachShard;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Value;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the shards on which one source has rows with certain values. The values decide, so it is not cached. Whatever makes
 * one may throw {@link NotLoaded}.
 *
 * @param byShardKey the places in the shard map of further rows, which conditions on the shard key ask for
 */
public record IndexLookup(Source source, Locks locks, List<Sought> values, BitSet byShardKey) {
    /** So many rows lie on all shards anyway. */
    public static final int MOST_ENTRIES = 1000;

    /** Those that are worth making before a statement runs. */
    public static List<IndexLookup> of(Analysis analysis, Bindings bindings, Locks.Isolation isolation) {
        List<IndexLookup> lookups = new ArrayList<>(1);
        for (IndexSearch search : analysis.searches()) {
            IndexLookup lookup = of(search, analysis, bindings, isolation);
            if (lookup != null) {
                lookups.add(lookup);
            }
        }
        return lookups;
    }

    /** Whether a plain read in autocommit mode would begin with one. */
    public static boolean precedes(Plan.Spread query) {
        return !query.analysis().searches().isEmpty()
                && !of(query.analysis(), query.bindings(), new Locks.Isolation(true, false))
                        .isEmpty();
    }

    /** Whether a write has its own. Any other chooses its rows by a query, which has them instead. */
    public static boolean mayPrecede(Operator write, Analysis analysis, Bindings bindings, boolean locksGaps) {
        return !analysis.searches().isEmpty()
                && (write instanceof WriteOnEachShard
                        || !LockingSteps.of(analysis, bindings, locksGaps)
                                .pins()
                                .isEmpty());
    }

    /** Null if it cannot be made, or would spare no shard. */
    public static @Nullable IndexLookup of(
            IndexSearch search, Analysis analysis, Bindings bindings, Locks.Isolation isolation) {
        Source source = search.source();
        Locks locks = Locks.of(source, analysis, isolation);
        if (locks == null) {
            return null;
        }
        Map<String, Sought> values = new LinkedHashMap<>();
        BitSet byShardKey = new BitSet();
        for (IndexSearch.Term term : search.terms()) {
            if (!add(term, source.table(), bindings, values, byShardKey)) {
                return null;
            }
        }
        return new IndexLookup(source, locks, List.copyOf(values.values()), byShardKey)
                .ifWorthwhile(
                        shardsByKey(source, analysis, bindings),
                        bindings.layout().shards());
    }

    private static int shardsByKey(Source source, Analysis analysis, Bindings bindings) {
        for (Analysis.Pin pin : analysis.pins()) {
            if (pin.source() == source) {
                return pin.places(bindings).cardinality();
            }
        }
        throw new IllegalArgumentException(source + " is not sharded");
    }

    /** False if the term's rows may lie anywhere. */
    private static boolean add(
            IndexSearch.Term term, Table table, Bindings bindings, Map<String, Sought> into, BitSet byShardKey) {
        GlobalKey key = term.key();
        List<Value> values = new ArrayList<>(term.values().size());
        List<String> literals = new ArrayList<>(term.values().size());
        for (KeyConstraint.Given given : term.values()) {
            TableColumn column = key == null
                    ? table.shardKey()
                    : Objects.requireNonNull(key.parts().get(values.size()).column());
            Value value = bindings.keyValue(given.value(), column);
            if (value instanceof Value.Null && !given.findsNull()) {
                return true;
            }
            values.add(value);
            // Only this session knows its LAST_INSERT_ID().
            literals.add(
                    value instanceof Value.Int number
                            ? Long.toString(number.value())
                            : bindings.tokens()
                                    .splicer()
                                    .inline(bindings.parameters())
                                    .render(given.value()));
        }
        if (key == null) {
            OptionalLong hash = values.get(0) instanceof Value.Null
                    ? OptionalLong.empty()
                    : table.hasher().forLookup(values.get(0));
            hash.ifPresent(known -> byShardKey.set(bindings.layout().shards().indexOf(known)));
            return hash.isPresent();
        }
        Sought sought = Sought.of(key, values, literals);
        if (sought != null) {
            into.putIfAbsent(key.name() + " " + sought.rows(), sought);
        }
        return sought != null;
    }

    /**
     * For the values that a join looks up with a query. Null if it cannot be made, or would spare no
     * shard.
     */
    public static @Nullable IndexLookup ofJoin(
            KeyLookup join, List<byte[]> stored, Remote query, Bindings bindings, Locks.Isolation isolation) {
        KeyLookup.Indexed indexed = Objects.requireNonNull(join.indexed());
        Locks locks = Locks.of(indexed.source(), query.targets().analysis(), isolation);
        if (locks == null) {
            return null;
        }
        Transfer transfer = Transfer.of(join.type());
        List<Sought> values = new ArrayList<>();
        for (byte[] value : stored) {
            Sought sought =
                    Sought.of(indexed.key(), List.of(valueOf(value, join.type())), List.of(transfer.literal(value)));
            if (sought == null) {
                return null;
            }
            values.add(sought);
        }
        return new IndexLookup(indexed.source(), locks, values, new BitSet())
                .ifWorthwhile(
                        query.targets().locations(bindings).size(),
                        bindings.layout().shards());
    }

    /** A join looks up only values that MySQL compares with the column as they are. */
    private static Value valueOf(byte[] stored, TableColumn type) {
        if (type.isText() || type.isBinary()) {
            return new Value.Bytes(stored);
        }
        String text = new String(stored, StandardCharsets.US_ASCII);
        return type.integerBits() > 0 || type.dataType().equals("decimal")
                ? new Value.Decimal(new BigDecimal(text))
                : new Value.Text(text);
    }

    private @Nullable IndexLookup ifWorthwhile(int shardsOtherwise, ShardMap shards) {
        // It would lock all rows with a value, where the statement stops at its first ones.
        boolean locksMore = locks == Locks.EXCLUSIVE && source.block().limit() != null && !isUnique();
        boolean spares = values.size() < shardsOtherwise || byShard(shards).size() < shardsOtherwise;
        return values.isEmpty() || locksMore || !spares ? null : this;
    }

    /** Whether each of its values has one row at most. */
    public boolean isUnique() {
        return values.stream().allMatch(value -> value.key().unique());
    }

    private Map<Shard, List<Sought>> byShard(ShardMap shards) {
        Map<Shard, List<Sought>> byShard = new LinkedHashMap<>();
        values.forEach(value -> byShard.computeIfAbsent(value.shard(shards), shard -> new ArrayList<>())
                .add(value));
        return byShard;
    }

    private static Collection<List<Sought>> byKey(List<Sought> some) {
        return some.stream()
                .collect(Collectors.groupingBy(value -> value.key().name(), TreeMap::new, Collectors.toList()))
                .values();
    }

    /** Each gives the owners of entries, as digits; more than {@link #MOST_ENTRIES} rows are not all. */
    public List<Leg> entries(ShardMap shards, Locks taking) {
        Map<Shard, List<Sought>> byShard = byShard(shards);
        List<Leg> legs = new ArrayList<>();
        for (Shard shard : LockOrder.of(byShard.keySet())) {
            for (List<Sought> ofKey : byKey(Objects.requireNonNull(byShard.get(shard)))) {
                legs.add(new Leg(
                        shard,
                        "SELECT CAST(owner AS BINARY) FROM "
                                + ofKey.get(0).index().at(shard) + " FORCE INDEX (PRIMARY) WHERE "
                                + anyOf(ofKey, Sought::entries) + " LIMIT " + (MOST_ENTRIES + 1) + taking.sql));
            }
        }
        return legs;
    }

    /** Each counts, and locks, the rows that a shard has with the values of one key. */
    public List<Leg> rows(Collection<Shard> shards) {
        List<Leg> legs = new ArrayList<>();
        for (Shard shard : LockOrder.of(shards)) {
            for (List<Sought> ofKey : byKey(values)) {
                legs.add(new Leg(
                        shard,
                        "SELECT CAST(COUNT(" + counted(ofKey.get(0).key()) + ") AS BINARY) FROM "
                                + Quote.name(shard.schema(), source.table().name()) + " WHERE "
                                + anyOf(ofKey, Sought::rows) + locks.sql));
            }
        }
        return legs;
    }

    /** If the index has all that a query needs, InnoDB takes no shared lock on the row itself. */
    private String counted(GlobalKey key) {
        Index primary = source.table().primaryKey();
        return source.table().columns().stream()
                .filter(column -> locks == Locks.SHARED
                        && !column.generated()
                        && !key.index().covers(column.name())
                        && (primary == null || !primary.covers(column.name())))
                .min(Comparator.comparing(column -> !ColumnTypes.isShort(column)))
                .map(column -> "ISNULL(LENGTH(" + Quote.name(column.name()) + "))")
                .orElse("*");
    }

    private static String anyOf(List<Sought> some, Function<Sought, String> condition) {
        return some.stream().map(condition).collect(Collectors.joining(" OR "));
    }

    public Step step(ShardMap shards) {
        return Step.at(
                locks == Locks.NONE ? "find in global index" : "find in global index, and lock",
                LockOrder.of(byShard(shards).keySet()),
                Quote.name(source.alias()) + ": " + anyOf(values, Sought::rows) + locks.sql);
    }
}
