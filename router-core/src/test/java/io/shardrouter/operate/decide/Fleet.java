package io.shardrouter.operate.decide;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Budget;
import io.shardrouter.operate.measure.Growth;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.operate.measure.Vitals;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Topology.ServerStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Builds situations for the planner, in which a shard may hold 100 GB. Sizes are in GB. */
final class Fleet {
    static final long GB = 1L << 30;

    private final Thresholds bounds;
    private final Map<String, List<Usage.OfServer>> sets = new LinkedHashMap<>();
    private final List<Usage.OfShard> shards = new ArrayList<>();
    private final Map<String, Long> keys = new HashMap<>();
    private final List<PlannedJob> underWay = new ArrayList<>();
    private List<Usage.OfTable> homeTables = List.of();
    private int fewestShards = 1;

    Fleet(int serverLimit) {
        bounds = new Thresholds(
                new Budget(100 * GB, Duration.ofSeconds(serverLimit), 8 * GB, 0.99, Duration.ofMinutes(1), true), 0);
    }

    static Vitals vitals(long pool, boolean starved, double selectSeconds) {
        Vitals.Storage storage = new Vitals.Storage(0.2, 0);
        return new Vitals(
                8,
                300,
                selectSeconds,
                new Vitals.Memory(pool * GB, starved ? 0.9 : 1, 0, starved, starved, null),
                storage,
                storage);
    }

    static Usage.OfServer server(String role, String host, String zone, Vitals vitals) {
        ServerStatus status = new ServerStatus("", new Server(host, 3306, zone), role, Duration.ZERO, Duration.ZERO);
        return new Usage.OfServer(status, host, role.equals("down") ? null : vitals);
    }

    /** Healthy ones, each on two hosts of its own. */
    Fleet sets(String... names) {
        for (String name : names) {
            set(name, name, vitals(64, false, 0));
        }
        return this;
    }

    Fleet set(String name, String hosts, Vitals vitals) {
        return set(name, server("primary", hosts + "-a", "a", vitals), server("replica", hosts + "-b", "b", vitals));
    }

    Fleet set(String name, Usage.OfServer... servers) {
        sets.put(name, List.of(servers));
        return this;
    }

    /** They are named s1, s2 and so on, and have no history. */
    Fleet shards(String set, double... sizes) {
        for (double size : sizes) {
            shard(set, size, 0, Growth.UNKNOWN, 0);
        }
        return this;
    }

    Fleet growing(String set, double size, double perDay, double observedDays) {
        return shard(set, size, 0, new Growth(perDay * GB, observedDays, (long) (size * GB)), 0);
    }

    Fleet shard(String set, double size, double fixed, Growth growth, double load) {
        return shard("s" + (shards.size() + 1), set, (long) (size * GB), (long) (fixed * GB), growth, load);
    }

    Fleet shard(String name, String set, long bytes, long fixed, Growth growth, double load) {
        shards.add(new Usage.OfShard(
                new Shard(name, KeyRange.ALL, set, name), true, bytes, fixed, growth, load, List.of()));
        return this;
    }

    Fleet key(String shard, long size) {
        keys.put(shard, size * GB);
        return this;
    }

    /** On the first set. */
    Fleet home(long size) {
        homeTables = List.of(new Usage.OfTable("log", size * GB, size * GB, 1, Growth.UNKNOWN, 3));
        return this;
    }

    Fleet underWay(PlannedJob step) {
        underWay.add(step);
        return this;
    }

    Fleet fewestShards(int count) {
        fewestShards = count;
        return this;
    }

    Situation situation() {
        Map<String, List<Usage.OfShard>> held = shards.stream()
                .collect(Collectors.groupingBy(shard -> shard.shard().replicaSet()));
        List<Usage.OfSet> all = new ArrayList<>();
        sets.forEach((name, servers) -> {
            List<Usage.OfShard> own = held.getOrDefault(name, List.of());
            List<Usage.OfTable> home = all.isEmpty() ? homeTables : List.of();
            all.add(new Usage.OfSet(
                    name,
                    servers.stream().map(Usage.OfServer::vitals).anyMatch(Objects::nonNull),
                    own.stream().mapToLong(Usage.OfShard::bytes).sum()
                            + home.stream().mapToLong(Usage.OfTable::bytes).sum(),
                    own.stream().map(Usage.OfShard::growth).reduce(Growth.UNKNOWN, Growth::plus),
                    home,
                    servers));
        });
        return new Situation(bounds, new Usage(shards, all, List.of()), keys, underWay, fewestShards);
    }
}
