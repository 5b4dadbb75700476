package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.SummedView;
import io.shardrouter.analyze.Traits;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.ReplacedTables;
import io.shardrouter.catalog.RunningWrites;
import io.shardrouter.catalog.TransactionHold;
import io.shardrouter.execute.Executor;
import io.shardrouter.execute.legs.StatementTransaction;
import io.shardrouter.execute.route.CutOverGate;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.execute.route.ReadAgain;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.Retries;
import io.shardrouter.execute.write.Writes;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.GroupErrors;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warning;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.plan.cache.ExpansionCache;
import io.shardrouter.plan.lookup.IndexLookup;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.session.Forward;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.UserVariables;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One statement of a session: finds out what kind it is, starts it, tries it again, and records how it ended. */
public final class Execution {

    public final SessionState session;
    public final StatementServices services;

    public final Parameters parameters;
    public final Retries retries;
    final long startedAt = System.nanoTime();
    /** As the client sent it. */
    final Tokens written;

    /** What this attempt runs: the same, or that with its views expanded. */
    public Tokens tokens;

    ExpansionCache.@Nullable Entry expanded;
    private long earlierInsertId;

    public Warnings warnings = new Warnings();
    public long[] generatedIds = SessionState.NO_IDS;

    // For the slow log.
    String tier = "none";
    Collection<Location> locations = List.of();

    /** The statement that this one evaluates something for. */
    private final @Nullable Execution outer;

    public Execution(SessionState session, StatementServices services, Tokens tokens, Parameters parameters) {
        this(session, services, tokens, parameters, null);
    }

    private Execution(
            SessionState session,
            StatementServices services,
            Tokens tokens,
            Parameters parameters,
            @Nullable Execution outer) {
        this.session = session;
        this.services = services;
        this.written = tokens;
        this.tokens = tokens;
        this.parameters = parameters;
        this.outer = outer;
        this.retries = new Retries(session.holdings);
    }

    /** For an event loop. Null for whatever would wait or fail, which {@link #run} then does. */
    public @Nullable Reply tryRun() {
        Catalog catalog = session.cluster.catalog();
        if (catalog.isStale() || session.tableLocks.holdsAny()) {
            return null;
        }
        session.holdings.onEventLoop(true);
        try {
            Layout layout = catalog.layout();
            Analysis analysis = services.caches().analyses().cached(tokens, layout.schema());
            if (analysis != null
                    && !analysis.traits().unknownTables().isEmpty()
                    && !views().unknownNames(analysis).isEmpty()) {
                return null;
            }
            if (analysis == null || !SchemaGate.tryEnter(session, analysis, startedAt)) {
                return null;
            }
            if (needsExpansion(analysis)) {
                ExpansionCache.Entry known = views().known(analysis, tokens);
                analysis = known == null || !known.onTables().cacheable() ? null : expand(known);
            }
            return analysis == null ? null : tryStart(analysis, layout);
        } catch (SQLException | RuntimeException e) {
            return null;
        } finally {
            session.holdings.onEventLoop(false);
        }
    }

    private @Nullable Reply tryStart(Analysis analysis, Layout layout) throws SQLException {
        admit(analysis, layout);
        if (!isPlanned(analysis.statement())) {
            return services.commands().needsWorker(analysis.statement(), session)
                    ? null
                    : services.commands().run(this, analysis, layout);
        }
        if (TemporarySchema.visibleTo(analysis, session) != null
                || (session.databases != null && analysis.rewrites().readsSystemViews())
                || (analysis.statement() instanceof Command.Call
                        && analysis.programs().computedArgument() != null)) {
            return null;
        }
        Layout seen = asInSnapshots(analysis, layout);
        Plan plan = plan(analysis, seen);
        return isForwarded(plan)
                ? start(plan, analysis, seen)
                : plan instanceof Plan.Spread query && seen.equals(layout) ? trySend(query, layout) : null;
    }

    /**
     * A read that leaves nothing behind, and asks its shards just once or looks for one row. In a transaction, it must ask once
     * and have its branches and their snapshots ready.
     */
    private @Nullable Reply trySend(Plan.Spread query, Layout layout) throws SQLException {
        Analysis analysis = query.analysis();
        boolean alone = session.transaction() == null && session.variables.autocommit && !session.holdings.reserves();
        boolean byValue = analysis.oneRow() != null;
        boolean onBranches = session.holdings.hasBranches() && !session.holdings.reserves();
        Operator tree = (alone || onBranches) && !byValue
                ? services.caches().trees().knownQuery(analysis, query.bindings())
                : null;
        if (byValue ? !alone : tree == null || !tree.asksOnce() || IndexLookup.precedes(query)) {
            return null;
        }
        session.cost.beforeSending(
                tokens, parameters, query, analysis, layout.shards().shards().size());
        Requirements needs = RequirementRules.of(session, analysis, tokens);
        if (needs.use() != Requirements.Use.READ
                || (onBranches && !needs.readsSnapshot())
                || renewsSnapshots(analysis, needs)) {
            return null;
        }
        SpreadStatement statement = new SpreadStatement(this, analysis, layout, needs);
        return tree == null ? statement.sendByValue(query) : statement.send(tree, query.bindings());
    }

