package io.shardrouter.catalog;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/** Threads that never keep the JVM alive. */
public final class Background {

    private Background() {}

    public static void start(String purpose, Runnable work) {
        thread(purpose, work).start();
    }

    /** With one thread. */
    public static ScheduledExecutorService scheduler(String purpose) {
        return Executors.newSingleThreadScheduledExecutor(work -> thread(purpose, work));
    }

    private static Thread thread(String purpose, Runnable work) {
        Thread thread = new Thread(work, "shard-router-" + purpose);
        thread.setDaemon(true);
        return thread;
    }
}
