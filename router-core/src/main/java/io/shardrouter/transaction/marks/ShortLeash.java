package io.shardrouter.transaction.marks;

import io.shardrouter.catalog.Sql;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * A connection whose locks hold up others. MySQL closes it after a second of silence, so a router that freezes keeps
 * nobody waiting for longer. Its statements form one transaction, each with the newest rows.
 */
final class ShortLeash implements AutoCloseable {
    private static final int READ_TIMEOUT_MILLIS = 2500;

    private final Connection connection;
    private volatile boolean failed;
    private int usualTimeoutMillis;

    ShortLeash(Topology topology, Member member) throws SQLException {
        connection = topology.control(member.server());
        try {
            usualTimeoutMillis = connection.getNetworkTimeout();
            setTimeout(READ_TIMEOUT_MILLIS);
            Sql.execute(
                    connection,
                    "SET @usual = @@wait_timeout, wait_timeout = 1, transaction_isolation = 'READ-COMMITTED', autocommit = 0");
        } catch (SQLException e) {
            abort();
            throw e;
        }
    }

    /** Past the pool, which would try to put it back even after it has been closed and has dropped the connection. */
    private void setTimeout(int millis) throws SQLException {
        connection.unwrap(Connection.class).setNetworkTimeout(Runnable::run, millis);
    }

    /** The first row of a query. */
    byte[][] row(String sql) throws SQLException {
        try {
            return Sql.list(connection, sql, row -> {
                        byte[][] values = new byte[row.getMetaData().getColumnCount()][];
                        for (int i = 0; i < values.length; i++) {
                            values[i] = row.getBytes(i + 1);
                        }
                        return values;
                    })
                    .get(0);
        } catch (SQLException e) {
            failed = true;
            throw e;
        }
    }

    /** Of a query with one value, which is not NULL. */
    String text(String sql) throws SQLException {
        return new String(row(sql)[0], StandardCharsets.US_ASCII);
    }

    /** Frees its locks. */
    @Override
    public void close() {
        try {
            if (failed) {
                abort();
                return;
            }
            Sql.execute(
                    connection,
                    "SET autocommit = 1, transaction_isolation = 'REPEATABLE-READ', wait_timeout = @usual, @freed = RELEASE_ALL_LOCKS()");
            setTimeout(usualTimeoutMillis);
            connection.close();
        } catch (SQLException e) {
            abort();
        }
    }

    private void abort() {
        try (connection) {
            connection.abort(Runnable::run);
        } catch (SQLException ignored) {
            // It is broken already.
        }
    }
}
