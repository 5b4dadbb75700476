package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.system.ChangingRows.Shape;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.copy.LiveCopy;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.local.LocalServer;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Topology;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/**
 * Follows a binlog for 1 and for 400 streams, each a schema with its share of the same updates. First the reader alone,
 * beside receiving the same events and discarding them. Then whole jobs, which apply them to another server.
 */
public final class BinlogFollowing implements Benchmark {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Override
    public String name() {
        return "binlog";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        int most = scale.pick(3, 400);
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, Rig.NO_FLUSHING);
            Settings settings = SettingsLoader.load(rig.sharded(servers, 1, "").settings());
            Topology topology = new Topology(settings);
            rig.onClose(topology::close);
            Run run = new Run(scale, rig, servers.get(0), servers.get(1), settings, topology);
            List<Figure> figures = new ArrayList<>();
            Connection source = rig.keep(rig.plain(run.source()).connect("allowMultiQueries=true"));
            List<ChangingRows> both = List.of(rows(source, 1, most), rows(source, most, most));
            for (ChangingRows rows : both) {
                for (Shape shape : List.of(Shape.SINGLE, Shape.BULK, Shape.LARGE)) {
                    figures.addAll(Progress.show(run.read(streams(rows) + ", " + shape.name(), source, rows, shape)));
                }
            }
            List<List<Double>> speeds = new ArrayList<>();
            for (ChangingRows rows : both) {
                speeds.add(new ArrayList<>());
                figures.addAll(Progress.show(
                        run.apply(streams(rows) + " of one job", source, rows, speeds.get(speeds.size() - 1))));
            }
            figures.add(Figure.ratio(
                    most + " streams of one job",
                    "applying, beside 1 stream",
                    speeds.get(1),
                    speeds.get(0),
                    "at least 0.7"));
            return figures;
        }
    }

    private static ChangingRows rows(Connection source, int streams, int slices) throws SQLException {
        List<String> schemas = new ArrayList<>();
        for (int i = 0; i < streams; i++) {
            schemas.add(source.getCatalog() + "__" + streams + "_" + i);
            Sql.execute(source, "CREATE DATABASE " + schemas.get(i));
        }
        return new ChangingRows(source, schemas, slices);
    }

    private static String streams(ChangingRows rows) {
        return rows.schemas().size() == 1 ? "1 stream" : rows.schemas().size() + " streams";
    }

    private record Run(
            Scale scale, Rig rig, LocalServer source, LocalServer target, Settings settings, Topology topology) {

        List<Figure> read(String group, Connection connection, ChangingRows rows, Shape shape) throws Exception {
            LoggedUpdates log = new LoggedUpdates(
                    new ChannelOpener(settings, topology),
                    Rig.replicaSet(source),
                    connection,
                    rows.table(),
                    () -> rows.update(shape, scale.pick(2, shape.passes())));
            Callable<Double> follow = log::follow;
            Callable<Double> discard = log::discard;
            // Warms both up.
            Rounds.interleave(scale.pick(0, 20), List.of(follow, discard), Callable::call);
            Rounds<Callable<Double>, Double> rounds =
                    Rounds.interleave(scale.pick(1, 15), List.of(follow, discard), Callable::call);
            List<Double> speed = rounds.of(follow);
            return List.of(
                    Figure.ratio(group, "following / discarding", speed, rounds.of(discard), "at least 0.7"),
                    Figure.of(group, "following", "MB/s", speed, ""));
        }

        /** In each round one transaction changes all narrow rows, so that applying begins when the clock starts. */
        List<Figure> apply(String group, Connection connection, ChangingRows rows, List<Double> rowSpeeds)
                throws Exception {
            Connection targetConnection = rig.keep(rig.plain(target).connect());
            String schema = targetConnection.getCatalog();
            Sql.execute(targetConnection, "CREATE TABLE " + ChangingRows.TABLE + ChangingRows.COLUMNS);
            List<Shard> sources = rows.schemas().stream()
                    .map(name -> new Shard(name, KeyRange.ALL, Rig.replicaSet(source), name))
                    .toList();
            List<Shard> targets = List.of(new Shard("target", KeyRange.ALL, Rig.replicaSet(target), schema));
            CopySpec spec =
                    CopySpec.ofShards(schema, 1, sources, targets, List.of(rows.table()), CopySpec.Options.DEFAULT);

            List<Double> logSpeeds = new ArrayList<>();
            List<Double> threads = new ArrayList<>();
            List<Double> connections = new ArrayList<>();
            Set<String> earlierThreads = threads();
            Set<String> earlierConnections = connections(connection, targetConnection);
            try (LiveCopy job = new LiveCopies(settings, topology, schema).open(spec)) {
                job.copy();
                Data.requireEqual("whether the job caught up", job.catchUp(PATIENCE), true);
                for (int round = 0; round < scale.pick(1, 3); round++) {
                    long logStart = LoggedUpdates.Status.ofNewFile(connection).position();
                    Sql.execute(connection, "BEGIN");
                    long changed = rows.update(Shape.BULK, 1).values().stream()
                            .mapToLong(Set::size)
                            .sum();
                    Sql.execute(connection, "COMMIT");
                    long start = System.nanoTime();
                    Data.requireEqual("whether the changes were applied", job.applyLastChanges(PATIENCE), true);
                    double seconds = Rounds.secondsSince(start);
                    rowSpeeds.add(changed / seconds);
                    logSpeeds.add((LoggedUpdates.Status.of(connection).position() - logStart) / 1e6 / seconds);
                    threads.add(countNew(threads(), earlierThreads));
                    connections.add(countNew(connections(connection, targetConnection), earlierConnections));
                    Data.requireEqual(
                            "the target's checksum",
                            ChangingRows.checksum(targetConnection, List.of(schema)),
                            ChangingRows.checksum(connection, rows.schemas()));
                }
            }
            String target = "the same for any number of streams";
            return List.of(
                    Figure.of(group, "applying 200-byte rows", "rows/s", rowSpeeds, ""),
                    Figure.of(group, "applying, in binlog", "MB/s", logSpeeds, ""),
                    Figure.of(group, "threads", "", threads, target),
                    Figure.of(group, "connections to source and target", "", connections, target));
        }

        private static Set<String> threads() {
            return Arrays.stream(ManagementFactory.getThreadMXBean().getAllThreadIds())
                    .mapToObj(Long::toString)
                    .collect(Collectors.toSet());
        }

        private static Set<String> connections(Connection... toServers) throws SQLException {
            Set<String> all = new HashSet<>();
            for (Connection connection : toServers) {
                all.addAll(Data.rows(connection, "SELECT @@port, id FROM information_schema.processlist"));
            }
            return all;
        }

        /** A difference of totals would also count those of earlier work that have ended meanwhile. */
        private static double countNew(Set<String> now, Set<String> earlier) {
            return (double) now.stream().filter(each -> !earlier.contains(each)).count();
        }
    }
}
