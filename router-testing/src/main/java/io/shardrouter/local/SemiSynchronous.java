package io.shardrouter.local;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A primary that acknowledges a commit only once a replica has it, however long that takes. */
public record SemiSynchronous(List<LocalServer> servers) implements Replication {
    private static final String WAITS = "rpl_semi_sync_source_enabled";

    @Override
    public List<String> options(LocalServer server) {
        return List.of(
                "plugin-load-add=semisync_source.so;semisync_replica.so",
                "rpl-semi-sync-replica-enabled=ON",
                "rpl-semi-sync-source-wait-point=AFTER_SYNC",
                "rpl-semi-sync-source-timeout=4294967295",
                "super-read-only=ON",
                "skip-replica-start=ON",
                "relay-log-recovery=OFF");
    }

    @Override
    public List<String> connect() throws SQLException {
        List<LocalServer> running =
                servers.stream().filter(LocalServer::isRunning).toList();
        List<LocalServer> writable = new ArrayList<>();
        for (LocalServer server : running) {
            if (isWritable(server)) {
                writable.add(server);
            }
        }
        LocalServer primary = writable.isEmpty() ? choosePrimary(running) : writable.get(0);
        if (primary == null) {
            return List.of("None of %s has all that the others have, so none takes writes. Choose one with promote."
                    .formatted(running.stream().map(LocalServer::address).toList()));
        }
        List<String> problems = new ArrayList<>();
        boolean followed = false;
        for (LocalServer server : running) {
            // Of two writable servers, a router fences the one that a promotion has replaced, and has the others
            // follow.
            if (server == primary || writable.contains(server) || (writable.size() > 1 && !hasSource(server))) {
                continue;
            }
            if (!hasSource(server) && !hasAllOf(primary, server)) {
                problems.add("%s has transactions that its primary lacks. Copy it anew with add-replica --discard-data."
                        .formatted(server));
                continue;
            }
            // Otherwise it would wait for replicas of its own.
            setWaits(server, false);
            if (hasSource(server)) {
                server.execute("START REPLICA");
            } else {
                server.replicateFrom(primary);
            }
            followed = true;
        }
        if (followed && writable.size() <= 1) {
            setWaits(primary, true);
        }
        if (writable.isEmpty()) {
            primary.execute("SET GLOBAL read_only = OFF");
        }
        servers.forEach(server -> Folders.delete(wasPrimary(server)));
        return problems;
    }

    /** Call it before a server is stopped, so that the next {@link #connect} keeps its role. */
    static void rememberRole(LocalServer server) {
        try {
            if (isWritable(server)) {
                Folders.write(wasPrimary(server), "");
            }
        } catch (SQLException e) {
            // Then its transactions decide, as after a crash.
        }
    }

    private static @Nullable LocalServer choosePrimary(List<LocalServer> running) throws SQLException {
        LocalServer complete = null;
        for (LocalServer server : running) {
            if (hasSource(server)) {
                continue;
            } else if (Files.exists(wasPrimary(server))) {
                return server;
            }
            boolean hasAll = complete == null;
            for (LocalServer other : running) {
                hasAll &= hasAllOf(server, other);
            }
            complete = hasAll ? server : complete;
        }
        return complete;
    }

    private static Path wasPrimary(LocalServer server) {
        return server.data().resolve("was-primary");
    }

    private static boolean isWritable(LocalServer server) throws SQLException {
        return server.value("SELECT @@read_only").equals("0");
    }

    private static boolean hasSource(LocalServer server) throws SQLException {
        return server.value("SELECT EXISTS (TABLE performance_schema.replication_connection_configuration)")
                .equals("1");
    }

    private static boolean hasAllOf(LocalServer server, LocalServer other) throws SQLException {
        return server.value(
                        "SELECT GTID_SUBSET('%s', @@gtid_executed)".formatted(other.value("SELECT @@gtid_executed")))
                .equals("1");
    }

    /** A server that an older release started has no such variable until its next start. */
    private static void setWaits(LocalServer server, boolean waits) throws SQLException {
        String sql = "SELECT COUNT(*) FROM performance_schema.global_variables WHERE variable_name = '" + WAITS + "'";
        if (server.value(sql).equals("1")) {
            server.execute("SET GLOBAL " + WAITS + " = " + waits);
        }
    }
}
