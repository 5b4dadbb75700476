package io.shardrouter.transaction.marks;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.Sql;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.RecentWrites;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Ticks;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records a restore point every few seconds while anything changes, from the database's first backup on. All routers
 * look, by positions that they know anyway, and the first to find the last point old takes the next.
 */
public final class PointRecorder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PointRecorder.class);
    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration SHORTEST_GAP = Duration.ofSeconds(2);

    private final RestorePoints points;
    private final Topology topology;
    private final RecentWrites recentWrites;
    private final ScheduledExecutorService thread = Background.scheduler("restore-points");

    /** The positions at which nothing was due. */
    private Map<String, GtidSet> covered = Map.of();

    public PointRecorder(RestorePoints points, RecentWrites recentWrites) {
        this.points = points;
        this.topology = points.topology();
        this.recentWrites = recentWrites;
    }

    public void start() {
        var unused = thread.scheduleWithFixedDelay(
                this::look, LOOK_INTERVAL.toMillis(), LOOK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void look() {
        try {
            Map<String, GtidSet> now = new HashMap<>();
            for (String set : topology.replicaSets()) {
                if (topology.set(set).primary() != null) {
                    now.put(set, topology.set(set).position());
                }
            }
            if (!now.equals(covered) && now.containsKey(points.homeSet())) {
                try (Connection home = topology.control(topology.primary(points.homeSet()))) {
                    look(home, now);
                }
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not record a restore point: {}", e.getMessage());
        }
    }

    private void look(Connection home, Map<String, GtidSet> now) throws SQLException {
        BackupRecords records = new BackupRecords(home, points.names());
        BackupRecords.Last last = records.lastPoint();
        if (last != null && last.age().abs().compareTo(SHORTEST_GAP) < 0) {
            return;
        } else if (last == null || !hasChanged(records, last, now)) {
            covered = now;
            return;
        }
        String turn = points.names().lock("restore-point");
        if ("1".equals(Sql.string(home, "SELECT GET_LOCK(?, 0)", turn))) {
            try {
                BackupRecords.Last again = records.lastPoint();
                if (again != null && again.point().equals(last.point())) {
                    var unused = points.record(home);
                }
            } finally {
                Sql.string(home, "SELECT RELEASE_LOCK(?)", turn);
            }
        }
    }

    /** Recording a point is a transaction too, and databases that share servers must not keep each other busy with those. */
    private boolean hasChanged(BackupRecords records, BackupRecords.Last last, Map<String, GtidSet> now)
            throws SQLException {
        long since = 0;
        for (Map.Entry<String, GtidSet> set : now.entrySet()) {
            GtidSet then = last.point().positions().get(set.getKey());
            since += then == null ? 0 : Term.without(set.getValue()).minus(then).count();
        }
        return since > 1 && (hasWrittenWithin(last.age(), now.keySet()) || since > records.recorders());
    }

    private boolean hasWrittenWithin(Duration time, Set<String> sets) {
        long start = Math.max(0, Ticks.now() - time.toNanos());
        return sets.stream().anyMatch(set -> recentWrites.need(set).ourWrite() > start);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
