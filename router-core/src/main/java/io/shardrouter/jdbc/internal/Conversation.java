package io.shardrouter.jdbc.internal;

import com.mysql.cj.jdbc.exceptions.MySQLStatementCancelledException;
import com.mysql.cj.jdbc.exceptions.MySQLTimeoutException;
import io.shardrouter.engine.Session;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.session.Forward;
import io.shardrouter.session.Reply;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a session one statement at a time, reads its replies, and interrupts them.
 *
 * <p>The lock is held while the session is in use. The monitor guards which call is the current one, so that a late
 * cancel cannot hit the next; it is never held while waiting.
 */
final class Conversation {
    private final Library library;
    private final Session session;
    private final ReentrantLock lock = new ReentrantLock();
    private final List<StreamedRows> parked = new ArrayList<>();
    private volatile @Nullable StreamedRows stream;
    private ReadRequirement scope = ReadRequirement.NONE;
    private long selectLimit;
    private boolean sessionClosed;

    private @Nullable Object current;
    private @Nullable Object caller;
    private volatile @Nullable Supplier<SQLException> interruption;
    private volatile @Nullable JdbcLink forwarding;
    private volatile boolean closed;
    private volatile int networkTimeoutMillis;

    /** Uses the session. */
    interface Work<T> {
        T run() throws SQLException;
    }

    Conversation(Library library, Session session) {
        this.library = library;
        this.session = session;
        // The application reads a stream when it likes.
        session.sendsRowsTo(() -> isStreaming() ? Long.MAX_VALUE : 0);
    }

    /** Runs work that {@link #cancel} and the timeout (0 for none) interrupt. */
    <T> T call(Object by, long timeoutMillis, Work<T> work) throws SQLException {
        lock.lock();
        Future<?> timer = null;
        try {
            prepareSession();
            Object call = begin(by);
            if (timeoutMillis > 0) {
                timer = Daemons.after(timeoutMillis, () -> interrupt(call, MySQLTimeoutException::new));
            }
            return work.run();
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        } finally {
            if (timer != null) {
                timer.cancel(false);
            }
            if (stream == null) {
                end();
            }
            lock.unlock();
        }
    }

    /**
     * Runs one statement, inside {@link #call}.
     *
     * @param maxRows of each result; the rest are dropped
     */
    List<Fetched> exchange(Tokens tokens, long maxRows, boolean streaming) throws SQLException {
        int limit = networkTimeoutMillis;
        Future<?> timer = limit == 0 ? null : Daemons.after(limit, () -> abort(Daemons::inBackground));
        try {
            checkInterrupted();
            List<Fetched> results = fetch(session.execute(tokens, Parameters.NONE), maxRows, streaming);
            // An interrupted SLEEP() or GET_LOCK() gives a row, not an error. A write that succeeded must say so.
            if (results.get(results.size() - 1) instanceof Fetched.Buffered) {
                checkInterrupted();
            }
            return results;
        } catch (SQLException e) {
            throw explained(e);
        } finally {
            if (timer != null) {
                timer.cancel(false);
            }
        }
    }

    /** Has the servers stop after this many rows (0 for all), as Connector/J does. Inside {@link #call}. */
    void limitRows(long limit) throws SQLException {
        if (limit != selectLimit) {
            exchange(session.lex("SET sql_select_limit = " + (limit == 0 ? "DEFAULT" : limit)), 0, false);
            selectLimit = limit;
        }
    }

    /** Whether the session is busy with rows that the application has yet to read. */
    boolean isStreaming() {
        return stream != null;
    }

    void streamEnded() {
        stream = null;
        end();
    }

    void parkedRowsClosed(StreamedRows rows) {
        parked.remove(rows);
    }

    /** Whether the current call was cancelled or has timed out. */
    boolean isInterrupted() {
        return interruption != null;
    }

    synchronized void cancel(Object by) {
        if (caller == by && current != null) {
            interrupt(current, MySQLStatementCancelledException::new);
        }
    }

    int networkTimeoutMillis() {
        return networkTimeoutMillis;
    }

    void setNetworkTimeoutMillis(int millis) {
        networkTimeoutMillis = millis;
    }

    boolean isClosed() {
        return closed || library.backend().isClosed();
    }

    /** Never blocks. */
    void abort(Executor executor) {
        closed = true;
        session.abandon();
        synchronized (this) {
            if (current != null) {
                interrupt(current, Conversation::aborted);
            }
        }
        JdbcLink link = forwarding;
        if (link != null) {
            link.sever();
        }
        executor.execute(this::close);
    }

    /** Waits for a statement that another thread runs. */
    void close() {
        closed = true;
        lock.lock();
        try {
            if (stream != null) {
                stream.close();
            }
            while (!parked.isEmpty()) {
                parked.remove(parked.size() - 1).close();
            }
            if (!sessionClosed) {
                sessionClosed = true;
                session.close();
            }
        } finally {
            lock.unlock();
        }
    }

