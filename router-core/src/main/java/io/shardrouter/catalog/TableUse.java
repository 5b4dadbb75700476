package io.shardrouter.catalog;

import io.shardrouter.schema.HeldTables;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables that one client's statement and transaction use, as MySQL's metadata locks would show them. A statement
 * enters under the same lock that {@link TableUsers#look} takes: so either that finds the statement, or the statement finds the hold.
 */
public final class TableUse {
    /** For how long a drain of all transactions waits for those on other tables, which may never end. */
    private static final long GRACE = Duration.ofMillis(250).toNanos();

    /** It does not wait for one on other tables that is older than this. */
    private static final long YOUNG = Duration.ofMillis(500).toNanos();

    /** After this, new transactions on other tables begin although the hold stands. */
    private static final long LONGEST_PAUSE = Duration.ofSeconds(2).toNanos();

    private @Nullable TableUsers users;
    private boolean closed;
    private Set<String> ofStatement = Set.of();
    private final Set<String> kept = new HashSet<>(0);
    private @Nullable Object keeper;
    private boolean inTransaction;

    /** When MySQL ends the table locks that keep them, as {@link System#nanoTime}; null if no locks do. */
    private @Nullable Long lapsesAt;

    /** When the first of its statements began, as {@link System#nanoTime}. */
    private long since;

    /**
     * False if the statement must wait for a hold, or be planned anew because of one. Never blocks.
     *
     * @param names folded
     * @param planned what was held in the schema that it was analyzed with
     */
    public synchronized boolean tryEnter(
            TableUsers router, Set<String> names, HeldTables planned, boolean transactional, long startedAt) {
        if (users != router && !closed) {
            leaveRouter();
            users = router;
            router.all.add(this);
        }
        if (router.held() != planned || (planned.any() && !mayUse(names, planned, transactional))) {
            return false;
        }
        if (isUnused()) {
            since = startedAt;
        } else if (!ofStatement.isEmpty() && !names.containsAll(ofStatement)) {
            // A step of a statement that has entered.
            kept.addAll(ofStatement);
        }
        ofStatement = names;
        inTransaction = transactional;
        return true;
    }

    public synchronized boolean mayUse(Set<String> names, HeldTables held, boolean transactional) {
        HeldTables.Drain drain = held.drain();
        long now = System.nanoTime();
        if (held.closes(names)) {
            return false;
        }
        if (holdsUp(drain, now) != TableUsers.User.NONE) {
            return true;
        }
        // Locks or a snapshot that it took now would be in the way, if it went on to a held table.
        boolean pauses = transactional && isUnused() && drain.allTransactions() && now - drain.since() < LONGEST_PAUSE;
        return !pauses && !drain.concerns(names);
    }

    synchronized TableUsers.User holdsUp(HeldTables.Drain drain, long now) {
        if (lapsesAt != null && now - lapsesAt > 0 && ofStatement.isEmpty()) {
            return TableUsers.User.NONE;
        }
        boolean mayGoOnToThem = drain.allTransactions()
                && inTransaction
                && now - drain.since() < GRACE
                && drain.since() - since < YOUNG;
        if (mayGoOnToThem || drain.concerns(ofStatement) || drain.concerns(kept)) {
            return ofStatement.isEmpty() ? TableUsers.User.IDLE_TRANSACTION : TableUsers.User.STATEMENT;
        }
        return TableUsers.User.NONE;
    }

    /** {@code open} keeps the statement's tables in use: its transaction or table locks; null if nothing does. */
    public synchronized void statementEnded(@Nullable Object open, @Nullable Long lapsesAt) {
        this.lapsesAt = lapsesAt;
        if (keeper != null && keeper != open) {
            kept.clear();
        }
        keeper = open;
        if (open != null) {
            kept.addAll(ofStatement);
        } else if (!kept.isEmpty()) {
            kept.clear();
        }
        ofStatement = Set.of();
        inTransaction &= !kept.isEmpty();
    }

    private boolean isUnused() {
        return ofStatement.isEmpty() && kept.isEmpty();
    }

    /**
     * For a read, before it sends anything: a hold does not wait for a router that has been silent, so the tables may have
     * been replaced since it was planned.
     */
    public void requireSameTables(HeldTables planned, RunningWrites router) throws OutdatedWrite {
        if (!planned.isLatest()) {
            synchronized (this) {
                if (planned.hasLater(ofStatement) && router.wasSilentAfter(since)) {
                    throw new OutdatedWrite();
                }
            }
        }
    }

    public synchronized void close() {
        closed = true;
        leaveRouter();
    }

    private void leaveRouter() {
        if (users != null) {
            users.all.remove(this);
        }
    }
}
