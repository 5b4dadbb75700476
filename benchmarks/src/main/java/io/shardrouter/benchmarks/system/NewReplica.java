package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import io.shardrouter.local.LocalServer;
import io.shardrouter.mysql.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** {@code add-replica} until the server has caught up, in turns with a bare {@code CLONE} until it answers again. */
public final class NewReplica implements Benchmark {
    private static final int ROW_BYTES = 13_000;
    private static final int ROWS_AT_ONCE = 500;
    private static final String INSTALL = "INSTALL PLUGIN clone SONAME 'mysql_clone.so'";
    private static final String SMALL = "innodb-buffer-pool-size=128M";

    @Override
    public String name() {
        return "add-replica";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        int megabytes = scale.pick(5, Integer.getInteger("add-replica.megabytes", 1000));
        List<Double> bare = new ArrayList<>();
        List<Double> added = new ArrayList<>();
        try (Servers.Own own = Servers.start(1, "innodb-redo-log-capacity=1G");
                OneSet set = new OneSet(own.servers())) {
            LocalServer donor = own.get(0);
            donor.execute(INSTALL);
            fill(set, megabytes * 1_000_000L / ROW_BYTES);
            String rows = rowsOn(donor);
            for (int turn = 0; turn < 2 * scale.pick(1, 2); turn++) {
                try (Servers.Own fresh = Servers.start(1, SMALL)) {
                    // Each goes first in every other round.
                    boolean isBare = (turn + turn / 2) % 2 == 0;
                    long start = System.nanoTime();
                    if (isBare) {
                        cloneBare(donor, fresh.get(0));
                    } else {
                        set.command("add-replica", "one", fresh.get(0).address());
                    }
                    (isBare ? bare : added).add((System.nanoTime() - start) / 1e9);
                    if (!rowsOn(fresh.get(0)).equals(rows)) {
                        throw new IllegalStateException("The copy differs from its donor.");
                    } else if (!isBare) {
                        set.command("remove-replica", "one", fresh.get(0).address());
                    }
                }
            }
        }
        String group = megabytes + " MB";
        return List.of(
                Figure.ratio(group, "speed of add-replica / CLONE", bare, added, "at least 0.8"),
                Figure.of(group, "add-replica", "s", added, ""),
                Figure.of(group, "CLONE and restart", "s", bare, ""),
                Figure.of(
                        group,
                        "250 GB at the speed of add-replica",
                        "min",
                        added.stream()
                                .map(seconds -> seconds * 250_000 / megabytes / 60)
                                .toList(),
                        ""));
    }

    private static void fill(OneSet set, long rows) throws SQLException {
        try (Connection client = set.connect()) {
            for (long first = 0; first < rows; first += ROWS_AT_ONCE) {
                List<String> values = new ArrayList<>();
                for (long id = first; id < Math.min(rows, first + ROWS_AT_ONCE); id++) {
                    values.add("(" + id + ", REPEAT(RANDOM_BYTES(1000), " + ROW_BYTES / 1000 + "))");
                }
                Sql.execute(client, "INSERT INTO t VALUES " + String.join(", ", values));
            }
        }
    }

    private static String rowsOn(LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Sql.strings(connection, "SELECT CONCAT(COUNT(*), ' ', SUM(id)) FROM app__s1.t")
                    .get(0);
        }
    }

    private static void cloneBare(LocalServer donor, LocalServer fresh) throws SQLException, InterruptedException {
        long before = fresh.processId().orElseThrow();
        fresh.execute(INSTALL, "SET GLOBAL clone_valid_donor_list = '" + donor.address() + "'");
        try (Connection connection = fresh.connect()) {
            connection.setNetworkTimeout(Runnable::run, 20 * 60_000);
            Sql.update(
                    connection,
                    "CLONE INSTANCE FROM ?@?:" + donor.port() + " IDENTIFIED BY ?",
                    Servers.USER,
                    donor.host(),
                    Servers.PASSWORD);
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE.covers(e)) {
                throw e;
            }
        }
        for (int waits = 0; waits < 30_000 && fresh.processId().orElseThrow() == before; waits++) {
            Thread.sleep(10);
        }
        fresh.awaitReady();
    }
}
