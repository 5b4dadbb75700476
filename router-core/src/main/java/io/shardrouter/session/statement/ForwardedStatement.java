package io.shardrouter.session.statement;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardrouter.config.Server;
import io.shardrouter.execute.legs.StatementTransaction;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.StoredPrograms;
import io.shardrouter.execute.route.TemporaryBranches;
import io.shardrouter.execute.snapshot.TransactionSnapshots;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Turn;
import io.shardrouter.mysql.Warning;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.InsertId;
import io.shardrouter.plan.ParentCheck;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.session.ExecuteArguments;
import io.shardrouter.session.Forward;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Commits;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.Transaction;
import io.shardrouter.transaction.TransactionReads;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tier 1: one attempt to have one server run a statement. */
final class ForwardedStatement implements Forward {
    private static final Logger LOG = LoggerFactory.getLogger(ForwardedStatement.class);

    private final Execution execution;
    private final SessionState session;
    private final Links links;
    private final Plan.Route route;
    private final Requirements needs;
    private final Location location;
    private final ReplicaSetState set;
    private final Member member;
    private final CutOverGate gate;
    private final SessionSettings settings;
    private final String sql;
    private final InsertId insertId;
    private final @Nullable SessionEffects effects;

    /** The transaction that gets a new branch for this statement. */
    private final @Nullable Transaction joining;

    private @Nullable Branch branch;
    private @Nullable Link link;
    private boolean sent;
    private @Nullable Boolean waitsForCopies;

    ForwardedStatement(Execution execution, Plan.Route route, Requirements needs) throws SQLException {
        this.execution = execution;
        this.session = execution.session;
        this.links = session.links;
        this.route = route;
        this.needs = needs;
        Destinations destinations = new Destinations(session.holdings, needs);
        Location pinned = route.location();
        location =
                pinned != null ? pinned : destinations.anywhere(route.bindings().layout(), route.needsTables());
        execution.tier = "route";
        execution.locations = List.of(location);
        set = destinations.set(location);
        Transaction transaction = needs.transaction();
        if (transaction != null
                && readsSnapshot()
                && !TransactionSnapshots.areReady(session.cluster, needs, transaction, List.of(location))) {
            session.holdings.requireWorker();
            new StatementTransaction(
                            session.holdings,
                            execution.retries,
                            needs,
                            route.bindings().layout(),
                            destinations,
                            null)
                    .alignSnapshots(location);
        }
        branch = destinations.branch(location);
        requireWholeTransaction(transaction);
        if (branch == null && transaction != null) {
            TemporaryBranches.joinHomeFirst(session.holdings, transaction, set, needs.settings());
        }
        if (branch != null) {
            member = branch.member();
        } else if (needs.transaction() != null
                || SessionEffects.mayReserve(route.analysis().traits(), needs)) {
            member = destinations.admittedTo(set, location, route.keyHash(), Turn.KEEP);
        } else {
            member = destinations.member(set, location, route.keyHash());
        }
        gate = new CutOverGate(session.holdings, needs, route.bindings().layout());
        if (route.needsTables()) {
            gate.await(location);
        }
        if (branch != null && !gate.continues(branch, location)) {
            session.holdings.requireWorker();
            throw gate.abort();
        }
        if (branch != null && transaction != null) {
            branch.callUp();
        }
        joining = branch == null ? transaction : null;
        settings = transaction == null ? needs.settings() : transaction.settingsOn(set.name(), needs.settings());
        boolean keepsLinks = session.holdings.reserves() || needs.writeLock().isHeld();
        link = branch != null ? branch.link() : keepsLinks && !hasAside() ? links.reserved(member.server()) : null;
        if (keepsLinks && needs.use() == Requirements.Use.WRITE) {
            needs.writeLock().admitWrite(transaction, Stream.of(location));
        }
        sql = keepsParameters() ? route.sql(location) : route.textSql(location);
        insertId = needs.use() == Requirements.Use.WRITE ? Planner.insertIdOf(route) : InsertId.NOT_GENERATED;
        effects = SessionEffects.of(session, route.analysis().traits(), needs, insertId == InsertId.UNSURE || isCall());
    }

