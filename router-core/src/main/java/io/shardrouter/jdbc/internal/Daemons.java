package io.shardrouter.jdbc.internal;

import io.shardrouter.catalog.Background;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads for what a caller must not wait for. They end when idle, so nothing has to shut them down. Each task
 * belongs to one connection or one running statement, and that bounds their number.
 */
final class Daemons {
    private static final long IDLE_SECONDS = 10;
    private static final Executor CLOSERS = Executors.newCachedThreadPool(Background.threads("close"));
    private static final ScheduledExecutorService TIMER = Background.timer("timeout");

    private Daemons() {}

    /** For work on a connection that may block, as even closing one does under TLS. */
    static void inBackground(Runnable work) {
        CLOSERS.execute(work);
    }

    /** The task must not block. */
    static Future<?> after(long millis, Runnable task) {
        return TIMER.schedule(task, millis, TimeUnit.MILLISECONDS);
    }

    static Executor inTurn(String purpose) {
        return new ThreadPoolExecutor(
                0, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Background.threads(purpose));
    }
}
