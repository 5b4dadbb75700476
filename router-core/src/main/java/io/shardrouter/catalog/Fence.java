package io.shardrouter.catalog;

import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The sole right to make one shard read-only or writable again: a named lock on its primary. MySQL closes the connection
 * of a holder that falls silent, so one that wakes up late can do neither.
 */
final class Fence implements AutoCloseable {
    private final Shard shard;
    private final Connection primary;

    private Fence(Shard shard, Connection primary) {
        this.shard = shard;
        this.primary = primary;
    }

    /** Null if another has it. */
    static @Nullable Fence acquire(Topology topology, PhysicalNames names, Shard shard, Duration silence)
            throws SQLException {
        Connection primary = lockOn(topology, shard.replicaSet(), CutOverStore.fenceLock(names, shard), silence);
        return primary == null ? null : new Fence(shard, primary);
    }

    /** A connection to a set's primary that holds a named lock until it is closed or idle for too long; or null. */
    static @Nullable Connection lockOn(Topology topology, String set, String lock, Duration silence)
            throws SQLException {
        Connection connection = topology.dedicated(topology.primary(set));
        try {
            connection.setNetworkTimeout(
                    Runnable::run, (int) silence.multipliedBy(2).toMillis());
            Sql.execute(
                    connection,
                    "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = " + silence.toSeconds());
            if ("1".equals(Sql.string(connection, "SELECT GET_LOCK(?, 1)", lock))) {
                return connection;
            }
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
        connection.close();
        return null;
    }

    Shard shard() {
        return shard;
    }

    Connection connection() {
        return primary;
    }

    /** False if it took too long and was cancelled; it may stand all the same. While it waits, it blocks readers. */
    boolean raise(long withinNanos) throws SQLException {
        return TimedStatement.execute(primary, sql(1), withinNanos);
    }

    /** Only if it stands: lifting, too, has to wait for the shard's transactions. */
    void lift() throws SQLException {
        String options = options(primary, shard);
        if (options != null && options.contains("READ ONLY=1")) {
            Sql.execute(primary, sql(0));
        }
    }

    /** False also for a schema that is gone. */
    static boolean isWritable(Connection primary, Shard shard) throws SQLException {
        String options = options(primary, shard);
        return options != null && !options.contains("READ ONLY=1");
    }

    private static @Nullable String options(Connection primary, Shard shard) throws SQLException {
        return Sql.string(
                primary,
                "SELECT options FROM information_schema.schemata_extensions WHERE schema_name = ?",
                shard.schema());
    }

    private String sql(int readOnly) {
        return "ALTER SCHEMA " + Quote.name(shard.schema()) + " READ ONLY = " + readOnly;
    }

    @Override
    public void close() throws SQLException {
        primary.close();
    }
}
