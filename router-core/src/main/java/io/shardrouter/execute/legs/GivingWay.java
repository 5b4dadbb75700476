package io.shardrouter.execute.legs;

import io.shardrouter.catalog.Background;
import io.shardrouter.mysql.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * Receives one round of a write in which replica sets went ahead of their turn. A deadlock across servers needs a
 * statement that keeps locks on a later set while it waits on an earlier one. So a set that has answered long before
 * those in front of it gives its locks up, and runs again in its turn.
 */
final class GivingWay {
    private static final long NANOS_UNWATCHED = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long NANOS_AFTER_ANSWER = TimeUnit.MILLISECONDS.toNanos(3);
    private static final long NANOS_PER_ROW = TimeUnit.MICROSECONDS.toNanos(20);

    /** Each of its threads serves a borrowed connection, which bounds them. Like the timer's, they end when idle. */
    private static final Executor READERS = Executors.newCachedThreadPool(Background.threads("write"));

    private static final ScheduledExecutorService TIMER = Background.timer("write");

    private static final long NANOS_OF_CAUTION = TimeUnit.MILLISECONDS.toNanos(500);
    private static volatile long lastGaveWay = System.nanoTime() - NANOS_OF_CAUTION;

    private final StatementTransaction statement;
    private final BranchWrite write;
    private final long sentAt = System.nanoTime();

    /** By the statement's thread or by a reader, whichever comes first. */
    private final AtomicBoolean claimed = new AtomicBoolean();

    private final CountDownLatch turn = new CountDownLatch(1);
    private final CompletableFuture<Boolean> gaveWay = new CompletableFuture<>();

    private GivingWay(StatementTransaction statement, BranchWrite write) {
        this.statement = statement;
        this.write = write;
    }

    /** Whether a set has given way lately. Among statements that queue for the same rows, going ahead only delays all. */
    static boolean isLikely() {
        return System.nanoTime() - lastGaveWay < NANOS_OF_CAUTION;
    }

    /** The writes are in the order of their turns. Says whether any gave way. */
    static boolean receive(StatementTransaction statement, List<BranchWrite> writes, Predicate<BranchWrite> ahead) {
        List<GivingWay> all =
                writes.stream().map(write -> new GivingWay(statement, write)).toList();
        List<GivingWay> watched =
                all.stream().filter(it -> ahead.test(it.write)).toList();
        Future<?> timer =
                TIMER.schedule(() -> watched.forEach(GivingWay::watch), NANOS_UNWATCHED, TimeUnit.NANOSECONDS);
        boolean any = false;
        try {
            for (GivingWay one : all) {
                any |= one.receiveInTurn();
            }
        } finally {
            timer.cancel(false);
        }
        return any;
    }

    private boolean receiveInTurn() {
        turn.countDown();
        if (claimed.getAndSet(true)) {
            return gaveWay.join();
        }
        write.receive();
        return false;
    }

    private void watch() {
        if (!claimed.getAndSet(true)) {
            var unused = gaveWay.completeAsync(this::receiveAhead, READERS);
        }
    }

    private boolean receiveAhead() {
        write.receive();
        try {
            // A large write is not done twice because one server is a little slower. Its time alone says nothing: much
            // of that may have been spent behind other statements, which would then double each other's waits.
            long rows = write.outcomes.stream().mapToLong(Outcome::affectedRows).sum();
            long worth = Math.min(System.nanoTime() - sentAt, rows * NANOS_PER_ROW);
            if (turn.await(worth + NANOS_AFTER_ANSWER, TimeUnit.NANOSECONDS)) {
                return false;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        lastGaveWay = System.nanoTime();
        write.takeBack(statement);
        return true;
    }
}
