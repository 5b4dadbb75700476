package io.shardrouter.transaction;

import io.shardrouter.catalog.OutdatedWrite;
import io.shardrouter.catalog.RunningWrites;
import io.shardrouter.catalog.TableUse;
import io.shardrouter.config.Server;
import io.shardrouter.mysql.Backend;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Turn;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Patience;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The links that one session holds. Other threads cancel or abandon them, so giving one back and reaching for it share a
 * lock: nobody touches a link that has a new borrower.
 */
public final class Links {
    private final Backend backend;
    private final List<Link> held = new ArrayList<>(2);
    private final List<Link> tainted = new ArrayList<>(0);
    /** They hold write locks on tables, which therefore no other link can use. */
    private final List<Link> locking = new ArrayList<>(0);

    private final Patience patience = new Patience();
    private final TableUse tableUse = new TableUse();
    private final Turns turns;
    private volatile Receiver receiver = () -> 0;
    /** The server whose turn or link the statement last asked for. */
    private volatile @Nullable Server wanted;
    /** How often {@link #look} has found the statement as it is. */
    private int looks;

    private @Nullable IdUse ids;
    private volatile RunningWrites.@Nullable Write write;
    private boolean closed;
    private boolean running;
    private boolean repeatable;
    private boolean committing;
    private volatile boolean cancelled;

    /** Holds what MySQL ties to a connection, such as temporary tables and named locks, until the session ends. */
    private @Nullable Link reserved;

    /**
     * What a running statement holds.
     *
     * @param links the server of each
     * @param looks how many times in a row it has been seen with these
     * @param mayWaitForLocks false for a plain read
     */
    public record Holding(
            List<Server> links,
            List<Turns.Taken> turns,
            @Nullable Server wanted,
            int looks,
            boolean mayWaitForLocks) {}

    public Links(Backend backend, Function<Server, Capacity> capacities) {
        this.backend = backend;
        this.turns = new Turns(capacities);
    }

    public Receiver receiver() {
        return receiver;
    }

    public void receiver(Receiver client) {
        receiver = client;
    }

    public Backend backend() {
        return backend;
    }

    public TableUse tableUse() {
        return tableUse;
    }

    public Patience patience() {
        return patience;
    }

    public Link borrow(Server server, SessionSettings settings) throws SQLException {
        checkCancelled();
        wanted = server;
        Link link = add(backend.borrow(server, settings));
        if (cancelled) {
            // The cancel came during the wait, and found nothing to stop.
            release(link);
            throw Errors.interrupted();
        }
        return confirmed(link);
    }

    public @Nullable Link tryBorrow(Server server, SessionSettings settings) throws SQLException {
        Link link = backend.tryBorrow(server, settings);
        return link == null ? null : confirmed(add(link));
    }

    private Link confirmed(Link borrowed) throws SQLException {
        RunningWrites.Write running = write;
        try {
            if (running != null) {
                running.confirm();
            }
            return borrowed;
        } catch (SQLException e) {
            release(borrowed);
            throw e;
        }
    }

    /** For a link that did not come from {@link #borrow}, before the statement is sent on it. Never blocks. */
    public void requireCurrentWrite() throws OutdatedWrite {
        RunningWrites.Write running = write;
        if (running != null) {
            running.requireCurrent();
        }
    }

    /** The reserved link if it is to this server, or else a borrowed one. */
    public Link reservedOrBorrow(Server server, SessionSettings settings) throws SQLException {
        Link link = reserved(server);
        if (link == null) {
            return borrow(server, settings);
        }
        link.apply(settings);
        return link;
    }

    public synchronized Link add(Link link) {
        if (closed) {
            link.discard();
        } else {
            held.add(link);
            looks = 0;
        }
        return link;
    }

    /** False once the link has been given back or discarded. */
    public synchronized boolean holds(Link link) {
        return held.contains(link);
    }

    public synchronized void release(Link link) {
        if (isKept(link)) {
            return;
        }
        if (tainted.contains(link)) {
            discard(link);
        } else if (held.remove(link)) {
            link.release();
        }
    }

    /** For a borrowed link that is fit for others once it has run these statements. Nobody waits for them. */
    public synchronized void releaseAfter(List<String> cleanUp, Link link) {
        if (cleanUp.isEmpty() || tainted.contains(link)) {
            release(link);
        } else if (held.remove(link)) {
            cleanUp.subList(0, cleanUp.size() - 1).forEach(link::defer);
            link.releaseAfter(cleanUp.get(cleanUp.size() - 1));
        }
    }

    /** The link may have state that we cannot see, so nobody else gets it. */
    public synchronized void taint(Link link) {
        if (held.contains(link) && !tainted.contains(link)) {
            tainted.add(link);
        }
    }

    public synchronized void discard(Link link) {
        if (link == reserved) {
            reserved = null;
        }
        tainted.remove(link);
        locking.remove(link);
        if (held.remove(link)) {
            link.discard();
        }
    }

    /** Gives back a link that is outside any transaction, after a statement failed on it. */
    public void releaseAfter(SQLException error, Link link) {
        if (ErrorKind.CONNECTION_FAILURE.covers(error)) {
            discard(link);
        } else {
            release(link);
        }
    }

    public synchronized void reserve(Link link) {
        reserved = link;
    }

    /** The link stays held until whoever is using it gives it back. */
    public synchronized void unreserve() {
        reserved = null;
    }

    public synchronized @Nullable Link reserved() {
        return reserved;
    }

