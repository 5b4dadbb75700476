package io.shardrouter.proxy.compare;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The source or the copy, in a session that can only read, for a limited time, under a clock that stands still. */
final class Side implements AutoCloseable {
    static final Duration TIME_LIMIT = Duration.ofSeconds(5);

    private final Sql.Work<Connection> connecting;
    private final Instant clock;
    private @Nullable Connection connection;

    Side(Sql.Work<Connection> connecting, Instant clock) {
        this.connecting = connecting;
        this.clock = clock;
    }

    Connection connection() throws SQLException {
        if (connection == null) {
            connection = JobDatabase.setUp(
                    connecting.run(),
                    "SET transaction_read_only = ON, timestamp = %s, max_execution_time = %s, lock_wait_timeout = %s"
                            .formatted(clock.getEpochSecond(), TIME_LIMIT.toMillis(), TIME_LIMIT.toSeconds()));
        }
        return connection;
    }

    /** Throws only what says nothing about the read, such as that a server is down. */
    Answer ask(String sql) throws SQLException {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.interrupted();
        }
        try (Statement statement = connection().createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setFetchSize(Integer.MIN_VALUE);
            // A hint in the text can lift the session's limit, but not this one.
            statement.setQueryTimeout((int) TIME_LIMIT.toSeconds() + 1);
            long began = System.nanoTime();
            Answer answer;
            try {
                answer = Answer.read(statement.executeQuery(sql), began);
            } catch (SQLException e) {
                answer = Answer.failed(e, began);
                if (!answer.timedOut() && ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                }
            }
            if (answer.cut() || answer.timedOut()) {
                // Closing the statement would read all the other rows.
                close();
            }
            return answer;
        }
    }

    @Override
    public void close() throws SQLException {
        Connection open = connection;
        connection = null;
        if (open != null) {
            open.abort(Runnable::run);
        }
    }
}