    public Reply run() throws SQLException {
        return orFail(this::attempt);
    }

    /** Ends the statement if the step throws. */
    public <T> T orFail(NotLoaded.Work<T> step) throws SQLException {
        try {
            return session.links.patience().during(step);
        } catch (SQLException e) {
            throw failed(e);
        } catch (Refusal refusal) {
            throw failed(refusal.toSqlException());
        } catch (RuntimeException | Error e) {
            // Nothing is known about the links any more.
            session.links.discardAll();
            Transaction open = session.transaction();
            if (open != null) {
                open.doom("the router failed.");
            }
            if (outer == null) {
                session.cluster.meters().failed(e);
            }
            end(-1);
            throw e;
        }
    }

    /** Starts from the beginning. Blocks. */
    public Reply attempt() throws SQLException {
        while (true) {
            warnings = new Warnings();
            tokens = written;
            expanded = null;
            session.links.checkCancelled();
            if (tokens.count() == 0
                    && !tokens.sql().isBlank()
                    && !tokens.sql().strip().startsWith(";")) {
                // Only comments, as in a dump.
                return done();
            }
            Describer.Analyzed analyzed = views().withNewViews(describer().analyze(tokens), tokens);
            if (!enter(analyzed.analysis())) {
                continue;
            }
            try {
                return dispatch(analyzed.analysis(), analyzed.layout());
            } catch (SQLException e) {
                if (e instanceof ReadAgain again && again.claim()) {
                    continue;
                }
                // Its shard was replaced while it was held, before anything was sent.
                if (!ErrorCode.SCHEMA_READ_ONLY.is(e)
                        || session.cluster.catalog().layout().equals(analyzed.layout())
                        || !retries.onNewShards()) {
                    throw e;
                }
            }
        }
    }

    /** False, after a wait, if some of its tables are held or have been, so that it must start again. Blocks. */
    public boolean enter(Analysis analysis) throws SQLException {
        if (SchemaGate.tryEnter(session, analysis, startedAt)) {
            return true;
        }
        SchemaGate.await(session, analysis.schema().held(), startedAt);
        return false;
    }

    private Reply dispatch(Analysis analysis, Layout layout) throws SQLException {
        admit(analysis, layout);
        if (needsExpansion(analysis)) {
            ExpansionCache.Entry entry = views().expand(new Describer.Analyzed(analysis, layout), tokens);
            return start(NotLoaded.loading(() -> expand(entry)), layout);
        }
        return start(analysis, layout);
    }

    private Reply start(Analysis analysis, Layout layout) throws SQLException {
        return isPlanned(analysis.statement())
                ? runPlanned(analysis, layout)
                : services.commands().run(this, analysis, layout);
    }

    /** The other commands run their queries as statements of their own. */
    private static boolean needsExpansion(Analysis analysis) {
        return !analysis.viewsToExpand().isEmpty()
                && (isPlanned(analysis.statement()) || analysis.statement() instanceof Command.Show);
    }

    private Analysis expand(ExpansionCache.Entry entry) {

        expanded = entry;
        earlierInsertId = session.variables.lastInsertId;
        tokens = entry.expansion().apply(written);
        Analysis known = entry.onTables();
        return known.cacheable() ? known : AnalysisCache.analyzeOnce(tokens, known.schema(), known.checks());
    }

    /** Where its result's columns come from, if not from the tables that MySQL names; or empty. */
    List<Column> origins() {
        return expanded == null ? List.of() : expanded.origins();
    }

    public ViewExpander views() {
        return new ViewExpander(session, services.caches());
    }

    private static boolean isPlanned(Statement statement) {
        return statement instanceof Query
                || statement instanceof Write
                || statement instanceof Command.Do
                || statement instanceof Command.Call
                || statement instanceof Command.Explain;
    }

    private static boolean isForwarded(Plan plan) {
        return plan instanceof Plan.Route || plan instanceof Plan.Numbered;
    }

