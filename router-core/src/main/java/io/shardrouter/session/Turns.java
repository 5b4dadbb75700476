package io.shardrouter.session;

import io.shardrouter.backend.Errors;
import io.shardrouter.config.Settings;
import io.shardrouter.execute.transaction.Links;
import io.shardrouter.replica.Member;
import java.sql.SQLException;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps a quarter of each pool for sessions that hold a link already. Otherwise transactions that began on one replica
 * set could take all of its connections while they wait for another's, whose holders wait for these.
 */
final class Turns {
    private static final long CANCEL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Settings.Pool pool;
    private final Map<Member, Gate> byServer = new ConcurrentHashMap<>();

    /** A semaphore's own queue would send a waiter to its end each time that it looks whether it was cancelled. */
    private record Gate(Semaphore turns, Queue<Thread> line) {}

    Turns(Settings.Pool pool) {
        this.pool = pool;
    }

    /** Call it before borrowing a link that may be kept while others are borrowed. */
    void await(Links links, Member member, boolean mayBlock) throws SQLException {
        if (links.hasTurn()) {
            return;
        }
        Gate gate = byServer.computeIfAbsent(
                member,
                key -> new Gate(new Semaphore(pool.maxSize() - pool.maxSize() / 4), new ConcurrentLinkedQueue<>()));
        if (!gate.line.isEmpty() || !gate.turns.tryAcquire()) {
            Execution.requireBlocking(mayBlock);
            waitInLine(gate, links, member);
        }
        links.keepTurn(gate.turns);
    }

    private void waitInLine(Gate gate, Links links, Member member) throws SQLException {
        long deadline = System.nanoTime() + pool.borrowTimeout().toNanos();
        gate.line.add(Thread.currentThread());
        try {
            while (!acquireIfFirst(gate, Math.min(CANCEL_CHECK_NANOS, deadline - System.nanoTime()))) {
                links.checkCancelled();
                if (System.nanoTime() - deadline >= 0) {
                    throw Errors.poolExhausted(member.server());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } finally {
            gate.line.remove(Thread.currentThread());
            LockSupport.unpark(gate.line.peek());
        }
    }

    private static boolean acquireIfFirst(Gate gate, long nanos) throws InterruptedException {
        if (Thread.currentThread().equals(gate.line.peek())) {
            return gate.turns.tryAcquire(nanos, TimeUnit.NANOSECONDS);
        }
        LockSupport.parkNanos(nanos);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return false;
    }
}
