package io.shardrouter.replication;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Hold;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What every router does for the sets that have replicas. It keeps the {@link WaitRecord} true, and completes what a
 * promotion had to leave undone: a server that was away is fenced and rejoins, and the primary waits for its replicas
 * again once it has enough. It never changes which server is the primary.
 */
public final class ReplicationUpkeep implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicationUpkeep.class);
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(5);

    private final Settings settings;
    private final Topology topology;
    private final ScheduledExecutorService clock = Background.scheduler("replication");
    /** Each has a thread meanwhile, since a write to its primary can hang. */
    private final Set<String> busy = ConcurrentHashMap.newKeySet();

    private final ExecutorService visitors = Executors.newCachedThreadPool(Background.threads("replication"));

    private final Map<String, List<String>> logged = new ConcurrentHashMap<>();

    public ReplicationUpkeep(Settings settings, Topology topology) {
        this.settings = settings;
        this.topology = topology;
    }

    public void start() {
        var unused = clock.scheduleWithFixedDelay(this::visitAll, 0, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void visitAll() {
        for (String name : topology.replicaSets()) {
            ReplicaSetState set = topology.set(name);
            Member primary = set.primary();
            if (primary != null
                    && set.members().size() > 1
                    && !set.isGroup()
                    && set.hold() == Hold.NONE
                    && busy.add(name)) {
                visitors.execute(() -> visit(set, primary.server()));
            }
        }
    }

    private void visit(ReplicaSetState set, Server primary) {
        try {
            List<String> problems = tryToTend(set, primary);
            if (!problems.equals(logged.put(set.name(), problems)) && !clock.isShutdown()) {
                problems.forEach(problem -> LOG.warn("{}", problem));
            }
            LockSupport.parkNanos(problems.isEmpty() ? 0 : AFTER_FAILURE.toNanos());
        } finally {
            busy.remove(set.name());
        }
    }

    private List<String> tryToTend(ReplicaSetState set, Server primary) {
        try {
            return needsRepair(set, primary) ? repair(set, primary) : List.of();
        } catch (SQLException e) {
            LOG.debug("Cannot look after the replication of replica set {} now.", set.name(), e);
            return ErrorKind.PASSING.covers(e)
                    ? List.of()
                    : List.of("Cannot look after the replication of replica set %s: %s"
                            .formatted(set.name(), e.getMessage()));
        }
    }

    /** The record needs no privilege of an administrator, and no server but the primary. */
    private boolean needsRepair(ReplicaSetState set, Server primary) throws SQLException {
        ServerState state;
        WaitRecord now;
        try (Connection connection = topology.control(primary)) {
            state = ServerState.read(primary, connection);
            // A command may be between changing the waits and recording why.
            if (ManagedServer.isLocked(connection)) {
                return false;
            }
            WaitRecord last = WaitRecord.read(connection, settings.database());
            now = WaitRecord.of(connection, state, last);
            if (state.writable() && now.supersedes(last, now.waiting() ? lastRestart(set) : 0)) {
                now.write(connection, settings.database());
            }
        }
        for (Member member : set.members()) {
            if (member.isOutdated()) {
                try (Connection connection = topology.control(member.server())) {
                    if (Rejoining.isDue(ServerState.read(member.server(), connection), state)) {
                        return true;
                    }
                }
            }
        }
        return canWaitForMore(now);
    }

    /** In seconds, by the servers' clocks. */
    private long lastRestart(ReplicaSetState set) throws SQLException {
        long last = 0;
        for (Member member : set.members()) {
            if (!member.isSilent() && !member.equals(set.primary())) {
                try (Connection replica = topology.control(member.server())) {
                    String sql =
                            "SELECT UNIX_TIMESTAMP() - variable_value FROM performance_schema.global_status WHERE variable_name = 'Uptime'";
                    last = Math.max(
                            last,
                            Sql.list(replica, sql, row -> row.getLong(1)).stream()
                                    .findAny()
                                    .orElse(0L));
                }
            }
        }
        return last;
    }

    private static boolean canWaitForMore(WaitRecord record) {
        return record.intended().fittedTo(record.replicaCount()).waitsForMoreThan(record.actual());
    }

    private List<String> repair(ReplicaSetState set, Server primary) throws SQLException {
        try (ManagedSet servers = ManagedSet.lock(settings, topology, set, Duration.ZERO)) {
            ManagedServer head = servers.head();
            boolean unchanged = head != null
                    && head.server().equals(primary)
                    && head.state().writable()
                    && !clock.isShutdown();
            return head != null && unchanged ? tend(servers, head).problems() : List.of();
        }
    }

    /** For a set whose primary works. */
    public static Rejoining.Result tend(ManagedSet set, ManagedServer primary) throws SQLException {
        Rejoining.Result result =
                Rejoining.all(set, primary, primary.state().semiSync().enabled());
        List<String> problems = new ArrayList<>(result.problems());
        problems.addAll(Rejoining.endWaiting(set, primary));
        WaitRecord record = primary.recordWaits();
        if (canWaitForMore(record)) {
            primary.waitAs(record.intended().fittedTo(record.replicaCount()));
            primary.recordWaits();
        }
        return new Rejoining.Result(result.replicas(), problems);
    }

    @Override
    public void close() {
        clock.shutdownNow();
        visitors.shutdown();
    }
}
