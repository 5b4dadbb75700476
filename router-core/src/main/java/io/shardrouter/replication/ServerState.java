package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.sql.LockNames;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One server's part in replication, at one moment.
 *
 * @param beingAdded whether {@code add-replica} is at work on it
 * @param variables global and status variables, in lower case and under their present names
 * @param oldNames whether its plug-ins for semi-synchronous replication still say master and slave
 * @param startedAt by the same clock as {@code now}
 * @param now its clock, in seconds
 */
public record ServerState(
        Server server,
        String uuid,
        boolean writable,
        GtidSet executed,
        GtidSet purged,
        boolean beingAdded,
        @Nullable Channel channel,
        Map<String, String> variables,
        boolean oldNames,
        long startedAt,
        long now) {

    public static final String ADDING_LOCK = LockNames.OWN + "add-replica";

    public static ServerState read(Server server, Connection connection) throws SQLException {
        Map<String, String> raw = new HashMap<>();
        String wanted = " WHERE variable_name LIKE 'rpl_semi_sync%' OR variable_name IN"
                + " ('relay_log_recovery', 'sync_relay_log', 'log_replica_updates', 'uptime')";
        for (String kind : List.of("VARIABLES", "STATUS")) {
            Sql.list(connection, "SHOW GLOBAL " + kind + wanted, row -> Map.entry(row.getString(1), row.getString(2)))
                    .forEach(variable -> raw.put(variable.getKey().toLowerCase(Locale.ROOT), variable.getValue()));
        }
        Map<String, String> variables = new HashMap<>();
        raw.forEach(
                (name, value) -> variables.put(name.replace("master", "source").replace("slave", "replica"), value));
        long uptime = Long.parseLong(Objects.requireNonNull(variables.get("uptime")));
        return read(server, connection, variables, !raw.keySet().equals(variables.keySet()), now -> now - uptime);
    }

    /** With the same variables, which take far longer to read than the rest. */
    ServerState later(Connection connection) throws SQLException {
        return read(server, connection, variables, oldNames, unused -> startedAt);
    }

    private static ServerState read(
            Server server,
            Connection connection,
            Map<String, String> variables,
            boolean oldNames,
            LongUnaryOperator start)
            throws SQLException {
        // Before what it has executed, so that a transaction which is applied meanwhile shows in one of the two.
        List<Channel> channels = Channel.on(connection);
        if (channels.size() > 1) {
            throw new SQLException(server + " replicates from several sources. Change its roles by hand.", "HY000");
        }
        String sql =
                "SELECT @@server_uuid, @@GLOBAL.read_only, @@GLOBAL.gtid_executed, @@GLOBAL.gtid_purged, IS_FREE_LOCK(?), UNIX_TIMESTAMP()";
        Sql.Mapper<ServerState> state = row -> new ServerState(
                server,
                row.getString(1),
                !row.getBoolean(2),
                GtidSet.parse(row.getString(3)),
                GtidSet.parse(row.getString(4)),
                !row.getBoolean(5),
                channels.isEmpty() ? null : channels.get(0),
                variables,
                oldNames,
                start.applyAsLong(row.getLong(6)),
                row.getLong(6));
        return Sql.list(connection, sql, state, ADDING_LOCK).get(0);
    }

    public Term term() {
        return Term.of(executed);
    }

    /** What it has applied or received, without the transactions that only begin a term. */
    public GtidSet data() {
        return Term.without(channel == null ? executed : executed.union(channel.received()));
    }

    public boolean follows(ServerState source) {
        return channel != null && channel.leadsTo(source);
    }

    /** Whether others could replicate from it what it has replicated. */
    public boolean logsWhatItApplies() {
        return is("log_replica_updates", "ON");
    }

    public SemiSync semiSync() {
        return SemiSync.of(variables);
    }

    /** Whether it has the plug-in by which a primary waits. */
    public boolean canWait() {
        return variables.containsKey("rpl_semi_sync_source_enabled");
    }

    /** Whether it has the plug-in by which a replica acknowledges. */
    public boolean canAcknowledge() {
        return variables.containsKey("rpl_semi_sync_replica_enabled");
    }

    public boolean acknowledges() {
        return is("rpl_semi_sync_replica_enabled", "ON");
    }

    /** False also after a timeout, until the replicas have caught up. */
    public boolean waitsForReplicas() {
        return is("rpl_semi_sync_source_status", "ON");
    }

    /** One that has gone may still count. */
    int acknowledgingConnections() {
        return (int) number("rpl_semi_sync_source_clients");
    }

    public boolean hasWaitingCommits() {
        return number("rpl_semi_sync_source_wait_sessions") > 0;
    }

    /** Whether a restart since that second may have cost it transactions that it had received. */
    public boolean mayHaveLostRelayLogsSince(long second) {
        return startedAt > second && !(is("relay_log_recovery", "OFF") && number("sync_relay_log") == 1);
    }

    /** As this server spells it. */
    String nameOf(String variable) {
        return oldNames ? variable.replace("source", "master").replace("replica", "slave") : variable;
    }

    private boolean is(String variable, String value) {
        return value.equals(variables.get(variable));
    }

    private long number(String variable) {
        return Long.parseLong(variables.getOrDefault(variable, "0"));
    }
}
