package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;

/**
 * The five transactions of the TPC's benchmark C, on four shards of two servers that commit durably. The proxy runs beside
 * HAProxy with one MySQL, and the library beside ShardingSphere. It is derived from TPC-C, and its results are not comparable
 * with official ones.
 */
public final class TpcC implements Benchmark {
    private static final int SHARDS = 4;

    @Override
    public String name() {
        return "tpc-c";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        TpcCData data = scale.pick(new TpcCData(4, 30, 100), new TpcCData(8, 100, 2000));
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, List.of());
            Rig.Sharded sharded = rig.sharded(servers, SHARDS, TpcCData.TABLES);
            Endpoint proxy = rig.proxy(sharded).endpoint();
            Endpoint relay = rig.relay(rig.plain(servers.get(0))).endpoint();
            Parallel.run(2, side -> {
                try (Connection connection = (side == 0 ? proxy : relay).connect()) {
                    data.create(connection);
                }
                return true;
            });
            DataSource library = rig.library(sharded);
            DataSource peer = TpcCPeer.open(rig, TpcCPeer.create(rig, servers, SHARDS, data));

            TpcCLoad throughProxy = new TpcCLoad(data, () -> rig.keep(proxy.connect()), 1);
            TpcCLoad throughRelay = new TpcCLoad(data, () -> rig.keep(relay.connect()), 1);
            TpcCLoad throughLibrary = new TpcCLoad(data, () -> rig.keep(library.getConnection()), 2);
            TpcCLoad throughPeer = new TpcCLoad(data, () -> rig.keep(peer.getConnection()), 2);
            Duration turn = Duration.ofMillis(scale.pick(500, 1500));
            // Warms the routers up.
            Rounds.interleave(
                    scale.pick(0, 10),
                    List.of(throughProxy, throughLibrary, throughPeer),
                    side -> side.perSecond(turn));
            Rounds<TpcCLoad, Double> rounds = Rounds.interleave(
                    scale.pick(1, 5),
                    List.of(throughProxy, throughRelay, throughLibrary, throughPeer),
                    side -> side.perSecond(turn));
            TpcCLoad.requireConsistent(rig.keep(proxy.connect()), List.of(throughProxy, throughLibrary));
            TpcCLoad.requireConsistent(rig.keep(relay.connect()), List.of(throughRelay));
            return List.of(
                    Figure.ratio(
                            "throughput",
                            "the proxy / HAProxy",
                            rounds.of(throughProxy),
                            rounds.of(throughRelay),
                            "at least 0.8"),
                    Figure.ratio(
                            "throughput",
                            "the library / ShardingSphere",
                            rounds.of(throughLibrary),
                            rounds.of(throughPeer),
                            "above 1"),
                    Figure.of("transactions", "one MySQL behind HAProxy", "/s", rounds.of(throughRelay), ""),
                    Figure.of("transactions", "the proxy", "/s", rounds.of(throughProxy), ""),
                    Figure.of("transactions", "the library", "/s", rounds.of(throughLibrary), ""),
                    Figure.of("transactions", "ShardingSphere", "/s", rounds.of(throughPeer), ""),
                    Figure.of(
                            "rolled back by conflicts",
                            "the proxy",
                            "%",
                            List.of(throughProxy.percentRolledBack()),
                            ""),
                    Figure.of(
                            "rolled back by conflicts",
                            "the library",
                            "%",
                            List.of(throughLibrary.percentRolledBack()),
                            ""));
        }
    }
}
