package io.shardrouter.execute.legs;

import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.snapshot.Alignment;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.marks.Calm;
import io.shardrouter.transaction.marks.Marks;
import io.shardrouter.transaction.marks.MarksTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether the snapshots of a statement's {@link PooledLinks} show whole transactions. Its methods throw if the statement must
 * start again.
 *
 * <p>At first the marks travel with the legs, and cost no round trip. If they disagree the statement starts again, and then
 * aligns its snapshots before any leg runs. A quick statement in a {@link Calm} does without them.
 */
final class SnapshotCheck {
    private final ClientHoldings client;
    private final Requirements needs;
    private final Layout layout;
    private final Destinations destinations;
    private final StatementTransaction statement;
    private final ReadStyle style;
    private MarksTable.@Nullable Query marks;
    private Calm.@Nullable Spell calm;

    SnapshotCheck(
            ClientHoldings client,
            Requirements needs,
            Layout layout,
            Destinations destinations,
            StatementTransaction statement,
            ReadStyle style) {
        this.client = client;
        this.needs = needs;
        this.layout = layout;
        this.destinations = destinations;
        this.statement = statement;
        this.style = style;
    }

    /** Chooses between a calm and marks. Until then nothing is checked. */
    void begin() {
        calm = style.mayTrustCalm() && !client.hasBranches()
                ? client.cluster().door().calm().forRead()
                : null;
        if (calm == null) {
            marks = client.cluster().marks().query(needs.footprint().read());
        }
    }

    void reset() {
        marks = null;
        calm = null;
    }

    boolean comparesMarks() {
        return marks != null;
    }

    MarksTable.@Nullable Query marks() {
        return marks;
    }

    /** As in MySQL, the snapshot is to be taken only when no table of the statement is locked. */
    List<String> tablesToOpen(ReplicaSetState set, Set<Location> locations) {
        // Later rounds may need any table, and home has them all.
        Stream<Location> opened = !style.asksOnce() && set == client.cluster().homeSet()
                ? Stream.concat(Stream.of(layout.home()), locations.stream())
                : locations.stream();
        return opened.distinct()
                .limit(style.sharesLinks() ? 1 : Long.MAX_VALUE)
                .flatMap(needs.footprint()::tablesIn)
                .toList();
    }

    void heard(PooledLinks.Loan loan, byte[][] row) {
        loan.seen = marks == null ? null : marks.read(loan.set.name(), row);
    }

    /** Takes snapshots that agree, before any leg runs. */
    void align(List<PooledLinks.Loan> loans) throws SQLException {
        Alignment alignment = new Alignment(
                client,
                List.copyOf(loans),
                needs.footprint().read(),
                needs.footprint().read());
        if (alignment.takeAnew(destinations.patience()) == Alignment.Result.NEEDS_PRIMARIES) {
            style.caution().leaveReplicas();
            throw style.caution().disagreed();
        }
        loans.forEach(loan -> loan.seen = alignment.marksOf(loan));
        confirmShards();
    }

    void confirmMarks(List<PooledLinks.Loan> loans) throws SQLException {
        if (marks == null) {
            return;
        }
        List<Marks> all = new ArrayList<>(loans.size());
        loans.forEach(loan -> all.add(Objects.requireNonNull(loan.seen)));
        if (!client.cluster().agreement().holds(all, needs.footprint().read())) {
            throw style.caution().disagreed();
        }
        confirmShards();
    }

    void confirmCalm(Map<Location, Member> read) throws SQLException {
        Calm.Spell spell = calm;
        calm = null;
        if (spell == null) {
            return;
        }
        for (Map.Entry<Location, Member> each : read.entrySet()) {
            if (!spell.covers(destinations.set(each.getKey()), each.getValue())) {
                throw style.caution().lackedMarks();
            }
        }
        if (!spell.lasts()) {
            throw style.caution().lackedMarks();
        }
    }

    void confirmShards() throws SQLException {
        if (!new CutOverGate(client, needs, layout).stillServe(statement.locations())) {
            throw style.caution().disagreed();
        }
    }
}
