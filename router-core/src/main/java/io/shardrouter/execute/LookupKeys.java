package io.shardrouter.execute;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.IndexSearch;
import io.shardrouter.memory.Work;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.tree.KeyLookup;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Value;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The distinct values that pass by in one gathered column, for as long as asking for them beats reading everything. */
final class LookupKeys {
    /** The keys in one leg; MySQL's range optimizer gives up on lists a few times as long. */
    private static final int BATCH = 5_000;

    private static final int FEW = 20;
    private static final int MAX_KEYS = 100_000;
    private static final int MAX_BYTES = 1 << 20;
    /** For a key in the set and as a literal; each of its bytes is in these, in hexadecimal, and in a leg. */
    private static final int BYTES_PER_KEY = 160;

    private static final int COPIES = 6;

    private final TableColumn source;
    private final int column;
    /** One character for each byte. */
    private final Set<String> keys = new LinkedHashSet<>();

    private final Work memory;
    private long bytes;
    private boolean overflowed;

    LookupKeys(KeyLookup lookup, Work memory) {
        this.memory = memory;
        this.source = lookup.type();
        this.column = lookup.column();
    }

    void add(byte[][] row) throws SQLException {
        byte[] value = row[column];
        if (value == null || overflowed) {
            return;
        }
        if (value.length > MAX_BYTES || keys.add(new String(value, StandardCharsets.ISO_8859_1))) {
            bytes += value.length;
            long needed = (long) BYTES_PER_KEY * keys.size() + COPIES * bytes;
            if (keys.size() > MAX_KEYS || bytes > MAX_BYTES) {
                overflowed = true;
                clear();
            } else if (needed > memory.bytes()) {
                memory.require(needed + needed / 4);
            }
        }
    }

    void clear() {
        keys.clear();
        memory.release();
    }

    int size() {
        return keys.size();
    }

    boolean isComplete() {
        return !overflowed;
    }

    boolean areFew() {
        return keys.size() <= FEW;
    }

    boolean fitEveryLeg() {
        return keys.size() <= 4 * BATCH;
    }

    /** A further condition for a leg of another lookup. Unless it is short, no index sees it: ranges would multiply. */
    String condition(KeyLookup lookup) {
        Transfer transfer = Transfer.of(source);
        String in = in(
                lookup,
                keys.stream()
                        .map(key -> transfer.literal(key.getBytes(StandardCharsets.ISO_8859_1)))
                        .toList());
        return areFew() ? " AND " + in : " AND IF(" + in + ", TRUE, FALSE)";
    }

    private static String in(KeyLookup lookup, List<String> literals) {
        return lookup.columnSql() + " IN (" + String.join(",", literals) + ")";
    }

    /** In each round, every shard that owns keys is asked for one batch of them. There is at least one round. */
    List<List<Leg>> rounds(Remote remote, KeyLookup lookup, String conditions, Bindings bindings, Scope scope)
            throws SQLException {
        Remote.Bound query = remote.bind(bindings);
        ShardMap shards = bindings.layout().shards();
        if (overflowed) {
            return List.of(query.legs(conditions));
        }
        Transfer transfer = Transfer.of(source);
        Map<Location, List<String>> owned = new LinkedHashMap<>();
        query.locations().forEach(location -> owned.put(location, new ArrayList<>()));
        BitSet indexed = placesInIndex(remote, lookup, bindings, scope);
        if (indexed != null) {
            owned.keySet()
                    .retainAll(indexed.stream().mapToObj(shards.shards()::get).collect(Collectors.toSet()));
        }
        List<String> everywhere = new ArrayList<>();
        for (String key : keys) {
            byte[] value = key.getBytes(StandardCharsets.ISO_8859_1);
            Location owner = ownerOf(value, lookup.owner(), shards);
            List<String> literals = owner == null ? everywhere : owned.get(owner);
            if (literals != null) {
                literals.add(transfer.literal(value));
            }
        }
        List<List<Leg>> rounds = new ArrayList<>();
        int size = lookup.batches() ? BATCH : MAX_KEYS;
        owned.forEach((location, literals) -> {
            literals.addAll(everywhere);
            for (int from = 0; from < literals.size(); from += size) {
                if (from / size == rounds.size()) {
                    rounds.add(new ArrayList<>());
                }
                List<String> batch = literals.subList(from, Math.min(from + size, literals.size()));
                rounds.get(from / size).add(query.leg(location, conditions + " AND " + in(lookup, batch)));
            }
            literals.clear();
        });
        return rounds.isEmpty() ? withoutRows(query) : rounds;
    }

    /** The places in the shard map at which a global index finds the keys; null where none can tell. */
    private @Nullable BitSet placesInIndex(Remote remote, KeyLookup join, Bindings bindings, Scope scope)
            throws SQLException {
        if (join.indexed() == null
                || keys.size() > IndexSearch.MOST_TERMS
                || !scope.indexes().isOpen()) {
            return null;
        }
        List<byte[]> values = keys.stream()
                .map(key -> key.getBytes(StandardCharsets.ISO_8859_1))
                .toList();
        return new IndexLookups(remote.targets().analysis(), bindings, scope).forJoin(join, values, remote);
    }

    /** A query that can find nothing still has its columns, and MySQL may still object to one of its values. */
    static List<List<Leg>> withoutRows(Remote.Bound query) {
        return List.of(List.of(query.leg(query.locations().get(0), " AND FALSE")));
    }

    /** Null where any shard may have the value. */
    private @Nullable Location ownerOf(byte[] value, @Nullable KeyHasher owner, ShardMap shards) throws SQLException {
        if (owner == null) {
            return null;
        }
        OptionalLong hash = source.integerBits() > 0
                ? OptionalLong.of(owner.ofStored(value))
                : NotLoaded.loading(() -> owner.forLookup(new Value.Bytes(value)));
        return hash.isPresent() ? shards.shardOf(hash.getAsLong()) : null;
    }
}
