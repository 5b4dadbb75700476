package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/**
 * Whether this host does more with several MySQL instances than with one. Four shards lie on 1, 2 and 4 of them, which
 * share the same memory and commit durably. The load is {@link TpcC}'s, whose clients grow with the host's cores.
 */
public final class Instances implements Benchmark {
    private static final int POOL_MEGABYTES = 1024;
    private static final int REDO_MEGABYTES = 1024;

    private record Side(int instances, DataSource database, TpcCLoad load) {}

    @Override
    public String name() {
        return "instances";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        int clients = scale.pick(2, 8 * Runtime.getRuntime().availableProcessors());
        TpcCData data = new TpcCData(clients, 30, scale.pick(100, 500));
        Duration turn = Duration.ofMillis(scale.pick(200, 1500));
        try (Rig rig = new Rig(scale)) {
            List<Side> sides = new ArrayList<>();
            for (int instances : scale.pick(List.of(1, 2), List.of(1, 2, 4))) {
                List<LocalServer> servers = rig.servers(
                        instances,
                        List.of(
                                "innodb-buffer-pool-size=" + POOL_MEGABYTES / instances + "M",
                                "innodb-redo-log-capacity=" + REDO_MEGABYTES / instances + "M"));
                String settings = TpcCData.TABLES + "pool: {max-size: %d}".formatted(Math.max(64, 2 * clients));
                DataSource library = rig.library(rig.sharded(servers, 4, settings));
                try (Connection connection = library.getConnection()) {
                    data.create(connection);
                }
                sides.add(new Side(instances, library, new TpcCLoad(data, () -> rig.keep(library.getConnection()), 1)));
            }
            // Warms the router up.
            Rounds.interleave(scale.pick(0, 4), sides, side -> side.load().perSecond(turn));
            Rounds<Side, Double> rounds = Rounds.interleave(
                    scale.pick(1, 5), sides, side -> side.load().perSecond(turn));
            String group = "order entry, %d clients".formatted(clients);
            List<Double> one = rounds.of(sides.get(0));
            List<Figure> figures =
                    new ArrayList<>(List.of(Figure.of(group, "transactions on 1 instance", "/s", one, "")));
            for (Side side : sides) {
                TpcCLoad.requireConsistent(rig.keep(side.database().getConnection()), List.of(side.load()));
                if (side.instances() > 1) {
                    String name = "throughput on %d instances / on 1".formatted(side.instances());
                    figures.add(Figure.ratio(group, name, rounds.of(side), one, ""));
                }
            }
            return figures;
        }
    }
}
