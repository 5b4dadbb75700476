package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.system.Sysbench.Result;
import io.shardrouter.local.LocalServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** sysbench's point select through the proxy, beside HAProxy relaying TCP and beside MySQL alone. All use one server. */
public final class PointSelects implements Benchmark {
    private static final List<String> PREPARED = List.of("oltp_point_select");
    private static final List<String> TEXT = List.of("oltp_point_select", "--db-ps-mode=disable");
    private static final int WARM_UP_SECONDS = 2;

    private static final int MANY_SHARDS = 256;
    /** A connection uses a sixteenth of the cache, and by default that holds 250 tables. */
    private static final String ROOM_FOR_TABLES = "table-open-cache=8000";

    private record Case(String name, List<String> script, int clients) {}

    private record Side(Endpoint endpoint, Supplier<Duration> cpuTime) {
        Side(Rig.Front front) {
            this(front.endpoint(), front.process()::cpuTime);
        }
    }

    private record Turn(double perSecond, double p99Millis, double cpuMicros) {}

    @Override
    public String name() {
        return "point-selects";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        Case text = new Case("8 clients, as text", TEXT, 8);
        List<Case> cases = scale.pick(
                List.of(prepared(1), text), List.of(prepared(1), prepared(8), text, prepared(64), prepared(256)));
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> server = rig.servers(
                    1,
                    Stream.concat(Rig.NO_FLUSHING.stream(), Stream.of(ROOM_FOR_TABLES))
                            .toList());
            Side direct = new Side(rig.plain(server.get(0)), () -> Duration.ZERO);
            Side relay = new Side(rig.relay(direct.endpoint()));
            Side proxy = new Side(rig.proxy(rig.sharded(server, 4, Sysbench.TABLES)));
            Sysbench sysbench = new Sysbench(scale);
            sysbench.fill(direct.endpoint());
            sysbench.fill(proxy.endpoint());
            sysbench.requireSameReads(proxy.endpoint(), relay.endpoint());
            // Each case takes paths of its own, such as waiting for a connection. The compiler gets most done beside
            // few clients.
            for (int pass = 0; pass < scale.pick(1, 4); pass++) {
                for (Case warmUp : cases) {
                    sysbench.run(proxy.endpoint(), warmUp.script(), warmUp.clients(), WARM_UP_SECONDS);
                }
                sysbench.run(proxy.endpoint(), PREPARED, 1, WARM_UP_SECONDS);
                sysbench.run(proxy.endpoint(), TEXT, 1, WARM_UP_SECONDS);
            }
            List<Figure> figures = new ArrayList<>();
            for (Case each : cases) {
                Rounds<Side, Turn> rounds = Rounds.interleave(
                        scale.pick(1, 11), List.of(proxy, relay, direct), side -> turn(sysbench, side, each));
                figures.addAll(Progress.show(figures(each.name(), rounds, proxy, relay, direct)));
            }
            Side wide = new Side(rig.proxy(rig.sharded(server, scale.pick(8, MANY_SHARDS), Sysbench.TABLES)));
            sysbench.fill(wide.endpoint());
            for (int pass = 0; pass < scale.pick(1, 4); pass++) {
                sysbench.run(wide.endpoint(), PREPARED, 8, WARM_UP_SECONDS);
                sysbench.run(wide.endpoint(), PREPARED, 1, 2 * WARM_UP_SECONDS);
            }
            Rounds<Side, Turn> rounds = Rounds.interleave(
                    scale.pick(1, 11), List.of(wide, proxy, relay, direct), side -> turn(sysbench, side, prepared(8)));
            String name = "8 clients, " + MANY_SHARDS + " shards";
            figures.addAll(Progress.show(figures(name, rounds, wide, relay, direct)));
            figures.addAll(Progress.show(List.of(Figure.ratio(
                    "throughput / that with 4 shards",
                    name,
                    rounds.of(wide, Turn::perSecond),
                    rounds.of(proxy, Turn::perSecond),
                    "1"))));
            sysbench.requireSameReads(wide.endpoint(), relay.endpoint());
            // Like beside like, so that the chart compares the numbers of clients.
            List<String> kinds = figures.stream().map(Figure::group).distinct().toList();
            figures.sort(Comparator.comparingInt(figure -> kinds.indexOf(figure.group())));
            return figures;
        }
    }

    private static Case prepared(int clients) {
        return new Case(clients == 1 ? "1 client" : clients + " clients", PREPARED, clients);
    }

    private static Turn turn(Sysbench sysbench, Side side, Case each) throws Exception {
        Duration before = side.cpuTime().get();
        Result result = sysbench.run(side.endpoint(), each.script(), each.clients(), 1);
        Duration cpu = side.cpuTime().get().minus(before);
        return new Turn(result.perSecond(), result.p99Millis(), cpu.toNanos() / 1e3 / result.events());
    }

    private static List<Figure> figures(
            String clients, Rounds<Side, Turn> rounds, Side proxy, Side relay, Side direct) {
        List<Double> speed = rounds.of(proxy, Turn::perSecond);
        List<Double> p99 = rounds.of(proxy, Turn::p99Millis);
        return List.of(
                Figure.ratio(
                        "throughput / HAProxy's", clients, speed, rounds.of(relay, Turn::perSecond), "at least 0.97"),
                Figure.ratio("p99 / HAProxy's", clients, p99, rounds.of(relay, Turn::p99Millis), "at most 1.5"),
                Figure.ratio("throughput / direct", clients, speed, rounds.of(direct, Turn::perSecond), ""),
                Figure.ratio("p99 / direct", clients, p99, rounds.of(direct, Turn::p99Millis), ""),
                Figure.of("throughput", clients, "/s", speed, ""),
                Figure.of("p99", clients, "ms", p99, ""),
                Figure.of("the proxy's CPU for a select", clients, "µs", rounds.of(proxy, Turn::cpuMicros), ""),
                Figure.of("HAProxy's CPU for a select", clients, "µs", rounds.of(relay, Turn::cpuMicros), ""));
    }
}
