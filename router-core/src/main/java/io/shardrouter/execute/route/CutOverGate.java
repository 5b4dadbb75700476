package io.shardrouter.execute.route;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.Leases;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Objects;

/** Holds a statement back from a shard during its cut-over, and keeps a transaction from straddling one. */
public final class CutOverGate {

    private final ClientHoldings client;
    private final Requirements needs;
    private final Layout layout;
    private final ShardMap map;

    public CutOverGate(ClientHoldings client, Requirements needs, Layout layout) {
        this.client = client;
        this.needs = needs;
        this.layout = layout;
        this.map = layout.shards();
    }

    /** Call it before a location is used, and before a link is borrowed for it. */
    public void await(Location location) throws SQLException {
        Leases leases = client.cluster().catalog().leases();
        if (location instanceof Shard shard && !leases.admits(shard, map) && !holdsUpCutOver(shard) && !readsOldMap()) {
            client.requireWorker();
            leases.await(shard, map, client.links()::cancelled);
        }
    }

    /** Snapshots from before a cut-over show the replaced shards as they were, fenced or not. */
    private boolean readsOldMap() {
        Transaction open = needs.transaction();
        return open != null
                && needs.use() == Requirements.Use.READ
                && open.reads().wholeMap() == map
                && client.cluster().catalog().layout().shards() != map;
    }

    /**
     * Call it after snapshots were taken for locations that had been let in. If one has been replaced meanwhile, the others'
     * snapshots may hold transactions that wrote to its successor. Blocks, unless all leases hold.
     */
    public boolean stillServe(Collection<? extends Location> locations) throws SQLException {
        Leases leases = client.cluster().catalog().leases();
        for (Location location : locations) {
            if (location instanceof Shard shard && !leases.admits(shard, map)) {
                client.requireWorker();
                if (!leases.stillServes(shard, map)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** A cut-over waits for a transaction that uses any of its shards, which therefore must get into all of them. */
    private boolean holdsUpCutOver(Shard shard) {
        Transaction open = client.transaction();
        Catalog catalog = client.cluster().catalog();
        return open != null
                && (hasEntered(open, shard)
                        || catalog.leases().heldWith(shard).stream().anyMatch(other -> hasEntered(open, other)))
                && catalog.layout().shards().contains(shard);
    }

    private static boolean hasEntered(Transaction transaction, Shard shard) {
        Branch branch = transaction.branch(shard.replicaSet());
        return branch != null && branch.hasEntered(shard);
    }

    /** Whether the client's transaction can go on with this location of a branch. If not, {@link #abort} it. */
    public boolean continues(Branch branch, Location location) {
        Transaction transaction = needs.transaction();
        if (transaction == null) {
            return true;
        }
        for (Branch any : transaction.branches()) {
            if (any.lostLocks(
                    readsOldMap() ? client.cluster().catalog().layout().shards() : map)) {
                return false;
            }
        }
        return !needs.readsSnapshot() || branch.readsSnapshot(location, layout);
    }

    /** Every branch must be idle. Blocks. */
    public SQLException abort() {
        return abort(Objects.requireNonNull(needs.transaction()));
    }

    /** MySQL lets a transaction not even write to a table or by an index that is younger than its snapshot. */
    public static SQLException explain(SQLException error, ClientHoldings client) {
        Transaction open = client.transaction();
        if (!ErrorCode.TABLE_DEF_CHANGED.is(error) || open == null || open.oldestSnapshot() == Long.MAX_VALUE) {
            return error;
        }
        ShardMap current = client.cluster().catalog().layout().shards();
        return open.branches().stream().anyMatch(branch -> branch.hasSnapshotBefore(current))
                ? abort(open)
                : abortForTable(open);
    }

    public static SQLException abortForTable(Transaction transaction) {
        transaction.rollback();
        return ErrorCode.DEADLOCK.error(
                "A table was altered after this transaction first read; try restarting transaction");
    }

    private static SQLException abort(Transaction transaction) {
        transaction.rollback();
        return ErrorCode.DEADLOCK.error(
                "A shard was split or moved after this transaction first read; try restarting transaction");
    }
}
