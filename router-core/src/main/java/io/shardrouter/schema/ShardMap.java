package io.shardrouter.schema;

import java.util.Comparator;
import java.util.List;

/** The shards of one version, which cover the key space without gap or overlap. Immutable. */
public final class ShardMap {
    private final long version;
    private final List<Shard> shards;
    /** The same. A list's cast would read the shard itself, which in a large map is seldom in the CPU's cache. */
    private final Shard[] owners;

    private final long[] lastHashes;
    /** For each value of a hash's top bits, the first shard that can own it. This keeps the search short. */
    private final int[] firstCandidates;

    private final int shift;
    private final List<String> replicaSets;

    public ShardMap(long version, List<Shard> shards) {
        this.version = version;
        this.shards = shards.stream()
                .sorted(Comparator.comparing(shard -> shard.range().first(), Long::compareUnsigned))
                .toList();
        requireCover(this.shards);
        replicaSets = this.shards.stream().map(Shard::replicaSet).distinct().toList();
        owners = this.shards.toArray(new Shard[0]);
        lastHashes =
                this.shards.stream().mapToLong(shard -> shard.range().last()).toArray();
        shift = Long.numberOfLeadingZeros(lastHashes.length);
        int buckets = 1 << (Long.SIZE - shift);
        firstCandidates = new int[buckets + 1];
        int index = 0;
        for (int bucket = 0; bucket < buckets; bucket++) {
            while (Long.compareUnsigned(lastHashes[index], (long) bucket << shift) < 0) {
                index++;
            }
            firstCandidates[bucket] = index;
        }
        firstCandidates[buckets] = lastHashes.length - 1;
    }

    public long version() {
        return version;
    }

    /** In the order of their ranges. */
    public List<Shard> shards() {
        return shards;
    }

    /** Those that have a shard. */
    public List<String> replicaSets() {
        return replicaSets;
    }

    public boolean contains(Shard shard) {
        return shardOf(shard.range().first()).equals(shard);
    }

    public Shard shardOf(long hash) {
        return owners[indexOf(hash)];
    }

    /** The owner's place in {@link #shards()}. */
    public int indexOf(long hash) {
        int bucket = (int) (hash >>> shift);
        int low = firstCandidates[bucket];
        int high = firstCandidates[bucket + 1];
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Long.compareUnsigned(lastHashes[middle], hash) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private static void requireCover(List<Shard> shards) {
        long next = 0;
        boolean complete = false;
        for (Shard shard : shards) {
            if (complete || shard.range().first() != next) {
                throw new IllegalArgumentException(
                        "The shard map has a gap or an overlap before " + shard.name() + ".");
            }
            next = shard.range().last() + 1;
            complete = next == 0;
        }
        if (!complete) {
            throw new IllegalArgumentException("The shard map does not reach the end of the key space.");
        }
    }
}
