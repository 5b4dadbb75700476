package io.shardrouter.workflow.backup;

import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.protocol.ServerSessionStateController;
import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.SnapshotTables;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Gives several connections to one server the same snapshot, and tells exactly which transactions it holds. MySQL does not,
 * so the server must commit nothing meanwhile.
 */
record ExactSnapshots(Crew crew, Settings settings, List<Channel> readers) {
    private static final String BEGIN = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY; SAVEPOINT unlocked";
    private static final String EXECUTED = "SELECT @@GLOBAL.gtid_executed";
    private static final Duration LOOKING_FOR_A_GAP = Duration.ofSeconds(2);
    private static final Duration LONGEST_LOCK_WAIT = Duration.ofMillis(250);
    private static final int ROUNDS = 30;
    private static final int REPLICA_WAIT_SECONDS = 60;

    /** Between two commits, or else with commits held for a moment. */
    GtidSet onPrimary() throws SQLException {
        Server server = readers.get(0).server();
        boolean mayLock = true;
        try (Channel watcher = crew.connect(server)) {
            for (int round = 0; round < ROUNDS; round++) {
                GtidSet gap = awaitGap(watcher);
                if (gap != null) {
                    return gap;
                }
                try {
                    GtidSet position = mayLock ? underLock(watcher) : null;
                    if (position != null) {
                        return position;
                    }
                } catch (SQLException e) {
                    if (!ErrorKind.DENIED.covers(e)) {
                        throw e;
                    }
                    mayLock = false;
                }
            }
        }
        throw new SQLException(
                "%s commits without a pause, so no snapshot of it has a known position. Give its replica set a replica, or %s."
                        .formatted(
                                server,
                                mayLock
                                        ? "run the backup while no long statement does"
                                        : "GRANT the router's account FLUSH_TABLES ON *.*"));
    }

    /** A group's applier would break a bookmark's lock rather than wait for it. */
    GtidSet onSecondary() throws SQLException {
        try (Channel watcher = crew.connect(readers.get(0).server())) {
            GtidSet gap = awaitGap(watcher);
            if (gap == null) {
                throw new Disturbed(watcher.server() + " applied transactions without a pause");
            }
            return gap;
        }
    }

    private @Nullable GtidSet awaitGap(Channel watcher) throws SQLException {
        for (long start = System.nanoTime(); System.nanoTime() - start < LOOKING_FOR_A_GAP.toNanos(); ) {
            GtidSet position = inGap(watcher);
            if (position != null) {
                return position;
            }
            Waits.pause(Duration.ofMillis(1));
        }
        return null;
    }

    /** Null if a commit came between. One that the snapshots hold is owned, or else executed. */
    private @Nullable GtidSet inGap(Channel watcher) throws SQLException {
        String before = watcher.string(EXECUTED);
        begin();
        return watcher.strings("SELECT @@GLOBAL.gtid_owned; " + EXECUTED).equals(List.of("", before))
                ? GtidSet.parse(before)
                : null;
    }

    private @Nullable GtidSet underLock(Channel watcher) throws SQLException {
        // Even a flush that is cancelled keeps others off a table until the statements that use it have ended.
        String slow =
                "SELECT 1 FROM information_schema.processlist WHERE command IN ('Query', 'Execute') AND time > 0 AND id <> CONNECTION_ID()";
        if (!watcher.strings(slow).isEmpty()) {
            return null;
        }
        Server server = watcher.server();
        try (Channel locker = crew.connect(server)) {
            // MySQL frees the lock if this process freezes.
            String id = locker.string("SET wait_timeout = 1, lock_wait_timeout = 1; SELECT CONNECTION_ID()");
            FutureTask<Boolean> locking = new FutureTask<>(() -> {
                locker.execute("FLUSH TABLES WITH READ LOCK");
                return true;
            });
            Background.start("backup-lock", locking);
            try {
                locking.get(LONGEST_LOCK_WAIT.toNanos(), TimeUnit.NANOSECONDS);
                return inGap(watcher);
            } catch (TimeoutException e) {
                watcher.execute("KILL " + id);
                return null;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Errors.interrupted();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
            }
        }
    }

    /** Locks a bookmark's row here and changes it on the primary, so that the replica applies all before that, and waits. */
    GtidSet onReplica(Server primary) throws SQLException {
        PhysicalNames names = new PhysicalNames(settings.database());
        Server replica = readers.get(0).server();
        int slot = ThreadLocalRandom.current().nextInt(SnapshotTables.BOOKMARK_SLOTS);
        String row = " WHERE slot = " + slot;
        try (Channel holder = crew.connect(replica)) {
            String held = holder.string("SET wait_timeout = 5; BEGIN; SELECT GET_LOCK(%s, 1) FROM %s%s FOR SHARE"
                    .formatted(Quote.text(names.lock("bookmark:" + slot)), SnapshotTables.bookmarks(names), row));
            if (!held.equals("1")) {
                throw new Disturbed("a reader had its bookmark");
            }
            GtidSet due =
                    writeBookmark(primary, "UPDATE " + SnapshotTables.bookmarks(names) + " SET uses = uses + 1" + row);
            for (int second = 0;
                    !holder.string("SELECT WAIT_FOR_EXECUTED_GTID_SET('" + due + "', 1)")
                            .equals("0");
                    second++) {
                if (second == REPLICA_WAIT_SECONDS) {
                    throw new Disturbed(replica + " fell behind");
                }
            }
            begin();
            if (!Term.without(GtidSet.parse(holder.string(EXECUTED))).equals(Term.without(due))) {
                throw new Disturbed(replica + " did not stop at its bookmark; it needs replica_preserve_commit_order");
            }
            holder.execute("ROLLBACK");
            return due;
        }
    }

    /** Gives the transactions that came before it. */
    private GtidSet writeBookmark(Server primary, String update) throws SQLException {
        Properties properties = DriverSettings.properties(settings, primary);
        properties.setProperty("trackSessionState", "true");
        try (JdbcConnection connection = DriverSettings.connect(primary, properties)) {
            Sql.execute(connection, "SET session_track_gtids = OWN_GTID");
            String before = Sql.string(connection, EXECUTED);
            Sql.execute(connection, update);
            String own =
                    connection
                            .getServerSessionStateController()
                            .getSessionStateChanges()
                            .getSessionStateChangesList()
                            .stream()
                            .filter(change -> change.getType() == ServerSessionStateController.SESSION_TRACK_GTIDS)
                            .map(change -> change.getValues().get(0))
                            .findAny()
                            .orElseThrow(() -> new Disturbed(primary + " did not log a bookmark"));
            String fromOwnOn = own + "-" + (Long.MAX_VALUE - 1);
            return GtidSet.parse(before + ","
                    + Sql.string(connection, "SELECT GTID_SUBTRACT(@@GLOBAL.gtid_executed, ?)", fromOwnOn));
        }
    }

    private void begin() throws SQLException {
        for (Channel reader : readers) {
            reader.submit(new RequestBuffer().add(BEGIN));
        }
        for (Channel reader : readers) {
            reader.await();
        }
    }
}
