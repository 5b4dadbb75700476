package io.shardrouter.engine;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.NamedDatabases;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CreatedDatabases;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.session.DatabaseAccess;
import io.shardrouter.session.Describable;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Describer;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Takes one session to the database that each statement is for. The session is in one database at a time, whose router
 * plans its statements and whose connections it borrows; while it holds any of those, it cannot leave. {@code USE} only
 * chooses the default, and the next statement moves.
 */
final class DatabaseVisits implements DatabaseAccess {
    private final SessionState session;
    private final Databases databases;
    private final Consumer<Router> onMove;

    private volatile Router here;
    private volatile String selected;
    private List<String> names = List.of();
    private boolean closed;

    DatabaseVisits(SessionState session, Databases databases, Consumer<Router> onMove) {
        this.session = session;
        this.databases = databases;
        this.onMove = onMove;
        this.here = databases.configured();
        this.selected = nameHere();
    }

    Router here() {
        return here;
    }

    /** If so, a statement that has a cached analysis here can start at once. */
    boolean isIn(String database) {
        return nameHere().equals(database);
    }

    @Override
    public String selected() {
        return selected;
    }

    @Override
    public boolean isConfigured(String name) {
        return databases.configured().catalog().layout().schema().isDatabase(name);
    }

    @Override
    public List<String> names() {
        return names;
    }

    @Override
    public void use(String name) throws SQLException {
        if (name.isEmpty()) {
            throw ErrorCode.NO_DATABASE.error("No database selected");
        }
        Router router = require(server().fold(name));
        selected = router.settings().database();
        if (holding() == null) {
            moveTo(router);
        } else {
            databases.leave(router);
        }
    }

    @Override
    public boolean create(String name, String options) throws SQLException {
        String problem = Settings.problemWithDatabase(name);
        if (problem != null) {
            throw ErrorCode.WRONG_DB_NAME.error("Incorrect database name '%s'. %s".formatted(name, problem));
        }
        return databases.create(server().fold(name), options, session.links::cancelled);
    }

    @Override
    public long drop(String name) throws SQLException {
        if (Settings.problemWithDatabase(name) != null) {
            throw CreatedDatabases.notOurs(name);
        }
        String folded = server().fold(name);
        long tables = databases.drop(folded, session.links::cancelled);
        if (tables >= 0 && folded.equals(selected)) {
            selected = "";
        }
        return tables;
    }

    @Override
    public ServerDefaults defaultsOf(String name) throws SQLException {
        Router router = require(server().fold(name));
        databases.leave(router);
        return router.catalog().layout().schema().defaults();
    }

    @Override
    public Reply run(Tokens tokens, Parameters parameters, String defaultDatabase) throws SQLException {
        Tokens fitted = goFor(tokens, parameters, defaultDatabase, true);
        return new Execution(session, here.services(), fitted, parameters).attempt();
    }

    @Override
    public @Nullable Describable describable(Tokens tokens) throws SQLException {
        Tokens fitted = goFor(tokens, Parameters.NONE, selected, false);
        return new Describer(session, here.services().caches().analyses()).describable(fitted);
    }

    synchronized void close() {
        if (!closed) {
            closed = true;
            databases.leave(here);
        }
    }

    /** Gives the statement as it is to run there. */
    private Tokens goFor(Tokens tokens, Parameters parameters, String defaultDatabase, boolean runs)
            throws SQLException {
        leaveIfDropped(tokens);
        names = List.of();
        Statement statement = isIn(defaultDatabase) && isKnownHere(tokens) ? null : parse(tokens);
        if (statement == null) {
            return tokens;
        }
        NamedDatabases named = new NamedDatabases(statement, server());
        if (named.readsSystemViews()) {
            names = databases.names();
        }
        Set<String> wanted = new LinkedHashSet<>(named.qualifiers());
        if (named.hasUnqualified()) {
            if (defaultDatabase.isEmpty()) {
                throw ErrorCode.NO_DATABASE.error("No database selected");
            }
            wanted.add(server().fold(defaultDatabase));
        }
        // The analysis refuses what cannot be a database of the router, such as a shard.
        wanted.removeIf(name -> Settings.problemWithDatabase(name) != null);
        if (wanted.size() > 1) {
            throw Refusal.of(
                    "A statement cannot use several databases through the router, and this one names %s. Use one statement for each."
                            .formatted(wanted.stream().map(Quote::name).collect(Collectors.joining(" and "))));
        }
        if (!wanted.isEmpty()) {
            visit(wanted.iterator().next(), runs && commitsFirst(statement));
        } else if (holding() == null) {
            String best = Objects.requireNonNullElse(askedAbout(statement, tokens, parameters), defaultDatabase);
            Router router = best.isEmpty() ? null : databases.enter(best, session.links::cancelled);
            moveTo(router != null ? router : databases.configured());
        }
        return isIn(defaultDatabase)
                ? tokens
                : named.withDatabaseCallsAs(defaultDatabase.isEmpty() ? null : defaultDatabase, tokens);
    }

