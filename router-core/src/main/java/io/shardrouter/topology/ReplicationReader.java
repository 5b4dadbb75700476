package io.shardrouter.topology;

import io.shardrouter.mysql.ErrorCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The part of a probe that asks how a server replicates, and tells its {@link Member}. One monitor uses it. */
final class ReplicationReader {
    private static final long INTERVAL = Duration.ofMillis(500).toNanos();

    /** A shorter timeout passes during an ordinary outage of a replica, and the primary then goes on alone. */
    private static final long LEAST_TIMEOUT_MILLIS = Duration.ofHours(1).toMillis();

    private final Member member;
    private long readAt;
    private boolean wasWritable;

    /**
     * A replica's connections to its sources, together.
     *
     * @param sources their UUIDs; an empty one if it has not connected yet
     * @param received in its relay log, and perhaps not applied
     * @param readAt before the question was sent
     */
    record Inflow(Set<String> sources, boolean receiving, boolean applying, GtidSet received, long readAt) {
        static final Inflow NONE = new Inflow(Set.of(), true, true, GtidSet.EMPTY, 0);

        Probe.Replication state() {
            if (sources.isEmpty()) {
                return Probe.Replication.NONE;
            }
            return receiving && applying ? Probe.Replication.RUNNING : Probe.Replication.STOPPED;
        }
    }

    ReplicationReader(Member member) {
        this.member = member;
    }

    Probe.Replication read(Statement statement, boolean writable, boolean alone) throws SQLException {
        readIfDue(statement, writable, alone);
        return member.inflow.state();
    }

    private void readIfDue(Statement statement, boolean writable, boolean alone) throws SQLException {
        long now = Ticks.now();
        boolean awaited = !writable
                && (member.inflowWantedAt >= readAt || (member.catchingUp && !member.inflow.sources.isEmpty()));
        if (member.healthy && writable == wasWritable && !awaited && now - readAt < INTERVAL) {
            return;
        }
        readAt = now;
        wasWritable = writable;
        if (!writable) {
            member.inflow = inflow(statement);
            return;
        }
        member.inflow = Inflow.NONE;
        if (!alone) {
            readProtection(statement);
        }
    }

    private Inflow inflow(Statement statement) throws SQLException {
        Set<String> sources = new HashSet<>();
        boolean receiving = true;
        boolean applying = true;
        GtidSet received = GtidSet.EMPTY;
        try (ResultSet channel = statement.executeQuery("SHOW REPLICA STATUS")) {
            while (channel.next()) {
                sources.add(channel.getString("Source_UUID"));
                receiving &= !"No".equals(channel.getString("Replica_IO_Running"));
                applying &= !"No".equals(channel.getString("Replica_SQL_Running"));
                received = received.union(GtidSet.parse(channel.getString("Retrieved_Gtid_Set")));
            }
        } catch (SQLException e) {
            // Without REPLICATION CLIENT, the GTIDs that it has applied alone judge the replica, which is just as safe.
            if (!ErrorCode.MISSING_PRIVILEGE.is(e)) {
                throw e;
            }
            sources.add("");
        }
        return new Inflow(sources, receiving, applying, received, readAt);
    }

    private void readProtection(Statement statement) throws SQLException {
        Map<String, String> values = new HashMap<>();
        read(statement, "SHOW GLOBAL VARIABLES LIKE 'rpl_semi_sync%'", values);
        boolean lossless = "ON".equals(values.get("enabled"))
                && "AFTER_SYNC".equals(values.get("wait_point"))
                && "ON".equals(values.get("wait_no_replica"))
                && Double.parseDouble(values.getOrDefault("timeout", "0")) >= LEAST_TIMEOUT_MILLIS;
        if (lossless) {
            read(statement, "SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_%_status'", values);
        }
        member.semiSynchronous = lossless && "ON".equals(values.get("status"));
    }

    /** The source's plug-in has an older twin with other names. */
    private static void read(Statement statement, String sql, Map<String, String> values) throws SQLException {
        try (ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                String name = rows.getString(1).toLowerCase(Locale.ROOT);
                values.put(
                        name.replaceFirst("^rpl_semi_sync_(source|master)_", "").replace("slave", "replica"),
                        rows.getString(2));
            }
        }
    }
}
