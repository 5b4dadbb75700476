package io.shardrouter.benchmarks;

import io.shardrouter.shard.KeyHasher;
import io.shardrouter.shard.KeyRange;
import io.shardrouter.shard.Shard;
import io.shardrouter.shard.ShardMap;
import io.shardrouter.sql.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** From an integer shard key to its shard: the hash, and the search in the shard map. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(2)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class KeyToShard {
    /** Enough to reach most of the largest map, so that its cache misses count. */
    private static final int KEYS = 1 << 17;

    @Param({"4", "64", "1024", "65536"})
    public int shards = 4;

    private final KeyHasher hasher = KeyHasher.integer(Long.SIZE, false, false);
    private final Value[] keys = new Value[KEYS];
    private ShardMap map = evenMap(1);
    private int next;

    @Setup
    public void prepare() {
        map = evenMap(shards);
        Random random = new Random(1);
        Arrays.setAll(keys, i -> new Value.Int(random.nextInt(1_000_000_000)));
        for (Value key : keys) {
            if (!integerKey().range().contains(hasher.forLookup(key).orElseThrow())) {
                throw new IllegalStateException(key + " went to a shard that does not own it.");
            }
        }
    }

    @Benchmark
    public Shard integerKey() {
        return map.shardOf(hasher.forLookup(keys[next++ & (KEYS - 1)]).orElseThrow());
    }

    private static ShardMap evenMap(int count) {
        List<Shard> all = new ArrayList<>();
        for (KeyRange range : KeyRange.ALL.divide(count)) {
            String name = "s" + (all.size() + 1);
            all.add(new Shard(name, range, "one", "shop__" + name));
        }
        return new ShardMap(1, all);
    }
}
