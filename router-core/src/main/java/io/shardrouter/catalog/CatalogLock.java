package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The right to change tables or shards, which one router has at a time. It is a named lock on home's primary, so it
 * ends with its holder. Write to the catalog on {@link #connection()}: then a holder that lost the lock cannot.
 */
public final class CatalogLock implements AutoCloseable {
    static final String NAME = "catalog";

    /** Held by one of those that wait for the lock. */
    private static final String WAITER = "waiter";

    /** Without one, a frozen server would keep this router's turn for ever. */
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);

    private final Connection connection;
    private final String name;
    private final String waiter;

    private CatalogLock(Connection connection, String name, String waiter) {
        this.connection = connection;
        this.name = name;
        this.waiter = waiter;
    }

    /** Takes over the connection, which must be a dedicated one, and closes it if the wait runs out. */
    public static CatalogLock acquire(Connection connection, PhysicalNames names, Duration wait) throws SQLException {
        String name = names.lock(NAME);
        String waiter = names.lock(WAITER);
        try {
            connection.setNetworkTimeout(
                    Runnable::run, (int) wait.plus(READ_TIMEOUT).toMillis());
            String take = "SELECT GET_LOCK(?, 0), GET_LOCK(?, ?), RELEASE_LOCK(?)";
            if (!Sql.list(connection, take, row -> row.getBoolean(2), waiter, name, wait.toSeconds(), waiter)
                    .get(0)) {
                throw busy(Sql.string(connection, "SELECT IS_USED_LOCK(?)", name));
            }
            if (!"0".equals(Sql.string(connection, "SELECT @@GLOBAL.read_only"))) {
                // A switchover has had it meanwhile. The next attempt goes to the new primary.
                throw busy(null);
            }
            return new CatalogLock(connection, name, waiter);
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    /** The error for a wait that ran out. */
    public static SQLException busy(@Nullable String holder) {
        String who = holder == null ? "" : " (connection " + holder + " on home's primary)";
        return ErrorCode.LOCK_WAIT_TIMEOUT.error(
                "Another change of tables or shards is running" + who + ". Try again when it has ended.");
    }

    public Connection connection() {
        return connection;
    }

    /** Whether somebody waits for it. It misses those that began to wait beside another who has given up since. */
    public boolean isAwaited() throws SQLException {
        return "0".equals(Sql.string(connection, "SELECT IS_FREE_LOCK(?)", waiter));
    }

    @Override
    public void close() throws SQLException {
        try (connection) {
            // The server notices a closed connection only a little later.
            if (!connection.isClosed()) {
                Sql.string(connection, "SELECT RELEASE_LOCK(?)", name);
            }
        }
    }
}
