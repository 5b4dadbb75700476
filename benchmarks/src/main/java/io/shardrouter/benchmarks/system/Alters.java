package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.catalog.Sql;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * An {@code ALTER TABLE} that copies, through a proxy on two replica sets, in turns with MySQL's own blocking one on the same rows in
 * one server. One client updates a row of the table meanwhile. It is run at two sizes, each with a new proxy that has a small heap.
 */
public final class Alters implements Benchmark {
    private static final String HEAP = "-Xmx96m";
    private static final int SHARDS = 4;
    private static final int WRITER_PAUSE_MILLIS = 20;
    private static final String TABLE =
            "CREATE TABLE t (id BIGINT PRIMARY KEY, n INT NOT NULL, owner INT NOT NULL, note VARCHAR(100), KEY (owner))";

    private record Run(double seconds, double stallMillis) {}

    @Override
    public String name() {
        return "alter";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        List<Figure> figures = new ArrayList<>();
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, List.of("innodb-redo-log-capacity=1G"));
            Endpoint plain = rig.plain(servers.get(0));
            Rig.Sharded sharded =
                    rig.sharded(servers, SHARDS, "tables: {t: {shard-key: id}}\nreshard: {keep-retired: 0s}");
            int filled = 0;
            for (int rows : scale.pick(List.of(100, 1000), List.of(100_000, 1_000_000))) {
                try (ShardRouterDataSource library = ShardRouterDataSource.open(sharded.settings());
                        Connection routed = library.getConnection();
                        Connection direct = plain.connect()) {
                    fill(routed, filled, rows);
                    fill(direct, filled, rows);
                }
                filled = rows;
                try (Rig ofSize = new Rig(scale)) {
                    figures.addAll(measure(rows, plain, ofSize.proxy(sharded, HEAP)));
                }
            }
        }
        return figures;
    }

    private static void fill(Connection connection, int from, int rows) throws SQLException {
        if (from == 0) {
            Sql.execute(connection, TABLE);
        }
        Data.insert(
                connection,
                "t",
                from,
                rows - from,
                id -> "%d, %d, %d, '%s'".formatted(id, id % 1000, id / 50, "note ".repeat(4 + id % 12)));
    }

    private static List<Figure> measure(int rows, Endpoint plain, Rig.Front proxy) throws Exception {
        List<Run> online = new ArrayList<>();
        List<Run> blocking = new ArrayList<>();
        for (String type : List.of("BIGINT", "INT")) {
            String sql = "ALTER TABLE t MODIFY n " + type + " NOT NULL";
            online.add(alter(proxy.endpoint(), sql, rows));
            blocking.add(alter(plain, sql, rows));
        }
        String group = String.format(Locale.ROOT, "%,d rows", rows);
        List<Double> onlineSeconds = online.stream().map(Run::seconds).toList();
        List<Double> blockingSeconds = blocking.stream().map(Run::seconds).toList();
        return List.of(
                Figure.ratio(group, "online / blocking", onlineSeconds, blockingSeconds, "at most 1"),
                Figure.of(group, "online, on two sets", "s", onlineSeconds, ""),
                Figure.of(group, "blocking, on one server", "s", blockingSeconds, ""),
                Figure.of(
                        group,
                        "longest write, online",
                        "ms",
                        online.stream().map(Run::stallMillis).toList(),
                        "under 1,000; aim 200"),
                Figure.of(
                        group,
                        "longest write, blocking",
                        "ms",
                        blocking.stream().map(Run::stallMillis).toList(),
                        ""),
                Figure.of(
                        group,
                        "peak memory of the proxy, " + HEAP,
                        "MB",
                        List.of(Child.peakKilobytes(proxy.process().id()) / 1e3),
                        "the same at both sizes"));
    }

    private static Run alter(Endpoint database, String sql, int rows) throws Exception {
        AtomicBoolean done = new AtomicBoolean();
        List<Double> results = Parallel.run(2, thread -> {
            try (Connection connection = database.connect()) {
                if (thread == 1) {
                    return longestWrite(connection, done);
                }
                long start = System.nanoTime();
                try (Statement statement = connection.createStatement()) {
                    Data.requireEqual("the rows that were copied", statement.executeUpdate(sql), rows);
                } finally {
                    done.set(true);
                }
                return (System.nanoTime() - start) / 1e9;
            }
        });
        return new Run(results.get(0), results.get(1));
    }

    private static double longestWrite(Connection connection, AtomicBoolean done)
            throws SQLException, InterruptedException {
        long longest = 0;
        while (!done.get()) {
            long start = System.nanoTime();
            Sql.execute(connection, "UPDATE t SET n = n + 1 WHERE id = 7");
            longest = Math.max(longest, System.nanoTime() - start);
            Thread.sleep(WRITER_PAUSE_MILLIS);
        }
        return longest / 1e6;
    }
}
