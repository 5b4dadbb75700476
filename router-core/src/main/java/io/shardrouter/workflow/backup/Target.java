package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.mysql.Errors;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.RestoreWatch;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The servers that one replica set is restored onto. Until its crew is closed, no other restore can have them. */
final class Target {
    private static final Duration LONGEST_STALL = Duration.ofMinutes(10);

    final Settings.ReplicaSet set;
    final Channel primary;
    final Marker marker;
    private final Crew crew;

    private final List<Channel> replicas = new ArrayList<>();

    /** The replicas that follow no server yet. */
    private final List<Channel> loose = new ArrayList<>();

    Target(Crew crew, Settings.ReplicaSet set, RestoreWatch watch) throws SQLException {
        this.crew = crew;
        this.set = set;

        List<Channel> writable = new ArrayList<>();
        for (Server server : set.servers()) {
            Channel channel = crew.connect(server);
            replicas.add(channel);
            // That of a restore that was killed goes once its last statement has ended.
            if (!channel.string("SELECT GET_LOCK(" + watch.lock() + ", 5)").equals("1")) {
                throw new SQLException(
                        "Another restore is filling %s, or the settings name that server twice.".formatted(server));
            }
            if (!isReplicating(channel)) {
                loose.add(channel);
                if (channel.string("SELECT @@GLOBAL.read_only").equals("0")) {
                    writable.add(channel);
                }
            }
        }
        if (writable.isEmpty()) {
            throw new SQLException(
                    "No server of replica set %s takes writes. Make the one that is to be its primary writable."
                            .formatted(set.name()));
        }
        this.primary = writable.get(0);
        this.marker = new Marker(primary, watch);
        replicas.remove(primary);
        loose.remove(primary);
    }

    private static boolean isReplicating(Channel server) throws SQLException {
        return !server.strings("SHOW REPLICA STATUS").isEmpty();
    }

    /** Throws unless each server has no table or routine, but for those that a restore has left. */
    void requireEmpty(OwnSchemas own, boolean begun) throws SQLException {
        String sql = """
                SELECT name FROM (
                    SELECT table_schema AS name FROM information_schema.tables UNION SELECT routine_schema FROM information_schema.routines
                    UNION SELECT event_schema FROM information_schema.events) AS used
                  WHERE name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')""";
        for (Channel server :
                Stream.concat(Stream.of(primary), replicas.stream()).toList()) {
            List<String> used = server.strings(sql);
            used.removeIf(schema -> begun && own.has(schema));
            if (!used.isEmpty()) {
                throw new SQLException(
                        "%s of replica set %s is not empty: it has the schema %s. Nothing was changed. Name empty servers in the settings."
                                .formatted(server.server(), set.name(), used.get(0)));
            }
        }
    }

    /** Throws if the servers cannot take this backup. Changes nothing. */
    void requireFit(Manifest.SetBackup backup, Definitions copy) throws SQLException {
        String nameCase = primary.string("SELECT @@lower_case_table_names");
        if (!nameCase.equals(copy.nameCase)) {
            throw new SQLException(
                    "%s has lower_case_table_names = %s. Initialise it with %s, as the backup's servers were."
                            .formatted(primary.server(), nameCase, copy.nameCase));
        }
        long needed = backup.longestStatement() + RowLoad.PART_BYTES;
        if (Long.parseLong(primary.string("SELECT @@max_allowed_packet")) < needed) {
            throw new SQLException("The backup has a very long row. Raise max_allowed_packet on %s to %s or more."
                    .formatted(primary.server(), 2 * needed));
        }
    }

    /** Makes replicas of the servers that stand alone. A group has seen to that itself. */
    void attachReplicas(Settings settings) throws SQLException {
        ReplicaSetState watched = crew.topology().set(set.name());
        watched.awaitFirstProbes();
        if (loose.isEmpty() || watched.isGroup()) {
            return;
        }
        GtidSet executed = GtidSet.parse(primary.string("SELECT @@GLOBAL.gtid_executed"));
        try (ManagedSet servers = ManagedSet.lock(settings, crew.topology(), watched, Duration.ofSeconds(30))) {
            ManagedServer source = managed(servers, primary);
            for (Channel replica : loose) {
                // What the primary did while it was empty, such as making accounts, the replica has done for itself.
                GtidSet skipped = executed.minus(GtidSet.parse(replica.string("SELECT @@GLOBAL.gtid_executed")));
                if (!skipped.isEmpty() && !marker.exists()) {
                    replica.execute("SET GLOBAL gtid_purged = '+" + skipped + "'");
                }
                managed(servers, replica).setWritable(false);
                managed(servers, replica).follow(primary.server(), () -> servers.login(source));
            }
        }
        loose.clear();
    }

    private static ManagedServer managed(ManagedSet servers, Channel channel) throws SQLException {
        return servers.servers().stream()
                .filter(it -> it.server().equals(channel.server()))
                .findAny()
                .orElseThrow(() -> Errors.unreachable(channel.server(), "it has stopped answering", null));
    }

    /** Drops what an earlier restore has left. */
    void clear(OwnSchemas own) throws SQLException {
        for (Map.Entry<String, Boolean> schema : own.on(primary).entrySet()) {
            if (!schema.getKey().equalsIgnoreCase(marker.watch().marker())) {
                drop(schema.getKey(), schema.getValue());
            }
        }
    }

    void drop(String schema, boolean readOnly) throws SQLException {
        if (readOnly) {
            primary.execute("ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = 0");
        }
        primary.execute("DROP SCHEMA " + Quote.name(schema));
    }

    /** Drops what routers have noted about the old servers' replication, and with {@code addresses} about added servers. They make these tables anew. */
    void forgetOldServers(OwnSchemas own, boolean addresses) throws SQLException {
        for (String database : own.databases()) {
            String schema = new PhysicalNames(database).commits();
            List<String> tables = addresses
                    ? List.of("protection", "acknowledged", "exposed_commits", "server_changes")
                    : List.of("protection");
            primary.execute(tables.stream()
                    .map(table -> Quote.name(schema, table))
                    .collect(Collectors.joining(", ", "DROP TABLE IF EXISTS ", "")));
        }
    }

    /** For as long as they advance. */
    void awaitReplicas() throws SQLException {
        String wanted = primary.string("SELECT @@GLOBAL.gtid_executed");
        for (Channel replica : replicas) {
            String had = "";
            long advancedAt = System.nanoTime();
            while (!replica.string("SELECT WAIT_FOR_EXECUTED_GTID_SET('" + wanted + "', 1)")
                    .equals("0")) {
                String has = replica.string("SELECT @@GLOBAL.gtid_executed");
                advancedAt = has.equals(had) ? advancedAt : System.nanoTime();
                had = has;
                if (System.nanoTime() - advancedAt > LONGEST_STALL.toNanos() || isStopped(replica.server())) {
                    throw new SQLException(
                            "%s does not replicate from %s. See SHOW REPLICA STATUS there; the same command then resumes."
                                    .formatted(replica.server(), primary.server()));
                }
            }
        }
    }

    private boolean isStopped(Server replica) throws SQLException {
        return crew.topology().status().stream()
                .anyMatch(it -> it.server().equals(replica) && it.role().equals("stopped"));
    }
}
