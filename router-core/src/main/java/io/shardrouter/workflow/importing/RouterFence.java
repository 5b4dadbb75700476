package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TransactionHold;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Location;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The sole right to make home and all shards read-only for an import's undo, or writable again: a named lock on each of their
 * primaries. MySQL closes the connections of a holder that falls silent. Its holder has the catalog's lock too.
 */
final class RouterFence implements AutoCloseable {
    private static final String RAISED = "fenced here";
    private static final Duration SILENCE = Duration.ofSeconds(SourceFence.SILENCE_SECONDS);

    private final JobDatabase target;
    private final long job;
    private final List<Location> locations;
    private final Map<String, Connection> primaries = new HashMap<>();

    private RouterFence(JobDatabase target, long job) {
        this.target = target;
        this.job = job;
        this.locations = target.catalog().layout().locations();
    }

    static RouterFence acquire(JobDatabase target, long job) throws SQLException {
        RouterFence fence = new RouterFence(target, job);
        try {
            for (Location location : fence.locations) {
                if (!fence.primaries.containsKey(location.replicaSet())) {
                    fence.primaries.put(location.replicaSet(), Waits.patiently(() -> fence.lock(location)));
                }
            }
            return fence;
        } catch (SQLException e) {
            fence.close();
            throw e;
        }
    }

    /** Whether a runner of the job may have left it standing. */
    static boolean mayStand(JobDatabase target, long job) throws SQLException {
        return target.storePatiently(store -> store.values(job)).containsKey(RAISED);
    }

    private Connection lock(Location location) throws SQLException {
        Connection primary = target.catalog().lockOn(location.replicaSet(), "return", SILENCE);
        if (primary == null) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error("Another process is undoing this import. Let it end.");
        }
        return primary;
    }

    /** False if a transaction was in the way. A part may stand even then. Once all stands, every write has ended. */
    boolean raise() throws SQLException {
        target.storePatiently(store -> store.put(job, RAISED, ""));
        try {
            return TransactionHold.during(target.catalog(), () -> {
                // This changes nothing, but meets a long transaction before any client has been turned away.
                for (Location location : locations) {
                    Sql.execute(on(location), SourceFence.statement(location.schema(), 0));
                }
                for (Location location : locations) {
                    Sql.execute(on(location), SourceFence.statement(location.schema(), 1));
                }
                return true;
            });
        } catch (SQLException e) {
            if (ErrorCode.LOCK_WAIT_TIMEOUT.is(e) || ErrorCode.DEADLOCK.is(e)) {
                return false;
            }
            throw e;
        }
    }

    /** Only for a holder that knows, since it took the locks, that the source is closed and the job undecided. */
    void lift() throws SQLException {
        // An interrupt must not leave the application without writes.
        boolean interrupted = Thread.interrupted();
        try {
            // Home's comes last, since it is what keeps other jobs out.
            for (int i = locations.size() - 1; i >= 0; i--) {
                Location location = locations.get(i);
                SourceFence.set(on(location), location.schema(), false);
            }
            target.storePatiently(store -> store.remove(job, RAISED));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private Connection on(Location location) {
        return Objects.requireNonNull(primaries.get(location.replicaSet()));
    }

    @Override
    public void close() throws SQLException {
        for (Connection primary : primaries.values()) {
            primary.abort(Runnable::run);
        }
    }
}
