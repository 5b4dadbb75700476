package io.shardrouter.mysql;

import io.shardrouter.config.Server;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Pools of connections to MySQL, one pool for each server, opened on first use.
 *
 * <p>A new connection has the logical database as its default schema (every replica set has a schema of that name),
 * autocommit on, {@link SessionVariables#BASELINE}, and reports its own GTIDs. Nobody changes its
 * schema or its autocommit: statements name their shard's schema, and transactions are begun in SQL.
 */
public interface Backend {

    /**
     * Waits a bounded time for a connection and {@linkplain Link#apply applies} {@code settings}. Throws {@link Errors#unreachable} if the
     * server cannot be reached, and {@link Capacity#exhausted} if the wait runs out.
     */
    Link borrow(Server server, SessionSettings settings) throws SQLException;

    /** Like {@link #borrow}, but null where it would wait for another borrower. Holders of a link use it for more. */
    @Nullable
    Link tryBorrow(Server server, SessionSettings settings) throws SQLException;

    /** Like {@link #borrow}, but null unless one is idle. Never blocks. */
    default @Nullable Link borrowIdle(Server server, SessionSettings settings) {
        return null;
    }

    /** Fails this session's borrow, if it is waiting where {@code Patience} cannot reach it. Never blocks. */
    default void stopWaiting() {}

    /** Closes every connection to a server that stopped answering, so that whoever waits on one fails at once. */
    void abort(Server server);

    /** Gives up the pool of a server that has left its replica set. */
    void retire(Server server);
}
