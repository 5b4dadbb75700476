package io.shardrouter.session;

import io.shardrouter.backend.Errors;
import io.shardrouter.config.Settings;
import io.shardrouter.execute.transaction.Links;
import io.shardrouter.replica.Member;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a quarter of each pool for sessions that hold a link already. Otherwise transactions that began on one replica
 * set could take all of its connections while they wait for another's, whose holders wait for these.
 */
final class Turns {
    private static final long CANCEL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Settings.Pool pool;
    private final Map<Member, Semaphore> byServer = new ConcurrentHashMap<>();

    Turns(Settings.Pool pool) {
        this.pool = pool;
    }

    /** Call it before borrowing a link that may be kept while others are borrowed. */
    void await(Links links, Member member, boolean mayBlock) throws SQLException {
        if (links.hasTurn()) {
            return;
        }
        Semaphore turns =
                byServer.computeIfAbsent(member, key -> new Semaphore(pool.maxSize() - pool.maxSize() / 4, true));
        if (turns.hasQueuedThreads() || !turns.tryAcquire()) {
            Execution.requireBlocking(mayBlock);
            acquire(turns, links, member);
        }
        links.keepTurn(turns);
    }

    private void acquire(Semaphore turns, Links links, Member member) throws SQLException {
        long deadline = System.nanoTime() + pool.borrowTimeout().toNanos();
        try {
            while (!turns.tryAcquire(
                    Math.min(CANCEL_CHECK_NANOS, deadline - System.nanoTime()), TimeUnit.NANOSECONDS)) {
                links.checkCancelled();
                if (System.nanoTime() - deadline >= 0) {
                    throw Errors.poolExhausted(member.server());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }
}
