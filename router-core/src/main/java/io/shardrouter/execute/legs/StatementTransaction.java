package io.shardrouter.execute.legs;

import io.shardrouter.config.Server;
import io.shardrouter.execute.IndexAccess;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.Retries;
import io.shardrouter.execute.route.TemporaryBranches;
import io.shardrouter.execute.snapshot.MarksAround;
import io.shardrouter.execute.snapshot.RowDigest;
import io.shardrouter.execute.snapshot.TransactionSnapshots;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Turn;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Transaction;
import io.shardrouter.transaction.TransactionReads;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The transaction of a statement that spans shards: the client's, or else one of its own if it locks or writes. */
public final class StatementTransaction {
    private final Retries retries;
    private final ClientHoldings client;
    private final Requirements needs;
    private final Destinations destinations;
    private final CutOverGate gate;
    private final Set<Location> admitted = new HashSet<>();
    private final @Nullable LinkEffects effects;
    private final @Nullable Transaction transaction;
    private final Set<Branch> entered = new LinkedHashSet<>();
    private final Set<Branch> opened = new HashSet<>();
    private final Set<Branch> withoutMatches = new HashSet<>();
    private final boolean firstOfClients;
    private final List<Undoable> parts = new ArrayList<>(0);
    private int steps;
    private boolean goesFurther;

    /** Then it runs again or the transaction ends, so nothing relies on the locks that it took. */
    private boolean metNewTable;

    private final Map<Server, ReplicaSetState> used = new HashMap<>();
    private final Layout layout;
    private final List<TransactionReads.Query> queries = new ArrayList<>(0);
    private @Nullable MarksAround around;
    private boolean comparesRows;
    private Step parkReads = () -> {};
    private Runnable stopReads = () -> {};

    interface Step {
        void run() throws SQLException;
    }

    public StatementTransaction(
            ClientHoldings client,
            Retries retries,
            Requirements needs,
            Layout layout,
            Destinations destinations,
            @Nullable LinkEffects effects) {
        this.gate = new CutOverGate(client, needs, layout);
        this.layout = layout;
        this.retries = retries;
        this.client = client;
        this.needs = needs;
        this.destinations = destinations;
        this.effects = effects;

        Transaction clients = needs.transaction();
        this.firstOfClients =
                clients != null && !clients.isDoomed() && clients.branches().isEmpty();
        boolean needsOne = needs.use() == Requirements.Use.WRITE || needs.use() == Requirements.Use.LOCK;
        this.transaction = needs.transaction() == null && needsOne
                ? new Transaction(client.cluster().commits(), client.links(), false, null)
                : needs.transaction();
    }

    /** Those that the statement has been admitted to; it grows as legs start. */
    public Set<Location> locations() {
        return admitted;
    }

    /** Whether the client's transaction has lost nothing but this statement, if it has been rolled back. */
    public boolean isFirstOfClients() {
        return firstOfClients && !client.reserves() && !needs.writeLock().isHeld();
    }

    boolean exists() {
        return transaction != null;
    }

    private boolean isClients() {
        return needs.transaction() != null;
    }

    /** Waits until all the legs may start, and opens their branches. The answer holds for the rest of the statement. */
    public void admit(List<Leg> legs, SessionSettings settings) throws SQLException {
        steps++;
        List<Location> fresh = awaitLocations(legs);
        admitted.addAll(fresh);
        if (transaction == null) {
            return;
        }
        if (effects != null) {
            // They are collected with a round trip.
            client.requireWorker();
        }
        List<Location> inTransaction =
                fresh.stream().filter(it -> !needs.goesAside(it)).toList();
        if (needs.readsSnapshot() && !inTransaction.isEmpty()) {
            alignSnapshots(transaction, inTransaction, settings);
        }
        // All join before any runs, since only then is it known whether lock waits must be bounded.
        for (Location location : fresh) {
            Branch branch = on(location, settings);
            branch.callUp();
            if (!gate.continues(branch, location)) {
                client.requireWorker();
                stopReads.run();
                throw gate.abort();
            }
        }
        if (around != null && !fresh.isEmpty()) {
            parkReads.run();
            Set<Branch> branches = new LinkedHashSet<>();
            for (Location location : fresh) {
                branches.add(on(location, settings));
            }
            around.enter(branches);
        }
    }

    /** A branch that has written cannot take its snapshot again, if that of a later step's set disagrees. */
    void expectFurtherSets() {
        goesFurther = transaction != null && !transaction.branches().stream().allMatch(Branch::hasOnlyRead);
    }

    private void alignSnapshots(Transaction open, List<Location> fresh, SessionSettings settings) throws SQLException {
        boolean ready = TransactionSnapshots.areReady(client.cluster(), needs, open, fresh);
        // A statement that has taken locks, or has disagreed before, would not get further snapshots that agree.
        boolean ahead = steps == 1
                && !TransactionSnapshots.isExempt(needs)
                && (needs.pinsSnapshots() || goesFurther || retries.caution().hasDisagreed());
        if (!ready || (ahead && open.reads().wholeMap() == null)) {
            client.requireWorker();
            parkReads.run();
            snapshots(open, settings)
                    .prepare(
                            fresh,
                            ahead ? TransactionSnapshots.Extent.AHEAD : TransactionSnapshots.Extent.AS_USUAL,
                            steps == 1);
        }
    }

