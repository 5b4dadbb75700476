package io.shardrouter.proxy.frontend;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs what may block, on virtual threads where the JVM has them. A client has one task at a time, which bounds both
 * the threads and the queue.
 *
 * <p>Without virtual threads, clients that hold no connection share a limited number of threads, all of which may be
 * waiting for a connection. So a client that holds one, or its turn for one, never queues behind them; the pools' sizes
 * bound how many such clients there are.
 */
final class Workers {
    private static final int MAX_SHARED_THREADS = 200;

    private final ExecutorService threads;
    private final int limit;
    private final Queue<Runnable> queued = new ArrayDeque<>();
    private int running;

    Workers() {
        ExecutorService virtual = virtualThreads();
        this.threads = virtual != null ? virtual : Executors.newCachedThreadPool(platformThreads());
        this.limit = virtual != null ? Integer.MAX_VALUE : MAX_SHARED_THREADS;
    }

    void run(Runnable task, boolean urgent) {
        if (urgent) {
            threads.execute(task);
        } else if (admit(task)) {
            threads.execute(() -> runInTurn(task));
        }
    }

    void close(Duration wait) {
        threads.shutdown();
        try {
            if (!threads.awaitTermination(wait.toMillis(), TimeUnit.MILLISECONDS)) {
                threads.shutdownNow();
            }
        } catch (InterruptedException e) {
            threads.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }

    private void runInTurn(Runnable task) {
        try {
            task.run();
        } finally {
            Runnable following = next();
            if (following != null) {
                threads.execute(() -> runInTurn(following));
            }
        }
    }

    private synchronized boolean admit(Runnable task) {
        if (running == limit) {
            queued.add(task);
            return false;
        }
        running++;
        return true;
    }

    private synchronized @Nullable Runnable next() {
        if (queued.isEmpty()) {
            running--;
        }
        return queued.poll();
    }

    private static @Nullable ExecutorService virtualThreads() {
        try {
            return (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException beforeJava21) {
            return null;
        }
    }

    private static ThreadFactory platformThreads() {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, "shard-router-worker-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }
}
