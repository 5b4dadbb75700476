package io.shardrouter.session.command;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.ddl.UnfinishedTables;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Planner;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Describer;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.PlannerView;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * {@code CREATE TABLE … SELECT}, as the client's own statements: a table with the columns that home gives the query, an
 * {@code INSERT … SELECT}, and a rename to the name that was asked for. So the catalog is not locked while rows are
 * copied, and that name never stands for a part of them. Blocks.
 */
final class CreateSelectStatement {
    private static final String SAMPLE = "_router_sample";
    private static final Duration LONGEST_COPY = Duration.ofDays(7);
    private static final int MOST_SECONDS_WAITED = 60;

    private final Execution execution;
    private final SessionState session;
    private final Ddl ddl;
    private final Layout layout;
    private final CreateSelectText text;

    CreateSelectStatement(Execution execution, Ddl ddl, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.ddl = ddl;
        this.layout = layout;
        this.text = new CreateSelectText(ddl, execution.tokens);
    }

    /** False for a temporary table that home can make and fill alone. */
    boolean concerned() throws SQLException {
        if (!ddl.temporary()) {
            return true;
        }
        Analysis query = execution.describer().analyze(text.query()).analysis();
        return query.pins().length > 0
                || !query.viewsToExpand().isEmpty()
                || query.traits().sideEffects()
                || query.traits().storedFunctions()
                || !query.traits().assignedVariables().isEmpty();
    }

    Reply run() throws SQLException {
        Access.requireOwn(ddl.tables().get(0).table().schema(), layout.schema());
        if (!ddl.temporary()) {
            session.holdings.commitFirst();
        }
        List<CreateSelectText.Element> columns = columns();
        return new Reply.Done(execution.succeeded(ddl.temporary() ? temporary(columns) : lasting(columns), -1));
    }

    private List<CreateSelectText.Element> columns() throws SQLException {
        Tokens empty = text.emptyQuery();
        Describer.Analyzed query = execution.describer().analyze(empty);
        if (!query.analysis().viewsToExpand().isEmpty()) {
            // It bounds what home is asked to expand.
            var unused = execution.views().expand(query, empty);
        }
        String create = text.createSample(
                SAMPLE,
                Planner.describable(
                        query.analysis(),
                        new Bindings(empty, Parameters.NONE, new PlannerView(session), query.layout())));
        SessionSettings settings = session.variables.settings();
        Link link = session.links.reservedOrBorrow(
                session.holdings.admittedToPrimary(session.cluster.homeSet()).server(), settings);
        try {
            link.execute(create);
            try {
                link.apply(SessionSettings.DEFAULT
                        .withFoundRows(settings.foundRows())
                        .with("sql_mode", "''")
                        .with("time_zone", settings.get("time_zone")));
                return text.columnsOf(new String(
                        link.query("SHOW CREATE TABLE " + SAMPLE).toList().get(0)[1], StandardCharsets.UTF_8));
            } finally {
                link.execute("DROP TEMPORARY TABLE " + SAMPLE);
            }
        } catch (SQLException e) {
            session.links.taint(link);
            throw e;
        } finally {
            session.links.release(link);
        }
    }

    private Outcome temporary(List<CreateSelectText.Element> columns) throws SQLException {
        if (session.holdings
                .temporaryTables()
                .containsKey(layout.schema().defaults().fold(text.table()))) {
            return exists();
        }
        step(text.create(text.table(), true, columns));
        return orDrop(
                "DROP TEMPORARY TABLE " + Quote.name(text.table()), () -> step(text.insert(text.table(), columns)));
    }

    private Outcome lasting(List<CreateSelectText.Element> columns) throws SQLException {
        String unfinished = UnfinishedTables.nameFor(text.table(), layout.schema());
        String drop = "DROP TABLE IF EXISTS " + Quote.name(unfinished);
        UnaryOperator<String> reworded = message -> message.replace(unfinished, text.table());
        try (Connection lock = lock(unfinished)) {
            Schema schema = session.cluster.reload().schema();
            if (schema.loadTable(text.table()) != null) {
                return exists();
            }
            if (schema.loadTable(unfinished) != null) {
                // Its maker would still have the lock, had it not died.
                step(drop);
            }
            step(text.create(unfinished, false, columns));
            return orDrop(drop, () -> {
                Outcome filled = fill(text.insert(unfinished, columns));
                if (!lock.isValid(MOST_SECONDS_WAITED)) {
                    // The table might be another statement's by now.
                    throw ErrorCode.CONNECTION_LOST.statementError(
                            "The table was not made, since home's primary was lost meanwhile. Try again.");
                }
                step("RENAME TABLE " + Quote.name(unfinished) + " TO " + Quote.name(text.table()));
                return filled;
            });
        } catch (SQLException e) {
            if (ErrorCode.TABLE_EXISTS.is(e)) {
                return exists();
            }
            String message = String.valueOf(e.getMessage());
            throw !message.contains(unfinished)
                    ? e
                    : Errors.of(e.getErrorCode(), String.valueOf(e.getSQLState()), reworded.apply(message));
        } finally {
            execution.warnings.reword(warning -> warning.withMessage(reworded.apply(warning.message())));
        }
    }

    /** Lets one statement at a time, of any router, make a table of this name. */
    private Connection lock(String unfinished) throws SQLException {
        for (int second = 0; second < MOST_SECONDS_WAITED; second++) {
            session.links.checkCancelled();
            Connection lock = session.cluster.catalog().lockOn(layout.home().replicaSet(), unfinished, LONGEST_COPY);
            if (lock != null) {
                return lock;
            }
        }
        throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                "Another statement is still filling a table %s. Try again when it has ended.".formatted(text.table()));
    }

    private Outcome fill(String insert) throws SQLException {
        boolean autocommit = session.variables.autocommit;
        session.variables.autocommit = true;
        try {
            return step(insert);
        } finally {
            session.variables.autocommit = autocommit;
            // The next change of tables would wait for this write.
            session.links.countWrite(null);
            session.links.useIds(null);
        }
    }

    private Outcome orDrop(String drop, NotLoaded.Work<Outcome> work) throws SQLException {
        try {
            return work.get();
        } catch (SQLException | RuntimeException e) {
            // A KILL must not stop this too.
            session.links.statementEnded();
            session.links.statementBegan();
            try {
                step(drop);
            } catch (SQLException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    private Outcome exists() throws SQLException {
        String message = "Table '%s' already exists".formatted(text.table());
        if (!text.ifNotExists()) {
            throw ErrorCode.TABLE_EXISTS.error(message);
        }
        execution.warnings.add(new Warning("Note", ErrorCode.TABLE_EXISTS.number(), message));
        return Outcome.NONE;
    }

    private Outcome step(String sql) throws SQLException {
        return execution.runInside(Lexer.lex(sql, execution.tokens.mode()));
    }
}
