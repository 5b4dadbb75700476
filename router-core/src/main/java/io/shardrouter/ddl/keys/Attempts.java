package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Location;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs small pieces of work on users' rows, each as one transaction on every server that it needs. A piece gives way to
 * writers: it waits for no row while it holds one, and is tried again instead.
 */
public final class Attempts implements AutoCloseable {
    private static final String EXACT = "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES',"
            + " range_optimizer_max_mem_size = 0, optimizer_switch = 'use_invisible_indexes=on'";
    private static final String IMPATIENT =
            "SET @row_wait = @@innodb_lock_wait_timeout, @table_wait = @@lock_wait_timeout,"
                    + " innodb_lock_wait_timeout = 1, lock_wait_timeout = 1";
    private static final String AS_BEFORE = "SET innodb_lock_wait_timeout = @row_wait, lock_wait_timeout = @table_wait";
    private static final long LONGEST_PAUSE_MILLIS = 50;

    private final Primaries primaries;
    private final Duration patience;
    private final boolean locks;
    private final @Nullable WalkHelpers helpers;
    private final Map<String, Connection> prepared = new HashMap<>();

    /** The last that was begun comes first. */
    private final Deque<Connection> begun = new ArrayDeque<>();

    private boolean locksGaps;
    private int failures;

    /** Asks for the piece to be run again at once. */
    private static final class Again extends RuntimeException {
        private static final long serialVersionUID = 1;

        Again() {
            super(null, null, false, false);
        }
    }

    private Attempts(Primaries primaries, Duration patience, boolean locks, @Nullable WalkHelpers helpers) {
        this.helpers = helpers;
        this.primaries = primaries;
        this.patience = patience;
        this.locks = locks;
    }

    /** A piece that is in the way of locks for longer than {@code patience} fails with error 1205. */
    public static Attempts besideWriters(Primaries primaries, Duration patience) {
        return new Attempts(primaries, patience, true, null);
    }

    /** As {@link #besideWriters}, but a walk over many rows visits several chunks at once. */
    static Attempts withHelpers(OwnPrimaries primaries, Duration patience) {
        return new Attempts(primaries, patience, true, new WalkHelpers(primaries, patience));
    }

    /** For tables that nobody writes. It begins no transaction, which would end the connections' table locks. */
    public static Attempts withoutWriters(Primaries primaries) {
        return new Attempts(primaries, Duration.ZERO, false, null);
    }

    /** The server that the piece used first commits last, so its locks outlast what was written on the others. */
    <T> T run(Sql.Work<T> piece) throws SQLException {
        long start = System.nanoTime();
        locksGaps = false;
        failures = 0;
        while (true) {
            primaries.checkCancelled();
            try {
                T result = piece.run();
                end("COMMIT");
                return result;
            } catch (Again again) {
                end("ROLLBACK");
            } catch (SQLException e) {
                rollBack(e);
                if (!ErrorCode.LOCK_NOWAIT.is(e) && !ErrorCode.LOCK_WAIT_TIMEOUT.is(e) && !ErrorCode.DEADLOCK.is(e)) {
                    throw e;
                }
                if (System.nanoTime() - start > patience.toNanos()) {
                    throw timeout();
                }
                Waits.pause(Duration.ofMillis(Math.min(LONGEST_PAUSE_MILLIS, failures++)));
            }
        }
    }

    static SQLException timeout() {
        return ErrorCode.LOCK_WAIT_TIMEOUT.error("Lock wait timeout exceeded; try restarting transaction");
    }

    @Nullable
    WalkHelpers helpers() {
        return helpers;
    }

    /** How often the running piece has met a lock. */
    int failures() {
        return failures;
    }

    /** Has the piece run again so that rows which it does not find stay absent, unless it runs so already. */
    void requireGapLocks() {
        if (locks && !locksGaps) {
            locksGaps = true;
            throw new Again();
        }
    }

    /** What was last committed. */
    List<byte[][]> read(Location location, String query) throws SQLException {
        return Sql.list(on(location), query, row -> {
            byte[][] values = new byte[row.getMetaData().getColumnCount()][];
            for (int i = 0; i < values.length; i++) {
                values[i] = row.getBytes(i + 1);
            }
            return values;
        });
    }

    List<byte[][]> lock(Location location, String query) throws SQLException {
        return read(location, locks ? query + " FOR SHARE NOWAIT" : query);
    }

    /** For a piece's first row, which writers that never pause would otherwise keep from it. */
    List<byte[][]> queueFor(Location location, String query) throws SQLException {
        return read(location, locks ? query + " FOR SHARE" : query);
    }

    void write(Location location, String statement) throws SQLException {
        Sql.execute(on(location), statement);
    }

    private Connection on(Location location) throws SQLException {
        Connection connection = prepared.get(location.replicaSet());
        if (connection == null) {
            connection = primaries.on(location.replicaSet());
            Sql.execute(connection, EXACT);
            Sql.execute(connection, IMPATIENT);
            prepared.put(location.replicaSet(), connection);
        }
        if (locks && !begun.contains(connection)) {
            Sql.execute(
                    connection,
                    "SET TRANSACTION ISOLATION LEVEL " + (locksGaps ? "REPEATABLE READ" : "READ COMMITTED"));
            Sql.execute(connection, "BEGIN");
            begun.push(connection);
        }
        return connection;
    }

    private void end(String verb) throws SQLException {
        while (!begun.isEmpty()) {
            Sql.execute(begun.element(), verb);
            begun.pop();
        }
    }

    private void rollBack(SQLException cause) {
        while (!begun.isEmpty()) {
            try {
                Sql.execute(begun.pop(), "ROLLBACK");
            } catch (SQLException alsoFailed) {
                cause.addSuppressed(alsoFailed);
            }
        }
    }

    @Override
    public void close() throws SQLException {
        if (helpers != null) {
            helpers.close();
        }
        end("ROLLBACK");
        for (Connection connection : prepared.values()) {
            if (!connection.isClosed()) {
                Sql.execute(connection, AS_BEFORE);
            }
        }
    }
}
