package io.shardrouter.catalog;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Threads that never keep the JVM alive. */
public final class Background {
    private static final long GRACE_MILLIS = 250;

    private Background() {}

    public static void start(String purpose, Runnable work) {
        thread(purpose, work).start();
    }

    /** With one thread. */
    public static ScheduledExecutorService scheduler(String purpose) {
        ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(1, threads(purpose));
        scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        return scheduler;
    }

    /** Gives a running task a moment to end, so that its connection is not closed under it, and then interrupts it. */
    public static void stop(ExecutorService scheduler) {
        scheduler.shutdown();
        try {
            if (scheduler.awaitTermination(GRACE_MILLIS, TimeUnit.MILLISECONDS)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        scheduler.shutdownNow();
    }

    /** For short tasks that are mostly cancelled. Its thread ends when idle, so nothing has to shut it down. */
    public static ScheduledExecutorService timer(String purpose) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, threads(purpose));
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(10, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    public static ThreadFactory threads(String purpose) {
        return work -> thread(purpose, work);
    }

    public static Thread thread(String purpose, Runnable work) {
        Thread thread = new Thread(work, "shard-router-" + purpose);
        thread.setDaemon(true);
        return thread;
    }
}
