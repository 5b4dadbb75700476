package io.shardrouter.job;

import io.shardrouter.catalog.Background;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Stops a job's copy before one of the disks that it writes to is full. */
final class DiskWatch implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    /** Adding up a server's files can be slow, and may take only this part of the time. */
    private static final int IDLE_FACTOR = 20;

    private final DiskSpace space;
    private final Map<String, Long> needs;
    private final RowTransfer copy;
    private final ScheduledExecutorService thread = Background.scheduler("disk");
    private volatile @Nullable String shortage;

    /** Only the watching thread uses it. */
    private long nextLook = System.nanoTime();

    @SuppressWarnings("FutureReturnValueIgnored") // A look handles its own failures.
    DiskWatch(JobDatabase database, Job job, RowTransfer copy) throws SQLException {
        this.space = new DiskSpace(database);
        this.needs = database.storePatiently(store -> store.diskNeeds(job.id()));
        this.copy = copy;
        thread.scheduleWithFixedDelay(this::look, 0, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void look() {
        long start = System.nanoTime();
        if (shortage == null && start - nextLook >= 0) {
            shortage = space.shortage(needs);
            nextLook = start + (System.nanoTime() - start) * IDLE_FACTOR;
            if (shortage != null) {
                copy.close();
            }
        }
    }

    /** The error with which the copy has ended, or a better one if a disk is the cause. */
    SQLException explain(SQLException error) {
        String seen = shortage;
        if (seen != null) {
            return ErrorCode.DISK_FULL.error(seen, error);
        }
        if (error.getCause() instanceof SQLException cause && ErrorKind.NO_DISK_SPACE.covers(cause)) {
            String message =
                    "A disk of replica set %s is full: %s. Make room and resume the job, or cancel it to get its space back.";
            return new SQLException(
                    message.formatted(String.join(" or ", new TreeSet<>(needs.keySet())), cause.getMessage()),
                    "HY000",
                    cause.getErrorCode(),
                    error);
        }
        return error;
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
