package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;

/**
 * Makes a deposed primary read-only. Commits that wait for a replica keep MySQL from that, and ending their wait would
 * acknowledge them. So new writes are first made to queue, and all clients are hung up on before the wait is ended.
 */
final class Fencing {
    private static final Duration LONGEST = Duration.ofSeconds(10);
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
        server.stopWaiting();
    }

    private static void hangUpAllBut(Connection server, String spared) throws SQLException {
        String sql = """
                SELECT id FROM information_schema.processlist
                WHERE id NOT IN (CONNECTION_ID(), ?) AND command <> 'Daemon' AND user <> 'system user'""";
        for (String id : Sql.strings(server, sql, spared)) {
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
