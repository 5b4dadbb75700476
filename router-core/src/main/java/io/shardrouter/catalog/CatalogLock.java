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

    /** Without one, a frozen server would keep this router's turn for ever. */
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);

    private final Connection connection;
    private final String name;

    private CatalogLock(Connection connection, String name) {
        this.connection = connection;
        this.name = name;
    }

    /** Takes over the connection, which must be a dedicated one, and closes it if the wait runs out. */
    public static CatalogLock acquire(Connection connection, PhysicalNames names, Duration wait) throws SQLException {
        String name = names.lock(NAME);
        try {
            connection.setNetworkTimeout(
                    Runnable::run, (int) wait.plus(READ_TIMEOUT).toMillis());
            if (!"1".equals(Sql.string(connection, "SELECT GET_LOCK(?, ?)", name, wait.toSeconds()))) {
                throw busy(Sql.string(connection, "SELECT IS_USED_LOCK(?)", name));
            }
            if (!"0".equals(Sql.string(connection, "SELECT @@GLOBAL.read_only"))) {
                // A switchover has had it meanwhile. The next attempt goes to the new primary.
                throw busy(null);
            }
            return new CatalogLock(connection, name);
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
