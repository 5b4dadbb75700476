package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.Background;
import io.shardrouter.mysql.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The threads that take stretches of a {@link RowWalk}. Each stretch runs on connections that no other uses meanwhile. */
final class WalkHelpers implements AutoCloseable {
    static final int THREADS = 4;

    private final OwnPrimaries primaries;
    private final Duration patience;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, Background.threads("keys"));
    private final Queue<OwnPrimaries> opened = new ConcurrentLinkedQueue<>();
    private final Queue<Attempts> idle = new ConcurrentLinkedQueue<>();

    interface Task {
        void run(Attempts attempts) throws SQLException;
    }

    WalkHelpers(OwnPrimaries primaries, Duration patience) {
        this.primaries = primaries;
        this.patience = patience;
    }

    Future<?> submit(Task task) {
        return threads.submit(() -> {
            Attempts attempts = Objects.requireNonNullElseGet(idle.poll(), this::open);
            task.run(attempts);
            return idle.add(attempts);
        });
    }

    private Attempts open() {
        OwnPrimaries own = primaries.another();
        opened.add(own);
        return Attempts.besideWriters(
                new Primaries() {
                    @Override
                    public Connection on(String replicaSet) throws SQLException {
                        return own.on(replicaSet);
                    }

                    @Override
                    public void checkCancelled() throws SQLException {
                        primaries.checkCancelled();
                        if (threads.isShutdown()) {
                            throw Errors.interrupted();
                        }
                    }
                },
                patience);
    }

    /** Whether the task has ended within the time. Throws what it threw. */
    static boolean await(Future<?> task, Duration most) throws SQLException {
        try {
            task.get(most.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        }
    }

    /** Waits for the chunks that are under way: closing their connections one by one could commit an entry whose row is no longer locked. */
    @Override
    public void close() {
        threads.shutdown();
        boolean interrupted = Thread.interrupted();
        while (!threads.isTerminated()) {
            try {
                var unused = threads.awaitTermination(1, TimeUnit.MINUTES);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        opened.forEach(OwnPrimaries::close);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
