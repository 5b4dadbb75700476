package io.shardrouter.session;

import io.shardrouter.catalog.TableUse;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.execute.route.ClientHoldings;
import io.shardrouter.execute.route.ClusterView;
import io.shardrouter.memory.Account;
import io.shardrouter.memory.Kept;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Token;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one client's statements leave for the next. */
public final class SessionState {
    public static final long[] NO_IDS = {};
    /** In characters. Drivers set about a tenth of this. */
    private static final int SMALL_VARIABLES = 4096;

    public final Sessions sessions;

    public final Client client;
    public final ClientHoldings holdings;
    public final Links links;
    public final TableUse tableUse;
    public final Account memory;
    public final StatementCost cost;

    public final NamedLocks namedLocks = new NamedLocks(this);
    public final TableLocks tableLocks = new TableLocks(this);
    public final NamedStatements namedStatements;

    /** Of the database that the session is in. */
    public ClusterView cluster;

    /** Null unless its user may create databases. */
    public @Nullable DatabaseAccess databases;

    public SessionSettings loginSettings;
    public Variables variables;
    public Warnings warnings = new Warnings();
    public long rowCount = -1;
    public long foundRows;
    public long[] generatedIds = NO_IDS;
    public Token scopedToken = Token.NONE;

    public @Nullable Consistency scopedConsistency;

    public @Nullable KillHandler killHandler;

    public @Nullable ProcessList processList;

    public @Nullable LocalFiles localFiles;

    /** The file of the running {@code LOAD DATA}. */
    public @Nullable Upload upload;

    /** Cancels work that does not run on {@link #links}. */
    public volatile @Nullable Runnable onCancel;

    public volatile boolean closed;

    /** Whether the client has gone away, though its statement may still run. */
    public volatile boolean abandoned;

    private final Kept variableMemory;

    SessionState(Sessions sessions, ClusterView cluster, Client client, Links links, Account memory) {
        this.memory = memory;
        this.variableMemory = memory.kept();
        this.cost = new StatementCost(this);
        this.namedStatements = new NamedStatements(memory.kept());
        this.sessions = sessions;
        this.cluster = cluster;
        this.holdings = new ClientHoldings(cluster, links, memory);
        this.client = client;
        this.links = links;
        this.tableUse = links.tableUse();
        this.loginSettings = SessionSettings.DEFAULT.withFoundRows(client.foundRows());
        this.variables = newVariables();
    }

    public @Nullable Transaction transaction() {
        return holdings.transaction();
    }

    /** Takes no connection yet. {@code readOnly} is null where the session's variables decide. */
    public Transaction begin(@Nullable Boolean readOnly) {
        boolean only = client.readOnly() || (readOnly != null ? readOnly : nextIsReadOnly());
        Transaction begun = holdings.begin(only, variables.nextIsolation);
        variables.nextIsolation = null;
        variables.nextReadOnly = null;
        return begun;
    }

    /** Whether a statement that came now would be refused a write. */
    public boolean isReadOnly() {
        Transaction open = transaction();
        return open != null ? open.readOnly() : client.readOnly() || nextIsReadOnly();
    }

    public SQLException readOnlyError() {
        String message = client.readOnly()
                ? "Cannot execute statement: this user is read-only. Log in as one who may write."
                : "Cannot execute statement in a READ ONLY transaction.";
        return ErrorCode.READ_ONLY_TRANSACTION.error(message);
    }

    private boolean nextIsReadOnly() {
        return variables.nextReadOnly != null ? variables.nextReadOnly : variables.readOnly;
    }

    /** Lets the kept link go back to its pool after this statement or transaction, if nothing lives on it any more. */
    public void unreserveIfUnused() {
        if (!holdings.mayHaveTemporaryTables() && !namedLocks.mayHoldAny()) {
            links.unreserve();
            forgetReservation();
        }
    }

    private void forgetReservation() {
        holdings.forgetReservation();
        namedLocks.forget();
    }

    /** One MySQL would have hung up; a client must not go on in the belief that it holds its locks. */
    public void requireReservation() throws SQLException {
        Link link = links.reserved();
        Member primary = cluster.homeSet().primary();
        if (link != null && (primary == null || primary.server().equals(link.server()))) {
            return;
        }
        String loss = "the connection that held this session's temporary tables and named locks was lost.";
        holdings.requireWorker();
        Transaction open = transaction();
        if (open != null) {
            open.doom(loss);
        }
        if (link != null) {
            links.discard(link);
        }
        forgetReservation();
        throw ErrorCode.CONNECTION_LOST.statementError("The statement did not run: " + loss + " Make them again.");
    }

    /** The default database; empty if the session has dropped it. */
    public String database() {
        return databases != null ? databases.selected() : cluster.settings().database();
    }

    public void moveTo(ClusterView other) {
        cluster = other;
        holdings.moveTo(other);
    }

    /** Blocks if it has {@link #databases}. */
    public void use(String name) throws SQLException {
        if (databases != null) {
            databases.use(name);
            return;
        }
        Schema schema = cluster.catalog().layout().schema();
        if (!schema.isDatabase(name)) {
            String message = "Unknown database '%s'. This router serves only '%s'.";
            throw ErrorCode.UNKNOWN_SCHEMA.error(message.formatted(name, schema.database()));
        }
    }

    /** Refuses a client character set in which we could not tell where a string ends. */
    public void requireReadable(String charset) {
        if (ClientCharset.named(charset) == null) {
            throw Refusal.of("The router cannot read statements in %s. Connect with utf8mb4.".formatted(charset));
        }
    }

    public Token token() throws SQLException {
        return cluster.position().union(presentedToken());
    }

    public List<Warning> visibleWarnings() {
        return warnings.list().stream()
                .map(it -> it.withMessage(cluster.names().message(it.message())))
                .toList();
    }

    /** Call it before the session gets these variables. Throws if there is no room for them. */
    public void makeRoomFor(Variables changed) throws SQLException {
        long weight = changed.settings().weight();
        long bytes = weight > SMALL_VARIABLES ? weight : 0;
        variableMemory.add(bytes - variableMemory.bytes());
        variableMemory.shrinkTo(bytes);
    }

    /** A null literal is NULL. */
    public void setUserVariable(String key, @Nullable String literal) throws SQLException {
        Variables changed = variables.copy();
        changed.set(key, literal);
        makeRoomFor(changed);
        variables.set(key, literal);
    }

    long variableBytes() {
        return variableMemory.bytes();
    }

    public void resetVariables() {
        variableMemory.release();
        variables = newVariables();
    }

    /** Rolls back, and gives up temporary tables and all locks. */
    public void dropHoldings() {
        holdings.discardAll();
        forgetReservation();
        tableLocks.forget();
        leaveTables();
    }

    /** At a statement's end: its tables stay in use only for a transaction or table locks. */
    public void leaveTables() {
        Transaction open = transaction();
        tableUse.statementEnded(
                tableLocks.holdsAny() ? tableLocks : open == null || open.isDoomed() ? null : open,
                tableLocks.lapsesAt());
    }

    public void reset() {
        dropHoldings();
        namedStatements.clear();
        warnings = new Warnings();
        rowCount = 0;
        foundRows = 0;
        generatedIds = NO_IDS;
        resetVariables();
    }

    private Variables newVariables() {
        return sessions.newVariables(loginSettings);
    }

    /** What its reads must see, besides this router's writes. */
    public Token presentedToken() {
        return variables.token.union(scopedToken);
    }
}
