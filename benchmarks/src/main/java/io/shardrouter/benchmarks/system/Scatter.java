package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.system.Sysbench.Result;
import io.shardrouter.local.LocalServer;
import java.util.ArrayList;
import java.util.List;

/**
 * sysbench's transactions, and their four range queries alone, through proxies with ever more shards, beside one MySQL.
 * A range of hashed keys lies on all shards. They are all on the one server, so that they add work and no capacity.
 */
public final class Scatter implements Benchmark {
    private static final int CLIENTS = 4;
    private static final int WARM_UP_SECONDS = 8;
    private static final List<Workload> WORKLOADS = List.of(
            new Workload("four range queries", List.of("oltp_read_only", "--point-selects=0", "--skip-trx=on")),
            new Workload("read-only transaction", List.of("oltp_read_only")),
            new Workload("read-write transaction", List.of("oltp_read_write")));

    private record Workload(String name, List<String> script) {}

    private record Side(int shards, Endpoint endpoint) {}

    @Override
    public String name() {
        return "scatter";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> server = rig.servers(1, List.of("innodb-redo-log-capacity=1G"));
            Sysbench sysbench = new Sysbench(scale);
            Side plain = new Side(1, rig.plain(server.get(0)));
            sysbench.fill(plain.endpoint());
            List<Side> sides = new ArrayList<>(List.of(plain));
            for (int shards : scale.pick(List.of(4), List.of(4, 16, 64))) {
                Endpoint proxy =
                        rig.proxy(rig.sharded(server, shards, Sysbench.TABLES)).endpoint();
                sysbench.fill(proxy);
                sysbench.requireSameReads(proxy, plain.endpoint());
                sides.add(new Side(shards, proxy));
            }
            List<Figure> figures = new ArrayList<>();
            for (Workload workload : WORKLOADS) {
                for (Side side : sides.subList(1, sides.size())) {
                    // One client leaves the compiler a core.
                    sysbench.run(side.endpoint(), workload.script(), 1, WARM_UP_SECONDS);
                    sysbench.run(side.endpoint(), workload.script(), CLIENTS, WARM_UP_SECONDS);
                }
                Rounds<Side, Result> rounds = Rounds.interleave(
                        scale.pick(1, 5), sides, side -> sysbench.run(side.endpoint(), workload.script(), CLIENTS, 1));
                figures.addAll(Progress.show(figures(workload.name(), rounds, sides)));
            }
            for (Side side : sides) {
                sysbench.requireAllRows(side.endpoint());
            }
            return figures;
        }
    }

    /** Each side is set beside one MySQL, which is the first, and beside the one with the next fewer shards. */
    private static List<Figure> figures(String group, Rounds<Side, Result> rounds, List<Side> sides) {
        Side plain = sides.get(0);
        List<Figure> figures = new ArrayList<>();
        figures.add(Figure.of(group, "one MySQL", "/s", rounds.of(plain, Result::perSecond), ""));
        for (int i = 1; i < sides.size(); i++) {
            Side side = sides.get(i);
            figures.add(cost(group, rounds, side, plain, "one MySQL"));
            if (i > 1) {
                Side fewer = sides.get(i - 1);
                figures.add(cost(group, rounds, side, fewer, fewer.shards() + " shards"));
            }
        }
        return figures;
    }

    private static Figure cost(String group, Rounds<Side, Result> rounds, Side side, Side beside, String besideName) {
        return Figure.ratio(
                group,
                "time on %d shards / on %s".formatted(side.shards(), besideName),
                rounds.of(side, Result::millisEach),
                rounds.of(beside, Result::millisEach),
                "at most " + side.shards() / beside.shards());
    }
}
