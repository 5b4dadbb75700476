package io.shardrouter.catalog;

import io.shardrouter.mysql.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs a statement that waits for metadata locks. Others queue behind it, and MySQL's own limit cannot go below a second. */
public final class TimedStatement {
    private TimedStatement() {}

    /** False if it took too long and was cancelled; it may have had its effect all the same. */
    public static boolean execute(Connection connection, String sql, long withinNanos) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            FutureTask<Boolean> running = new FutureTask<>(() -> statement.execute(sql));
            Background.start("timed-statement", running);
            try {
                try {
                    running.get(withinNanos, TimeUnit.NANOSECONDS);
                    return true;
                } catch (TimeoutException e) {
                    statement.cancel();
                    awaitQuietly(running);
                    return false;
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Errors.interrupted();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
            }
        }
    }

    private static void awaitQuietly(FutureTask<Boolean> cancelled) throws InterruptedException {
        try {
            // The connection's own timeouts bound this.
            cancelled.get();
        } catch (ExecutionException expected) {
            // That is how a cancelled statement ends.
        }
    }
}
