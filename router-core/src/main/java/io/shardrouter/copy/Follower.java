package io.shardrouter.copy;

import io.shardrouter.catalog.Background;
import io.shardrouter.copy.binlog.Backlog;
import io.shardrouter.copy.binlog.BinlogReader;
import io.shardrouter.copy.binlog.BinlogReaders;
import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.GtidSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The second phase, which runs beside the others on one thread. In each round it takes the keys that the readers have
 * found, waits until their transactions are visible, and copies those rows again.
 *
 * <p>To know how far it is, it notes the time and then the sources' positions: a <i>goal</i>. A round that takes its keys
 * after the readers have passed the goal ends with all that was committed by that time.
 */
final class Follower {
    /** Lets changes of hot rows coalesce, and keeps the follower from holding up the chunks. */
    private static final Duration CALM_PAUSE = Duration.ofMillis(500);
    /** Leaves little for the last round. */
    private static final Duration CLOSE_PAUSE = Duration.ofMillis(5);

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);
    private static final Duration AN_AGE = Duration.ofDays(365);

    private final CopyRun run;
    private final BinlogReaders shared;
    private final String definitions;
    private final Backlog backlog;
    private final Map<String, BinlogReader> readers = new HashMap<>();
    private final Map<String, GtidSet> actedOn = new ConcurrentHashMap<>();
    private volatile Duration pause = CALM_PAUSE;
    private volatile long askedAt = System.nanoTime();
    private volatile long caughtUpTo = askedAt - 1;

    // The following thread's own.
    private @Nullable Goal goal;
    private @Nullable Round round;

    private record Goal(long time, Map<String, GtidSet> positions) {}

    private record Round(ChangedKeys changes, @Nullable Goal reaches) {}

    /** The definitions are the sources' digest when the job began. */
    Follower(CopyRun run, BinlogReaders shared, String definitions) {
        this.run = run;
        this.shared = shared;
        this.definitions = definitions;
        this.backlog = new Backlog(run.spec.options().backlogBytes());
    }

    void start() throws SQLException {
        run.onStop(backlog::close);
        run.onStop(this::wakeWaiters);
        for (Map.Entry<RowMapping.SourceSchema, Map<String, SchemaWatch.Table>> watched :
                run.plan.watched().entrySet()) {
            RowMapping.SourceSchema source = watched.getKey();
            SchemaWatch watch = run.targets.change == null
                    ? new SchemaWatch(source.replicaSet(), source.schema(), watched.getValue(), backlog)
                    : SchemaWatch.ofTables(source.replicaSet(), source.schema(), watched.getValue(), backlog);
            readers.put(source.replicaSet(), shared.add(source.replicaSet(), watch));
            run.onStop(() -> shared.remove(source.replicaSet(), watch));
        }
        // The first round acts on it, once all that the watches came too late for is visible.
        backlog.doubt("this run has just begun");
        Background.start("follow", this::follow);
    }

    /** A chunk must be read from a server that has these transactions, or it could undo what was done for them. */
    GtidSet actedOn(String replicaSet) {
        return actedOn.getOrDefault(replicaSet, GtidSet.EMPTY);
    }

    Duration lag() {
        return Duration.ofNanos(System.nanoTime() - caughtUpTo);
    }

    /** From now on it follows as closely as it can. */
    void keepClose() {
        pause = CLOSE_PAUSE;
    }

    /** A follower that makes no progress stops the run, which ends the wait. */
    void awaitCaughtUp() throws CopyStopped {
        boolean caughtUp;
        do {
            caughtUp = awaitCaughtUp(AN_AGE);
        } while (!caughtUp);
    }

    /** Whether, within the time, every change that is committed by now has been applied or has become a doubt. */
    boolean awaitCaughtUp(Duration most) throws CopyStopped {
        long now = System.nanoTime();
        askedAt = now;
        backlog.wake();
        try {
            return await(now, most);
        } catch (InterruptedException e) {
            throw run.interrupted();
        }
    }

    private synchronized boolean await(long time, Duration most) throws CopyStopped, InterruptedException {
        while (true) {
            run.requireRunning();
            long left = most.toNanos() - (System.nanoTime() - time);
            if (caughtUpTo - time >= 0 || left <= 0) {
                return caughtUpTo - time >= 0;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    private synchronized void wakeWaiters() {
        notifyAll();
    }

    private void follow() {
        try (CopyConnections links = run.openLinks();
                LaneRecopiers recopiers = new LaneRecopiers(run, links)) {
            while (true) {
                run.retry(links, () -> finishRound(links, recopiers));
                if (goal == null) {
                    backlog.awaitFullOr(this::isAwaited, pause);
                }
            }
        } catch (CopyStopped | InterruptedException | RuntimeException | Error e) {
            run.stop(e);
        }
    }

    private boolean isAwaited() {
        return askedAt - caughtUpTo > 0;
    }

    private void finishRound(CopyConnections links, LaneRecopiers recopiers) throws SQLException, InterruptedException {
        Round current = round == null ? beginRound(links) : round;
        round = current;
        ChangedKeys changes = current.changes();
        if (changes.hasKeys() || changes.doubt() != null) {
            awaitVisible(links);
        }
        recopiers.drain(changes);
        String doubt = changes.doubt();
        if (doubt != null) {
            SourceDefinitions.requireSame(definitions, SourceDefinitions.digest(run));
            run.doubtAll(doubt);
        }
        round = null;
        Goal reached = current.reaches();
        if (reached != null) {
            caughtUpTo = reached.time();
            wakeWaiters();
        }
    }

    private Round beginRound(CopyConnections links) throws SQLException, InterruptedException {
        // After an error or a doubt the goal is dropped, since its server may be gone for good.
        Goal aim = goal == null || askedAt - goal.time() > 0 ? newGoal(links) : goal;
        goal = null;
        boolean passed = true;
        for (Map.Entry<String, GtidSet> position : aim.positions().entrySet()) {
            BinlogReader reader = reader(position.getKey());
            reader.requireConnected();
            reader.await(position.getValue(), backlog, LONGEST_WAIT);
            passed &= reader.hasRead(position.getValue());
        }
        ChangedKeys changes = backlog.take();
        goal = passed || changes.doubt() != null ? null : aim;
        return new Round(changes, passed ? aim : null);
    }

    private Goal newGoal(CopyConnections links) throws SQLException {
        long now = System.nanoTime();
        Map<String, GtidSet> positions = new HashMap<>();
        for (String replicaSet : readers.keySet()) {
            positions.put(replicaSet, ReplicaLag.executed(links.source(replicaSet)));
        }
        // A round with nothing to write would not notice a target that restarted, or a newer runner.
        for (String replicaSet : run.targets.replicaSets) {
            run.state.requireEpoch(links.target(replicaSet));
        }
        return new Goal(now, positions);
    }

    private void awaitVisible(CopyConnections links) throws SQLException {
        for (Map.Entry<String, BinlogReader> reader : readers.entrySet()) {
            GtidSet begun = reader.getValue().begun();
            if (!ReplicaLag.awaitVisible(links.source(reader.getKey()), begun, LONGEST_WAIT)) {
                String message = "A transaction in the binlog of replica set %s has not been committed there yet";
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error(message.formatted(reader.getKey()));
            }
            actedOn.put(reader.getKey(), begun);
        }
    }

    private BinlogReader reader(String replicaSet) {
        return Objects.requireNonNull(readers.get(replicaSet));
    }
}
