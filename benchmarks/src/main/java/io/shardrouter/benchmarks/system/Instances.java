package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.local.LocalServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Whether this host does more with several MySQL instances than with one. Four shards lie on 1, 2 and 4 of them, which
 * share the same memory and commit durably. Clients and stores grow with the host's cores.
 */
public final class Instances implements Benchmark {
    private static final int POOL_MEGABYTES = 1024;
    private static final int REDO_MEGABYTES = 1024;

    private final AtomicLong seeds = new AtomicLong();

    private record Side(int instances, OrderEntry stores) {}

    @Override
    public String name() {
        return "instances";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        int clients = scale.pick(2, 8 * Runtime.getRuntime().availableProcessors());
        Duration turn = Duration.ofMillis(scale.pick(200, 1500));
        try (Rig rig = new Rig(scale)) {
            List<Side> sides = new ArrayList<>();
            for (int instances : scale.pick(List.of(1, 2), List.of(1, 2, 4))) {
                List<LocalServer> servers = rig.servers(
                        instances,
                        List.of(
                                "innodb-buffer-pool-size=" + POOL_MEGABYTES / instances + "M",
                                "innodb-redo-log-capacity=" + REDO_MEGABYTES / instances + "M"));
                String settings = OrderEntry.TABLES + "pool: {max-size: %d}".formatted(Math.max(64, 2 * clients));
                sides.add(new Side(
                        instances, new OrderEntry(rig.library(rig.sharded(servers, 4, settings)), 4 * clients)));
            }
            // Warms the router up.
            Rounds.interleave(scale.pick(0, 4), sides, side -> perSecond(side, clients, turn));
            Rounds<Side, Double> rounds =
                    Rounds.interleave(scale.pick(1, 5), sides, side -> perSecond(side, clients, turn));
            String group = "order entry, %d clients".formatted(clients);
            List<Double> one = rounds.of(sides.get(0));
            List<Figure> figures =
                    new ArrayList<>(List.of(Figure.of(group, "transactions on 1 instance", "/s", one, "")));
            for (Side side : sides) {
                side.stores().requireBalanced();
                if (side.instances() > 1) {
                    String name = "throughput on %d instances / on 1".formatted(side.instances());
                    figures.add(Figure.ratio(group, name, rounds.of(side), one, ""));
                }
            }
            return figures;
        }
    }

    private double perSecond(Side side, int clients, Duration turn) throws Exception {
        long start = System.nanoTime();
        List<Integer> done = Parallel.run(clients, client -> {
            Random random = new Random(seeds.incrementAndGet());
            int transactions = 0;
            do {
                side.stores().transact(random);
                transactions++;
            } while (System.nanoTime() - start < turn.toNanos());
            return transactions;
        });
        return done.stream().mapToInt(Integer::intValue).sum() / Rounds.secondsSince(start);
    }
}
