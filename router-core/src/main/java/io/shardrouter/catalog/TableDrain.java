package io.shardrouter.catalog;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One wait until no client of any router uses the tables of a hold. */
public final class TableDrain {
    private static final Duration PASS_OVER_WAIT = Presence.LEASE.multipliedBy(3);
    private static final Duration RECHECK = Duration.ofMillis(1);

    private final Catalog catalog;

    private final Set<String> passedOver = new HashSet<>();

    /** Why the tables are still in use. */
    public enum Obstacle {
        TRANSACTION("a transaction that has used them is still open"),
        STATEMENT("a statement on them, or of a transaction that has used them, is still running"),
        SILENT_ROUTER("another router has not answered in time"),
        METADATA_LOCK("a prepared transaction, or a session that is no router's, has a lock on them");

        private final String reason;

        Obstacle(String reason) {
            this.reason = reason;
        }

        /** Follows a mention of the tables in a sentence. */
        public String reason() {
            return reason;
        }
    }

    public TableDrain(Catalog catalog) {
        this.catalog = catalog;
    }

    /** While nobody is held yet: it takes seconds to pass over a router that was silent in the last wait. */
    public void prepare(HomeReplicas.Meanwhile meanwhile) throws SQLException {
        if (catalog.tableUsers().metSilentRouter.getAndSet(false)) {
            long version = catalog.reload().schema().version();
            var unused = new Acknowledgements(catalog, passedOver, (home, router) -> router.toVersion(home, version))
                    .await(PASS_OVER_WAIT, meanwhile);
        }
    }

    /** Tells the routers of the hold that the journal has just got. Null once the tables are unused; at the deadline, what is in the way. */
    public @Nullable Obstacle await(long deadline, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        long version = catalog.peers().announceSchema();
        Obstacle obstacle;
        while ((obstacle = obstacleOf(catalog.tableUsers().look())) != null) {
            if (System.nanoTime() - deadline > 0) {
                return obstacle;
            }
            meanwhile.run();
            LockSupport.parkNanos(RECHECK.toNanos());
        }
        Map<Long, TableUsers.User> users = new HashMap<>();
        Acknowledgements others = new Acknowledgements(catalog, passedOver, (home, router) -> {
            if (router.toVersion(home, version) == Presence.Answer.NONE) {
                return Presence.Answer.NONE;
            }
            TableUsers.User user = router.tableUser(home);
            users.put(router.connectionId(), user);
            return user == TableUsers.User.NONE ? Presence.Answer.SETTLED : Presence.Answer.BUSY;
        });
        if (!others.await(Duration.ofNanos(deadline - System.nanoTime()), meanwhile)) {
            Obstacle user = obstacleOf(
                    users.values().stream().max(Comparator.naturalOrder()).orElse(TableUsers.User.NONE));
            catalog.tableUsers().metSilentRouter.set(user == null);
            obstacle = user != null ? user : Obstacle.SILENT_ROUTER;
        }
        return obstacle;
    }

    private static @Nullable Obstacle obstacleOf(TableUsers.User user) {
        return switch (user) {
            case NONE -> null;
            case IDLE_TRANSACTION -> Obstacle.TRANSACTION;
            case STATEMENT -> Obstacle.STATEMENT;
        };
    }
}
