package io.shardrouter.session.command;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.ddl.KeySwitch;
import io.shardrouter.ddl.SchemaChanges;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Warning;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.schema.Layout;
import io.shardrouter.session.KillHandler;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.CommandRunner;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableName;
import java.sql.SQLException;

/** Sends each statement that has no plan to the class that runs it. Thread-safe. */
public final class CommandDispatcher implements CommandRunner {

    private final SchemaChanges schemaChanges;
    private final CheckedSettings checkedSettings = new CheckedSettings();

    public CommandDispatcher(SchemaChanges schemaChanges) {
        this.schemaChanges = schemaChanges;
    }

    /** A {@code SET} finds out only while it runs, since most are known from an earlier time. */
    @Override
    public boolean needsWorker(Statement statement, SessionState session) {
        if (statement instanceof Command.Begin begin) {
            return TransactionCommands.needsWorker(begin, session);
        } else if (statement instanceof Command.End end) {
            return TransactionCommands.needsWorker(end, session);
        }
        return !(statement instanceof Command.SetVariables
                || statement instanceof Command.SetTransaction
                || (statement instanceof Command.Use && session.databases == null));
    }

    @Override
    public Reply run(Execution execution, Analysis analysis, Layout layout) throws SQLException {
        SessionState session = execution.session;
        Statement statement = analysis.statement();
        if (statement instanceof Command.Begin begin) {
            return new TransactionCommands(execution).begin(begin);
        } else if (statement instanceof Command.End end) {
            return new TransactionCommands(execution).end(end);
        } else if (statement instanceof Command.Savepoint savepoint) {
            return new TransactionCommands(execution).savepoint(savepoint);
        } else if (statement instanceof Command.SetTransaction set) {
            return new SetStatement(execution, checkedSettings).run(set);
        } else if (statement instanceof Command.SetVariables set) {
            return new SetStatement(execution, checkedSettings).run(set);
        } else if (statement instanceof Command.Use use) {
            session.use(use.database().text());
            return execution.done();
        } else if (statement instanceof Ddl ddl
                && session.tableLocks.switchesKeys(ddl, execution.tokens)
                && KeySwitch.noteOf(ddl, execution.tokens, session.cluster.catalog()) == null) {
            return switchKeys(execution, ddl, layout);
        } else if (statement instanceof Ddl ddl) {
            return new SchemaStatement(execution, ddl, layout).run(schemaChanges);
        } else if (statement instanceof Command.Show show) {
            return new ShowStatement(execution, analysis, layout).show(show);
        } else if (statement instanceof Command.Describe describe) {
            return new ShowStatement(execution, analysis, layout).describe(describe);
        } else if (statement instanceof Command.ShowWarnings show) {
            return new ShowStatement(execution, analysis, layout).warnings(show);
        } else if (statement instanceof Command.Kill kill) {
            return kill(execution, kill);
        } else if (statement instanceof Command.UnlockTables) {
            if (session.tableLocks.isActive()) {
                session.tableLocks.commitAndRelease();
            }
            return execution.done();
        } else if (statement instanceof Command.LockTables lock) {
            new LockStatement(session, layout).run(lock, execution.tokens);
            return execution.done();
        } else if (statement instanceof Command.Checksum checksum) {
            return new ChecksumStatement(execution, checksum, layout).run(analysis);
        } else if (statement instanceof Command.LoadData load) {
            return new LoadStatement(execution, load, layout).run();
        } else if (statement instanceof Command.Unsupported named && named.kind() == Command.Unsupported.Kind.PREPARE) {
            return new PrepareStatement(execution).run();
        } else if (statement instanceof Command.Unsupported && createsOwnDatabaseIfAbsent(execution.tokens, layout)) {
            String message = "Can't create database '%s'; database exists"
                    .formatted(layout.schema().database());
            execution.warnings.add(new Warning("Note", ErrorCode.DATABASE_EXISTS.number(), message));
            return new Reply.Done(execution.succeeded(new Outcome(1, 0, 1, "", null), -1));
        } else if (statement instanceof Command.Unsupported named
                && named.kind() == Command.Unsupported.Kind.DATABASE
                && session.databases != null) {
            return new DatabaseStatement(execution, session.databases).run();
        }
        Command.Unsupported unsupported = (Command.Unsupported) statement;
        throw Refusal.of(unsupported.words() + " does not run through the router. " + remedy(unsupported.kind()));
    }

    /** For a table of home whose engine heeds it. MySQL then holds up SHOW CREATE TABLE, which id sequences need. */
    private static Reply switchKeys(Execution execution, Ddl ddl, Layout layout) throws SQLException {
        SessionState session = execution.session;
        TableName table = ddl.tables().get(0).table();
        Access.requireOwn(table.schema(), layout.schema());
        session.holdings.commitFirst();
        Link link = session.links.reservedOrBorrow(
                session.holdings.admittedToPrimary(session.cluster.homeSet()).server(), session.variables.settings());
        try {
            Outcome outcome = link.execute(execution.tokens.sql());
            execution.warnings.addAll(Warnings.fetch(link, outcome));
            return new Reply.Done(execution.succeeded(outcome, -1));
        } finally {
            session.links.release(link);
        }
    }

    /** Dumps and drivers send this. */
    private static boolean createsOwnDatabaseIfAbsent(Tokens tokens, Layout layout) {
        return tokens.is(0, "CREATE")
                && (tokens.is(1, "DATABASE") || tokens.is(1, "SCHEMA"))
                && tokens.is(2, "IF")
                && tokens.count() > 5
                && layout.schema().isDatabase(tokens.name(5));
    }

    private static String remedy(Command.Unsupported.Kind kind) {
        return switch (kind) {
            case ACCOUNT -> "The proxy's users are set in proxy.users; for MySQL's own, connect to each server.";
            case XA -> "Use an ordinary transaction: it commits atomically on all shards.";

            case HANDLER -> "Use SELECT with ORDER BY and LIMIT.";
            case DATABASE ->
                "The router makes its database itself, from the setting database. A proxy user with create-databases may create others.";
            case REPLICATION, FLUSH, ADMINISTRATION, PREPARE, OTHER ->
                "Connect to the MySQL server that it is meant for.";
        };
    }

    private static Reply kill(Execution execution, Command.Kill kill) throws SQLException {
        SessionState session = execution.session;
        KillHandler handler = session.killHandler;
        if (handler == null) {
            throw Refusal.of("KILL works only through the proxy. Use Statement.cancel() or Connection.abort().");
        }
        if (kill.id().unwrapped() instanceof Expr.Call call && call.name().equals("CONNECTION_ID")) {
            handler.kill(session.client.connectionId(), kill.queryOnly());
        } else if (execution.tokens.value(kill.id(), execution.parameters) instanceof Value.Int id) {
            handler.kill(id.value(), kill.queryOnly());
        } else {
            throw Refusal.of("KILL takes no expression through the router. Give the connection's id as a number.");
        }
        session.links.checkCancelled();
        return execution.done();
    }
}
