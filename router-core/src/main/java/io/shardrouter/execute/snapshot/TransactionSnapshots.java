package io.shardrouter.execute.snapshot;

import io.shardrouter.catalog.Leases;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.ClusterView;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.Retries;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Rows;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Transaction;
import io.shardrouter.transaction.TransactionReads;
import io.shardrouter.transaction.marks.Marks;
import io.shardrouter.transaction.marks.MarksTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps the snapshots of a transaction under REPEATABLE READ in agreement, as its statements reach further replica sets.
 *
 * <ol>
 *   <li>While it reads one set, nothing is done. But if transactions that began alike have gone on to others, and marked
 *       commits are about, it takes the snapshots of all sets at once.
 *   <li>When another set joins, their marks are compared.
 *   <li>If they differ, all snapshots are taken anew, provided that its earlier reads give the same rows in those.
 *   <li>Only otherwise does it fail, with 1213.
 * </ol>
 */
public final class TransactionSnapshots {
    private final ClientHoldings client;
    private final ClusterView cluster;
    private final Requirements needs;
    private final Layout layout;
    private final Transaction transaction;
    private final TransactionReads reads;
    private final Destinations destinations;
    private final Retries retries;
    private final Opener opener;
    private final CutOverGate gate;

    /** In the order in which they were opened; nothing but marks has been read there. */
    private final List<Branch> opened = new ArrayList<>();

    private List<? extends Location> locations = List.of();
    private boolean opensTables = true;

    /** Gives the transaction's branch for a location, opened if need be. */
    public interface Opener {
        Branch on(Location location) throws SQLException;
    }

    /** Which replica sets need a snapshot, besides those of the statement's locations. */
    public enum Extent {
        AS_USUAL,
        /** All that are up, unless that could only cost the transaction snapshots that it has. */
        AHEAD,
        /** All, or it fails. */
        WHOLE
    }

    public TransactionSnapshots(
            ClientHoldings client,
            Requirements needs,
            Layout layout,
            Transaction transaction,
            Destinations destinations,
            Retries retries,
            Opener opener) {
        this.client = client;
        this.cluster = client.cluster();
        this.needs = needs;
        this.layout = layout;
        this.transaction = transaction;
        this.reads = transaction.reads();
        this.destinations = destinations;
        this.retries = retries;
        this.opener = opener;
        this.gate = new CutOverGate(client, needs, layout);
    }

    /** Whether a statement can read these locations without {@link #prepare}. Never blocks. */
    public static boolean areReady(
            ClusterView cluster, Requirements needs, Transaction transaction, List<? extends Location> locations) {
        TransactionReads reads = transaction.reads();
        reads.expect(needs.shape(), needs.footprint().read());
        if (isExempt(needs)) {
            return true;
        }
        int snapshots = 0;
        boolean compared = true;
        for (Branch branch : transaction.branches()) {
            if (branch.snapshotMap() != null && branch != transaction.aside()) {
                snapshots++;
                compared &= reads.marksOf(branch) != null;
            }
        }
        if (snapshots == 0) {
            return onOneSet(locations) && !goesAhead(cluster, reads);
        }
        for (Location location : locations) {
            Branch branch = transaction.branch(location.replicaSet());
            if (branch == null || branch.snapshotMap() == null || !allKnow(transaction, location)) {
                return false;
            }
            if (branch.callUp()) {
                cluster.habits().ledElsewhere(reads.firstShape());
            }
        }
        return snapshots == 1 || (compared && reads.agreedGroups().covers(reads.groups()));
    }

    /** Table locks keep other transactions out. */
    public static boolean isExempt(Requirements needs) {
        return needs.consistency() == Consistency.EVENTUAL || needs.writeLock().isHeld();
    }

    private static boolean onOneSet(List<? extends Location> locations) {
        for (Location location : locations) {
            if (!location.replicaSet().equals(locations.get(0).replicaSet())) {
                return false;
            }
        }
        return true;
    }

    private static boolean goesAhead(ClusterView cluster, TransactionReads reads) {
        return cluster.catalog().setNumbers().size() > 1
                && cluster.habits().mayLeadElsewhere(reads.firstShape())
                && (cluster.habits().hasLedElsewhere(reads.firstShape())
                        ? cluster.agreement().isUnlikely(TableGroups.ALL)
                        : cluster.agreement().isRare());
    }

