package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Ever more idle routers in this JVM, on a primary and its replica: what each costs, and how long an {@code ALTER} waits for all. */
final class Crowd {
    private Crowd() {}

    static List<Figure> measure(Scale scale) throws Exception {
        try (Rig rig = new Rig(scale)) {
            List<String> options = new ArrayList<>(Rig.NO_FLUSHING);
            options.add("max-connections=1000");
            Servers.Own own = Servers.start(2, options.toArray(String[]::new));
            rig.onClose(own::close);
            own.get(1).replicateFrom(own.get(0));
            String set = "one: {servers: [\"%s\", \"%s\"]}"
                    .formatted(own.get(0).address(), own.get(1).address());
            Rig.Sharded sharded = rig.sharded("crowd", set, 4, "tables: {t: {shard-key: id}}");
            Connection client = rig.keep(rig.library(sharded).getConnection());
            Sql.execute(client, "CREATE TABLE t (id INT PRIMARY KEY)");
            List<Figure> figures = new ArrayList<>();
            int open = 1;
            for (int routers : scale.pick(List.of(2), List.of(4, 16))) {
                for (; open < routers; open++) {
                    var unused = rig.library(sharded);
                }
                // A router checks its servers once, three seconds after its start.
                Thread.sleep(scale.pick(0, 4000));
                figures.addAll(idle(routers, own.get(0), own.get(1), scale));
                List<Double> seconds = new ArrayList<>();
                for (int round = 0; round < scale.pick(1, 3); round++) {
                    long start = System.nanoTime();
                    Sql.execute(client, "ALTER TABLE t ADD c" + routers + "_" + round + " INT");
                    seconds.add(Rounds.secondsSince(start));
                }
                figures.add(Figure.of("ADD COLUMN beside idle routers", routers + " routers", "s", seconds, ""));
            }
            return figures;
        }
    }

    private static List<Figure> idle(int routers, LocalServer primaryServer, LocalServer replicaServer, Scale scale)
            throws Exception {
        try (ServerLoad primary = new ServerLoad(primaryServer);
                ServerLoad replica = new ServerLoad(replicaServer)) {
            long start = System.nanoTime();
            Map<String, Double> before = totals(primary, replica);
            Thread.sleep(scale.pick(200, 3000));
            Map<String, Double> after = totals(primary, replica);
            double seconds = Rounds.secondsSince(start);
            String name = routers + " routers";
            List<Figure> figures = new ArrayList<>();
            before.forEach((what, then) -> figures.add(Figure.of(
                    what + " for each router",
                    name,
                    "/s",
                    List.of((Objects.requireNonNull(after.get(what)) - then) / seconds / routers),
                    "")));
            figures.add(Figure.of(
                    "the primary's connections for each router",
                    name,
                    "",
                    List.of((double) primary.connections() / routers),
                    ""));
            figures.add(Figure.of(
                    "the replica's connections for each router",
                    name,
                    "",
                    List.of((double) replica.connections() / routers),
                    ""));
            return figures;
        }
    }

    private static Map<String, Double> totals(ServerLoad primary, ServerLoad replica) throws SQLException {
        Map<String, Double> totals = new LinkedHashMap<>();
        totals.put("the primary's statements", (double) primary.statements());
        totals.put("the replica's statements", (double) replica.statements());
        totals.put("the primary's ms of CPU", (double) primary.cpuTime().toMillis());
        totals.put("the replica's ms of CPU", (double) replica.cpuTime().toMillis());
        totals.put("this JVM's ms of CPU", (double)
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis());
        return totals;
    }
}
