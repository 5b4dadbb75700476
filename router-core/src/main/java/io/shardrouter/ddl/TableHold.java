package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.HoldStore;
import io.shardrouter.catalog.TableDrain;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Program;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the statements of all routers off some tables, so that each runs wholly before a change or is planned anew after
 * it, and so that MySQL's DDL finds no metadata lock to queue behind. Whoever uses the tables already goes on to its end.
 * The hold is an entry of the journal, so any router lifts it if this one dies.
 */
final class TableHold implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableHold.class);
    private static final Duration ATTEMPT = Duration.ofMillis(400);
    private static final Duration LEAST_FOR_LOCKS = Duration.ofMillis(100);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(200);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_TURN = Duration.ofSeconds(10);
    private static final Duration CANCEL_RECHECK = Duration.ofMillis(20);

    private final Catalog catalog;
    private final CatalogLock lock;
    private final PrimaryConnections servers;
    private final Journal journal;

    private Journal.@Nullable Entry entry;

    /** Who waits while the hold stands, besides the statements on its tables. */
    enum Extent {
        /** Nobody: for a change that leaves snapshots as good as they were. */
        TABLES,
        /** New transactions, while the running ones end: so none has a snapshot that is older than a new table or index. */
        TRANSACTIONS
    }

    TableHold(Catalog catalog, CatalogLock lock, PrimaryConnections servers) {
        this.catalog = catalog;
        this.lock = lock;
        this.servers = servers;
        this.journal = new Journal(lock, catalog.names());
    }

    /** Takes what MySQL locks for a statement, if there is any. */
    void takeFor(DdlText text, SessionSettings session, Extent extent) throws SQLException {
        Ddl ddl = text.ddl();
        List<String> named = new ArrayList<>(text.affectedTables());
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE) {
            named.remove(text.target());
        } else if (ddl.kind() == Ddl.Kind.DROP_TRIGGER && ddl.name() != null) {
            Program trigger = NotLoaded.loading(text.schema()::programs)
                    .find(Program.Kind.TRIGGER, ddl.name().name().text());
            if (trigger != null && trigger.table() != null) {
                named.add(trigger.table());
            }
        }
        IdleTables idle = new IdleTables(servers, catalog.layout(), named);
        if (idle.anyExists()) {
            takeInTurns(idle, session, extent);
        }
    }

    /** Waits as long as the session would for a lock. {@link TableBusy} cuts a long wait, so that others get the catalog's lock. */
    void takeInTurns(IdleTables idle, SessionSettings session, Extent extent) throws SQLException {
        Duration patience = Duration.ofSeconds(DdlSettings.lockWaitSeconds(session));
        boolean inTurns = patience.compareTo(LONGEST_TURN) > 0;
        TableDrain.Obstacle obstacle = keepTrying(idle, inTurns ? LONGEST_TURN : patience, extent);
        if (obstacle != null) {
            String timeout = timeout(idle, obstacle);
            throw inTurns ? new TableBusy(timeout) : ErrorCode.LOCK_WAIT_TIMEOUT.error(timeout);
        }
    }

    /** Returns when no statement and no transaction uses the tables any more; error 1205 if that takes too long. */
    void take(IdleTables idle, Duration patience, Extent least) throws SQLException {
        TableDrain.Obstacle obstacle = keepTrying(idle, patience, least);
        if (obstacle != null) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(timeout(idle, obstacle));
        }
    }

    private static String timeout(IdleTables idle, TableDrain.Obstacle obstacle) {
        return "Lock wait timeout exceeded; try restarting transaction. The change needs %s for a moment, but %s."
                .formatted(String.join(", ", idle.tables()), obstacle.reason());
    }

    private TableDrain.@Nullable Obstacle keepTrying(IdleTables idle, Duration patience, Extent least)
            throws SQLException {
        long deadline = System.nanoTime() + patience.toNanos();
        long pause = FIRST_PAUSE.toNanos();
        TableDrain.Obstacle obstacle = attempt(idle, least);
        while (obstacle != null) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return obstacle;
            }
            // Uneven, so that it does not keep meeting a client that has the same rhythm.
            pause(Math.min(left, ThreadLocalRandom.current().nextLong(pause / 2, pause)));
            pause = Math.min(2 * pause, LONGEST_PAUSE.toNanos());
            // These may have been waiting for the locks of a transaction that the hold kept from ending.
            boolean waited = obstacle == TableDrain.Obstacle.STATEMENT || obstacle == TableDrain.Obstacle.METADATA_LOCK;
            obstacle = attempt(idle, waited ? Extent.TRANSACTIONS : least);
        }
        return null;
    }

    /** Null if the tables are held and unused. Otherwise clients have waited about 400 ms, and go on again. */
    TableDrain.@Nullable Obstacle attempt(IdleTables idle, Extent extent) throws SQLException {
        servers.checkCancelled();
        List<String> names = new ArrayList<>(idle.withCascadingParents());
        names.add(HoldStore.DRAINS);
        if (extent == Extent.TRANSACTIONS) {
            names.add(HoldStore.DRAINS_TRANSACTIONS);
        }
        idle.connect();
        TableDrain drain = new TableDrain(catalog);
        drain.prepare(servers::checkCancelled);
        entry = journal.recordHold(names);
        long deadline = System.nanoTime() + ATTEMPT.toNanos();
        TableDrain.Obstacle obstacle = drain.await(deadline, servers::checkCancelled);
        // Only now: a transaction that met the waiting lock would be ended as a deadlock.
        if (obstacle == null && !idle.areUnlocked(Math.max(deadline - System.nanoTime(), LEAST_FOR_LOCKS.toNanos()))) {
            obstacle = TableDrain.Obstacle.METADATA_LOCK;
        }
        if (obstacle != null) {
            release();
        }
        return obstacle;
    }

    /** For routines, whose own DDL waits for the transactions that use them. */
    void takeNames(List<String> names) throws SQLException {
        entry = journal.recordHold(names);
        catalog.peers().spreadSchema(lock);
    }

    private void pause(long nanos) throws SQLException {
        for (long until = System.nanoTime() + nanos; until - System.nanoTime() > 0; ) {
            LockSupport.parkNanos(CANCEL_RECHECK.toNanos());
            servers.checkCancelled();
            if (Thread.currentThread().isInterrupted()) {
                throw Errors.interrupted();
            }
        }
    }

    private void release() throws SQLException {
        Journal.Entry held = entry;
        entry = null;
        if (held != null && journal.remove(held)) {
            catalog.peers().spreadSchema(lock);
        }
    }

    @Override
    public void close() {
        try {
            release();
        } catch (SQLException e) {
            LOG.debug("The hold on some tables is left to the background.", e);
        }
    }
}