    /** The link that the session keeps to this server, for table locks or else as {@link #reserved()}. */
    public synchronized @Nullable Link reserved(Server server) {
        for (Link link : locking) {
            if (link.server().equals(server)) {
                return link;
            }
        }
        return reserved != null && reserved.server().equals(server) ? reserved : null;
    }

    /** Until {@link #unlocked}, these links stay with the session and run its statements. */
    public synchronized void locked(List<Link> holders) {
        holders.stream().filter(held::contains).forEach(locking::add);
    }

    public synchronized void unlocked() {
        locking.clear();
    }

    synchronized boolean locksTables() {
        return !locking.isEmpty();
    }

    private boolean isKept(Link link) {
        return link == reserved || locking.contains(link);
    }

    public synchronized void discardAll() {
        held.forEach(Link::discard);
        held.clear();
        tainted.clear();
        locking.clear();
        reserved = null;
        turns.keepOnly(held);
    }

    /** Cancels what runs and rolls back what is open, but lets a commit that has begun come to its end. */
    public synchronized void close() {
        closed = true;
        tableUse.close();
        useIds(null);
        countWrite(null);
        if (!committing) {
            cancel();
            discardAll();
        }
    }

    public synchronized boolean hasTurn() {
        return !turns.isEmpty();
    }

    /** Takes the turn that the purpose needs, until the statement ends or the link is given back. Never blocks. */
    public boolean tryTurn(Capacity at, Turn purpose) {
        Turn turn = lacking(at, purpose);
        return turn == null || (at.tryEnter(turn) && took(at, turn));
    }

    /** Like {@link #tryTurn}, but waits. False if the server stopped answering meanwhile. */
    public boolean awaitTurn(Member member, Turn purpose) throws SQLException {
        Capacity at = member.capacity();
        Turn turn = lacking(at, purpose);
        if (turn == null || (at.enter(turn, () -> cancelled || !member.isHealthy()) && took(at, turn))) {
            return true;
        }
        checkCancelled();
        return false;
    }

    private synchronized @Nullable Turn lacking(Capacity at, Turn purpose) {
        wanted = at.server();
        return turns.lacking(at, purpose);
    }

    private synchronized boolean took(Capacity at, Turn turn) {
        if (closed) {
            at.leave(turn);
        } else {
            turns.add(at, turn);
        }
        return true;
    }

    /** Null unless a statement is running, and holds something. Any thread may call it. */
    public synchronized @Nullable Holding look() {
        return !running || (held.isEmpty() && turns.isEmpty())
                ? null
                : new Holding(held.stream().map(Link::server).toList(), turns.all(), wanted, ++looks, !repeatable);
    }

    /** Makes the statement fail now, if it waits for a server that is down and is not committing. For any thread. */
    public synchronized boolean giveUpOn(Predicate<Server> down) {
        List<Link> lost = held.stream().filter(link -> down.test(link.server())).toList();
        Server asked = wanted;
        boolean waits = patience.isWaiting() || !lost.isEmpty() || (asked != null && down.test(asked));
        if (!running || committing || !waits) {
            return false;
        }
        boolean first = patience.spend();
        lost.forEach(this::discard);
        if (asked != null && down.test(asked)) {
            backend.stopWaiting();
        }
        return first;
    }

    public synchronized void statementBegan() {
        running = true;
        looks = 0;
        patience.renew();
    }

    /** Says that the running statement may lose its links, since it can be run again elsewhere. */
    public synchronized void statementIsRepeatable() {
        repeatable = true;
    }

    /** The client is getting rows, so a slow server is better than none. */
    public synchronized void statementHasAnswered() {
        repeatable = false;
    }

    /** From here on the statement cannot be cancelled: interrupting a commit could only obscure its outcome. */
    public synchronized void statementCommits() {
        committing = true;
    }

    /** For a commit that is only the first step of its statement. */
    public synchronized void statementGoesOn() {
        committing = false;
    }

    /** Keeps it open until the statement ends, in place of any other. */
    public synchronized void useIds(@Nullable IdUse use) {
        if (ids != null) {
            ids.close();
        }
        ids = use;
        if (closed && use != null) {
            useIds(null);
        }
    }

    /** Keeps it open until the statement ends, in place of any other. */
    public synchronized void countWrite(RunningWrites.@Nullable Write running) {
        RunningWrites.Write before = write;
        if (before != null) {
            before.close();
        }
        write = running;
        if (closed && running != null) {
            countWrite(null);
        }
    }

    public synchronized void statementEnded() {
        useIds(null);
        countWrite(null);
        running = false;
        repeatable = false;
        committing = false;
        cancelled = false;
        if (wanted != null) {
            wanted = null;
        }
        if (closed) {
            discardAll();
        } else {
            turns.keepOnly(held);
        }
    }

    public synchronized void cancel() {
        if (running && !committing) {
            cancelled = true;
            held.forEach(Link::cancel);
        }
    }

    public boolean cancelled() {
        return cancelled;
    }

    public void checkCancelled() throws SQLException {
        if (cancelled) {
            throw Errors.interrupted();
        }
    }

    /** Makes a repeatable statement fail now instead of waiting for a server that has stalled. */
    public synchronized void abandon(Server server) {
        if (repeatable) {
            for (Link link : List.copyOf(held)) {
                if (!isKept(link) && link.server().equals(server)) {
                    discard(link);
                }
            }
        }
    }
}
