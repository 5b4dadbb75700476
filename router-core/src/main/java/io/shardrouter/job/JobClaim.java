package io.shardrouter.job;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.job.Job.Phase;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One runner's hold on a job: an epoch, and a named lock that tells others that it is alive. A heartbeat keeps the lock,
 * stores the progress, and stops the work once the epoch has passed to another.
 */
public final class JobClaim implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobClaim.class);
    private static final Duration HEARTBEAT = Duration.ofMillis(500);

    private final JobDatabase database;
    private final Job job;
    private final long epoch;
    private final JobListener listener;
    private final ScheduledExecutorService heart = Background.scheduler("job");

    // Guarded by this.
    private final Speedometer speedometer = new Speedometer();
    private Phase phase = Phase.PREPARING;
    private @Nullable RowTransfer copy;
    private @Nullable String note;

    private volatile @Nullable Connection lock;

    private JobClaim(JobDatabase database, Job job, long epoch, JobListener listener, Connection lock) {
        this.database = database;
        this.job = job;
        this.epoch = epoch;
        this.listener = listener;
        this.lock = lock;
    }

    /** Empty if the job has a live runner, or has ended. */
    @SuppressWarnings("FutureReturnValueIgnored") // A beat handles its own failures.
    static Optional<JobClaim> take(JobDatabase database, long id, JobListener listener) throws SQLException {
        Connection lock = lock(database, id);
        if (lock == null) {
            return Optional.empty();
        }
        try {
            JobStore store = database.storeOn(lock);
            long epoch = store.takeOver(
                    id, "process " + ManagementFactory.getRuntimeMXBean().getName());
            if (epoch != 0) {
                JobClaim claim = new JobClaim(database, store.get(id), epoch, listener, lock);
                long interval = HEARTBEAT.toMillis();
                claim.heart.scheduleWithFixedDelay(claim::beat, interval, interval, TimeUnit.MILLISECONDS);
                return Optional.of(claim);
            }
        } catch (SQLException e) {
            lock.close();
            throw e;
        }
        lock.close();
        return Optional.empty();
    }

    private static @Nullable Connection lock(JobDatabase database, long id) throws SQLException {
        return database.catalog().lockOn(database.homeSet(), JobStore.runnerLock(id), JobDatabase.SILENCE);
    }

    /** As it was when it was claimed. */
    public Job job() {
        return job;
    }

    public long epoch() {
        return epoch;
    }

    /** Reports this copy's progress from now on, and closes it when the claim is lost. */
    synchronized void watch(RowTransfer work) {
        copy = work;
    }

    DiskWatch watchDisks(RowTransfer work) throws SQLException {
        return new DiskWatch(database, job, work);
    }

    /** Shows why the job waits, until null takes it back. */
    public synchronized void note(@Nullable String text) {
        note = text;
    }

    /** Like {@link #confirm}, and tells the listener. */
    public void enter(Phase next) throws SQLException {
        synchronized (this) {
            phase = next;
            speedometer.reset();
        }
        confirm();
        listener.progress(current());
    }

    /**
     * Asks the catalog, and waits for a swap that is under way.
     *
     * @throws ClaimLost unless the job is still open and ours
     */
    public void confirm() throws SQLException {
        if (!database.storePatiently(store -> report(store, current()))) {
            throw new ClaimLost(job.id());
        }
    }

    boolean isToldToFinish() throws SQLException {
        return database.storePatiently(store -> store.isToldToFinish(job.id(), epoch));
    }

    /** Stores values for later runners, or throws {@link ClaimLost}. */
    public void keep(Map<String, String> values) throws SQLException {
        if (!database.storePatiently(store -> store.keep(job.id(), epoch, values))) {
            throw new ClaimLost(job.id());
        }
    }

    /**
     * Records, with the values, that the job can only be completed from now on. It runs in the caller's transaction on
     * home's primary. False, and nothing is stored, unless the job is still open and ours.
     */
    public boolean decide(Connection home, Map<String, String> values) throws SQLException {
        return database.storeOn(home).decide(job.id(), epoch, values);
    }

    /** Marks the job done, in the caller's transaction on home's primary, which must be rolled back if this throws. */
    public void finish(Connection home) throws SQLException {
        if (!database.storeOn(home)
                .finish(job.id(), epoch, database.settings().reshard().keepRetired())) {
            throw new ClaimLost(job.id());
        }
    }

    /** Records why the runner stops, if the catalog can be reached. False if that says that the job is not ours. */
    boolean fail(String reason) {
        // The connection pool serves no thread that is interrupted.
        boolean interrupted = Thread.interrupted();
        try {
            return database.topology().set(database.homeSet()).primary() == null
                    || database.store(store -> store.fail(job.id(), epoch, reason));
        } catch (SQLException e) {
            LOG.debug("Could not record why {} stopped.", job.title(), e);
            return true;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean report(JobStore store, Job now) throws SQLException {
        return store.report(job.id(), epoch, now.phase(), now.progress());
    }

    private synchronized Job current() {
        if (copy == null) {
            return job.with(phase, new Job.Progress(0, 0, 0, Duration.ZERO, note));
        }
        CopyProgress rows = copy.progress();
        long done = phase == Phase.VERIFYING ? rows.verifiedBytes() : rows.copiedBytes();
        // What earlier runners copied is counted all at once, and says nothing of our speed.
        long speed = done == 0 ? 0 : speedometer.perSecond(System.nanoTime(), done);
        String trouble = rows.note();
        String why = trouble != null ? LogicalNames.withoutHiddenTables(trouble) : note;
        return job.with(phase, new Job.Progress(done, rows.totalBytes(), speed, rows.lag(), why));
    }

    private void beat() {
        Job now = current();
        try {
            if (lock == null) {
                lock = lock(database, job.id());
            }
            Connection held = lock;
            if (held == null ? database.store(store -> report(store, now)) : report(database.storeOn(held), now)) {
                listener.progress(now);
            } else {
                heart.shutdown();
                stopWork();
            }
        } catch (SQLException e) {
            LOG.debug("The catalog did not take a heartbeat of {}.", job.title(), e);
            letGo();
        }
        if (heart.isShutdown()) {
            letGo();
        }
    }

    private void stopWork() {
        RowTransfer work;
        synchronized (this) {
            work = copy;
        }
        if (work != null) {
            work.close();
        }
    }

    private void letGo() {
        Connection held = lock;
        lock = null;
        if (held != null) {
            try {
                held.abort(Runnable::run);
            } catch (SQLException e) {
                LOG.debug("A runner's connection did not close cleanly.", e);
            }
        }
    }

    @Override
    public void close() {
        Background.stop(heart);
        letGo();
    }
}
