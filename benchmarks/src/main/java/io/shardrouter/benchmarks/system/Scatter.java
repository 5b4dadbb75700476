package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.system.Sysbench.Result;
import io.shardrouter.local.LocalServer;
import java.util.ArrayList;
import java.util.List;

/**
 * sysbench's transactions, and their four range queries alone, through a proxy and on one MySQL. A range of hashed keys lies
 * on all four shards. They are all on the one server, so that they add work and no capacity.
 */
public final class Scatter implements Benchmark {
    private static final int CLIENTS = 4;
    private static final int WARM_UP_SECONDS = 7;
    private static final List<Workload> WORKLOADS = List.of(
            new Workload("four range queries", Sysbench.RANGES, ""),
            new Workload("read-only transaction", List.of("oltp_read_only"), "at most 2"),
            new Workload("read-write transaction", List.of("oltp_read_write"), "at most 2"));

    private record Workload(String name, List<String> script, String target) {}

    @Override
    public String name() {
        return "scatter";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> server = rig.servers(1, List.of("innodb-redo-log-capacity=1G"));
            Sysbench sysbench = new Sysbench(scale);
            Endpoint plain = rig.plain(server.get(0));
            Endpoint relay = rig.relay(plain).endpoint();
            Endpoint proxy = rig.proxy(rig.sharded(server, 4, Sysbench.TABLES)).endpoint();
            sysbench.fill(plain);
            sysbench.fill(proxy);
            sysbench.requireSameReads(proxy, plain);
            for (Workload workload : WORKLOADS) {
                // One client leaves the compiler a core.
                sysbench.run(proxy, workload.script(), CLIENTS, WARM_UP_SECONDS / 2);
                sysbench.run(proxy, workload.script(), 1, 2 * WARM_UP_SECONDS);
            }
            List<Figure> figures = new ArrayList<>();
            for (Workload workload : WORKLOADS) {
                Rounds<Endpoint, Result> rounds = Rounds.interleave(
                        scale.pick(1, 5),
                        List.of(proxy, plain, relay),
                        side -> sysbench.run(side, workload.script(), CLIENTS, 1));
                List<Double> ours = rounds.of(proxy, Result::millisEach);
                figures.addAll(Progress.show(List.of(
                        Figure.of(workload.name(), "one MySQL", "/s", rounds.of(plain, Result::perSecond), ""),
                        Figure.ratio(
                                workload.name(),
                                "time / one MySQL's",
                                ours,
                                rounds.of(plain, Result::millisEach),
                                workload.target()),
                        Figure.ratio(
                                workload.name(),
                                "time / one MySQL's behind HAProxy",
                                ours,
                                rounds.of(relay, Result::millisEach),
                                ""))));
            }
            sysbench.requireAllRows(proxy);
            sysbench.requireAllRows(plain);
            return figures;
        }
    }
}
