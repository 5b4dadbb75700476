package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Holds the catalog's lock, and so keeps DDL waiting, for as long as any set's copy asks for that. Thread-safe. */
final class DdlPause {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);

    private final Catalog catalog;
    private @Nullable CatalogLock lock;
    private int users;

    interface Turn extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    DdlPause(Catalog catalog) {
        this.catalog = catalog;
    }

    synchronized Turn begin() throws SQLException {
        if (lock == null) {
            lock = catalog.lock(LONGEST_WAIT);
        }
        users++;
        return this::end;
    }

    private synchronized void end() throws SQLException {
        CatalogLock held = lock;
        if (--users == 0 && held != null) {
            lock = null;
            held.close();
        }
    }
}
