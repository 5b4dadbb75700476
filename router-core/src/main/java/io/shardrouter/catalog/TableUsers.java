package io.shardrouter.catalog;

import io.shardrouter.schema.HeldTables;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The clients of this router, with the tables that each {@linkplain TableUse uses}. A router can so tell when a hold has
 * drained its tables, on replicas too, without a privilege and without a lock that others would queue behind.
 */
public final class TableUsers {
    private static final Duration CANCEL_RECHECK = Duration.ofMillis(20);

    private final Catalog catalog;
    final Set<TableUse> all = ConcurrentHashMap.newKeySet();
    /** Whether the last {@link TableDrain} of this router has. */
    final AtomicBoolean metSilentRouter = new AtomicBoolean();

    private final News news = new News();

    /** Who keeps a drain from ending. The later outweighs the earlier. */
    enum User {
        NONE,
        IDLE_TRANSACTION,
        STATEMENT
    }

    TableUsers(Catalog catalog) {
        this.catalog = catalog;
    }

    HeldTables held() {
        return catalog.layout().schema().held();
    }

    /** Once it is {@code NONE}, it stays so for that attempt. */
    User look() {
        HeldTables.Drain drain = held().drain();
        User found = User.NONE;
        if (!drain.tables().isEmpty()) {
            // Before the first look, so that nobody who has been passed is let in by an earlier clock.
            long now = System.nanoTime();
            for (TableUse use : all) {
                User user = use.holdsUp(drain, now);
                found = user.compareTo(found) > 0 ? user : found;
            }
        }
        return found;
    }

    /** Waits until other tables are held than these, but only for a moment. */
    public void awaitOtherThan(HeldTables known) throws SQLException {
        news.await(() -> held() != known, CANCEL_RECHECK);
    }

    /** Wakes the statements that wait. */
    void changed() {
        news.announce();
    }
}