    private List<Fetched> fetch(Reply first, long maxRows, boolean streaming) throws SQLException {
        Reply reply = first;
        while (reply instanceof Forward forward) {
            List<Fetched> results = new ArrayList<>(1);
            Outcome outcome = Outcome.NONE;
            long rowsSent = -1;
            try {
                JdbcLink link = (JdbcLink) forward.connect();
                forwarding = link;
                checkInterrupted();
                WireRows rows = link.sendForAllResults(forward.sql());
                if (isInterrupted()) {
                    link.cancel();
                }
                if (streaming && !rows.columns().isEmpty()) {
                    return open(new ForwardedRows(forward, link, rows), maxRows);
                }
                for (; rows != null; rows = rows.following()) {
                    if (!rows.columns().isEmpty()) {
                        Fetched.Buffered kept = buffer(rows, maxRows, forward.origins());
                        results.add(kept);
                        rowsSent = kept.rows().size();
                        rows.drain();
                    } else {
                        rowsSent = -1;
                    }
                    outcome = rows.outcome();
                }
            } catch (SQLException e) {
                reply = forward.recover(e, false);
                continue;
            } catch (RuntimeException | Error e) {
                abandon(forward, e);
                throw e;
            }
            outcome = forward.finish(outcome, rowsSent);
            if (rowsSent < 0) {
                results.add(new Fetched.Count(outcome));
            }
            return results;
        }
        if (reply instanceof Reply.Done done) {
            return List.of(new Fetched.Count(done.outcome()));
        }
        return read(((Reply.Result) reply).rows(), maxRows, streaming);
    }

    private List<Fetched> read(Rows rows, long maxRows, boolean streaming) throws SQLException {
        try {
            if (rows.columns().isEmpty()) {
                return List.of(new Fetched.Count(rows.drain()));
            }
            return streaming ? open(rows, maxRows) : List.of(buffer(rows, maxRows, List.of()));
        } finally {
            if (stream == null) {
                rows.close();
            }
        }
    }

    private static Fetched.Buffered buffer(Rows rows, long maxRows, List<Column> origins) throws SQLException {
        List<byte[][]> kept = new ArrayList<>();
        for (byte[][] row = rows.next(); row != null && kept.size() < maxRows; row = rows.next()) {
            kept.add(row);
        }
        return new Fetched.Buffered(Column.withOrigins(rows.columns(), origins), kept);
    }

    /** For a failure of our own, such as a result that does not fit the heap: the link is in an unknown state. */
    private void abandon(Forward forward, Throwable failure) {
        JdbcLink link = forwarding;
        if (link != null) {
            link.sever();
        }
        try {
            forward.recover(Errors.connectionLost(forward.server(), null), true);
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    private List<Fetched> open(Rows rows, long maxRows) throws SQLException {
        stream = new StreamedRows(this, lock, rows, maxRows);
        return List.of(new Fetched.Streaming(stream));
    }

    private void prepareSession() throws SQLException {
        if (isClosed()) {
            throw JdbcErrors.connectionClosed();
        }
        if (library.isClosing() && !session.inTransaction()) {
            throw JdbcErrors.dataSourceClosed();
        }
        StreamedRows inTheWay = stream;
        if (inTheWay != null
                && inTheWay.park(library.router().settings().limits().maxSpool(), session.memory())) {
            parked.add(inTheWay);
        }
        ReadRequirement wanted = ReadRequirement.current();
        if (!wanted.equals(scope)) {
            session.consistency(wanted.consistency());
            session.presentToken(wanted.token().text());
            scope = wanted;
        }
    }

    private synchronized Object begin(Object by) throws SQLException {
        // Again, since an abort that came meanwhile found no call to interrupt.
        if (closed) {
            throw JdbcErrors.connectionClosed();
        }
        interruption = null;
        caller = by;
        current = new Object();
        return current;
    }

    private synchronized void end() {
        current = null;
        caller = null;
        forwarding = null;
    }

    private synchronized void interrupt(Object call, Supplier<SQLException> reason) {
        if (current == call) {
            interruption = reason;
            session.cancel();
        }
    }

    void checkInterrupted() throws SQLException {
        if (isInterrupted()) {
            throw Errors.interrupted();
        }
    }

    /** Any other error that coincides with an interruption is kept: it may say that a transaction was lost. */
    SQLException explained(SQLException error) {
        Supplier<SQLException> reason = interruption;
        if (reason == null || !(closed || ErrorCode.INTERRUPTED.is(error))) {
            return JdbcErrors.asDriver(error);
        }
        return reason.get();
    }

    private static SQLException aborted() {
        return new SQLNonTransientConnectionException(
                "The connection was aborted, or its network timeout passed. The statement may or may not have run.",
                "08S01");
    }
}