    /** A shard that is younger than a snapshot holds rows of transactions that its own set's marks do not show. */
    private static boolean allKnow(Transaction transaction, Location location) {
        for (Branch branch : transaction.branches()) {
            ShardMap map = branch.snapshotMap();
            if (map != null && location instanceof Shard shard && !map.contains(shard)) {
                return false;
            }
        }
        return true;
    }

    /**
     * Gives the transaction snapshots that agree, on the sets of these locations too. All its links must be idle. Blocks.
     *
     * @param mayRenew false in the middle of a statement, which is rather run again
     */
    public void prepare(List<? extends Location> wanted, Extent extent, boolean mayRenew) throws SQLException {
        locations = wanted;
        List<Branch> old = withSnapshots();
        boolean furtherSet =
                !old.isEmpty() && locations.stream().anyMatch(it -> !old.contains(transaction.branch(it.replicaSet())));
        if (furtherSet || (old.size() > 1 && !reads.agreedGroups().covers(reads.groups()))) {
            cluster.habits().ledElsewhere(reads.firstShape());
        }
        boolean ahead = old.isEmpty() && extent == Extent.AS_USUAL && goesAhead(cluster, reads);
        if (ahead) {
            cluster.habits().tookSnapshotsAhead(reads.firstShape());
        }
        boolean widens = old.isEmpty() || retries.caution().hasDisagreed();
        while (true) {
            try {
                align(old, ahead ? Extent.AHEAD : widens ? extent : Extent.AS_USUAL, mayRenew);
                return;
            } catch (Retry retry) {
                leaveOpened();
                for (View view : retry.lost) {
                    view.set().recheck(view.member().server());
                }
            }
        }
    }

    private List<Branch> withSnapshots() {
        return transaction.branches().stream()
                .filter(branch -> branch.snapshotMap() != null && branch != transaction.aside())
                .toList();
    }

    private void align(List<Branch> old, Extent extent, boolean mayRenew) throws SQLException {
        List<BranchView> views = open(old, extent);
        if (old.isEmpty()) {
            takeAnew(views, extent);
            return;
        }
        boolean oneTry = views.stream().anyMatch(view -> !old.contains(view.branch) && !view.mayDropSnapshot());
        boolean renewable = reads.isRepeatable() && old.stream().allMatch(Branch::hasOnlyRead);
        boolean hopeful = !(oneTry && renewable && cluster.agreement().isUnlikely(reads.groups()))
                && locations.stream().allMatch(location -> allKnow(transaction, location));
        if (hopeful && agreeAsTheyAre(views)) {
            return;
        }
        if (!renewable || (oneTry && hopeful)) {
            throw abort();
        }
        if (!mayRenew) {
            leaveOpened();
            throw retries.caution().disagreed();
        }
        boolean renewed = renew(() -> {
            views.stream().filter(View::mayDropSnapshot).forEach(View::dropSnapshot);
            takeAnew(open(old, Extent.AHEAD), Extent.AHEAD);
        });
        if (!renewed) {
            throw abort();
        }
    }

    /** For snapshots that are older than a table or an index: gives it new ones, or fails it. All its links must be idle. Blocks. */
    public void renewForTable() throws SQLException {
        List<Branch> old = withSnapshots();
        Branch aside = transaction.aside();
        boolean renewable = reads.isRepeatable()
                && !reads.arePromised()
                && (aside == null || aside.snapshotMap() == null)
                && old.stream().allMatch(branch -> branch.hasOnlyRead() && !branch.hasSnapshotBefore(layout.shards()));
        if (!renewable || !renew(() -> takeAnew(withoutSnapshots(old), Extent.AS_USUAL))) {
            throw CutOverGate.abortForTable(transaction);
        }
        reads.outdated(false);
    }

    /** A replica is chosen anew, since it may still have the old table. */
    private List<BranchView> withoutSnapshots(List<Branch> old) throws SQLException {
        List<BranchView> views = new ArrayList<>();
        for (Branch branch : old) {
            BranchView view = new BranchView(branch);
            if (view.isOnReplica()) {
                transaction.leave(branch);
                view = new BranchView(opener.on(locationOf(view)));
            } else {
                view.dropSnapshot();
            }
            views.add(view);
        }
        return views;
    }