    /** For a forwarded statement whose transaction's snapshots are not {@linkplain TransactionSnapshots#areReady ready}. */
    public void alignSnapshots(Location location) throws SQLException {
        snapshots(Objects.requireNonNull(transaction), needs.settings())
                .prepare(awaitLocations(List.of(new Leg(location, ""))), TransactionSnapshots.Extent.AS_USUAL, true);
    }

    /** For {@code WITH CONSISTENT SNAPSHOT}. */
    public void takeAllSnapshots() throws SQLException {
        destinations.expect(layout.locations());
        for (Location location : layout.locations()) {
            // One that is out of service fails only the statements that need it.
            if (!client.cluster().catalog().leases().isBarred(location)) {
                gate.await(location);
            }
        }
        snapshots(Objects.requireNonNull(transaction), needs.settings())
                .prepare(List.of(), TransactionSnapshots.Extent.WHOLE, true);
        transaction.reads().promise();
    }

    /** See {@link TransactionSnapshots#renewForTable}. */
    public void renewSnapshots() throws SQLException {
        snapshots(Objects.requireNonNull(transaction), needs.settings()).renewForTable();
    }

    private TransactionSnapshots snapshots(Transaction open, SessionSettings settings) {
        return new TransactionSnapshots(
                client, needs, layout, open, destinations, retries, location -> on(location, settings));
    }

    /** For a statement that reads under READ COMMITTED. {@code sameRowsTwice}: its legs hold nothing random. */
    void checkMarksAround(boolean sameRowsTwice) {
        around = new MarksAround(
                client, Objects.requireNonNull(transaction), needs.footprint().read(), retries.caution());
        comparesRows = sameRowsTwice;
    }

    @Nullable
    MarksAround marksAround() {
        return around;
    }

    /** Notes a leg that is about to read. */
    void reads(Branch branch, Leg leg, SessionSettings settings, Consumer<RowDigest> watcher) {
        if (around != null) {
            around.reads();
            if (comparesRows) {
                watcher.accept(around.watch(branch, leg));
            }
        }
        TransactionReads history = Objects.requireNonNull(transaction).reads();
        if (needs.readsSnapshot() && history.isRepeatable() && !needs.goesAside(leg.location())) {
            queries.add(new TransactionReads.Query(branch.set().name(), leg.sql(), settings));
            if (needs.use() != Requirements.Use.READ || effects != null || !history.hasRoomFor(queries)) {
                history.cannotRepeat();
                queries.clear();
            }
        }
    }

    /** Gives those that are new to the statement, in the order of their sets. */
    List<Location> awaitLocations(List<Leg> legs) throws SQLException {
        List<Location> fresh = legs.stream()
                .map(Leg::location)
                .distinct()
                .filter(it -> !admitted.contains(it))
                .sorted(Comparator.comparing(Location::replicaSet))
                .toList();
        destinations.expect(fresh.stream()
                .filter(it -> transaction == null || transaction.branch(it.replicaSet()) == null)
                .toList());
        for (Location location : fresh) {
            gate.await(location);
        }
        return fresh;
    }

    /** Whether a write that comes next can be all of the statement, and commit by itself. */
    boolean mayAutocommit() {
        return !isClients()
                && steps == 0
                && effects == null
                && !needs.writeLock().isHeld();
    }

    /** The server for a leg outside the transaction. */
    Member memberFor(Location location) throws SQLException {
        ReplicaSetState set = destinations.set(location);
        Member member = destinations.forSpread(set, location);
        used(set, member.server());
        return member;
    }

    public void admitWrite(List<Leg> legs) {
        needs.writeLock().admitWrite(transaction, legs.stream().map(Leg::location));
    }

    /** The branch on a location's replica set, opened if need be. Its settings are the caller's to {@link #prepare}. */
    public Branch on(Location location, SessionSettings settings) throws SQLException {
        Transaction open = Objects.requireNonNull(transaction);
        open.requireAlive();
        ReplicaSetState set = destinations.set(location);
        Branch branch = isClients() ? destinations.branch(location) : open.branch(set.name());
        if (branch == null) {
            client.requireWorker();
            TemporaryBranches.joinHomeFirst(client, open, set, settings);
        }
        while (branch == null) {
            Member member =
                    destinations.admittedTo(set, location, OptionalLong.empty(), isClients() ? Turn.KEEP : Turn.SPREAD);
            try {
                branch = open.open(set, member, settings);
                opened.add(branch);
            } catch (SQLException e) {
                if (!ErrorKind.SERVER_FAILURE.covers(e) || !retries.elsewhere(e)) {
                    throw e;
                }
                set.recheck(member.server());
            }
        }
        used(set, branch.member().server());

        return branch;
    }

