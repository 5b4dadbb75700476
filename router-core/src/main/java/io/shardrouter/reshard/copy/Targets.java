package io.shardrouter.reshard.copy;

import io.shardrouter.shard.Shard;
import java.util.Comparator;
import java.util.List;

/** The shards that rows go to, numbered in the order of their ranges. */
final class Targets {
    final List<Shard> shards;

    /** Sorted, so that all threads lock them in one order. */
    final List<String> replicaSets;

    Targets(List<Shard> unsorted) {
        Comparator<Shard> byRange = Comparator.comparing(shard -> shard.range().first(), Long::compareUnsigned);
        shards = unsorted.stream().sorted(byRange).toList();
        replicaSets = shards.stream().map(Shard::replicaSet).distinct().sorted().toList();
    }

    /** The number of the shard that owns the hash, or -1. */
    int owner(long hash) {
        int low = 0;
        int high = shards.size() - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Long.compareUnsigned(shards.get(middle).range().last(), hash) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return shards.get(low).range().contains(hash) ? low : -1;
    }
}
