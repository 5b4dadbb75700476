package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.mysql.MysqlDialer;
import io.shardrouter.mysql.Occupancy;
import io.shardrouter.sql.Quote;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Probes one server on a thread of its own, so that a frozen server delays no other's probes. */
final class Monitor implements AutoCloseable {
    /** A server that is silent for this long counts as frozen. */
    private static final Duration PROBE_TIMEOUT = Duration.ofMillis(1200);

    private static final Duration OCCUPANCY_INTERVAL = Duration.ofMillis(900);
    /** Keeps a crowd of failing statements from making the monitor spin. */
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(50);

    /** MySQL then closes the connection, so that a frozen router's locks on the {@link ReaderBoard} go. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(3);

    /** During a switchover, whose pause includes the time until each router has seen each step. */
    private static final Duration HOLD_INTERVAL = Duration.ofMillis(8);

    /** Meanwhile; within the lease of the {@link ReaderBoard}. */
    private static final Duration FULL_PROBE_INTERVAL = Duration.ofMillis(350);

    private static final String PROBE =
            "SELECT @@GLOBAL.read_only, @@GLOBAL.gtid_executed, @@server_id, @@server_uuid, " + Hold.SQL;

    private static final int ROUND_TRIP_WINDOW = 16;

    private final ReplicaSetState set;
    private final Member member;
    private final ControlConnections connections;

    private final ReplicationReader replication;
    private final RestoreWatch restores;
    private final String probeSql;
    private final Thread thread;
    private final AtomicReference<@Nullable GtidSet> awaited = new AtomicReference<>();
    private final long[] roundTrips = new long[ROUND_TRIP_WINDOW];
    private volatile boolean closed;
    private volatile boolean hurried;

    private @Nullable Connection connection;
    private GroupWatch groupWatch;
    private long probes;
    private long probedFullyAt;
    private long occupancyReadAt;

    /** What the connection's user variables say. */
    private String told = "";