    private Location locationOf(BranchView view) throws SQLException {
        return layout.locations().stream().filter(view::has).findFirst().orElseThrow(this::abort);
    }

    private interface Renewal {
        void run() throws SQLException;
    }

    /** False unless its earlier reads give the same rows in the new snapshots; the caller must then roll it back. */
    private boolean renew(Renewal renewal) throws SQLException {
        Replay replay = new Replay(transaction);
        List<String> before = replay.digests();
        // Whatever fails from here on leaves the earlier reads without their snapshots.
        boolean renewed = false;
        reads.coverWhole(null);
        try {
            renewal.run();
            renewed = before != null && before.equals(replay.digests());
            return renewed;
        } catch (Retry lost) {
            return false;
        } finally {
            if (!renewed && !transaction.isOver() && !transaction.isDoomed()) {
                transaction.doom("its snapshots were lost.");
            }
        }
    }

    /** The branches that have a snapshot or need one. */
    private List<BranchView> open(List<Branch> old, Extent extent) throws SQLException {
        Set<Branch> all = new LinkedHashSet<>(old);
        List<Location> wanted = new ArrayList<>(locations);
        if (extent != Extent.AS_USUAL) {
            layout.locations().stream()
                    .filter(location -> extent == Extent.WHOLE || answers(destinations.set(location)))
                    .sorted(Comparator.comparing(Location::replicaSet))
                    .forEach(wanted::add);
        }
        Set<String> sets = new HashSet<>();
        for (Location location : wanted) {
            if (sets.add(location.replicaSet())) {
                boolean isNew = transaction.branch(location.replicaSet()) == null;
                Branch branch = opener.on(location);
                if (all.add(branch) && isNew) {
                    opened.add(branch);
                }
            }
        }
        return all.stream().map(BranchView::new).toList();
    }

    private static boolean answers(ReplicaSetState set) {
        Member primary = set.primary();
        return primary != null && !primary.isSilent();
    }

    private boolean agreeAsTheyAre(List<BranchView> views) throws SQLException {
        List<Marks> known = views.stream()
                .map(view -> reads.marksOf(view.branch))
                .filter(Objects::nonNull)
                .toList();
        if (known.size() == views.size()) {
            boolean agree = cluster.agreement().holds(known, reads.groups());
            if (agree) {
                reads.agreeOn(reads.groups());
            }
            return agree;
        }
        Alignment alignment = new Alignment(client, views, TableGroups.ALL, reads.groups());
        if (!alignment.tryAsTheyAre() || !gate.stillServe(locations)) {
            return false;
        }
        keep(views, alignment, reads.groups());
        return true;
    }

    private void takeAnew(List<BranchView> first, Extent extent) throws SQLException {
        // Snapshots that are taken ahead must serve whatever comes.
        TableGroups groups = extent == Extent.AS_USUAL ? reads.groups() : TableGroups.ALL;
        List<BranchView> views = first;
        Alignment alignment = new Alignment(client, views, TableGroups.ALL, groups);
        Alignment.Result result = needs.consistency() == Consistency.EVENTUAL
                ? agreedAnyway(alignment)
                : alignment.takeAnew(destinations.patience());
        while (result == Alignment.Result.NEEDS_PRIMARIES) {
            views = onPrimaries(views);
            alignment = new Alignment(client, views, TableGroups.ALL, groups);
            result = alignment.takeAnew(Duration.ZERO);
        }
        if (result == Alignment.Result.STUCK) {
            throw abort();
        }
        keep(views, alignment, groups);
        if (!gate.stillServe(locations)) {
            giveWayToCutOver(views);
        }
        if (extent == Extent.AS_USUAL) {
            return;
        }
        Set<String> own = locations.stream().map(Location::replicaSet).collect(Collectors.toSet());
        if (extent == Extent.AHEAD) {
            opened.stream().filter(branch -> !own.contains(branch.set().name())).forEach(Branch::standBy);
        }
        if (layout.locations().stream().allMatch(location -> transaction.branch(location.replicaSet()) != null)) {
            Leases leases = cluster.catalog().leases();
            if (layout.locations().stream().anyMatch(leases::isBarred)) {
                return;
            }
            if (gate.stillServe(layout.locations())) {
                reads.coverWhole(layout.shards());
            } else if (extent == Extent.WHOLE) {
                giveWayToCutOver(views);
            }
        }
    }

