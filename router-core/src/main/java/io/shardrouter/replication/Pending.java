package io.shardrouter.replication;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.Errors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Work on a thread of its own, which the timeouts of its connection bound. */
final class Pending<T> {
    private final FutureTask<T> task;

    private Pending(FutureTask<T> task) {
        this.task = task;
    }

    static <T> Pending<T> start(String purpose, Sql.Work<T> work) {
        FutureTask<T> task = new FutureTask<>(work::run);
        Background.start(purpose, task);
        return new Pending<>(task);
    }

    boolean endsWithin(Duration time) throws SQLException {
        Waits.pause(task.isDone() ? Duration.ZERO : time);
        return task.isDone();
    }

    T get() throws SQLException {
        try {
            return task.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
        }
    }
}
