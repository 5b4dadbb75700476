package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.RepeatedIds;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Searches the tables that {@link RepeatedIds} lists, in the background and on one router at a time. A search that has found
 * something stays there, so looking again costs one chunk of rows until they are mended, and then it goes on.
 */
public final class IdAudit implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IdAudit.class);
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private static final Duration SILENCE = Duration.ofMinutes(5);

    private final Catalog catalog;
    private final Topology topology;
    private final ScheduledExecutorService thread = Background.scheduler("id-audit");

    @SuppressWarnings("FutureReturnValueIgnored") // A round handles its own failures.
    public IdAudit(Catalog catalog, Topology topology) {
        this.catalog = catalog;
        this.topology = topology;
        if (catalog.isActing()) {
            thread.scheduleWithFixedDelay(this::round, 0, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** The keys that rows from before the upgrade may repeat. */
    private static List<GlobalKey> keysOf(Table table) {
        return table.globalKeys().stream()
                .filter(key -> key.needsProbe() && key.holdsId())
                .toList();
    }

    private void round() {
        String homeSet = catalog.layout().home().replicaSet();
        try {
            if (catalog.reach()
                    .primary(homeSet, home -> new RepeatedIds(home, catalog.names()).all())
                    .isEmpty()) {
                return;
            }
            try (Connection home = catalog.lockOn(homeSet, "audit", SILENCE);
                    KeyCheck check = new KeyCheck(topology, this::checkRunning)) {
                if (home != null) {
                    searchAll(new RepeatedIds(home, catalog.names()), check);
                }
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not look for repeated ids; trying again later.", e);
        }
    }

    private void searchAll(RepeatedIds store, KeyCheck check) throws SQLException {
        for (RepeatedIds.Suspect suspect : store.all()) {
            try {
                search(suspect, store, check);
            } catch (SQLException | Refusal e) {
                LOG.debug("Could not look for repeated ids in {}; trying again later.", suspect.table(), e);
            }
        }
    }

    /** A checkpoint is a line with the key's name and signature, and then that of its search. */
    private void search(RepeatedIds.Suspect suspect, RepeatedIds store, KeyCheck check) throws SQLException {
        Layout layout = catalog.reload();
        if (layout.schema().held().has(suspect.table())) {
            // It may be between two names.
            return;
        }
        Table table = layout.schema().loadTable(suspect.table());
        List<GlobalKey> keys = table == null ? List.of() : keysOf(table);
        int resumed = keys.stream()
                .map(key -> suspect.checkpoint().startsWith(headOf(key)))
                .toList()
                .indexOf(true);
        for (int i = Math.max(0, resumed); table != null && i < keys.size(); i++) {
            String head = headOf(keys.get(i));
            String[] clean = {i == resumed ? suspect.checkpoint().substring(head.length()) : WalkPosition.START};
            String finding = check.repeats(table, keys.get(i), layout.shards(), clean[0], reached -> {
                requireCurrent(layout);
                clean[0] = reached;
                store.update(new RepeatedIds.Suspect(suspect.table(), head + reached, suspect.finding()));
            });
            requireCurrent(layout);
            if (finding != null) {
                if (!finding.equals(suspect.finding())) {
                    LOG.warn("{}", finding);
                    store.update(new RepeatedIds.Suspect(suspect.table(), head + clean[0], finding));
                }
                return;
            }
        }
        requireCurrent(layout);
        store.remove(suspect.table());
    }

    private static String headOf(GlobalKey key) {
        return key.signature() + " " + key.name().hashCode() + "\n";
    }

    /** A shard that has been replaced shows rows that are gone, and a name may have passed to another table. */
    private void requireCurrent(Layout layout) throws SQLException {
        if (!catalog.reload().equals(layout)) {
            throw new SQLException("Tables or shards have changed.");
        }
    }

    private void checkRunning() throws SQLException {
        if (thread.isShutdown()) {
            throw Errors.interrupted();
        }
    }

    @Override
    public void close() {
        Background.stop(thread);
    }
}
