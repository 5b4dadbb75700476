package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.Sql;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.rewrite.DirectSwap;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.job.Job;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides and carries out a {@link DirectSwap}, for the holder of the catalog's lock. */
record DirectSwaps(Catalog catalog, LockedRun run, PrimaryConnections servers, IndexLifecycle indexes) {
    private static final Logger LOG = LoggerFactory.getLogger(DirectSwaps.class);
    private static final Duration REPLICA_WAIT = Duration.ofMillis(250);

    /**
     * False, with nothing changed, if the last check says no.
     *
     * @param lastCheck runs once nobody uses the tables
     */
    boolean make(DirectSwap swap, SessionSettings session, Sql.Work<Boolean> lastCheck) throws SQLException {
        Layout layout = catalog.layout();
        List<JobSchemas> all = swap.schemas(catalog.names(), layout);
        List<String> named = new ArrayList<>(swap.rules().tables());
        swap.parts().forEach(part -> part.rewrite().after().keys().forEach(key -> named.add(key.parentTable())));
        IdleTables idle = new IdleTables(servers, layout, named);
        Change change = Change.swap(swap, List.copyOf(idle.tables()));
        try (TableHold hold = new TableHold(catalog, run.lock(), servers);
                WriterLockout locks = new WriterLockout(servers, DdlSettings.forShards(session))) {
            TableHold.Extent extent =
                    swap.kind() == Job.Kind.DROP ? TableHold.Extent.TABLES : TableHold.Extent.TRANSACTIONS;
            if (swap.kind().keepsRows()) {
                hold.takeInTurns(idle, session, extent);
            } else {
                hold.take(idle, Duration.ofSeconds(DdlSettings.lockWaitSeconds(session)), extent);
            }
            if (!lastCheck.run()) {
                return false;
            }
            run.revokeIds(change);
            if (swap.kind().keepsRows()) {
                // They keep out what no router sees, such as events, while a table is without its triggers.
                var unused = locks.take(
                        swap.involvesShards() ? layout.locations() : List.of(layout.home()),
                        location -> all.stream()
                                .filter(schemas ->
                                        schemas.rewrite().locations(layout).contains(location))
                                .flatMap(schemas -> schemas.locksAt(location).stream())
                                .toList());
            }
            servers.checkCancelled();
            Journal.Entry entry = run.journal().record(change);
            var unused = catalog.replicas().awaitIfShared(run.lock().connection(), REPLICA_WAIT, () -> {});
            run.rollOut(entry, servers, indexes);
        }
        try {
            for (JobSchemas schemas : all) {
                schemas.retire(servers);
            }
        } catch (SQLException e) {
            LOG.debug("The schemas of job {} stay as they are until they are dropped.", swap.job(), e);
        }
        return true;
    }
}