    /** Readies an idle branch for a leg. */
    void prepare(Branch branch, SessionSettings settings, boolean writes) {
        Transaction open = Objects.requireNonNull(transaction);

        branch.link().apply(open.settingsOn(branch.set().name(), settings));
        boolean fresh = mayBeginAgain(branch);
        if (entered.add(branch) && effects != null) {
            effects.prelude().forEach(branch.link()::defer);
            effects.claim(branch.link(), branch.set() == client.cluster().homeSet());
        }
        if (isClients() && (writes || needs.programs() != null)) {
            open.guardStatement(branch);
        }
        for (int i = 0; writes && i < parts.size(); i++) {
            parts.get(i).guard(branch, fresh);
        }
        if (needs.programs() != null
                && needs.programs().inHome()
                && branch.set() == client.cluster().homeSet()) {
            branch.wrote(client.cluster().catalog().layout().home(), OptionalLong.empty(), TableGroups.ALL);
        }
    }

    /** See {@link io.shardrouter.execute.Scope#orUndo}. */
    <T> T orUndo(NotLoaded.Work<T> work) throws SQLException {
        Transaction open = Objects.requireNonNull(transaction);
        Undoable part = new Undoable(parts.size());
        parts.add(part);
        try {
            return work.get();
        } catch (SQLException e) {
            if (ErrorKind.ABOUT_ROW.covers(e)) {
                open.requireAlive();
                parkReads.run();
                part.undo(open);
            }
            throw e;
        } finally {
            parts.remove(part);
        }
    }

    /** Whether rolling it back leaves no trace of the statement, and takes nothing else along. */
    boolean isAllThereIs() {
        return !isClients()
                && effects == null
                && needs.programs() == null
                && !needs.writeLock().isHeld();
    }

    /** Whether rolling a branch back would undo nothing but the legs for which it is prepared next. */
    boolean mayBeginAgain(Branch branch) {
        return opened.contains(branch)
                && !entered.contains(branch)
                && effects == null
                && !needs.writeLock().isHeld();
    }

    /** Any thread may call it, beside others that use other branches. */
    void beginAgain(Branch branch) throws SQLException {
        Objects.requireNonNull(transaction).beginAgain(branch);
    }

    IndexAccess.Trial beginTrial() {
        Set<Branch> before = Set.copyOf(entered);
        return () -> {
            for (Branch branch : List.copyOf(entered)) {
                if (!before.contains(branch)
                        && opened.contains(branch)
                        && branch.snapshotMap() == null
                        && effects == null) {
                    try {
                        beginAgain(branch);
                    } catch (SQLException e) {
                        throw failed(branch, e);
                    }
                    entered.remove(branch);
                }
            }
        };
    }

    /** A trigger may write although its statement changes no row. */
    boolean setsOffPrograms() {
        return needs.programs() != null;
    }

    TableGroups writtenGroups() {
        return needs.footprint().written();
    }

    void foundNothing(Branch branch) {
        withoutMatches.add(branch);
    }

    /** Where a statement's only step found nothing, no later step relies on its locks, though a later statement may. */
    private void noteLocks() {
        for (Branch branch : needs.use() == Requirements.Use.READ ? Set.<Branch>of() : entered) {
            if (steps > 1 || !withoutMatches.contains(branch)) {
                branch.locked();
            } else if (isClients()) {
                branch.searched();
            }
        }
    }

    /** Both make the branches idle: {@code park} keeps the legs' rows, and {@code stop} is for a failure. */
    void readsBy(Step park, Runnable stop) {
        parkReads = park;
        stopReads = stop;
    }

    /** Finds out what an error did to the transaction, and gives the error for the client. */
    public SQLException failed(Branch branch, SQLException error) {
        metNewTable |= ErrorCode.TABLE_DEF_CHANGED.is(error);
        stopReads.run();
        return Objects.requireNonNull(transaction).failed(branch, error);
    }

    void used(ReplicaSetState set, Server server) {
        used.put(server, set);
    }

    public boolean usedAnyServer() {
        return !used.isEmpty();
    }

    /** Waits for a new look at every server that the statement has used. */
    public void recheckServers() throws SQLException {
        for (Map.Entry<Server, ReplicaSetState> entry : used.entrySet()) {
            entry.getValue().recheck(entry.getKey());
        }
    }

    void keep() throws SQLException {
        if (transaction == null) {
            return;
        }
        for (Branch branch : entered) {
            try {
                if (effects != null) {
                    effects.collect(branch.link());
                }
            } catch (SQLException e) {
                throw failed(branch, e);
            }
        }
        noteLocks();
        entered.clear();
        if (isClients()) {
            transaction.reads().add(queries);
            transaction.keepStatement();
            for (Location location : admitted) {
                Branch branch = transaction.branch(location.replicaSet());
                if (branch != null) {
                    branch.entered(location, needs.use() == Requirements.Use.LOCK);
                }
            }
        } else {
            try {
                transaction.commit();
            } finally {
                client.links().statementGoesOn();
            }
        }
    }

    void undo() {
        if (transaction == null) {
            return;
        }
        if (around != null) {
            around.close();
        }
        if (effects != null) {
            entered.forEach(branch -> effects.forget(branch.link()));
        }
        if (isClients()) {
            if (!metNewTable) {
                noteLocks();
            }
            transaction.undoStatement();
        } else {
            transaction.rollback();
        }
    }
}
