package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.TransactionHold;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the statements of all routers off some tables, so that each runs wholly before a change of their names or shard
 * keys, or is planned anew after it. The hold is an entry of the journal, so any router lifts it if this one dies.
 *
 * <p>A transaction that has used a table cannot end while its next statement is held. So an attempt gives up after a
 * second, and the next one first lets the running transactions end.
 */
final class TableHold implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableHold.class);
    private static final Duration ATTEMPT = Duration.ofSeconds(1);

    private final Catalog catalog;
    private final CatalogLock lock;
    private final PrimaryConnections servers;
    private final Journal journal;
    private Journal.@Nullable Entry entry;

    TableHold(Catalog catalog, CatalogLock lock, PrimaryConnections servers) {
        this.catalog = catalog;
        this.lock = lock;
        this.servers = servers;
        this.journal = new Journal(lock, catalog.names());
    }

    /** Returns when no write and no transaction uses the tables any more; error 1205 if that takes too long. */
    void take(IdleTables idle, String settings, Duration patience) throws SQLException {
        List<String> tables = withCascadingParents(idle.tables());
        String briefly = settings + ", lock_wait_timeout = " + ATTEMPT.toSeconds();
        long start = System.nanoTime();
        boolean taken = attempt(tables, idle, briefly);
        while (!taken) {
            if (System.nanoTime() - start > patience.toNanos()) {
                throw timeout();
            }
            taken = TransactionHold.during(catalog, () -> attempt(tables, idle, briefly));
        }
    }

    /** For views, whose own DDL waits for the transactions that use them. Statements on any view wait meanwhile. */
    void takeNames(List<String> views) throws SQLException {
        entry = journal.record(Change.holding(views));
        catalog.publishSchema(lock);
    }

    private boolean attempt(List<String> tables, IdleTables idle, String settings) throws SQLException {
        servers.checkCancelled();
        entry = journal.record(Change.holding(tables));
        catalog.publishSchema(lock);
        long start = System.nanoTime();
        try {
            catalog.awaitOlderWrites(lock, () -> {
                servers.checkCancelled();
                if (System.nanoTime() - start > ATTEMPT.toNanos()) {
                    throw timeout();
                }
            });
            idle.await(settings);
            return true;
        } catch (SQLException e) {
            if (!ErrorCode.LOCK_WAIT_TIMEOUT.is(e) && !ErrorCode.DEADLOCK.is(e)) {
                throw e;
            }
            release();
            return false;
        }
    }

    /** A write to any of them can reach the tables. */
    private List<String> withCascadingParents(Set<String> tables) throws SQLException {
        Layout layout = catalog.layout();
        TableReader home = new TableReader(lock.connection(), layout.home().schema());
        List<String> all = new ArrayList<>(tables);
        for (int i = 0; i < all.size(); i++) {
            for (ForeignKey key : home.foreignKeys(all.get(i))) {
                String parent = layout.schema().defaults().fold(key.parentTable());
                if (key.cascades() && !all.contains(parent)) {
                    all.add(parent);
                }
            }
        }
        return all;
    }

    private static SQLException timeout() {
        return ErrorCode.LOCK_WAIT_TIMEOUT.error("Lock wait timeout exceeded; try restarting transaction");
    }

    private void release() throws SQLException {
        Journal.Entry held = entry;
        entry = null;
        if (held != null && journal.remove(held)) {
            catalog.publishSchema(lock);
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