    /** Fails a statement that the session's state does not allow. */
    private void admit(Analysis analysis, Layout layout) throws SQLException {
        if (tokens.parameterCount() != parameters.count()) {
            throw ErrorCode.PARSE_ERROR.error(
                    "You have an error in your SQL syntax: ? stands for a value only in a prepared statement");
        }
        SchemaGate.requireTargets(analysis, session);
        session.cluster.uses(layout);
        if (session.holdings.reserves()) {
            session.requireReservation();
        }
        if (session.tableLocks.holdsAny()) {
            session.tableLocks.requireHeld(layout);
            session.tableLocks.admit(analysis, tokens);
        }
    }

    /** Runs a statement that MySQL evaluates, in the place that the planner finds for it. */
    public Reply runPlanned(Analysis shared, Layout current) throws SQLException {
        Layout layout = asInSnapshots(shared, current);
        Schema own = TemporarySchema.visibleTo(shared, session);
        Analysis analysis =
                own == null ? shared : NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, own, shared.checks()));
        Layout visible = own == null ? layout : new Layout(own, layout.shards(), layout.home());
        Expr computed = analysis.statement() instanceof Command.Call
                ? analysis.programs().computedArgument()
                : null;
        return start(
                computed == null ? plan(analysis, visible) : byArgument(computed, analysis, visible), analysis, layout);
    }

    /** Has MySQL work out a procedure's key first. */
    private Plan byArgument(Expr argument, Analysis analysis, Layout layout) throws SQLException {
        String variable = "shard_router_argument";
        Bindings bindings = new Bindings(tokens, parameters, new PlannerView(session), layout);
        try {
            runInside(Lexer.lex(
                    Planner.selecting(List.of(argument), tokens, parameters).sql() + " LIMIT 1 INTO @" + variable,
                    tokens.mode()));
            long hash = NotLoaded.loading(() -> analysis.programs().hashOfComputed(variable, bindings));
            return new Plan.Route(analysis, bindings, layout.shards().shardOf(hash), OptionalLong.of(hash));
        } finally {
            session.variables.set(UserVariables.key(variable), null);
            warnings = new Warnings();
        }
    }

    /** A transaction whose snapshots are older than a cut-over goes on reading the replaced shards, which are kept. */
    private Layout asInSnapshots(Analysis analysis, Layout current) {
        Transaction open = session.transaction();
        ShardMap old = open == null ? null : open.reads().wholeMap();
        if (open == null || old == null || old == current.shards()) {
            return current;
        }
        if (open.wroteOutside(old)) {
            open.reads().coverWhole(null);
            return current;
        }
        Traits traits = analysis.traits();
        boolean plainRead = analysis.statement() instanceof Query && !traits.lockingRead() && !traits.sideEffects();
        return plainRead ? new Layout(current.schema(), old, current.home()) : current;
    }

    private Plan plan(Analysis analysis, Layout layout) throws SQLException {
        List<SummedView.Need> needs = SummedView.needs(analysis, tokens, parameters);
        PlannerView facts =
                new PlannerView(session, needs.isEmpty() ? Map.of() : ShardFigures.measure(needs, layout, this));
        Bindings bindings = new Bindings(tokens, parameters, facts, layout);
        return session.holdings.loading(() -> Planner.plan(analysis, bindings));
    }

    public Reply start(Plan plan, Analysis analysis, Layout layout) throws SQLException {
        session.cost.beforeSending(
                tokens, parameters, plan, analysis, layout.shards().shards().size());
        Requirements needs = session.holdings.loading(() -> RequirementRules.of(session, analysis, tokens));
        if (beginsTransaction(plan, needs) && TransactionHold.stands(session.cluster.catalog())) {
            session.holdings.requireWorker();
            TransactionHold.outwait(session.cluster.catalog(), session.links::cancelled);
        }
        if (renewsSnapshots(analysis, needs)) {
            return attempt();
        }
        if (analysis.statement() instanceof Write && !beginWrite(layout)) {
            session.holdings.requireWorker();
            return attempt();
        }
        if (analysis.traits().namedLocks()) {
            session.namedLocks.expect(plan, analysis, tokens, parameters);
        }
        if (plan instanceof Plan.Route route) {
            return new ForwardedStatement(this, route, needs);
        }
        IdBlocks ids = session.cluster.ids();
        if (plan instanceof Plan.Numbered numbered) {
            IdUse use = ids.use(numbered.table(), session.links::checkCancelled);
            session.links.useIds(use);
            return new ForwardedStatement(this, session.holdings.loading(() -> Writes.number(numbered, use)), needs);
        }
        return new SpreadStatement(this, analysis, layout, needs)
                .run(scope -> plan instanceof Plan.SpreadWrite write
                        ? Rows.of(Writes.run(write, scope, ids))
                        : Executor.run(plan, scope));
    }

    /** True if the transaction's snapshots were older than a table, and have been taken anew. It must then start again. */
    public boolean renewsSnapshots(Analysis analysis, Requirements needs) throws SQLException {
        Transaction open = needs.transaction();
        Catalog catalog = session.cluster.catalog();
        if (open == null) {
            return false;
        }
        ReplacedTables replaced = catalog.replacedTables();
        boolean readsCopy = needs.readsSnapshot()
                && replaced.anyAfter(open.oldestSnapshot())
                && replaced.anyAfter(open.oldestSnapshot(), session.holdings.loading(analysis::usedNames));
        if (!readsCopy && !open.reads().areOutdated()) {
            return false;
        }
        session.holdings.requireWorker();
        Requirements read = RequirementRules.plainRead(session, open);
        Layout layout = catalog.layout();
        session.cluster.uses(layout);
        new StatementTransaction(
                        session.holdings, retries, read, layout, new Destinations(session.holdings, read), null)
                .renewSnapshots();
        return true;
    }

    /** Has changes of the schema wait for this attempt. False if one has come since it was planned, so that it must start again. */
    public boolean beginWrite(Layout planned) throws SQLException {
        RunningWrites writes = session.cluster.catalog().writes();
        if (!writes.isInformed()) {
            session.holdings.requireWorker();
            writes.awaitInformed();
        }
        RunningWrites.Write write = writes.begin(planned.schema());
        session.links.countWrite(write);
        return write != null;
    }

    private boolean beginsTransaction(Plan plan, Requirements needs) {
        Transaction open = needs.transaction();
        return (open == null
                        ? plan instanceof Plan.SpreadWrite
                        : !open.readOnly() && open.branches().isEmpty())
                && !session.tableLocks.holdsAny();
    }

    /** Runs a statement without rows, such as {@code SELECT … INTO}, as a step of this one. Blocks. */
    public Outcome runInside(Tokens inner) throws SQLException {
        Reply reply = new Execution(session, services, inner, Parameters.NONE, this).run();
        while (reply instanceof Forward forward) {
            Outcome outcome;
            try {
                outcome = forward.connect().execute(forward.sql());
            } catch (SQLException e) {
                reply = forward.recover(e, false);
                continue;
            }
            return forward.finish(outcome, -1);
        }
        return reply instanceof Reply.Done done ? done.outcome() : Outcome.NONE;
    }

    /** Runs another statement in this one's place. Blocks. */
    public Reply runInstead(String sql) throws SQLException {
        return runInstead(Lexer.lex(sql, tokens.mode()), Parameters.NONE);
    }

    public Reply runInstead(Tokens other, Parameters values) throws SQLException {
        return new Execution(session, services, other, values).attempt();
    }

    public Describer describer() {
        return new Describer(session, services.caches().analyses());
    }

    public Reply done() {
        return new Reply.Done(succeeded(Outcome.NONE, -1));
    }

    /**
     * Ends the statement, and gives what to tell the client.
     *
     * @param foundRows -1 if there was no result set
     */
    public Outcome succeeded(Outcome outcome, long foundRows) {
        if (expanded != null) {
            warnings.reword(expanded.expansion()::asThroughView);
            if (expanded.expansion().hidesId()) {
                session.variables.lastInsertId = earlierInsertId;
            }
        }
        if (outer != null) {
            outer.warnings.addAll(warnings);
            session.leaveTables();
            return outcome;
        }
        if (foundRows >= 0) {
            session.foundRows = foundRows;
        }
        services.slowLog().ended(this, false);
        end(foundRows >= 0 ? -1 : outcome.affectedRows());
        return outcome.warnings() == warnings.count() ? outcome : outcome.withWarnings(warnings.count());
    }

    private SQLException failed(SQLException error) {
        SQLException visible =
                session.cluster.names().error(GroupErrors.explain(CutOverGate.explain(error, session.holdings)));
        if (expanded != null) {
            visible = expanded.expansion().asThroughView(visible);
        }
        if (outer == null) {
            warnings.add(new Warning("Error", visible.getErrorCode(), String.valueOf(visible.getMessage())));
            services.slowLog().ended(this, true);
            session.cluster.meters().failed(visible);
            generatedIds = SessionState.NO_IDS;
            end(-1);
        } else {
            session.leaveTables();
        }
        return visible;
    }

    private void end(long rowCount) {
        session.warnings = warnings;
        session.rowCount = rowCount;
        session.generatedIds = generatedIds;
        session.leaveTables();
        session.links.statementEnded();
        session.memory.statementEnded();
    }
}
