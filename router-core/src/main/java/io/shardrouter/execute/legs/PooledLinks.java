package io.shardrouter.execute.legs;

import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.snapshot.View;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.marks.Marks;
import io.shardrouter.transaction.marks.MarksTable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The links on which a statement reads outside any transaction. Where it has several legs, each link takes one snapshot and
 * keeps it, each location keeps to one link, and the snapshots must pass a {@link SnapshotCheck}.
 */
final class PooledLinks {
    private static final int MOST_LINKS = 16;

    private final ClientHoldings client;
    private final Links links;
    private final Requirements needs;
    private final Layout layout;
    private final Destinations destinations;
    private final StatementTransaction statement;
    private final ReadStyle style;
    private final SnapshotCheck check;
    private final SessionSettings clientSettings;
    private final List<Loan> loans = new ArrayList<>();
    private final Map<Location, Member> chosen = new HashMap<>();
    private final Map<Location, Loan> byLocation = new HashMap<>();

    private SessionSettings settings;
    private boolean begun;
    private boolean addsLinks = true;
    private boolean keepsLinks;
    /** Whether one statement reads several shards, in a snapshot of its own that needs no marks. */
    private boolean oneUnion;

    /** One borrowed link. */
    final class Loan implements View {
        final ReplicaSetState set;
        final Member member;
        final Link link;

        /** Those of its first legs. */
        private final Set<Location> locations = new LinkedHashSet<>();

        private int legs;
        private boolean inTransaction;

        /** The marks of its snapshot. */
        @Nullable
        Marks seen;

        private Loan(ReplicaSetState set, Member member, Link link) {
            this.set = set;
            this.member = member;
            this.link = link;
        }

        /** What must run before its first leg, and be {@linkplain #heard heard}; null if nothing. */
        @Nullable
        String begin() {
            if (!keepsLinks || inTransaction) {
                return null;
            }
            MarksTable.Query marks = check.marks();
            if (marks != null) {
                return begin(marks);
            }
            inTransaction = true;
            deferBegin();
            List<String> tables = check.tablesToOpen(set, locations);
            // With one table, its first leg does that.
            return tables.size() < 2
                    ? null
                    : "SELECT /*+ " + style.timeLimitHint() + " */ 1" + MarksTable.opening(tables);
        }

        private String begin(MarksTable.Query query) {
            if (!inTransaction) {
                inTransaction = true;
                deferBegin();
            }
            return query.sql(check.tablesToOpen(set, locations), style.timeLimitHint());
        }

