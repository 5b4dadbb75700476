package io.shardrouter.execute.route;

import io.shardrouter.memory.Account;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Turn;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.topology.Hold;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Reader;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one client holds on the servers: its links, its transaction, and what MySQL ties to a connection. */
public final class ClientHoldings {
    private ClusterView cluster;
    private final Links links;
    private final Account memory;
    private final Reader reader = new Reader();
    private final Map<String, Table> temporaryTables = new HashMap<>(0);
    private @Nullable Transaction transaction;
    private long schemaVersionAtBegin;
    private boolean reserves;

    /** Whether a routine may have left a temporary table or a named lock that the router cannot see. */
    private boolean routineKeepsConnection;

    private boolean onEventLoop;

    public ClientHoldings(ClusterView cluster, Links links, Account memory) {
        this.cluster = cluster;
        this.links = links;
        this.memory = memory;
    }

    public ClusterView cluster() {
        return cluster;
    }

    /** To another database, while it holds no link. A {@linkplain Transaction#isBlank blank} transaction comes along. */
    public void moveTo(ClusterView other) {
        cluster = other;
        Transaction open = transaction();
        if (open != null) {
            var unused = begin(open.readOnly(), open.isolation());
        }
    }

    public Links links() {
        return links;
    }

    public Account memory() {
        return memory;
    }

    Reader reader() {
        return reader;
    }

    /** By folded name. */
    public Map<String, Table> temporaryTables() {
        return temporaryTables;
    }

    /** Says whether the statement is being started on a thread that must not block. */
    public void onEventLoop(boolean is) {
        onEventLoop = is;
    }

    public boolean isOnEventLoop() {
        return onEventLoop;
    }

    /** Call it before a wait that the plan could not foresee. An event loop then hands the statement to a worker. */
    public void requireWorker() {
        if (onEventLoop) {
            throw new NotLoaded(() -> {});
        }
    }

    /** Evaluates work that may miss something in memory, which only a worker loads. */
    public <T> T loading(NotLoaded.Work<T> work) throws SQLException {
        return onEventLoop ? work.get() : NotLoaded.loading(work);
    }

    public @Nullable Transaction transaction() {
        if (transaction != null && transaction.isOver()) {
            transaction = null;
        }
        return transaction;
    }

    /** Takes no connection yet. */
    public Transaction begin(boolean readOnly, @Nullable String isolation) {
        schemaVersionAtBegin = cluster.schemaVersionInUse();
        transaction = new Transaction(cluster.commits(), links, readOnly, isolation);
        return transaction;
    }

    /** Whether the transaction's snapshots may be older than a global index of this schema, and show it half filled. */
    public boolean beganBefore(Schema schema) {
        return schemaVersionAtBegin < schema.version();
    }

    /** Whether ending the transaction takes a round trip. */
    public boolean hasBranches() {
        Transaction open = transaction();
        return open != null && (open.isDoomed() || !open.branches().isEmpty());
    }

    /** The implicit commit before some statements. Blocks only if {@link #hasBranches}. */
    public void commitFirst() throws SQLException {
        Transaction open = transaction();
        if (open != null) {
            open.commit();
            links.statementGoesOn();
        }
    }

    /** Call it before a set's primary is chosen. A switchover waits for the transactions that are there, so they go on. */
    void outwaitSwitchover(ReplicaSetState set) throws SQLException {
        if (set.hold() == Hold.SEALED && (transaction == null || transaction.branch(set.name()) == null)) {
            requireWorker();
            set.outwaitSeal(links::cancelled);
        }
    }

    /** A set's primary, once the session may keep a link to it. Blocks. */
    public Member admittedToPrimary(ReplicaSetState set) throws SQLException {
        while (true) {
            outwaitSwitchover(set);
            Member primary = set.awaitPrimary(links::cancelled);
            if (links.awaitTurn(primary, Turn.KEEP)) {
                return primary;
            }
        }
    }

    /** Keeps a link for the session's temporary tables and named locks. */
    public void reserve(Link link) {
        links.reserve(link);
        reserves = true;
    }

    public boolean reserves() {
        return reserves;
    }

    public void keepForRoutine() {
        routineKeepsConnection = true;
    }

    public boolean mayHaveTemporaryTables() {
        return routineKeepsConnection || !temporaryTables.isEmpty();
    }

    /** The kept link has gone, or has been given back. */
    public void forgetReservation() {
        reserves = false;
        routineKeepsConnection = false;
        temporaryTables.clear();
    }

    /** Closes every link, which rolls back. */
    public void discardAll() {
        links.discardAll();
        transaction = null;
    }
}
