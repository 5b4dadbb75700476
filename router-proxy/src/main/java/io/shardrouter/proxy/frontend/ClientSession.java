package io.shardrouter.proxy.frontend;

import io.shardrouter.config.Settings.User;
import io.shardrouter.engine.Session;
import io.shardrouter.memory.Account;
import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.proxy.backend.Borrower;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.session.Client;
import io.shardrouter.session.ProcessList;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A logged-in client: its session, and the ways in which a command moves between threads and ends. */
final class ClientSession {
    /** Longer commands are decoded, lexed and encoded by a worker, so that they do not hold up a loop's other clients. */
    static final int LARGE = 32 * 1024;

    /** A step of a command. Unless it throws, it either ends the command or arranges the next step. */
    interface Step {
        void run() throws SQLException;
    }

    final Services services;
    final ClientConnection connection;
    final Responder out;
    final String user;
    final int capabilities;
    final Borrower borrower;
    final Session session;
    final PreparedStatements statements;
    private final boolean createsDatabases;

    private volatile boolean interrupted;

    // For SHOW PROCESSLIST.
    private volatile @Nullable String running;
    private volatile long since = System.nanoTime();

    ClientSession(Services services, ClientConnection connection, Responder out, User account, int capabilities) {
        this.services = services;
        this.connection = connection;
        this.out = out;
        this.user = account.name();
        this.capabilities = capabilities;
        Account memory = services.router().memory().newAccount();
        this.borrower = services.pools().borrower(connection.loop(), memory);
        boolean foundRows = (capabilities & Capability.FOUND_ROWS) != 0;
        Client client =
                new Client(connection.id(), user + "@" + connection.host(), account.readOnly(), foundRows, false);
        this.session = services.router().openSession(borrower, client, memory);
        this.statements = new PreparedStatements(services, memory);
        this.createsDatabases = account.createDatabases();
        if (createsDatabases) {
            session.reach(services.databases(), borrower::serve);
        }
        session.onKill((id, queryOnly) -> services.clients().kill(this, id, queryOnly));
        session.onProcessList(() -> services.clients().processesOf(user));
        session.onLocalFile(new FileTransfer(this));
    }

    /** For text that may be long. Blocks. */
    Tokens lex(String sql) throws SQLException {
        Work memory = session.memory().work();
        Tokens tokens = Lexer.lex(sql, session.sqlMode(), memory::require);
        memory.shrinkTo(tokens.heapBytes());
        return tokens;
    }

    /** The rest of a command that may be long. Blocks. */
    String text(Payload in) throws SQLException {
        return connection.memory().text(in, session.settings().clientCharset());
    }

    /** Null once it has ended. */
    void runs(@Nullable String statement) {
        running = statement;
        since = System.nanoTime();
    }

    /** Any thread may call it. */
    ProcessList.Entry process() {
        long began = since;
        return new ProcessList.Entry(
                connection.id(),
                user,
                connection.address(),
                session.database(),
                Duration.ofNanos(System.nanoTime() - began),
                running);
    }

    void beginCommand() {
        if (interrupted) {
            interrupted = false;
        }
    }

    /** Stops the running command wherever it is. Any thread may call it. */
    void interrupt() {
        interrupted = true;
        session.cancel();
        borrower.interrupt();
    }

    void checkInterrupted() throws SQLException {
        if (interrupted) {
            throw Errors.interrupted();
        }
    }

    /** Runs the step on this thread. What it throws ends the command. */
    void attempt(Step step) {
        try {
            step.run();
        } catch (SQLException | RuntimeException | Error e) {
            fail(e);
        }
    }

    void onWorker(Step step) {
        services.workers().run(() -> attempt(step), borrower.holdsLinks() || session.hasTurn());
    }

    void end() {
        runs(null);
        connection.commandEnded();
    }

    void fail(Throwable failure) {
        if (ClientErrors.endsConnection(failure)) {
            connection.closeAfterCommand();
        }
        try {
            out.packets().dropUnfinished();
            out.error(ClientErrors.toError(failure));
        } catch (RuntimeException | OutOfMemoryError unwritable) {
            connection.close();
        }
        end();
    }

    void close() {
        statements.closeAll();
        session.close();
    }

    List<Column> withLogicalSchemas(List<Column> physical) {
        return physical.stream()
                .map(column -> column.withOrigin(session.logicalSchema(column.schema()), column.originalTable()))
                .toList();
    }

    /** Chooses the default database, and ends the command with that outcome. */
    void use(String database, Runnable onFailure) {
        Step step = () -> {
            try {
                session.use(database);
            } catch (SQLException | RuntimeException e) {
                onFailure.run();
                throw e;
            }
            out.ok(Outcome.NONE, 0);
            end();
        };
        if (createsDatabases) {
            onWorker(step);
        } else {
            attempt(step);
        }
    }
}
