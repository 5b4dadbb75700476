package io.shardrouter.job;

import io.shardrouter.catalog.Background;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a job's copy before one of the disks that it writes to is full. Where their free space is not known, it stops the
 * copy once one is, and gives back a {@link Ballast}, so that MySQL can commit and drop again.
 */
final class DiskWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DiskWatch.class);
    private static final Duration INTERVAL = Duration.ofMillis(250);

    /** Adding up a server's files can be slow, and may take only this part of the time. */
    private static final int IDLE_FACTOR = 20;

    /** A commit on a full disk does not fail: it waits. */
    private static final Duration FIRST_STALL = Duration.ofSeconds(5);

    private static final long PROBE_BYTES = 8L << 20;
    private static final String REMEDY = " Make room and resume the job, or cancel it to get its space back.";

    private final JobDatabase database;
    private final DiskSpace space;
    private final Map<String, Long> needs;
    private final RowTransfer copy;
    private final ScheduledExecutorService thread = Background.scheduler("disk");
    private volatile @Nullable String shortage;

    // Only the watching thread uses these.
    private final Map<String, Ballast> ballasts = new HashMap<>();
    private long nextLook = System.nanoTime();
    private long work;
    private long workedAt = System.nanoTime();
    private int probes;

    @SuppressWarnings("FutureReturnValueIgnored") // A look handles its own failures.
    DiskWatch(JobDatabase database, Job job, RowTransfer copy) throws SQLException {
        this.database = database;
        this.space = new DiskSpace(database);
        this.needs = database.storePatiently(store -> store.diskNeeds().of(job.id()));
        this.copy = copy;
        thread.execute(this::takeBallast);
        thread.scheduleWithFixedDelay(this::look, 0, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** A small job takes little, and a tiny one none. */
    private void takeBallast() {
        needs.forEach((set, need) -> {
            long bytes = Math.min(DiskSpace.LEAST_RESERVE, need);
            Ballast ballast = bytes < PROBE_BYTES || space.isKnown(set) ? null : allocate(set, bytes);
            if (ballast != null) {
                ballasts.put(set, ballast);
            }
        });
    }

    private @Nullable Ballast allocate(String set, long bytes) {
        try {
            return new Ballast(database, set, bytes);
        } catch (SQLException e) {
            if (ErrorKind.NO_DISK_SPACE.covers(e)) {
                stop("The disk of the primary of replica set " + set + " is full.");
            }
            LOG.debug("Could not take disk space on replica set {}.", set, e);
            return null;
        }
    }

    private void look() {
        long start = System.nanoTime();
        if (shortage == null && start - nextLook >= 0) {
            String seen = space.shortage(needs);
            nextLook = start + (System.nanoTime() - start) * IDLE_FACTOR;
            if (seen != null) {
                stop(seen);
            } else if (hasStalled()) {
                ballasts.keySet().forEach(set -> release(allocate(set, PROBE_BYTES)));
            }
        }
    }

    /** True after ever longer pauses, since a job may also wait for other reasons. */
    private boolean hasStalled() {
        CopyProgress progress = copy.progress();
        long now = progress.copiedBytes() + progress.verifiedBytes() + progress.followedRows();
        if (now != work) {
            work = now;
            workedAt = System.nanoTime();
            probes = 0;
        }
        boolean due = System.nanoTime() - workedAt
                > Waits.doubled(FIRST_STALL, probes, Duration.ofDays(365)).toNanos();
        probes += due ? 1 : 0;
        return due;
    }

    private void stop(String reason) {
        shortage = reason + REMEDY;
        copy.close();
    }

    /** The error with which the copy has ended, or a better one if a disk is the cause. */
    SQLException explain(SQLException error) {
        String seen = shortage;
        if (seen != null) {
            return ErrorCode.DISK_FULL.error(seen, error);
        }
        if (error.getCause() instanceof SQLException cause && ErrorKind.NO_DISK_SPACE.covers(cause)) {
            return new SQLException(
                    "A disk is full: " + cause.getMessage() + "." + REMEDY, "HY000", cause.getErrorCode(), error);
        }
        return error;
    }

    private static void release(@Nullable Ballast ballast) {
        try {
            if (ballast != null) {
                ballast.close();
            }
        } catch (SQLException e) {
            LOG.debug("A connection did not close cleanly.", e);
        }
    }

    @Override
    public void close() {
        thread.execute(() -> ballasts.values().forEach(DiskWatch::release));
        thread.shutdown();
    }
}
