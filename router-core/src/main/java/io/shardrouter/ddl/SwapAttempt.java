package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.TableDrain;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.LiveCopy;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.rewrite.Attachments;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.ClaimLost;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** One try at swapping a table for its shadows, under the catalog's lock. All that is slow comes before the hold. */
final class SwapAttempt {
    private static final Duration BEFORE_HOLD = Duration.ofSeconds(5);
    private static final Duration IN_HOLD = Duration.ofMillis(300);
    private static final String BEHIND = "the copy is too far behind";

    private final Catalog catalog;
    private final LockedRun run;
    private final CatalogLock lock;
    private final PrimaryConnections servers;
    private final JobClaim claim;
    private final LiveCopy copy;
    private final JobSchemas schemas;
    private final Table table;
    private final Rewrite rewrite;
    private final Layout layout;

    SwapAttempt(
            Catalog catalog,
            LockedRun run,
            PrimaryConnections servers,
            JobClaim claim,
            TableWorkflow.Prepared prepared) {
        this.catalog = catalog;
        this.run = run;
        this.lock = run.lock();
        this.servers = servers;
        this.claim = claim;
        this.copy = prepared.copy();
        this.schemas = prepared.schemas();
        this.table = prepared.table();
        this.rewrite = schemas.rewrite();
        this.layout = catalog.layout();
    }

    /** What was in the way; empty once the table is swapped. */
    String make() throws SQLException {
        schemas.requireFreeNames(lock.connection());
        if (claim.job().kind() == Job.Kind.PLACE) {
            // A routine may have been made while the rows were copied.
            ProgramCheck.requireRunnable(catalog, rewrite.rules().appliedTo(layout.schema()), table);
        }
        Attachments attachments = Attachments.read(lock.connection(), layout.schema(), rewrite);
        tryTriggers(attachments);
        claim.keep(attachments.stored());
        IdleTables idle = new IdleTables(servers, layout, rewrite.tables());
        Change change = change(idle);
        IndexLifecycle indexes = run.indexes(servers, SessionSettings.DEFAULT);
        retireOutdated(indexes);
        run.revokeIds(change);
        // In a new process the first time takes long, and writers should not wait for that.
        catalog.peers().spreadSchema(lock);
        String lagging = catalog.replicas().awaitIfShared(lock.connection(), BEFORE_HOLD, () -> {});
        if (lagging != null || !copy.applyLastChanges(BEFORE_HOLD)) {
            return Objects.requireNonNullElse(lagging, BEHIND);
        }
        String obstacle = catalog.changingOnly(change.tables(), () -> {
            try (TableHold hold = new TableHold(catalog, lock, servers)) {
                TableDrain.Obstacle user = hold.attempt(idle, TableHold.Extent.TRANSACTIONS);
                if (user != null) {
                    return user.reason();
                }
                return copy.applyLastChanges(IN_HOLD) ? swapLocked(change, indexes) : BEHIND;
            }
        });
        if (obstacle.isEmpty()) {
            indexes.dropUnusedTables();
        }
        return obstacle;
    }

    /** The locks keep out what no router sees, such as events. */
    private String swapLocked(Change change, IndexLifecycle indexes) throws SQLException {
        try (WriterLockout locks = new WriterLockout(servers, "SET lock_wait_timeout = 1")) {
            var unused = locks.take(rewrite.locations(layout), schemas::locksAt);
            if (!copy.applyLastChanges(IN_HOLD)) {
                return BEHIND;
            }
            // A promoted replica would otherwise swap shadows that lack the last rows.
            String lagging = catalog.replicas().awaitIfShared(lock.connection(), IN_HOLD, () -> {});
            if (lagging != null) {
                return lagging;
            }
            Journal.Entry entry = run.journal().record(change, () -> {
                if (!claim.decide(lock.connection(), Map.of())) {
                    throw new ClaimLost(schemas.job());
                }
                return true;
            });
            copy.close();
            run.rollOut(entry, servers, indexes);
            return "";
        }
    }

    private Change change(IdleTables idle) {
        Set<String> held = new LinkedHashSet<>(
                rewrite.tables().stream().map(layout.schema().defaults()::fold).toList());
        held.addAll(idle.tables());
        boolean sharded = rewrite.before().placement() == Placement.SHARDED
                || rewrite.after().placement() == Placement.SHARDED;
        return Change.swap(
                        schemas.job(),
                        rewrite.involvesShards(),
                        List.copyOf(held),
                        sharded && rewrite.has(Rewrite.Trait.AFFECTS_IDS)
                                ? rewrite.rules().tables()
                                : List.of())
                .with(rewrite.rules());
    }

    /** MySQL lets a column go that a trigger uses, but does not make such a trigger. */
    private void tryTriggers(Attachments attachments) throws SQLException {
        if (attachments.triggers().isEmpty()) {
            return;
        }
        Connection home = servers.on(layout.home().replicaSet());
        try (Scratch scratch = new Scratch(servers, layout, catalog.names(), rewrite.settings())) {
            scratch.clear();
            scratch.run(TableReader.PLAIN_SESSION, rewrite.after().create());
            attachments.createTriggers(home, scratch.schema());
        } catch (SQLException e) {
            throw ErrorKind.PASSING.covers(e)
                    ? e
                    : DriverErrors.extend(
                            e,
                            "A trigger on %s cannot be made for the new table. Drop it first."
                                    .formatted(rewrite.before().name()));
        }
    }

    private void retireOutdated(IndexLifecycle indexes) throws SQLException {
        List<String> old = List.of(rewrite.before().name());
        indexes.forgetOrphaned(old);
        indexes.retire(indexes.indexesOf(old).stream()
                .filter(index -> !rewrite.keptKeys().contains(index.index()))
                .toList());
        indexes.restartFills(old);
    }
}