    private static Alignment.Result agreedAnyway(Alignment alignment) throws SQLException {
        var unused = alignment.tryAsTheyAre();
        return Alignment.Result.AGREED;
    }

    /** A shard may have been replaced before the snapshots were taken. The statement starts again, and finds out. */
    private void giveWayToCutOver(List<BranchView> views) throws SQLException {
        if (!views.stream().allMatch(View::mayDropSnapshot) || !reads.queries().isEmpty()) {
            throw abort();
        }
        for (BranchView view : views) {
            // At once, since the cut-over may be waiting for their metadata locks.
            view.dropSnapshot();
            view.branch.link().execute("DO 0");
        }
        reads.agree(Map.of(), TableGroups.NONE);
        throw retries.caution().disagreed();
    }

    /** Only a read-only transaction has replicas, and its branches have no order. */
    private List<BranchView> onPrimaries(List<BranchView> views) throws SQLException {
        destinations.leaveReplicas();
        List<BranchView> moved = new ArrayList<>();
        for (BranchView view : views) {
            if (view.isOnReplica() && view.set().leader() != null) {
                transaction.leave(view.branch);
                boolean wasNew = opened.remove(view.branch);
                Branch branch = opener.on(locationOf(view));
                if (wasNew) {
                    opened.add(branch);
                }
                moved.add(new BranchView(branch));
            } else {
                view.dropSnapshot();
                moved.add(view);
            }
        }
        return moved;
    }

    private void keep(List<BranchView> views, Alignment alignment, TableGroups groups) {
        Map<Branch, Marks> marks = new HashMap<>();
        for (BranchView view : views) {
            marks.put(view.branch, alignment.marksOf(view));
            view.branch.tookSnapshot(layout);
            locations.stream().filter(view::has).forEach(location -> view.branch.entered(location, false));
        }
        reads.agree(marks, groups);
    }

    private void leaveOpened() {
        for (int i = opened.size() - 1; i >= 0; i--) {
            transaction.leave(opened.remove(i));
        }
    }

    private SQLException abort() {
        transaction.rollback();
        return ErrorCode.DEADLOCK.error(
                "Rows that this transaction has read were changed, or their shard was moved, before it came to read"
                        + " another replica set; try restarting transaction, or begin it WITH CONSISTENT SNAPSHOT");
    }

    /** Nothing is lost but branches that were opened here. */
    private static final class Retry extends SQLException {
        private static final long serialVersionUID = 1;

        final transient List<View> lost;

        Retry(List<View> lost) {
            this.lost = lost;
        }
    }

    private final class BranchView implements View {
        final Branch branch;

        BranchView(Branch branch) {
            this.branch = branch;
        }

        boolean has(Location location) {
            return location.replicaSet().equals(branch.set().name());
        }

        @Override
        public ReplicaSetState set() {
            return branch.set();
        }

        @Override
        public Member member() {
            return branch.member();
        }

        @Override
        public Rows ask(MarksTable.Query marks) {
            List<String> tables = opensTables && branch.snapshotMap() == null
                    ? locations.stream()
                            .filter(this::has)
                            .limit(1)
                            .flatMap(needs.footprint()::tablesIn)
                            .toList()
                    : List.of();
            branch.link().apply(transaction.settingsOn(branch.set().name(), needs.settings()));
            return branch.link().send(marks.sql(tables, ""));
        }

        @Override
        public void dropSnapshot() {
            transaction.dropSnapshot(branch);
        }

        @Override
        public boolean mayDropSnapshot() {
            return branch.hasOnlyRead();
        }

        @Override
        public SQLException failed(SQLException error) {
            if (opensTables && ErrorKind.MISSING_TABLE.covers(error)) {
                // The statement itself will tell.
                opensTables = false;
                return new Retry(List.of());
            }
            if (opened.contains(branch) && ErrorKind.SERVER_FAILURE.covers(error) && retries.elsewhere(error)) {
                client.links().discard(branch.link());
                return new Retry(List.of(this));
            }
            return transaction.failed(branch, error);
        }
    }
}