    /** The one database that a query of information_schema has as a value, since only its router knows its shards. */
    private @Nullable String askedAbout(Statement statement, Tokens tokens, Parameters parameters) {
        if (names.isEmpty() || tokens.parameterCount() != parameters.count()) {
            return null;
        }
        List<String> mentioned = Nodes.all(statement, Expr.class).stream()
                .filter(expr -> expr instanceof Expr.Literal || expr instanceof Expr.Marker)
                .map(expr ->
                        tokens.value(expr, parameters) instanceof Value.Text text ? server().fold(text.value()) : "")
                .filter(names::contains)
                .distinct()
                .toList();
        return mentioned.size() == 1 ? mentioned.get(0) : null;
    }

    /** The analysis of a query or write refuses the names of other databases. */
    private boolean isKnownHere(Tokens tokens) {
        Analysis known = here.services()
                .caches()
                .analyses()
                .cached(tokens, here.catalog().layout().schema());
        return known != null
                && !known.rewrites().readsSystemViews()
                && (known.statement() instanceof Query || known.statement() instanceof Write);
    }

    /** Null for what running it will refuse, or finds empty. */
    private @Nullable Statement parse(Tokens tokens) throws SQLException {
        session.cost.beforeParsing(tokens);
        try {
            return Parser.parse(tokens);
        } catch (Refusal unreadable) {
            return null;
        }
    }

    private boolean commitsFirst(Statement statement) {
        return !session.isReadOnly()
                && ((statement instanceof Ddl ddl && !ddl.temporary()) || statement instanceof Command.LockTables);
    }

    private void visit(String name, boolean commitFirst) throws SQLException {
        if (name.equals(server().fold(nameHere()))) {
            return;
        }
        Router router = require(name);
        try {
            if (commitFirst && !session.holdings.reserves() && !session.tableLocks.isActive()) {
                session.holdings.commitFirst();
            }
            String held = holding();
            if (held != null) {
                throw Refusal.of(
                        "This statement is for %s, but the session has %s in %s. End that first, or use another connection."
                                .formatted(Quote.name(name), held, Quote.name(nameHere())));
            }
        } catch (SQLException | RuntimeException e) {
            databases.leave(router);
            throw e;
        }
        moveTo(router);
    }

    /** What keeps the session where it is; null if nothing does. */
    private @Nullable String holding() {
        Transaction open = session.transaction();
        if (open != null && !open.isBlank()) {
            return "an open transaction";
        } else if (session.tableLocks.isActive() || session.tableLocks.holdsAny()) {
            return "table locks";
        }
        return session.holdings.reserves() ? "temporary tables or named locks" : null;
    }

    /** Its connections have been closed, and the client must not go on in the belief that it has what they held. */
    private void leaveIfDropped(Tokens next) throws SQLException {
        Catalog catalog = here.catalog();
        if (here == databases.configured()) {
            return;
        }
        try {
            var unused = catalog.awaitCurrent();
        } catch (SQLException e) {
            if (!catalog.hasStopped()) {
                throw e;
            }
        }
        if (!catalog.hasStopped()) {
            return;
        }
        String held = holding();
        if (held != null) {
            session.dropHoldings();
        }
        moveTo(databases.configured());
        if (held != null && !(next.is(0, "ROLLBACK") && next.count() == 1)) {
            throw ErrorCode.UNKNOWN_SCHEMA.error(
                    "%s The session had %s there, and has lost that; this statement did not run."
                            .formatted(String.join(" ", catalog.problems()), held));
        }
    }

    private Router require(String name) throws SQLException {
        Router router =
                Settings.problemWithDatabase(name) != null ? null : databases.enter(name, session.links::cancelled);
        if (router == null) {
            throw ErrorCode.UNKNOWN_SCHEMA.error("Unknown database '%s'".formatted(name));
        }
        return router;
    }

    /** Takes over from {@link Databases#enter}. */
    private synchronized void moveTo(Router router) {
        databases.leave(closed ? router : here);
        if (router != here) {
            here = router;
            session.moveTo(router.cluster());
            onMove.accept(router);
        }
    }

    private String nameHere() {
        return here.settings().database();
    }

    private ServerDefaults server() {
        return databases.configured().catalog().layout().schema().defaults();
    }
}