        private void deferBegin() {
            if (settings.has("transaction_isolation")) {
                link.defer("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            }
            link.defer("BEGIN");
        }

        void heard(byte[][] row) {
            check.heard(this, row);
        }

        @Override
        public ReplicaSetState set() {
            return set;
        }

        @Override
        public Member member() {
            return member;
        }

        @Override
        public Rows ask(MarksTable.Query query) {
            return link.send(begin(query));
        }

        @Override
        public void dropSnapshot() {
            link.defer("COMMIT");
            deferBegin();
        }

        @Override
        public boolean mayDropSnapshot() {
            return true;
        }

        @Override
        public SQLException failed(SQLException error) {
            boolean ours = inTransaction;
            if (ErrorKind.CONNECTION_FAILURE.covers(error)) {
                loans.remove(this);
                links.discard(link);
            } else {
                giveBack(this);
            }
            if (ErrorCode.LOCK_WAIT_TIMEOUT.is(error) && !settings.equals(clientSettings)) {
                return style.caution().keepToOneLink(error);
            }
            return ours && (ErrorCode.TABLE_DEF_CHANGED.is(error) || ErrorCode.DEADLOCK.is(error))
                    ? style.caution().snapshotFailed(error)
                    : error;
        }
    }

    PooledLinks(
            ClientHoldings client,
            Requirements needs,
            Layout layout,
            Destinations destinations,
            StatementTransaction statement,
            ReadStyle style,
            SessionSettings settings) {
        this.client = client;
        this.links = client.links();
        this.needs = needs;
        this.layout = layout;
        this.destinations = destinations;
        this.statement = statement;
        this.style = style;
        this.check = new SnapshotCheck(client, needs, layout, destinations, statement, style);
        this.clientSettings = settings;
        this.settings = settings;
    }

    Member memberFor(Location location) throws SQLException {
        Member member = chosen.get(location);
        if (member == null) {
            ReplicaSetState set = destinations.set(location);
            member = destinations.forSpread(set, location);
            chosen.put(location, member);
            statement.used(set, member.server());
        }
        return member;
    }

    /** The link for each leg. On an event loop, it throws unless all can start at once. */
    List<Loan> lend(List<Leg> legs) throws SQLException {
        boolean first = !begun;
        if (first) {
            begin(legs.size());
        }
        for (Leg leg : legs) {
            var unused = memberFor(leg.location());
        }
        boolean aligns = first && check.comparesMarks() && style.alignsFirst();
        if (aligns && !style.asksOnce()) {
            lendAhead(legs);
        }
        Loan[] lent = new Loan[legs.size()];
        // Those that must keep to their link come first, or another leg would find it idle and run before them.
        for (int place = 0; !first && place < lent.length; place++) {
            Loan kept = byLocation.get(legs.get(place).location());
            if (kept != null) {
                kept.legs++;
                lent[place] = kept;
            }
        }
        for (ArrayDeque<Integer> places : WriteRounds.bySet(legs)) {
            for (int place : places) {
                Location location = legs.get(place).location();
                if (lent[place] == null) {
                    lent[place] = loanFor(location, first);
                    lent[place].legs++;
                }
                lent[place].locations.add(location);
            }
        }
        if (aligns) {
            addsLinks = false;
            check.align(loans);
        }
        return List.of(lent);
    }

    /** Later rounds get their links now, as far as their sets are up, since a new snapshot would hardly agree. */
    private void lendAhead(List<Leg> legs) throws SQLException {
        Set<String> asked =
                legs.stream().map(leg -> leg.location().replicaSet()).collect(Collectors.toSet());
        List<Location> all = new ArrayList<>(layout.locations());
        all.sort(Comparator.comparing(Location::replicaSet));
        for (Location location : all) {
            Member leader = destinations.set(location).leader();

            if (asked.contains(location.replicaSet()) || (leader != null && !leader.isSilent())) {
                loanFor(location, true).legs++;
            }
        }
        loans.forEach(loan -> loan.legs = 0);
    }

    private void begin(int legs) {
        begun = true;
        if (client.hasBranches()) {
            shortenLockWait();
        }
        if (!style.needsSnapshots(legs)) {
            keepsLinks = style.confirmsGuess();
            oneUnion = style.mustBeWhole() && chosen.size() > 1;
            return;
        }
        check.begin();
        // A shard that is read twice must show the same rows, calm or not.
        keepsLinks = check.comparesMarks() || !style.asksOnce();
        if (!check.comparesMarks()) {
            return;
        }
        if (style.alignsFirst()) {
            client.requireWorker();
        }
        if (!style.sharesLinks() && needs.use() == Requirements.Use.READ) {
            shortenLockWait();
        }
    }

    /** LOCK TABLES or DDL may be waiting for another of this session's links, which no server would notice. */
    private void shortenLockWait() {
        settings = style.caution().needsOneLink() ? settings : settings.with("lock_wait_timeout", "1");
    }

    private Loan loanFor(Location location, boolean inOrder) throws SQLException {
        Loan loan = byLocation.get(location);
        if (loan == null) {
            loan = choose(location, inOrder);

            if (keepsLinks) { // A transaction on one shard leaves no marks to compare two snapshots of it by.
                byLocation.put(location, loan);
            }
        }
        return loan;
    }

    private Loan choose(Location location, boolean inOrder) throws SQLException {
        ReplicaSetState set = destinations.set(location);
        Member member = memberFor(location);
        Loan reserved = location instanceof Location.Home || needs.writeLock().isHeld() ? reserved(set, member) : null;
        if (reserved != null) {
            return reserved;
        }
        Loan least = null;
        int count = 0;
        for (Loan loan : loans) {
            if (loan.member == member) {
                count++;
                least = least == null || loan.legs < least.legs ? loan : least;
            }
        }
        if (least == null) {
            return add(set, member, borrowFirst(set, member, inOrder));
        }
        if (least.legs == 0 || !addsLinks || style.sharesLinks()) {
            return least;
        }
        Link more = count < mostLinks(member) ? borrowMore(member) : null;
        if (more == null) {
            leaveEventLoop();
        }
        return more == null ? least : add(set, member, more);
    }

    /** The link that has the session's temporary tables, or its table locks. */
    private @Nullable Loan reserved(ReplicaSetState set, Member member) throws SQLException {
        Link link = client.transaction() == null || needs.writeLock().isHeld() ? links.reserved(member.server()) : null;
        if (link == null) {
            return null;
        }
        for (Loan loan : loans) {
            if (loan.link == link) {
                return loan;
            }
        }
        return add(set, member, links.reservedOrBorrow(member.server(), settings));
    }

    /** Whoever keeps links waits for more only in the order of their sets, so that no two wait for each other's. */
    private Link borrowFirst(ReplicaSetState set, Member member, boolean inOrder) throws SQLException {
        boolean beside = check.comparesMarks() && client.hasBranches();
        boolean mayWait = !client.isOnEventLoop()
                && !beside
                && (inOrder
                        || !keepsLinks
                        || loans.stream().allMatch(loan -> loan.set.name().compareTo(set.name()) < 0));
        Link link = mayWait ? links.borrow(member.server(), settings) : borrowMore(member);
        if (link != null) {
            return link;
        }
        leaveEventLoop();
        SQLException busy = member.capacity().exhausted();
        throw beside ? style.caution().keepToOneLink(busy) : style.caution().snapshotFailed(busy);
    }

    private @Nullable Link borrowMore(Member member) throws SQLException {
        if (!client.isOnEventLoop()) {
            return links.tryBorrow(member.server(), settings);
        }
        Link idle = links.backend().borrowIdle(member.server(), settings);
        return idle == null ? null : links.add(idle);
    }

    /** Nothing has been sent, and a worker takes the statement over. */
    private void leaveEventLoop() {
        if (client.isOnEventLoop()) {
            giveBackAll();
            client.requireWorker();
        }
    }

    private Loan add(ReplicaSetState set, Member member, Link link) {
        Loan loan = new Loan(set, member, link);
        loans.add(loan);
        return loan;
    }

    static int mostLinks(Member member) {
        Capacity capacity = member.capacity();
        return capacity.stuck().clogged() ? 1 : Math.max(2, Math.min(MOST_LINKS, capacity.forStatements() / 2));
    }

    /** The most that it has to one server. */
    int width() {
        int most = 0;
        for (Loan loan : loans) {
            int count = 0;
            for (Loan other : loans) {
                count += other.member == loan.member ? 1 : 0;
            }
            most = Math.max(most, count);
        }
        return most;
    }

    /** After new links have been {@linkplain Loan#heard heard}. */
    void confirm() throws SQLException {
        check.confirmMarks(loans);
    }

    /** Once all legs have begun to answer. */
    void confirmWithoutMarks() throws SQLException {
        if (oneUnion) {
            oneUnion = false;
            check.confirmShards();
        }
        check.confirmCalm(chosen);
    }

    /** Any further leg reads a location that was read before. */
    void settle() {
        addsLinks = false;
        keepsLinks &= style.legsFollow();
        for (Loan loan : List.copyOf(loans)) {
            if (loan.legs == 0 && !keepsLinks) {
                giveBack(loan);
            }
        }
    }

    void idle(Loan loan) {
        loan.legs = 0;
        if (!keepsLinks) {
            giveBack(loan);
        }
    }

    /** All are idle. Further legs begin afresh. */
    void giveBackAll() {
        List.copyOf(loans).forEach(this::giveBack);
        byLocation.clear();
        check.reset();
        settings = clientSettings;
        begun = false;
        addsLinks = true;
        keepsLinks = false;
    }

    private void giveBack(Loan loan) {
        if (!loans.remove(loan)) {
            return;
        }
        if (!loan.inTransaction) {
            links.release(loan.link);
        } else if (loan.link != links.reserved()) {
            links.releaseAfter(List.of("COMMIT"), loan.link);
        } else {
            try {
                loan.link.execute("COMMIT");
            } catch (SQLException e) {
                links.discard(loan.link);
            }
        }
    }
}
