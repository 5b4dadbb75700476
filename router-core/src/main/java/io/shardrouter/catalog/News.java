package io.shardrouter.catalog;

import io.shardrouter.mysql.Errors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** Where statements wait for the next read of the catalog. */
final class News {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition arrived = lock.newCondition();

    /** Returns at once if {@code known} holds, so that news which came just before the call is not missed. */
    @SuppressWarnings("WaitNotInLoop") // The caller loops.
    void await(BooleanSupplier known, Duration most) throws SQLException {
        lock.lock();
        try {
            if (!known.getAsBoolean()) {
                var unused = arrived.await(most.toNanos(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } finally {
            lock.unlock();
        }
    }

    void announce() {
        lock.lock();
        try {
            arrived.signalAll();
        } finally {
            lock.unlock();
        }
    }
}
