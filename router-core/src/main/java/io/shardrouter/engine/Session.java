package io.shardrouter.engine;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.session.Describable;
import io.shardrouter.session.KillHandler;
import io.shardrouter.session.LocalFiles;
import io.shardrouter.session.ProcessList;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Describer;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.StatementServices;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.topology.Token;
import io.shardrouter.transaction.Receiver;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client of the database. It runs one statement at a time, though each step may be on another thread. Only {@link
 * #cancel} and {@link #close} may be called while a statement runs.
 */
public final class Session implements AutoCloseable {
    private final SessionState state;
    private final StatementServices services;
    private @Nullable DatabaseVisits visits;

    Session(SessionState state, StatementServices services) {
        this.state = state;
        this.services = services;
    }

    /** Lets it create and use further databases. {@code onMove} must have its pools lend that router's connections from then on. */
    public void reach(Databases databases, Consumer<Router> onMove) {
        visits = new DatabaseVisits(state, databases, onMove);
        state.databases = visits;
    }

    /** The default database; empty if the session has dropped it. Any thread may ask. */
    public String database() {
        return state.database();
    }

    /** The name under which the client knows a schema in the running statement's answer. */
    public String logicalSchema(String physical) {
        return state.cluster.names().schema(physical);
    }

    public Tokens lex(String sql) {
        return Lexer.lex(sql, sqlMode());
    }

    /** What the front end holds for this session is paid from here too. */
    public Account memory() {
        return state.memory;
    }

    public SqlMode sqlMode() {
        return state.variables.lexing();
    }

    public SessionSettings settings() {
        return state.variables.settings();
    }

    /**
     * Never blocks and never throws. Null means that nothing has happened, and that {@link #execute} is needed.
     *
     * @param preparedIn the {@link #database} of that time, for a prepared statement
     */
    public @Nullable Reply tryExecute(Tokens tokens, Parameters parameters, @Nullable String preparedIn) {
        if (visits != null && !visits.isIn(preparedIn != null ? preparedIn : visits.selected())) {
            return null;
        }
        state.links.statementBegan();
        Reply reply = new Execution(state, services(), tokens, parameters).tryRun();
        if (reply == null) {
            state.links.statementEnded();
        }
        return reply;
    }

    /** Blocks. */
    public Reply execute(Tokens tokens, Parameters parameters) throws SQLException {
        return execute(tokens, parameters, null);
    }

    /** Blocks. */
    public Reply execute(Tokens tokens, Parameters parameters, @Nullable String preparedIn) throws SQLException {
        state.links.statementBegan();
        Execution execution = new Execution(state, services(), tokens, parameters);
        DatabaseVisits databases = visits;
        return databases == null
                ? execution.run()
                : execution.orFail(() ->
                        databases.run(tokens, parameters, preparedIn != null ? preparedIn : databases.selected()));
    }

    private StatementServices services() {
        return visits == null ? services : visits.here().services();
    }

    /** Null if only running the statement tells its columns. Blocks. */
    public @Nullable Describable describable(Tokens tokens) throws SQLException {
        try {
            return visits != null
                    ? visits.describable(tokens)
                    : new Describer(state, services.caches().analyses()).describable(tokens);
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        } finally {
            state.cost.release();
        }
    }

    /** A server that has home's tables as they are now: a primary, or a current replica in its absence. Blocks. */
    public Server home() throws SQLException {
        return new Describer(state, services.caches().analyses()).server();
    }

    /** As a login chooses them. Never blocks. */
    public void setCharset(String charset, String collation) throws SQLException {
        try {
            state.requireReadable(charset);
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        }
        state.loginSettings = state.loginSettings
                .with("character_set_client", Quote.text(charset))
                .with("character_set_results", Quote.text(charset))
                .with("collation_connection", Quote.text(collation));
        state.resetVariables();
    }

    /** As a login may ask, after {@link #setCharset}. As in MySQL, it lasts until a {@link #reset}. Never blocks. */
    public void ignoreSpace() {
        state.variables.addIgnoreSpace();
    }

    /** Before the first statement. Never blocks. */
    public void enableAutocommit() {
        state.variables.autocommit = true;
    }

    /** Blocks only if it {@linkplain #reach reaches} further databases. */
    public void use(String database) throws SQLException {
        state.use(database);
    }

    public boolean autocommit() {
        return state.variables.autocommit;
    }

    public boolean inTransaction() {
        return state.transaction() != null;
    }

    /** Whether it has been let in to a pool, so that others may be waiting for it although it has no link yet. */
    public boolean hasTurn() {
        return state.links.hasTurn();
    }

    /** {@code @@transaction_read_only}. */
    public boolean readOnly() {
        return state.variables.readOnly;
    }

    public boolean readOnlyTransaction() {
        Transaction open = state.transaction();
        return open != null && open.readOnly();
    }

    public int warningCount() {
        return state.warnings.count();
    }

    /** Those of the last statement. */
    public List<Warning> warnings() {
        return state.visibleWarnings();
    }

    /** The ids that the router made for the last statement's rows; empty if MySQL made them, or nobody. */
    public long[] generatedIds() {
        return state.generatedIds;
    }

    /** Overrides {@code @@shard_router_consistency}, until called with null. A statement's hint still prevails. */
    public void consistency(@Nullable Consistency level) {
        state.scopedConsistency = level;
    }

    /** A position that holds every write which this router has acknowledged, for another process. May block. */
    public String token() throws SQLException {
        return state.token().text();
    }

    /**
     * Makes reads see all that a token holds, besides {@code @@shard_router_token}, until called with another or with
     * the empty text. Throws {@link IllegalArgumentException} for what is no token.
     */
    public void presentToken(String token) {
        state.scopedToken = Token.parse(token);
    }

    public void sendsRowsTo(Receiver receiver) {
        state.links.receiver(receiver);
    }

    /** {@code @@net_write_timeout}: for how long its client may read nothing. Any thread may ask. */
    public Duration writeTimeout() {
        return state.variables.writeTimeout();
    }

    public void onKill(KillHandler handler) {
        state.killHandler = handler;
    }

    public void onProcessList(ProcessList list) {
        state.processList = list;
    }

    /** Without it, {@code LOAD DATA LOCAL} reads from the folder on this host that the settings permit. */
    public void onLocalFile(LocalFiles files) {
        state.localFiles = files;
    }

    /** Interrupts the running statement, if there is one, on every server. Never blocks. */
    public void cancel() {
        state.links.cancel();
        state.memory.interrupt();
        Runnable other = state.onCancel;
        if (other != null) {
            other.run();
        }
    }

    /** Says that the client has gone away, so that a {@link #cancel} after this leaves a job that it waits for running. */
    public void abandon() {
        state.abandoned = true;
    }

    /** Rolls back, and returns to the state after login. Never blocks. */
    public void reset() {
        state.reset();
    }

    /** Cancels what runs and rolls back what is open. Never blocks. */
    @Override
    public void close() {
        state.closed = true;
        cancel();
        state.links.close();
        state.memory.close();
        state.sessions.closed(state);
        if (visits != null) {
            visits.close();
        }
    }
}
