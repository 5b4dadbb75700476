package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Traits;
import io.shardrouter.config.Settings;
import io.shardrouter.execute.Executor;
import io.shardrouter.execute.OneRowRead;
import io.shardrouter.execute.Rounds;
import io.shardrouter.execute.Scope;
import io.shardrouter.execute.StatementReport;
import io.shardrouter.execute.legs.LegScope;
import io.shardrouter.execute.legs.TableLockWait;
import io.shardrouter.execute.route.ReadAgain;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Write;
import io.shardrouter.transaction.Transaction;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt at a statement that the executor runs: starts it, ends it, or has it tried again. Blocks. */
public final class SpreadStatement {
    private final Execution execution;
    private final SessionState session;
    private final Layout layout;
    private final Requirements needs;
    private final Traits traits;
    private final StatementReport report;
    private final LegScope scope;

    public interface Work {
        Rows run(Scope scope) throws SQLException;
    }

    public SpreadStatement(Execution execution, Analysis analysis, Layout layout, Requirements asked) {
        this.execution = execution;
        this.session = execution.session;
        this.layout = layout;
        this.needs = mayReadBesideTransaction(asked) ? asked.besideTransaction() : asked;
        this.traits = analysis.traits();
        if (!(analysis.statement() instanceof Command.Explain)) {
            analysis.programs().requireDivisible(traits);
        }
        boolean writes = analysis.statement() instanceof Write;
        this.report = new StatementReport(execution.warnings, writes);
        SessionSettings unlimited = needs.settings().with("sql_select_limit", null);
        if (needs.transaction() == null
                && (writes ? execution.retries.caution().hasDisagreed() : needs.readsSnapshot())) {
            // Under READ COMMITTED no snapshot is kept. A write whose reads have met a commit now locks their rows.
            unlimited = unlimited.with("transaction_isolation", null);
        }
        SessionSettings settings =
                traits.readsClock() || (writes && mayReadClockUnasked()) ? withOneClock(unlimited) : unlimited;
        SessionEffects effects = SessionEffects.of(session, analysis.traits(), needs, false);
        this.scope = new LegScope(
                session.holdings,
                needs,
                execution.retries,
                layout,
                settings,
                effects,
                report,
                execution.services.caches(),
                execution.describer(),
                traits,
                execution.tokens.optimizerHints());
        execution.locations = scope.transaction().locations();
    }

    /** Under READ COMMITTED a branch cannot keep a snapshot, and is needed only to show what it has written. */
    private boolean mayReadBesideTransaction(Requirements asked) {
        Transaction open = asked.transaction();
        return open != null
                && asked.use() == Requirements.Use.READ
                && asked.consistency() != Settings.Consistency.EVENTUAL
                && session.variables.isolation(open).equals("READ COMMITTED")
                && !open.writtenGroups().overlaps(asked.footprint().read())
                && !session.holdings.reserves()
                && !session.tableLocks.holdsAny()
                && !execution.retries.caution().needsOneLink();
    }

    /** Through a column's default, or something whose definition the router does not read. Copies take no chances. */
    private boolean mayReadClockUnasked() {
        return needs.programs() != null
                || traits.storedFunctions()
                || !traits.unknownTables().isEmpty()
                || traits.written().stream().anyMatch(table -> table.placement() != Placement.SHARDED)
                || Stream.concat(traits.written().stream(), traits.read().stream())
                        .anyMatch(table -> table.isView()
                                || table.columns().stream()
                                        .anyMatch(column -> column.defaultIsExpression()
                                                || column.onUpdate()
                                                || column.dataType().equals("timestamp")));
    }

    private static SessionSettings withOneClock(SessionSettings settings) {
        if (settings.get("timestamp") != null) {
            return settings;
        }
        Instant now = Instant.now();
        return settings.with(
                "timestamp",
                BigDecimal.valueOf(now.getEpochSecond() * 1_000_000 + now.getNano() / 1000, 6)
                        .toPlainString());
    }

