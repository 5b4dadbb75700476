package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.engine.Router;
import io.shardrouter.local.LocalServer;
import io.shardrouter.operate.Overview;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a router and its commands cost with ever more shards, and with many tables, on two servers. Then what each further
 * router costs a replica set.
 */
public final class Growth implements Benchmark {
    private static final int IDLE_SECONDS = 3;

    private record Size(int shards, int tables) {
        String name() {
            return "%d shards, %,d %s".formatted(shards, tables, tables == 1 ? "table" : "tables");
        }
    }

    private interface Step {
        void run() throws Exception;
    }

    @Override
    public String name() {
        return "growth";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        List<Figure> figures = new ArrayList<>();
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, Rig.NO_FLUSHING);
            for (Size size : scale.pick(
                    List.of(new Size(4, 3)),
                    List.of(new Size(4, 1), new Size(32, 1), new Size(256, 1), new Size(4, 1000)))) {
                figures.addAll(Progress.show(measure(size, servers, rig, scale)));
            }
        }
        figures.addAll(Progress.show(Crowd.measure(scale)));
        List<String> kinds = figures.stream().map(Figure::group).distinct().toList();
        figures.sort(Comparator.comparingInt(figure -> kinds.indexOf(figure.group())));
        return figures;
    }

    private static List<Figure> measure(Size size, List<LocalServer> servers, Rig rig, Scale scale) throws Exception {
        List<Figure> figures = new ArrayList<>();
        Sysbench sysbench = new Sysbench(scale);
        Rig.Sharded sharded = create(size, servers, rig);
        Settings settings = SettingsLoader.load(sharded.settings());
        figures.add(time("first start", size, () -> {
            try (Router router = Router.open(settings, null)) {
                router.schemaChanges().completeIndexes(() -> {});
            }
        }));
        long launched = System.nanoTime();
        // The second compiler would show as idle CPU for minutes.
        Rig.Front proxy = rig.proxy(sharded, "-XX:TieredStopAtLevel=1");
        try (Child process = proxy.process();
                Connection client = proxy.endpoint().connect()) {
            figures.add(one("a proxy's start", size, "s", Rounds.secondsSince(launched)));
            sysbench.fill(proxy.endpoint());
            // A router checks its servers once, three seconds after its start.
            Thread.sleep(scale.pick(0, 2000));
            figures.addAll(idle(size, servers, scale, process));
            sysbench.run(proxy.endpoint(), Sysbench.RANGES, 1, 3);
            figures.addAll(scatter(size, servers, scale, sysbench, proxy.endpoint()));
            figures.add(
                    time("CREATE TABLE", size, () -> Sql.execute(client, "CREATE TABLE added (id INT PRIMARY KEY)")));
            figures.add(time("ADD COLUMN", size, () -> Sql.execute(client, "ALTER TABLE added ADD n INT")));
            figures.add(time("status", size, () -> {
                try (Topology topology = new Topology(settings)) {
                    Data.requireEqual(
                            "the shards in status",
                            Overview.read(settings, topology).shards().size(),
                            size.shards());
                }
            }));
            try (Router router = Router.open(settings, null)) {
                Resharder jobs = new Resharder(router);
                figures.add(time(
                        "split",
                        size,
                        () -> jobs.run(jobs.submit(ReshardRequest.split("s1")).id(), jobs.pace(), job -> {})));
            }
            sysbench.requireAllRows(proxy.endpoint());
        }
        return figures;
    }

    /** All tables but sysbench's are made in home, for the first start to copy. */
    private static Rig.Sharded create(Size size, List<LocalServer> servers, Rig rig) throws IOException, SQLException {
        List<String> more =
                IntStream.range(1, size.tables()).mapToObj(i -> "t" + i).toList();
        String rules = Stream.concat(Stream.of("sbtest1", "added"), more.stream())
                .map(table -> table + ": {shard-key: id}")
                .collect(Collectors.joining(", ", "tables: {", "}"));
        Rig.Sharded sharded = rig.sharded(servers, size.shards(), rules);
        try (Connection home = servers.get(0).connect()) {
            Sql.execute(home, "CREATE DATABASE " + sharded.database());
            for (String table : more) {
                Sql.execute(
                        home,
                        "CREATE TABLE " + sharded.database() + "." + table
                                + " (id BIGINT PRIMARY KEY, name VARCHAR(40))");
            }
        }
        return sharded;
    }

    private static List<Figure> scatter(
            Size size, List<LocalServer> servers, Scale scale, Sysbench sysbench, Endpoint proxy) throws Exception {
        List<Double> millis = new ArrayList<>();
        List<Double> statements = new ArrayList<>();
        try (ServerLoad load = new ServerLoad(servers.get(1))) {
            for (int round = 0; round < scale.pick(1, 3); round++) {
                long before = load.statements();
                Sysbench.Result result = sysbench.run(proxy, Sysbench.RANGES, 1, 1);
                millis.add(result.millisEach() / 4);
                statements.add((load.statements() - before) / (4.0 * result.events()));
            }
        }
        return List.of(
                Figure.of("a scatter", size.name(), "ms", millis, ""),
                Figure.of("a server's statements for a scatter", size.name(), "", statements, ""));
    }

    private static List<Figure> idle(Size size, List<LocalServer> servers, Scale scale, Child proxy) throws Exception {
        try (ServerLoad home = new ServerLoad(servers.get(0));
                ServerLoad other = new ServerLoad(servers.get(1))) {
            long start = System.nanoTime();
            Duration cpu = proxy.cpuTime();
            long statements = home.statements();
            Thread.sleep(scale.pick(200, 1000 * IDLE_SECONDS));
            double seconds = Rounds.secondsSince(start);
            return List.of(
                    one(
                            "a proxy's idle CPU",
                            size,
                            "ms/s",
                            proxy.cpuTime().minus(cpu).toMillis() / seconds),
                    one("idle statements on home's server", size, "/s", (home.statements() - statements) / seconds),
                    one("connections to home's server", size, "", home.connections()),
                    one("connections to the other server", size, "", other.connections()),
                    one("a proxy's live heap", size, "MB", proxy.liveMegabytes()));
        }
    }

    private static Figure time(String what, Size size, Step step) throws Exception {
        long start = System.nanoTime();
        step.run();
        return one(what, size, "s", Rounds.secondsSince(start));
    }

    private static Figure one(String what, Size size, String unit, double value) {
        return Figure.of(what, size.name(), unit, List.of(value), "");
    }
}
