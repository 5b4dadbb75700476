package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import java.util.ArrayList;
import java.util.List;

/** From an integer shard key to its shard, beside ShardingSphere's algorithms. */
public final class KeyToShard implements Benchmark {
    static final String OURS = "shard-router";
    static final List<String> ALGORITHMS = List.of("MOD", "HASH_MOD", "INLINE");
    static final List<Integer> SHARDS = List.of(4, 64, 1024, 65_536);

    /** The keys of one call, so that the call itself counts for nothing. */
    static final int BATCH = 256;

    static String entrant(String by, int shards) {
        return by + " " + shards;
    }

    @Override
    public String name() {
        return "key-to-shard";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        List<String> names = new ArrayList<>();
        SHARDS.forEach(shards -> names.add(entrant(OURS, shards)));
        ALGORITHMS.forEach(algorithm -> SHARDS.forEach(shards -> names.add(entrant(algorithm, shards))));
        return figures(Timings.measure(KeyCalls.class, Servers.scratch(), scale, Schedule.of(scale, names, 4, 7, 100)));
    }

    private static List<Figure> figures(Timings rounds) {
        List<Figure> figures = new ArrayList<>();
        int most = SHARDS.get(SHARDS.size() - 1);
        figures.add(Figure.ratio(
                "time at 65,536 shards, beside 4",
                OURS,
                rounds.nanos(entrant(OURS, most)),
                rounds.nanos(entrant(OURS, SHARDS.get(0))),
                "at most 3"));
        for (int shards : SHARDS) {
            String group = "%,d shards".formatted(shards);
            List<Double> ours = rounds.nanos(entrant(OURS, shards));
            figures.add(Figure.of(group, OURS, "ns", Timings.divided(ours, BATCH), ""));
            // To a tenth: JMH's own few objects of a turn are counted too, and spread over millions of keys.
            List<Double> bytes = rounds.bytes(entrant(OURS, shards)).stream()
                    .map(value -> Math.rint(value / BATCH * 10) / 10)
                    .toList();
            figures.add(Figure.of(group, OURS + " allocates", "bytes", bytes, "0"));
            for (String algorithm : ALGORITHMS) {
                String name = "ShardingSphere's " + algorithm + ", beside ours";
                figures.add(Figure.ratio(group, name, rounds.nanos(entrant(algorithm, shards)), ours, ""));
            }
        }
        return figures;
    }
}