    Monitor(ReplicaSetState set, Member member, ControlConnections connections, RestoreWatch restores) {
        this.restores = restores;
        this.probeSql = PROBE + ", IS_FREE_LOCK(" + restores.lock() + ")";
        this.set = set;
        this.member = member;
        this.connections = connections;
        this.replication = new ReplicationReader(member);
        this.groupWatch = new GroupWatch(member.server());

        this.thread = new Thread(this::run, "shard-router-monitor-" + member.server());
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    void probeSoon() {
        hurried = true;
        LockSupport.unpark(thread);
    }

    /** Probes as soon as the server has these transactions, or at the usual time. */
    void probeWhenItHas(GtidSet transactions) {
        awaited.set(transactions);
        probeSoon();
    }

    private void run() {
        for (long startedAt = Ticks.now(); !closed; ) {
            hurried = false;
            if (Ticks.now() - startedAt > LONGEST_SILENCE.minusSeconds(1).toNanos()) {
                // This process was frozen, which is no fault of the server.
                disconnect();
            }
            startedAt = Ticks.now();
            try {
                member.askedAt = startedAt;
                Probe probe = probe();
                member.askedAt = 0;
                set.answered(member, probe);
                tell(probe.hold());
            } catch (SQLException | RuntimeException e) {
                disconnect();
                if (!closed) {
                    set.failed(member, startedAt, MysqlDialer.reason(e), timedOut(e) || Occupancy.isFull(e));
                }
                pause(PAUSE_AFTER_FAILURE, false);
            }
            pause(set.isSwitching() ? HOLD_INTERVAL : set.probeInterval(), true);
        }
        disconnect();
    }

    /** For whoever switches or replaces the primary. Only once the statements of this router obey the hold. */
    private void tell(Hold obeyed) throws SQLException {
        String sql = "SET @%s = '%s', @%s = '%s'"
                .formatted(Hold.VARIABLE, obeyed, ReplicaSetState.LAST_SEEN_VARIABLE, set.lastSeenOfLostPrimary());
        if (!sql.equals(told)) {
            try (Statement statement = connect().createStatement()) {
                statement.execute(sql);
            }
            told = sql;
        }
    }

    private void pause(Duration length, boolean unlessHurried) {
        long until = Ticks.now() + length.toNanos();
        while (!closed && !(unlessHurried && hurried) && Ticks.now() < until) {
            LockSupport.parkNanos(until - Ticks.now());
        }
    }

    private Probe probe() throws SQLException {
        try (Statement statement = connect().createStatement()) {
            GtidSet wanted = awaited.getAndSet(null);
            if (wanted != null) {
                statement.execute("DO WAIT_FOR_EXECUTED_GTID_SET(" + Quote.text(wanted.toString()) + ", 0.1)");
            }
            set.noteReader().hearIfDue(member, statement);
            Acknowledged.Promises promises = set.acknowledged().promises();
            long startedAt = Ticks.now();
            boolean writable;
            String executed;
            long serverId;
            String uuid;
            Hold hold;
            boolean restoring;
            try (ResultSet row = statement.executeQuery(probeSql)) {
                row.next();
                writable = !row.getBoolean(1);
                executed = row.getString(2);
                serverId = row.getLong(3);
                uuid = row.getString(4);
                hold = Hold.valueOf(row.getString(5));
                restoring = !row.getBoolean(6);
            }
            if (restoring) {
                restores.requireFinished(statement);
            }
            long roundTrip = steadyRoundTrip(Ticks.now() - startedAt);
            GtidSet transactions = GtidSet.parse(executed);
            GroupStanding group = groupWatch.read(statement, transactions);
            writable &= group == null || (group.caughtUp() && group.trouble() == null);
            // The rest would add to a switchover's pause.
            boolean brief = hold != Hold.NONE && writable && startedAt - probedFullyAt < FULL_PROBE_INTERVAL.toNanos();
            Probe.Replication follows = group != null
                    ? Probe.Replication.RUNNING
                    : brief
                            ? Probe.Replication.NONE
                            : replication.read(
                                    statement, writable, set.members().size() == 1);
            if (!brief) {
                probedFullyAt = startedAt;
                if (writable && member == set.primary()) {
                    set.otherRouters().consult(member, statement);
                }
                readOccupancy(statement);
            }
            return new Probe(
                    startedAt,
                    roundTrip,
                    writable,
                    follows,
                    transactions,
                    serverId,
                    uuid,
                    promises.missingFrom(transactions),
                    hold,
                    group);
        }
    }

    private void readOccupancy(Statement statement) throws SQLException {
        if (occupancyReadAt == 0 || Ticks.now() - occupancyReadAt >= OCCUPANCY_INTERVAL.toNanos()) {
            occupancyReadAt = Ticks.now();
            int open = member.capacity().open();
            member.capacity().sampled(Occupancy.read(statement), open);
        }
    }

    /** The least of the last few, which tells distance rather than a busy moment. */
    private long steadyRoundTrip(long latest) {
        roundTrips[(int) (probes++ % ROUND_TRIP_WINDOW)] = latest;
        long least = latest;
        for (int i = 0; i < Math.min(probes, ROUND_TRIP_WINDOW); i++) {
            least = Math.min(least, roundTrips[i]);
        }
        return least;
    }

    private Connection connect() throws SQLException {
        if (connection == null) {
            Server server = member.server();
            connection = connections.dedicated(server);
            connection.setNetworkTimeout(Runnable::run, (int) PROBE_TIMEOUT.toMillis());
            try (Statement statement = connection.createStatement()) {
                statement.execute("SET wait_timeout = " + LONGEST_SILENCE.toSeconds());
                restores.requireFinished(statement);
            }
        }
        return connection;
    }

    private void disconnect() {
        Connection open = connection;
        connection = null;
        groupWatch = new GroupWatch(member.server());
        told = "";
        if (open != null) {
            try {
                open.close();
            } catch (SQLException ignored) {
                // It is broken already.
            }
        }
    }

    private static boolean timedOut(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SocketTimeoutException) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
    }
}
