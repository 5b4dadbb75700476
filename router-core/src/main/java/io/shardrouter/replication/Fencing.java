package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * Makes a deposed primary read-only. Commits that wait for a replica keep MySQL from that, and ending their wait would
 * acknowledge them. So new writes are first made to queue, and all clients are hung up on before the wait is ended.
 */
final class Fencing {
    private static final Duration LONGEST = Duration.ofSeconds(10);
    private static final Duration LETTING_GO = Duration.ofSeconds(2);
    private static final Duration RECHECK = Duration.ofMillis(20);

    private Fencing() {}

    static void fence(Topology topology, ManagedServer server) throws SQLException {
        if (server.state().writable()) {
            try (Connection second = topology.dedicated(server.server())) {
                second.setNetworkTimeout(
                        Runnable::run, (int) LONGEST.multipliedBy(2).toMillis());
                Sql.execute(second, "SET lock_wait_timeout = " + LONGEST.toSeconds());
                String id = Objects.requireNonNull(Sql.string(second, "SELECT CONNECTION_ID()"));
                Pending<Boolean> closing = Pending.start("fence", () -> {
                    Sql.execute(second, "SET GLOBAL super_read_only = ON");
                    return true;
                });
                while (!closing.endsWithin(RECHECK)) {
                    String sql =
                            "SELECT 1 FROM information_schema.processlist WHERE id = ? AND state LIKE 'Waiting for %'";
                    if (Sql.string(server.connection(), sql, id) != null) {
                        hangUpAllBut(server.connection(), id);
                        server.stopWaiting();
                        break;
                    }
                }
                var unused = closing.get();
            }
        }
        server.setWritable(false);
        if (server.state().semiSync().enabled()) {
            // Its applier must not wait for replicas, but switching that off would add up to a second to a switchover.
            server.setTimeout(0);
        } else {
            server.stopWaiting();
        }
    }

    /**
     * Completes {@link #fence}, once no replica needs the server. MySQL takes up to a second to let go of a replica, and
     * would stall all its connections meanwhile if the waiting were switched off first.
     */
    static void endWaiting(ManagedServer server, long timeoutMillis) throws SQLException {
        letGoOfReplicas(server);
        server.setTimeout(timeoutMillis);
        server.stopWaiting();
    }

    /** Those that live connect again by themselves. */
    static void letGoOfReplicas(ManagedServer server) throws SQLException {
        hangUp(
                server.connection(),
                Sql.strings(
                        server.connection(),
                        "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"));
        long start = System.nanoTime();
        while (server.lookAtVariables().acknowledgingConnections() > 0
                && System.nanoTime() - start < LETTING_GO.toNanos()) {
            Waits.pause(RECHECK);
        }
    }

    private static void hangUpAllBut(Connection server, String spared) throws SQLException {
        String sql = """
                SELECT id FROM information_schema.processlist
                WHERE id NOT IN (CONNECTION_ID(), ?) AND command <> 'Daemon' AND user <> 'system user'""";
        hangUp(server, Sql.strings(server, sql, spared));
    }

    private static void hangUp(Connection server, List<String> ids) throws SQLException {
        for (String id : ids) {
            try {
                Sql.execute(server, "KILL " + id);
            } catch (SQLException e) {
                if (!ErrorCode.NO_SUCH_THREAD.is(e)) {
                    throw e;
                }
            }
        }
    }
}
