package io.shardrouter.execute.route;

import io.shardrouter.catalog.Leases;
import io.shardrouter.catalog.OutdatedWrite;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.Layout;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** Decides whether a statement that has changed nothing, and has told its client nothing, gets another attempt. */
public final class Retries {
    private static final int MOST = 20;
    private static final int FRESH = 4;

    private static final Duration FENCE_PAUSE = Duration.ofMillis(10);
    private static final Duration DEADLOCK_PAUSE = Duration.ofMillis(2);
    private static final Duration HOLD_RECHECK = Duration.ofMillis(1);
    private static final Duration CHANGE_RECHECK = Duration.ofMillis(20);
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

    private final ClientHoldings client;
    private final Caution caution = new Caution();
    private int count;
    private boolean inCutOver;
    private long firstFailure;

    enum Reason {
        SERVER_LOST,
        PRIMARY_CHANGED,
        LAYOUT_CHANGED,
        FENCED,
        DEADLOCK
    }

    public Retries(ClientHoldings client) {
        this.client = client;
    }

    public Caution caution() {
        return caution;
    }

    /** After a {@link ErrorKind#SERVER_FAILURE}; the caller then waits for a new look at the server. */
    public boolean elsewhere(SQLException error) {
        return !client.links().patience().isOver()
                && take(ErrorKind.CONNECTION_FAILURE.covers(error) ? Reason.SERVER_LOST : Reason.PRIMARY_CHANGED);
    }

    /** Whether the error may come from tables or shards that have changed since the statement was planned. Blocks. */
    public boolean withNewLayout(SQLException error, Layout used) throws SQLException {
        if (error instanceof OutdatedWrite) {
            return take(Reason.LAYOUT_CHANGED);
        }
        Transaction open = client.transaction();
        if (ErrorCode.TABLE_DEF_CHANGED.is(error)) {
            if (client.cluster().reload().equals(used) && open != null && open.oldestSnapshot() != Long.MAX_VALUE) {
                open.reads().outdated(true);
            }
            return isFresh() && take(Reason.LAYOUT_CHANGED);
        }
        if (KeyChangeErrors.explain(error, used.schema())) {
            return awaitNewSchema(used) && take(Reason.LAYOUT_CHANGED);
        }
        if (!ErrorKind.OLD_LAYOUT.covers(error)) {
            return false;
        }
        if (open != null
                && ErrorKind.MISSING_TABLE.covers(error)
                && !client.cluster().catalog().layout().shards().equals(used.shards())) {
            // The replaced shards that its snapshots show may have been dropped.
            open.reads().coverWhole(null);
        }
        if (open != null && ErrorCode.SCHEMA_READ_ONLY.is(error)) {
            outwaitFence(open);
        }
        if (!client.cluster().catalog().layout().equals(used)
                || !client.cluster().reload().equals(used)) {
            return take(Reason.LAYOUT_CHANGED);
        }
        if (!ErrorCode.SCHEMA_READ_ONLY.is(error)) {
            return false;
        }
        if (!client.cluster().catalog().leases().anyCutOver()) {
            // A fence may have been lifted just now; one that stays is not ours.
            return count == 0 ? take(Reason.FENCED) : wasInCutOver() && take(Reason.FENCED);
        }
        inCutOver = true;
        LockSupport.parkNanos(FENCE_PAUSE.toNanos());
        // Only the time bounds these attempts.
        count = Math.min(count, 1);
        return take(Reason.FENCED);
    }

    /** Whether starting again is still likely to be quicker than waiting for a lock. */
    public boolean isFresh() {
        return count < FRESH;
    }

    /** For a statement that was rolled back whole. It pauses, so that the other side gets ahead. Blocks. */
    public boolean afterDeadlock() {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(DEADLOCK_PAUSE.toNanos() * (count + 1)));
        return take(Reason.DEADLOCK);
    }

    /** For a statement that was held, and has sent nothing to the shard that was replaced meanwhile. */
    public boolean onNewShards() {
        return take(Reason.LAYOUT_CHANGED);
    }

    /** False if no change of tables is running, or if it takes too long. */
    private boolean awaitNewSchema(Layout used) throws SQLException {
        long deadline = System.nanoTime()
                + client.cluster().settings().writes().primaryWait().toNanos();
        while (client.cluster().reload().schema().version() == used.schema().version()) {
            if (!client.cluster().catalog().hasUnfinishedChange()
                    || client.links().cancelled()
                    || System.nanoTime() - deadline > 0) {
                return client.cluster().catalog().layout().schema().version()
                        != used.schema().version();
            }
            LockSupport.parkNanos(CHANGE_RECHECK.toNanos());
        }
        return true;
    }

    /** MySQL lets a transaction that met a fence keep a lock on its schema, so the fence cannot be lifted before it ends. */
    private void outwaitFence(Transaction open) throws SQLException {
        Leases leases = client.cluster().catalog().leases();
        var unused = client.cluster().reload();
        long deadline = System.nanoTime() + LONGEST_HOLD.toNanos();
        while (leases.anyHolding()
                && !leases.anyAborted()
                && !client.links().cancelled()
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(HOLD_RECHECK.toNanos());
        }
        if (leases.anyHolding() || leases.anyAborted()) {
            open.rollback();
            throw ErrorCode.DEADLOCK.error(
                    "This transaction met a shard's cut-over, which was put off; try restarting transaction");
        }
    }

    private boolean wasInCutOver() {
        boolean was = inCutOver;
        inCutOver = false;
        return was;
    }

    private boolean take(Reason reason) {
        long now = System.nanoTime();
        if (count == 0) {
            firstFailure = now;
        }
        long patience = client.cluster().settings().writes().primaryWait().toNanos();
        if (++count > MOST || now - firstFailure > patience || client.links().cancelled()) {
            return false;
        }
        client.cluster().meters().retried(reason);
        return true;
    }
}
