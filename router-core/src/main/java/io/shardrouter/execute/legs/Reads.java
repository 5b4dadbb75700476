package io.shardrouter.execute.legs;

import io.shardrouter.execute.Scope;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.spool.Spool;
import io.shardrouter.execute.spool.SpooledRows;
import io.shardrouter.memory.Work;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Ticks;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Links;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The reading legs of one statement, spread over links: {@linkplain PooledLinks borrowed ones}, or its branches'. */
final class Reads implements SharedLink.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Reads.class);
    private static final int MOST_UNITED_CHARACTERS = 64 * 1024;

    /** A quick statement that spools more starts again with a link for each leg. */
    private static final long MOST_OVERTAKEN_BYTES = 1 << 20;

    private final ClientHoldings client;
    private final Links links;
    private final Requirements needs;
    private final StatementTransaction statement;
    private final PooledLinks pooled;
    private final ReadStyle style;
    private final SessionSettings settings;
    private final boolean taints;
    private final Spool.Budget budget;
    private final Map<SharedLink, Lent> busy = new LinkedHashMap<>();
    private final List<SharedLink.Read> started = new ArrayList<>();
    private final List<SpooledRows> spooled = new ArrayList<>(0);
    private final Map<PooledLinks.Loan, Rows> unheardMarks = new LinkedHashMap<>();
    private long firstSentAt;
    private int width = 1;
    /** The most that one round has had for one server. */
    private int mostLegs = 1;
    /** The time that its round trips take by themselves. */
    private long travelNanos;

    private boolean settled;

    /** Has a branch, or else a loan. */
    private record Lent(Member member, @Nullable Branch branch, PooledLinks.@Nullable Loan loan) {}

    /** {@code taints}: the legs may leave variables on their links. */
    Reads(
            ClientHoldings client,
            Requirements needs,
            StatementTransaction statement,
            PooledLinks pooled,
            ReadStyle style,
            SessionSettings settings,
            boolean taints) {
        this.client = client;
        this.links = client.links();
        this.needs = needs;
        this.statement = statement;
        this.pooled = pooled;
        this.style = style;
        this.settings = settings;
        this.taints = taints;
        this.budget = new Spool.Budget(client.cluster().settings().limits().maxSpool(), client.memory());
        statement.readsBy(this::parkAll, this::stopQuietly);
    }

    boolean isIdle() {
        return busy.isEmpty();
    }

    boolean hasSent() {
        return firstSentAt != 0;
    }

    List<Rows> start(List<Leg> legs, Consumer<Warnings> warnings) throws SQLException {
        started.removeIf(SharedLink.Read::isSpent);
        statement.admit(legs, settings);
        if (statement.exists()) {
            return startOnBranches(legs, warnings);
        }
        List<PooledLinks.Loan> loans = pooled.lend(legs);
        width = Math.max(width, pooled.width());
        List<Rows> cursors = new ArrayList<>(legs.size());
        for (int i = 0; i < legs.size(); i++) {
            cursors.add(add(legs.get(i), onLoan(loans.get(i)), warnings));
        }
        send();
        noteRound(legs);
        if (!client.isOnEventLoop()) {
            confirmMarks();
        }
        return cursors;
    }

    private List<Rows> startOnBranches(List<Leg> legs, Consumer<Warnings> warnings) throws SQLException {
        Rows[] cursors = new Rows[legs.size()];
        for (ArrayDeque<Integer> places : WriteRounds.bySet(legs)) {
            if (needs.use() == Requirements.Use.LOCK || needs.use() == Requirements.Use.WRITE) {
                // One set at a time takes its locks, so that two such statements cannot deadlock across servers.
                parkAll();
            }
            for (int place : places) {
                Leg leg = legs.get(place);
                Branch branch = statement.on(leg.location(), settings);
                SharedLink.Read read = add(leg, onBranch(branch), warnings);
                statement.reads(branch, leg, settings, read::watchWith);
                cursors[place] = read;
            }
            send();
        }
        noteRound(legs);
        return List.of(cursors);
    }

    private void noteRound(List<Leg> legs) {
        Map<String, Integer> bySet = new HashMap<>();
        legs.forEach(
                leg -> mostLegs = Math.max(mostLegs, bySet.merge(leg.location().replicaSet(), 1, Integer::sum)));
        long longest = 0;
        for (Map.Entry<SharedLink, Lent> link : busy.entrySet()) {
            longest = Math.max(
                    longest, link.getKey().trips() * link.getValue().member.roundTripNanos());
        }
        travelNanos += longest;
    }

    private SharedLink.Read add(Leg leg, SharedLink shared, Consumer<Warnings> warnings) {
        client.cluster().meters().leg(leg.location(), Objects.requireNonNull(busy.get(shared)).member);
        SharedLink.Read read = shared.add(leg.sql(), warnings);
        started.add(read);
        return read;
    }

    private void send() {
        firstSentAt = hasSent() ? firstSentAt : Ticks.now();
        busy.keySet().forEach(SharedLink::send);
        if (links.cancelled()) {
            // The cancel may have found these links idle.
            busy.keySet().forEach(shared -> shared.link().cancel());
        }
    }

    /** Waits for the marks that travel with the legs. Throws if the statement must start again. */
    private void confirmMarks() throws SQLException {
        if (unheardMarks.isEmpty()) {
            return;
        }
        for (Map.Entry<PooledLinks.Loan, Rows> answer : unheardMarks.entrySet()) {
            answer.getKey().heard(answer.getValue().toList().get(0));
        }
        unheardMarks.clear();
        pooled.confirm();
    }

    /** When the operators have started. */
    void settle() throws SQLException {
        confirmMarks();
        pooled.settle();
    }

    /** Before the client gets its first row. Throws if the statement must start again instead. */
    void answered() throws SQLException {
        pooled.confirmWithoutMarks();
        settled = true;
    }

    /**
     * For legs that an event loop has started. Calls back once: with true when all have their whole answers, and these are so
     * short that combining them waits for no memory; with false as soon as that cannot be.
     */
    void whenAnswered(Consumer<Boolean> complete) {
        // Taken first, since a worker may go on with this object as soon as one has called back.
        List<Rows> all = new ArrayList<>();
        for (SharedLink shared : busy.keySet()) {
            List<Rows> answers = shared.answers();
            if (answers == null) {
                complete.accept(false);
                return;
            }
            all.addAll(answers);
        }
        AtomicInteger open = new AtomicInteger(all.size());
        AtomicLong room = new AtomicLong(Work.FREE);
        for (Rows answer : all) {
            answer.whenAnswered(bytes -> {
                boolean fits = bytes <= Work.FREE && room.addAndGet(-bytes) >= 0;
                if (fits ? open.decrementAndGet() == 0 : open.getAndSet(-1) > 0) {
                    complete.accept(fits);
                }
            });
        }
    }

    private SharedLink onBranch(Branch branch) {
        SharedLink shared = sharing(branch.link());
        if (shared != null) {
            return shared;
        }
        statement.prepare(branch, settings, false);
        return open(branch.link(), new Lent(branch.member(), branch, null));
    }

    private SharedLink onLoan(PooledLinks.Loan loan) {
        SharedLink shared = sharing(loan.link);
        if (shared != null) {
            return shared;
        }
        if (taints) {
            links.taint(loan.link);
        }
        shared = open(loan.link, new Lent(loan.member, null, loan));
        String marks = loan.begin();
        if (marks != null) {
            unheardMarks.put(loan, shared.addLeading(marks));
        }
        return shared;
    }

    /** See {@link Scope#readUnited}. A union is under the location of its first operand. */
    @Nullable
    List<Leg> unite(List<Leg> legs, boolean probes, IntFunction<String> operand) throws SQLException {
        boolean oneLink = statement.exists() || style.sharesLinks() || (probes && style.asksOnce());
        int atOnce = MOST_UNITED_CHARACTERS
                / legs.stream().mapToInt(leg -> leg.sql().length()).max().orElseThrow();
        // A later round must find each shard's snapshot again, on the link of its own first leg.
        if (!(oneLink || style.asksOnce()) || atOnce < 2 || settled || !style.mayUnite()) {
            return null;
        }
        statement.admit(legs, settings);
        Map<Member, List<Integer>> byServer = new LinkedHashMap<>();
        for (int place = 0; place < legs.size(); place++) {
            Location location = legs.get(place).location();
            Member member =
                    statement.exists() ? statement.on(location, settings).member() : pooled.memberFor(location);
            byServer.computeIfAbsent(member, unused -> new ArrayList<>()).add(place);
        }
        if (byServer.entrySet().stream()
                .allMatch(own -> own.getValue().size() <= (oneLink ? 1 : PooledLinks.mostLinks(own.getKey())))) {
            return null;
        }
        List<Leg> unions = new ArrayList<>(byServer.size());
        byServer.forEach((member, places) -> {
            mostLegs = Math.max(mostLegs, places.size());
            int each =
                    Math.min(atOnce, oneLink ? places.size() : (places.size() - 1) / PooledLinks.mostLinks(member) + 1);
            for (int from = 0; from < places.size(); from += each) {
                unions.add(union(legs, places.subList(from, Math.min(places.size(), from + each)), operand, member));
            }
        });
        return unions;
    }

    private Leg union(List<Leg> legs, List<Integer> places, IntFunction<String> operand, Member member) {
        StringBuilder sql = new StringBuilder("(").append(operand.apply(places.get(0)));
        for (int place : places.subList(1, places.size())) {
            client.cluster().meters().leg(legs.get(place).location(), member);
            sql.append(") UNION ALL (").append(operand.apply(place));
        }
        return new Leg(legs.get(places.get(0)).location(), sql.append(')').toString());
    }

    private @Nullable SharedLink sharing(Link link) {
        for (SharedLink shared : busy.keySet()) {
            if (shared.link() == link) {
                return shared;
            }
        }
        return null;
    }

    private SharedLink open(Link link, Lent lent) {
        SharedLink shared = new SharedLink(link, this, budget, style.isQuick());
        busy.put(shared, lent);
        lent.member.readBegan();
        return shared;
    }

    /** Reads every leg to its end, which frees the links. */
    void parkAll() throws SQLException {
        while (!busy.isEmpty()) {
            busy.keySet().iterator().next().spoolAll();
        }
    }

    Rows spool(Rows rows) throws SQLException {
        spooled.removeIf(SpooledRows::isSpent);
        SpooledRows parked = SpooledRows.of(rows, budget);
        spooled.add(parked);
        return parked;
    }

    private void closeAll() {
        started.forEach(SharedLink.Read::close);
        started.clear();
        spooled.forEach(SpooledRows::close);
        spooled.clear();
        unheardMarks.clear();
    }

    /** Ends the legs whose rows were not all needed. */
    void drop() throws SQLException {
        closeAll();
        if (needs.use() != Requirements.Use.READ) {
            // They have locks to take, or effects to have.
            parkAll();
        }
        stop(false);
        pooled.giveBackAll();
    }

    void finish() throws SQLException {
        answered();
        drop();
        if (hasSent()) {
            style.ran(Ticks.now() - firstSentAt - travelNanos, width, mostLegs);
        }
    }

    void abort() {
        closeAll();
        stopQuietly();
        pooled.giveBackAll();
    }

    private void stopQuietly() {
        while (!busy.isEmpty()) {
            try {
                stop(true);
            } catch (SQLException e) {
                LOG.debug("A leg of a failed statement failed too: {}", e.getMessage());
            }
        }
    }

    private void stop(boolean atOnce) throws SQLException {
        if (atOnce) {
            busy.keySet().forEach(SharedLink::cancel);
        }
        while (!busy.isEmpty()) {
            SharedLink shared = busy.keySet().iterator().next();
            try {
                shared.abandon(atOnce);
            } catch (SQLException e) {
                if (!ErrorCode.INTERRUPTED.is(e)) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void idle(SharedLink shared) {
        PooledLinks.Loan loan = end(shared).loan;
        if (loan != null) {
            pooled.idle(loan);
        }
    }

    @Override
    public SQLException failed(SharedLink shared, SQLException error) {
        Lent lent = end(shared);
        if (lent.branch == null) {
            return Objects.requireNonNull(lent.loan).failed(error);
        }
        return ErrorCode.INTERRUPTED.is(error) ? error : statement.failed(lent.branch, error);
    }

    @Override
    public void overtook(long bytesSoFar) throws SQLException {
        if (bytesSoFar > MOST_OVERTAKEN_BYTES && style.isQuick() && !statement.exists() && !settled) {
            throw style.caution().outgrewOneLink();
        }
    }

    private Lent end(SharedLink shared) {
        Lent lent = Objects.requireNonNull(busy.remove(shared));
        lent.member.readEnded();
        return lent;
    }

    @Override
    public void checkCancelled() throws SQLException {
        links.checkCancelled();
    }
}
