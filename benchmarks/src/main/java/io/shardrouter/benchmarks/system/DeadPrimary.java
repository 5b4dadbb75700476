package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import io.shardrouter.local.LocalServer;
import io.shardrouter.local.Replication;
import io.shardrouter.local.ReplicationGroup;
import io.shardrouter.local.SemiSynchronous;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The time from {@code kill -9} of a primary to the next commit through a running router. */
public final class DeadPrimary implements Benchmark {
    private static final int WRITES_BEFORE = 500;

    @Override
    public String name() {
        return "failover";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        String group = "three servers, from kill -9 to the next commit";
        int rounds = scale.pick(1, 2);
        return List.of(
                Figure.of(
                        group,
                        "semi-synchronous, with promote run at once",
                        "s",
                        pauses(SemiSynchronous::new, rounds),
                        ""),
                Figure.of(group, "Group Replication", "s", pauses(ReplicationGroup::new, rounds), ""));
    }

    private static List<Double> pauses(Function<List<LocalServer>, Replication> kind, int rounds) throws Exception {
        List<Double> pauses = new ArrayList<>();
        try (Servers.Own own = Servers.startSet(3, kind);
                OneSet set = new OneSet(own.servers());
                Connection client = set.connect()) {
            Replication replication = kind.apply(own.servers());
            int written = 0;
            for (int round = 0; round < rounds; round++) {
                for (int i = 0; i < WRITES_BEFORE; i++) {
                    Sql.update(client, "INSERT INTO t (id) VALUES (?)", written++);
                }
                LocalServer primary = primaryOf(own.servers());
                // So that the routers have noted every replica, as in a set that has run for a while.
                Thread.sleep(2000);
                long start = System.nanoTime();
                primary.kill();
                if (replication instanceof SemiSynchronous) {
                    set.command("promote", "one");
                }
                insertPatiently(client, written++);
                pauses.add((System.nanoTime() - start) / 1e9);
                if (!Integer.toString(written).equals(Sql.string(client, "SELECT COUNT(*) FROM t"))) {
                    throw new IllegalStateException("Rows were lost.");
                }
                if (round + 1 < rounds) {
                    primary.start();
                    if (replication instanceof SemiSynchronous) {
                        set.command("add-replica", "one", primary.address(), "--discard-data");
                    } else if (!replication.connect().isEmpty()) {
                        throw new IllegalStateException(primary + " has not rejoined.");
                    }
                }
            }
        }
        return pauses;
    }

    /** The first try may go out before the router has seen the death. */
    private static void insertPatiently(Connection client, int id) throws SQLException {
        try {
            Sql.update(client, "INSERT INTO t (id) VALUES (?)", id);
        } catch (SQLException e) {
            Sql.update(client, "INSERT INTO t (id) VALUES (?)", id);
        }
    }

    private static LocalServer primaryOf(List<LocalServer> servers) throws SQLException {
        for (LocalServer server : servers) {
            try (Connection connection = server.connect()) {
                if ("0".equals(Sql.string(connection, "SELECT @@read_only"))) {
                    return server;
                }
            }
        }
        throw new IllegalStateException("No server is writable.");
    }
}
