package io.shardrouter.memory;

import io.shardrouter.mysql.Errors;
import java.util.ArrayList;
import java.util.List;

/**
 * One session's part of the {@link MemoryBudget}. Whatever its holds still have is given back when their statement ends
 * or, for lasting ones, when it closes. Any thread may use it, but only one may wait at a time.
 */
public final class Account implements AutoCloseable {
    final MemoryBudget budget;

    // Guarded by the budget.
    private final List<Hold> holds = new ArrayList<>(0);
    long work;
    long expected;
    long buffered;
    /** What the budget has granted for its work, and whether from the room for large statements. */
    long charged;

    boolean large;
    /** Its statement's place in the queue, or 0. */
    long ticket;

    boolean waits;
    long stalledSince;
    Runnable drop = () -> {};

    // Read without the lock, so that a small statement never takes it.
    volatile boolean closed;
    volatile boolean inUse;
    private volatile boolean statementHolds;
    private volatile boolean stalled;

    Account(MemoryBudget budget) {
        this.budget = budget;
    }

    /** For the running statement. */
    public Work work() {
        return new Work(this, false, false);
    }

    /** For a command, which may have several statements. */
    public Work lastingWork() {
        return new Work(this, true, false);
    }

    /**
     * Lasting room that the account's other work then takes first. A statement that asks at once for all it will need
     * holds nothing while it waits.
     */
    public Work forecast() {
        return new Work(this, true, true);
    }

    /** For the running statement. */
    public Buffer buffer() {
        return new Buffer(this, false);
    }

    public Buffer lastingBuffer() {
        return new Buffer(this, true);
    }

    public Kept kept() {
        return new Kept(this);
    }

    /** Whether a statement with this much work runs beside others of its kind, rather than in turn with them. */
    public boolean isModest(long bytes) {
        return bytes <= budget.sharedBytes();
    }

    /** The most that its work could have now, if it were alone. */
    public long most() {
        synchronized (budget) {
            return budget.mostForOne();
        }
    }

    /**
     * Says that all it holds waits for its client, from now until {@link #resumed}. If that keeps others from running,
     * {@code dropClient} is called, and must not block.
     */
    public void stalled(Runnable dropClient) {
        synchronized (budget) {
            inUse = true;
            stalled = !closed;
            stalledSince = System.nanoTime();
            drop = dropClient;
            budget.stalled(this, stalled);
        }
    }

    public void resumed() {
        if (stalled) {
            synchronized (budget) {
                stalled = false;
                budget.stalled(this, false);
            }
        }
    }

    public boolean isWaiting() {
        if (!inUse) {
            return false;
        }
        synchronized (budget) {
            return waits;
        }
    }

    /** Fails the wait that is under way, if there is one. */
    public void interrupt() {
        if (inUse) {
            synchronized (budget) {
                budget.fail(this, Errors.interrupted());
            }
        }
    }

    public void statementEnded() {
        if (statementHolds) {
            synchronized (budget) {
                statementHolds = false;
                List.copyOf(holds).stream().filter(hold -> !hold.lasting).forEach(Hold::release);
                budget.leaveQueue(this);
            }
        }
    }

    /** From here on it counts nothing, and never waits. */
    @Override
    public void close() {
        closed = true;
        if (inUse) {
            synchronized (budget) {
                interrupt();
                resumed();
                List.copyOf(holds).forEach(Hold::release);
                budget.leaveQueue(this);
            }
        }
    }

    /** Whether a hold may grow. The caller has the lock. */
    boolean isOpen() {
        inUse = true;
        return !closed;
    }

    void beginWait() {
        waits = true;
        statementHolds = true;
    }

    void add(Hold hold) {
        holds.add(hold);
        if (!hold.lasting) {
            statementHolds = true;
        }
    }

    void remove(Hold hold) {
        holds.remove(hold);
    }

    long needed() {
        return Math.max(work, expected);
    }

    long neededWith(Work changed, long bytes) {
        long more = bytes - changed.bytes;
        return changed.forecast ? Math.max(work, expected + more) : Math.max(work + more, expected);
    }
}