    /** A procedure can commit or roll back only what its own connection has. */
    private void requireWholeTransaction(@Nullable Transaction transaction) {
        StoredPrograms programs = needs.programs();
        if (transaction != null
                && programs != null
                && !programs.inHome()
                && programs.mayCommit()
                && transaction.branches().stream().anyMatch(other -> other != branch && !other.standsBy())) {
            throw Refusal.of(
                    "This procedure controls transactions, and yours has a part on another replica set. Commit before the call.");
        }
    }

    private boolean readsSnapshot() {
        return needs.readsSnapshot() && (route.needsTables() || needs.programs() != null) && !needs.goesAside(location);
    }

    private boolean hasAside() {
        Transaction open = session.transaction();
        return open != null && open.aside() != null;
    }

    @Override
    public Server server() {
        return member.server();
    }

    @Override
    public SessionSettings settings() {
        return settings;
    }

    @Override
    public String sql() {
        return sql;
    }

    @Override
    public List<Column> origins() {
        return execution.origins();
    }

    @Override
    public boolean keepsParameters() {
        return route.keepsMarkers() && !(execution.parameters instanceof ExecuteArguments);
    }

    @Override
    public Link connect() throws SQLException {
        Link ready = link;
        if (ready == null) {
            ready = links.backend().borrow(server(), settings);
            attach(ready);
        }
        ready();
        links.checkCancelled();
        return ready;
    }

    @Override
    public @Nullable Link heldLink() {
        return link;
    }

    @Override
    public void attach(Link borrowed) {
        link = links.add(borrowed);
        if (needs.use() == Requirements.Use.READ && joining == null) {
            links.statementIsRepeatable();
        }
    }

    @Override
    public void ready() throws SQLException {
        links.requireCurrentWrite();
        if (needs.use() != Requirements.Use.WRITE) {
            session.tableUse.requireSameTables(
                    route.bindings().layout().schema().held(),
                    session.cluster.catalog().writes());
        }
        Link ready = Objects.requireNonNull(link);
        ready.apply(settings);
        if (joining != null) {
            joining.opening().forEach(ready::defer);
            branch = joining.join(set, member, ready);
            var unused = gate.continues(branch, location);
        }
        stampBeforeProcedure();
        if (effects != null) {
            effects.prelude().forEach(ready::defer);
            effects.claim(ready, location instanceof Location.Home);
        }
        sent = true;
        member.readBegan();
    }

    /** A procedure that commits what its caller wrote to shards would leave no marks. */
    private void stampBeforeProcedure() {
        Transaction transaction = needs.transaction();
        StoredPrograms programs = needs.programs();
        if (isCall()
                && programs != null
                && programs.mayCommit()
                && transaction != null
                && branch != null
                && branch.wrote()
                && branch == transaction.branches().get(0)
                && !needs.writeLock().isHeld()) {
            branch.wrote(location, OptionalLong.empty(), TableGroups.ALL);
            transaction.stampSoleBranch();
        }
    }

    @Override
    public boolean finishBlocks(Outcome outcome) {
        return hasMoreToRead(outcome) || (autocommitted(outcome) && waitsForCopies());
    }

    /** Asked once, since an event loop goes on only if it does not. */
    private boolean waitsForCopies() {
        if (waitsForCopies == null) {
            waitsForCopies = session.cluster.commits().waitsForCopies(set);
        }
        return waitsForCopies;
    }

    private boolean hasMoreToRead(Outcome outcome) {
        return outcome.warnings() > 0
                || effects != null
                || route.analysis().traits().calcFoundRows();
    }

    private boolean autocommitted(Outcome outcome) {
        return needs.use() == Requirements.Use.WRITE
                && branch == null
                && (outcome.gtid() != null || outcome.affectedRows() > 0 || isCall());
    }

    private boolean isCall() {
        return route.analysis().statement() instanceof Command.Call;
    }