    public Reply run(Work work) throws SQLException {
        Rows rows = null;
        try {
            if (needs.use() == Requirements.Use.READ && session.transaction() == null) {
                session.links.statementIsRepeatable();
            }
            rows = work.run(scope);
            rows = scope.settle(rows);
            if (!rows.columns().isEmpty()) {
                return new Reply.Result(new ResultRows(execution, this, rows));
            }
            Outcome outcome = rows.drain();
            rows.close();
            return new Reply.Done(succeed(outcome, -1));
        } catch (SQLException e) {
            fail(rows);
            if (mayRepeat(e)) {
                return execution.attempt();
            }
            throw e;
        } catch (RuntimeException | Error e) {
            fail(rows);
            throw e;
        }
    }

    /** For an event loop, where it throws before anything is sent if it would have to wait. */
    Reply send(Operator tree, Bindings bindings) throws SQLException {
        if (session.transaction() == null) {
            session.links.statementIsRepeatable();
        }
        Rows rows = Executor.open(tree, bindings, scope);
        return new PendingQuery(execution, this, () -> rows);
    }

    /** The same for a query by a unique value; null, with nothing sent, if it needs a worker. */
    @Nullable
    Reply sendByValue(Plan.Spread query) throws SQLException {
        session.links.statementIsRepeatable();
        Rounds rounds = OneRowRead.start(query, scope);
        return rounds == null ? null : new PendingQuery(execution, this, rounds);
    }

    Rows settle(Rows rows) throws SQLException {
        return scope.settle(rows);
    }

    /** The client is about to get rows. */
    void answered() throws SQLException {
        scope.answered();
        session.links.statementHasAnswered();
    }

    void whenAnswered(Consumer<Boolean> complete) {
        scope.whenAnswered(complete);
    }

    private boolean mayRepeat(SQLException error) throws SQLException {
        Transaction transaction = needs.transaction();
        boolean asked = error instanceof ReadAgain again && again.claim();
        if (needs.use() == Requirements.Use.SIDE_EFFECT && (scope.hasRead() || !asked)) {
            return false;
        }
        if (asked) {
            return transaction == null || !(transaction.isOver() || transaction.isDoomed());
        }
        // A dead connection shows only in the first statement, with which the transaction's opening travels.
        boolean lostNothing = transaction == null
                || (transaction.isDoomed() && scope.transaction().isFirstOfClients());
        if (lostNothing
                && ErrorKind.SERVER_FAILURE.covers(error)
                && scope.transaction().usedAnyServer()
                && execution.retries.elsewhere(error)) {
            scope.transaction().recheckServers();
            if (transaction != null) {
                transaction.revive();
            }
            return true;
        }
        if (transaction != null && (transaction.isOver() || transaction.isDoomed())) {
            return false;
        }
        if (scope.isRestartable() && ErrorCode.DEADLOCK.is(error) && execution.retries.afterDeadlock()) {
            return true;
        }
        if (transaction == null && ErrorCode.DEADLOCK.is(error)) {
            return !session.tableLocks.holdsAny()
                    && session.transaction() == null
                    && TableLockWait.waitedFor(session.holdings, session.variables.settings(), traits, layout);
        }
        return execution.retries.withNewLayout(error, layout);
    }

    /**
     * Ends the statement. If this throws, the caller must still {@link #fail} it.
     *
     * @param rowsSent -1 if there was no result set
     */
    Outcome succeed(Outcome outcome, long rowsSent) throws SQLException {
        scope.finish();
        execution.tier = report.tier();
        execution.generatedIds = Objects.requireNonNullElse(report.generatedIds(), SessionState.NO_IDS);
        report.lastInsertId().ifPresent(id -> session.variables.lastInsertId = id);
        session.cluster.meters().spread(execution.tier, System.nanoTime() - execution.startedAt);
        execution.services.counts().spread(execution.tier, execution.tokens, System.nanoTime() - execution.startedAt);
        return execution.succeeded(outcome, report.foundRowsAfter(rowsSent));
    }

    void fail(@Nullable Rows rows) {
        execution.tier = report.tier();
        scope.abort(rows);
    }

    /** The client wants no more rows. */
    void stopEarly() {
        scope.stopEarly();
    }
}
