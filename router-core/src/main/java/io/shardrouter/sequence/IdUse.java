package io.shardrouter.sequence;

import io.shardrouter.catalog.HomeReplicas;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * One statement's use of a table's ids. While it is open, no change of the table makes the sequence go back, and an
 * explicit id that equals one of its generated ones has to wait. Ids of an unsigned column are given by their 64 bits.
 */
public final class IdUse implements AutoCloseable {
    /** For a statement that holds an id which is wanted. It is likely to wait for a lock, perhaps one of the caller's. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final IdBlocks blocks;
    private final Table table;
    private final Sequence sequence;
    private final Sequence.Holder holder;
    private final HomeReplicas.Meanwhile checkCancelled;

    IdUse(IdBlocks blocks, Table table, Sequence sequence, HomeReplicas.Meanwhile checkCancelled) {
        this.blocks = blocks;
        this.table = table;
        this.sequence = sequence;
        this.holder = sequence.open();
        this.checkCancelled = checkCancelled;
    }

    /** The first of {@code count} consecutive ids. May block. */
    public long next(int count) throws SQLException {
        return NotLoaded.loading(() -> tryNext(count));
    }

    /** Like {@link #next}, but throws {@link NotLoaded}, having taken nothing, where that would block. */
    public long tryNext(int count) {
        if (count < 1) {
            throw new IllegalArgumentException("count must be positive: " + count);
        }
        long first = sequence.take(count, holder);
        if (first == 0) {
            throw new NotLoaded(() -> blocks.fetchForTaking(table, sequence, count));
        }
        blocks.prefetch(table, sequence);
        return first;
    }

    /** Makes this router's later ids greater than one that a client gave, unless the catalog is down. May block. */
    public void advancePast(long explicitId) throws SQLException {
        if (canBeGenerated(explicitId) && !sequence.skipPast(explicitId)) {
            blocks.fetchPast(table, sequence, explicitId);
        }
    }

    /**
     * Returns when no router will hand out any of these explicit ids, and no other running statement holds one of them as a
     * generated id that it may not have written yet. Later ids are greater: at once on this router, and within a moment on
     * the others. Zeros, and ids that the column cannot hold, change nothing. May block.
     *
     * <p>A statement never waits while it holds generated ids, so that no two wait for each other.
     *
     * @return false if the ids from {@link #next} were given up for that reason, so that the rows must be numbered anew
     */
    public boolean fence(long... explicitIds) throws SQLException {
        long[] ids = inRange(explicitIds);
        long deadline = 0;
        boolean kept = true;
        while (!tryFence(ids)) {
            advancePast(highestOf(ids));
            if (sequence.highestForeign(ids) != 0) {
                boolean alone = blocks.isAlone();
                kept &= alone || !sequence.giveUp(holder);
                // That may have waited for home's primary.
                deadline = deadline != 0 ? deadline : System.nanoTime() + LONGEST_WAIT.toNanos();
                clear(ids, alone, deadline);
            } else if (sequence.isHeldByOther(ids, holder)) {
                kept &= !sequence.giveUp(holder);
                deadline = deadline != 0 ? deadline : System.nanoTime() + LONGEST_WAIT.toNanos();
                pause(deadline);
            }
        }
        return kept;
    }

    /** Whether {@link #fence} has nothing left to do after this call. Never blocks. */
    public boolean tryFence(long... explicitIds) {
        long[] ids = inRange(explicitIds);
        if (ids.length == 0) {
            return true;
        }
        boolean fenced = sequence.tryFence(ids, highestOf(ids), holder);
        if (fenced) {
            blocks.prefetch(table, sequence);
        }
        return fenced;
    }

    /** One statement at a time asks the other routers, since its answer often serves the next. */
    private void clear(long[] ids, boolean alone, long deadline) throws SQLException {
        while (!sequence.clearing.tryLock()) {
            pause(deadline);
            if (sequence.highestForeign(ids) == 0) {
                return;
            }
        }
        try {
            long foreign = sequence.highestForeign(ids);
            Duration left = Duration.ofNanos(deadline - System.nanoTime());
            if (foreign != 0
                    && (left.isNegative() || !blocks.clear(table, sequence, foreign, alone, left, checkCancelled))) {
                throw timeout();
            }
        } finally {
            sequence.clearing.unlock();
        }
    }

    private void pause(long deadline) throws SQLException {
        checkCancelled.run();
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.interrupted();
        } else if (System.nanoTime() - deadline > 0) {
            throw timeout();
        }
        LockSupport.parkNanos(RECHECK_NANOS);
    }

    private SQLException timeout() {
        String message =
                "Lock wait timeout exceeded: an insert into %s that may have generated the same id is still running;"
                        + " try restarting transaction";
        return ErrorCode.LOCK_WAIT_TIMEOUT.error(message.formatted(table));
    }

    private long[] inRange(long[] ids) {
        for (long id : ids) {
            if (!canBeGenerated(id)) {
                return Arrays.stream(ids).filter(this::canBeGenerated).toArray();
            }
        }
        return ids;
    }

    private boolean canBeGenerated(long id) {
        return id != 0 && !Unsigned.less(IdBlocks.maxOf(table), id);
    }

    private static long highestOf(long[] ids) {
        long highest = 0;
        for (long id : ids) {
            highest = Unsigned.max(highest, id);
        }
        return highest;
    }

    /** Call it when the statement's rows are written, or will never be. */
    @Override
    public void close() {
        sequence.close(holder);
    }
}
