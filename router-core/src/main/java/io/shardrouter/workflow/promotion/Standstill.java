package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.RouterConnections;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.topology.Hold;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to bring a primary to rest without failing a transaction, by the routers' {@link Hold}. It ends with its
 * connection, which MySQL closes if this process freezes.
 */
final class Standstill implements AutoCloseable {
    /** For a statement that was let through just before the seal to reach the server. */
    private static final Duration GRACE = Duration.ofMillis(10);

    private static final Duration RECHECK = Duration.ofMillis(2);

    /**
     * Read-write transactions, and whatever else would hold up {@code read_only}: writes, DDL and table locks. A connection
     * goes on showing its last prepared branch, even once that has ended.
     */
    private static final String OPEN = """
            SELECT CONCAT(processlist_id, ':', event) FROM performance_schema.threads JOIN (
                SELECT thread_id, event_id AS event FROM performance_schema.events_transactions_current
                WHERE state = 'ACTIVE' AND access_mode = 'READ WRITE' AND autocommit = 'NO' AND NOT xa_state <=> 'PREPARED'
                UNION SELECT owner_thread_id, owner_event_id FROM performance_schema.metadata_locks
                WHERE object_type = 'GLOBAL' AND lock_type = 'INTENTION_EXCLUSIVE') open USING (thread_id)
            WHERE processlist_id <> CONNECTION_ID() AND processlist_user <> 'system user'""";

    private static final String CAN_SEE = """
            SELECT (SELECT COUNT(*) FROM performance_schema.setup_instruments
                    WHERE name IN ('transaction', 'wait/lock/metadata/sql/mdl') AND enabled = 'YES')
                 + (SELECT COUNT(*) FROM performance_schema.setup_consumers
                    WHERE name IN ('global_instrumentation', 'thread_instrumentation', 'events_transactions_current') AND enabled = 'YES') = 5""";

    private final Connection primary;
    private final Duration longest;
    private long heldSince;

    /** Connects, but holds nobody yet. {@code longest} includes up to 100 ms in which routers have not yet noticed. */
    Standstill(ManagedSet set, ManagedServer server, Duration longest) throws SQLException {
        this.longest = longest;
        primary = set.topology().dedicated(server.server());
        try {
            primary.setNetworkTimeout(Runnable::run, 60_000);
            Sql.execute(primary, "SET lock_wait_timeout = 1, wait_timeout = 2");
            if (!"1".equals(Sql.string(primary, CAN_SEE))) {
                throw JobErrors.failure(
                        ("Nothing was changed, because %s does not show its open transactions. Start it with performance_schema,"
                                        + " and with MySQL's default instruments and consumers.")
                                .formatted(server));
            }
        } catch (SQLException e) {
            primary.close();
            throw e;
        }
    }

    /** Whatever is done on it is done under the hold. */
    Connection connection() {
        return primary;
    }

    /** Null once what is open now has ended; otherwise what has not. It holds nobody back. */
    @Nullable
    String awaitOpen(Duration most) throws SQLException {
        return awaitEnd(System.nanoTime() + most.toNanos());
    }

    /** Null once no router has a transaction on the server, or will begin one; otherwise what is in the way. */
    @Nullable
    String reach() throws SQLException {
        heldSince = System.nanoTime();
        for (Hold stage : List.of(Hold.DRAINING, Hold.SEALED)) {
            if (!"1".equals(Sql.string(primary, "SELECT GET_LOCK(?, 0)", stage.lock()))) {
                return "the hold of an earlier attempt has not ended";
            }
            String sql =
                    "SELECT 1 FROM performance_schema.user_variables_by_thread WHERE variable_name = ? AND variable_value <> ?";
            while (Sql.string(primary, sql, Hold.VARIABLE, stage.name()) != null) {
                if (left().isNegative()) {
                    return "a router has not noticed the switchover in time";
                }
                Waits.pause(RECHECK);
            }
            Waits.pause(stage == Hold.SEALED ? GRACE : Duration.ZERO);
            String open = awaitEnd(heldSince + longest.toNanos());
            if (open != null) {
                return open;
            }
        }
        return null;
    }

    /** What begins later is the routers' own work or a job's, which goes on after an error. */
    private @Nullable String awaitEnd(long deadline) throws SQLException {
        String open = awaitNone(() -> Sql.strings(primary, OPEN), deadline);
        if (open != null) {
            return "connection " + open.substring(0, open.indexOf(':'))
                    + " keeps a transaction open, or is still writing";
        }
        return awaitNone(this::prepared, deadline) == null
                ? null
                : "XA RECOVER lists a prepared transaction that does not end";
    }

    private static @Nullable String awaitNone(Sql.Work<List<String>> listing, long deadline) throws SQLException {
        List<String> left = listing.run();
        while (!left.isEmpty() && System.nanoTime() - deadline < 0) {
            Waits.pause(RECHECK);
            left.retainAll(listing.run());
        }
        return left.isEmpty() ? null : left.get(0);
    }

    private List<String> prepared() throws SQLException {
        return Sql.list(primary, "XA RECOVER CONVERT XID", row -> row.getString("data"));
    }

    /** For when the server is read-only: a client's transaction would fail there, and a prepared one would still commit. */
    @Nullable
    String latecomer() throws SQLException {
        String ofClients = OPEN
                + " AND processlist_id IN (SELECT processlist_id FROM performance_schema.session_connect_attrs WHERE attr_name = ?)";
        return Sql.string(primary, ofClients, RouterConnections.ATTRIBUTE) == null
                        && prepared().isEmpty()
                ? null
                : "a transaction began too late";
    }

    /** Of the time for which routers may be held before the switchover is decided. */
    Duration left() {
        return longest.minus(held());
    }

    Duration held() {
        return Duration.ofNanos(System.nanoTime() - heldSince);
    }

    @Override
    public void close() throws SQLException {
        primary.close();
    }
}
