package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Keeps new transactions of all routers waiting for a moment, while the running ones end. Tables can then be locked on one
 * replica set after the other without meeting a transaction that goes the other way. A switchover has it too, through its {@link io.shardrouter.topology.Hold}.
 */
public final class TransactionHold {
    static final String LOCK = "tables-wanted";

    /** MySQL ends the hold then, and no statement waits longer for it. */
    private static final Duration LONGEST = Duration.ofSeconds(1);

    /** One poll of every router, and then a short transaction. */
    private static final Duration DRAIN = Duration.ofMillis(300);

    private TransactionHold() {}

    public static <T> T during(Catalog catalog, Sql.Work<T> work) throws SQLException {
        // Null if another has the hold, which serves as well.
        try (Connection unused = catalog.lockOn(catalog.layout().home().replicaSet(), LOCK, LONGEST)) {
            for (long start = System.nanoTime(); System.nanoTime() - start < DRAIN.toNanos(); ) {
                Presence.pause();
            }
            return work.run();
        }
    }

    /** Never blocks. */
    public static boolean stands(Catalog catalog) {
        return (catalog.tablesWanted() && System.nanoTime() - catalog.confirmedAt() < LONGEST.toNanos())
                || catalog.anySwitchover();
    }

    public static void outwait(Catalog catalog, BooleanSupplier cancelled) throws SQLException {
        long start = System.nanoTime();
        while (stands(catalog) && !cancelled.getAsBoolean() && System.nanoTime() - start < LONGEST.toNanos()) {
            Presence.pause();
        }
    }
}