    @Override
    public Outcome finish(Outcome outcome, long rowsSent) throws SQLException {
        member.readEnded();
        long nanos = System.nanoTime() - execution.startedAt;
        session.cluster.meters().routed(location, member, nanos);
        execution.services.counts().routed(execution.tokens, nanos);
        if (branch != null && needs.transaction() != null) {
            branch.entered(location, needs.use() == Requirements.Use.LOCK);
            if (readsSnapshot()) {
                remember(needs.transaction().reads());
            }
        }
        if (needs.use() == Requirements.Use.READ && !hasMoreToRead(outcome)) {
            release();
            return execution.succeeded(outcome, foundRows(rowsSent));
        }
        return execution.orFail(() -> finishWithEffects(outcome, rowsSent));
    }

    private void remember(TransactionReads history) {
        if (history.isRepeatable() && needs.use() == Requirements.Use.READ && effects == null) {
            String text = execution.parameters.count() == 0 ? sql : route.textSql(location);
            history.add(List.of(new TransactionReads.Query(set.name(), text, needs.settings())));
        } else {
            history.cannotRepeat();
        }
    }

    private Outcome finishWithEffects(Outcome outcome, long rowsSent) throws SQLException {
        boolean committed = autocommitted(outcome);
        // A procedure may commit many times, and only the last is reported.
        String gtid = isCall() ? null : outcome.gtid();
        if (committed) {
            session.cluster.commits().record(set, location, route.keyHash(), gtid);
        } else if (branch != null && needs.transaction() != null) {
            noteInBranch(branch, outcome);
        }
        if (route.generatedId() != 0 && outcome.insertId() == route.generatedId()) {
            session.variables.lastInsertId = route.generatedId();
            execution.generatedIds = new long[] {route.generatedId()};
        } else if (insertId == InsertId.GENERATED && outcome.insertId() != 0) {
            session.variables.lastInsertId = outcome.insertId();
        }
        long found = foundRows(rowsSent);
        try {
            found = readBack(Objects.requireNonNull(link), outcome, found);
            release();
        } catch (Refusal refusal) {
            release();
            throw refusal;
        } catch (SQLException e) {
            SQLException error = giveUp(e);
            if (!committed) {
                throw error;
            }
            execution.warnings.add(new Warning(
                    "Warning",
                    e.getErrorCode(),
                    "Committed, but its warnings and variables are lost: " + e.getMessage()));
        }
        if (committed && waitsForCopies()) {
            session.cluster.commits().awaitCopy(set, member, gtid);
        }
        if (rowsSent < 0 && route.analysis().statement() instanceof Query) {
            session.foundRows = outcome.affectedRows();
        }
        return execution.succeeded(outcome, found);
    }

    private void noteInBranch(Branch joined, Outcome outcome) {
        if (needs.use() == Requirements.Use.WRITE
                && (outcome.affectedRows() > 0 || location instanceof Location.Home || needs.programs() != null)) {
            joined.wrote(location, route.keyHash(), needs.footprint().written());
        } else if (needs.use() != Requirements.Use.READ) {
            joined.locked();
        }
    }

    /** Rows that an offset has skipped count too. */
    private long foundRows(long rowsSent) {
        if (rowsSent > 0 && route.analysis().statement() instanceof Query query && query.limit() != null) {
            Expr offset = query.limit().offset();
            return offset == null
                    ? rowsSent
                    : rowsSent + Math.max(0, route.bindings().count(offset));
        }
        return rowsSent;
    }

    private long readBack(Link used, Outcome outcome, long found) throws SQLException {
        execution.warnings.addAll(Warnings.fetch(used, outcome));
        long total = found;
        if (found >= 0 && route.analysis().traits().calcFoundRows()) {
            byte[] digits = used.query("SELECT CAST(FOUND_ROWS() AS BINARY) LIMIT 1")
                    .toList()
                    .get(0)[0];
            total = Long.parseLong(new String(digits, US_ASCII));
        }
        collectEffects(used);
        return total;
    }

    private void collectEffects(Link used) throws SQLException {
        if (isCall()) {
            followProcedure(used);
        }
        if (effects != null) {
            effects.collect(used);
        }
    }

    /** A procedure can begin and end transactions. */
    private void followProcedure(Link used) throws SQLException {
        Transaction transaction = session.transaction();
        boolean open = Transaction.isOpen(used);
        if (branch == null && open) {
            branch = session.begin(null).join(set, member, used);
            branch.wrote(location, OptionalLong.empty(), TableGroups.ALL);
        } else if (branch != null && !open && transaction != null) {
            session.cluster.commits().record(set, location, OptionalLong.empty(), null);
            transaction.branches().stream().filter(Branch::standsBy).toList().forEach(transaction::leave);
            if (transaction.soleBranch() == null) {
                transaction.doom("a procedure ended its part on " + server() + ", which cannot be undone.");
                transaction.requireAlive();
            }
            // Proves that the link is alive: a lost one looks closed too.
            used.execute("DO 0");
            transaction.soleBranchHandedBack();
            branch = null;
        }
    }

    private void release() {
        if (branch == null && link != null) {
            links.release(link);
        }
    }

    /** Leaves the link or the transaction as the error requires, and gives the error for the client. */
    private SQLException giveUp(SQLException error) {
        Transaction transaction = session.transaction();
        if (branch != null && transaction != null) {
            return transaction.failed(branch, error);
        }
        if (link != null && sent) {
            links.releaseAfter(error, link);
        } else if (link != null) {
            // Its settings or its BEGIN may be half done.
            links.discard(link);
        }
        return error;
    }

    @Override
    public Reply recover(SQLException error, boolean answerBegun) throws SQLException {
        if (sent) {
            member.readEnded();
        }
        return execution.orFail(() -> tryAgain(error, answerBegun));
    }

    private Reply tryAgain(SQLException error, boolean answerBegun) throws SQLException {
        boolean lost = ErrorKind.CONNECTION_FAILURE.covers(error);
        boolean mayHaveCommitted =
                sent && needs.use() == Requirements.Use.WRITE && branch == null && (lost || isCall());
        if (mayHaveCommitted) {
            session.cluster.commits().record(set, location, route.keyHash(), null);
        }
        if (sent && !lost && link != null) {
            salvageEffects(link);
        }
        boolean repeatable = !answerBegun
                && !mayHaveCommitted
                && !(sent && (isCall() || needs.use() == Requirements.Use.SIDE_EFFECT));
        boolean alone = branch == null || joining != null;
        if (repeatable
                && alone
                && ErrorKind.SERVER_FAILURE.covers(error)
                && !session.holdings.reserves()
                && execution.retries.elsewhere(error)) {
            if (joining != null && branch != null) {
                joining.withdraw(branch);
            } else {
                var unused = giveUp(error);
            }
            set.recheck(server());
            return execution.attempt();
        }
        SQLException reported = giveUp(error);
        if (mayHaveCommitted && lost) {
            throw Commits.outcomeUnknown(server(), error);
        }
        Transaction transaction = needs.transaction();
        boolean intact = transaction == null || !(transaction.isOver() || transaction.isDoomed());
        if (intact && route.parents() != null && ParentCheck.mayHaveRaised(error)) {
            return execution.start(
                    new Plan.SpreadWrite(route.analysis(), route.bindings()),
                    route.analysis(),
                    route.bindings().layout());
        }
        if (repeatable
                && intact
                && execution.retries.withNewLayout(error, route.bindings().layout())) {
            return execution.attempt();
        }
        throw reported;
    }

    private void salvageEffects(Link used) {
        try {
            if (isCall() && branch != null) {
                // Its statements before the failing one stay done.
                branch.wrote(location, OptionalLong.empty(), TableGroups.ALL);
            } else if (isCall()) {
                followProcedure(used);
            }
            if (effects != null) {
                effects.collect(used);
            }
        } catch (SQLException | Refusal e) {
            LOG.debug("The variables of a failed statement are lost: {}", e.getMessage());
        }
    }
}
