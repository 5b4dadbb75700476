package io.shardrouter.proxy.backend;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Promise;
import io.shardrouter.backend.Errors;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one server, for all event loops.
 *
 * <p>{@code size} counts those that are open or being opened, and never passes the limit. A place is freed only when
 * its channel has closed. Nobody waits while a connection is idle or a place is free. Waiters are served in order of
 * arrival, except that one on the connection's own loop may go first a bounded number of times. The monitor guards all
 * state, and no callback runs under it. A client waits for one connection at a time, which bounds the queue.
 */
final class Pool {
    private static final int MAX_PASSED_OVER = 32;

    /** A connection that serves only other loops is replaced, so that connections follow the load. */
    private static final int MAX_FOREIGN_LOANS = 500;

    private static final int MAX_IDLE_SWEEPS = 10;

    final Server server;
    final Killer killer;

    private final Settings.Pool limits;
    private final Connector connector;
    private final EventLoop timerLoop;
    private final IdleConnections idle = new IdleConnections();
    private final Set<ServerConnection> open = new HashSet<>();
    private final Set<Promise<ServerConnection>> opening = new HashSet<>();
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private int size;
    private boolean timerSet;
    private boolean closed;

    Pool(Server server, Settings.Pool limits, Connector connector, EventLoop timerLoop) {
        this.server = server;
        this.limits = limits;
        this.connector = connector;
        this.timerLoop = timerLoop;
        this.killer = new Killer(connector, timerLoop, limits.connectTimeout());
    }

    /** An idle connection, if taking one is the best that the pool can do for this borrower. */
    synchronized @Nullable ServerConnection poll(EventLoop loop, SessionSettings settings) {
        ServerConnection connection = idle.take(loop, settings, size < limits.maxSize());
        return connection == null ? null : lend(connection, loop);
    }

    /** Returns false, and calls nothing, if the waiter would have to queue and {@code mayQueue} is not set. */
    boolean request(Waiter waiter, boolean mayQueue) {
        ServerConnection found;
        ServerConnection misfit = null;
        boolean stopped;
        boolean grow = false;
        synchronized (this) {
            stopped = closed;
            found = stopped ? null : poll(waiter.loop, waiter.settings);
            if (found == null && !stopped) {
                grow = size < limits.maxSize();
                if (grow) {
                    size++;
                } else {
                    // Any that is idle logged in the other way; closing it frees a place.
                    misfit = idle.takeOldest();
                    if (misfit == null && !mayQueue) {
                        return false;
                    }
                    enqueue(waiter);
                }
            }
        }
        if (stopped) {
            waiter.failed(Errors.unreachable(server, "the proxy is stopping", null));
        } else if (found != null) {
            waiter.lent(found);
        } else if (grow) {
            openFor(waiter);
        } else if (misfit != null) {
            misfit.close();
        }
        return true;
    }

    synchronized int lent() {
        return open.size() - idle.size();
    }

    synchronized int idle() {
        return idle.size();
    }

    synchronized int waiting() {
        return waiters.size();
    }

    /** Whether the waiter was still in the queue; if so, nothing will call it. */
    synchronized boolean withdraw(Waiter waiter) {
        return waiters.remove(waiter);
    }

    void release(ServerConnection connection) {
        Waiter next = null;
        synchronized (this) {
            if (connection.isOpen() && !closed && connection.foreignLoans <= MAX_FOREIGN_LOANS) {
                if (waiters.isEmpty()) {
                    idle.add(connection);
                    return;
                }
                next = nextFor(connection);
            }
        }
        if (next == null) {
            connection.close();
        } else {
            next.lent(connection);
        }
    }

    /** Closes every connection, and fails all who wait for one. */
    void abort(String reason) {
        List<ServerConnection> connections;
        List<Promise<ServerConnection>> attempts;
        List<Waiter> waiting;
        synchronized (this) {
            connections = List.copyOf(open);
            attempts = List.copyOf(opening);
            waiting = List.copyOf(waiters);
            waiters.clear();
        }
        connections.forEach(ServerConnection::close);
        attempts.forEach(attempt -> attempt.tryFailure(new IOException(reason)));
        waiting.forEach(waiter -> waiter.failed(Errors.unreachable(server, reason, null)));
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        abort("the proxy is stopping");
    }

    /** Closes connections that have long been idle, before a firewall forgets them without a word. */
    void sweep() {
        List<ServerConnection> stale;
        synchronized (this) {
            stale = idle.sweep(MAX_IDLE_SWEEPS);
        }
        stale.forEach(ServerConnection::close);
    }

    private void closeStatements() {
        List<ServerConnection> connections;
        synchronized (this) {
            connections = List.copyOf(open);
        }
        connections.forEach(ServerConnection::closeStatements);
    }

    /** Null if the waiter whose turn it is needs a connection that logged in the other way. */
    private @Nullable Waiter nextFor(ServerConnection connection) {
        Waiter first = waiters.element();
        if (first.passedOver < MAX_PASSED_OVER) {
            Iterator<Waiter> queue = waiters.iterator();
            for (int seen = 0; seen < MAX_PASSED_OVER && queue.hasNext(); seen++) {
                Waiter waiter = queue.next();
                if (waiter.loop == connection.loop && waiter.settings.foundRows() == connection.foundRows) {
                    queue.remove();
                    first.passedOver++;
                    lend(connection, waiter.loop);
                    return waiter;
                }
            }
        }
        if (first.settings.foundRows() != connection.foundRows) {
            return null;
        }
        lend(connection, first.loop);
        return waiters.remove();
    }

    private static ServerConnection lend(ServerConnection connection, EventLoop loop) {
        connection.foreignLoans = connection.loop == loop ? 0 : connection.foreignLoans + 1;
        return connection;
    }

    private void openFor(Waiter waiter) {
        Promise<ServerConnection> attempt = connector.open(waiter.loop, waiter.settings.foundRows());
        synchronized (this) {
            opening.add(attempt);
        }
        attempt.addListener(done -> {
            ServerConnection connection = attempt.getNow();
            synchronized (this) {
                opening.remove(attempt);
                if (connection != null) {
                    open.add(connection);
                }
            }
            if (connection == null) {
                freePlace(null);
                waiter.failed(connector.explain(attempt.cause()));
            } else {
                connection.makeRoomForStatements = this::closeStatements;
                connection.onClose(() -> freePlace(connection));
                waiter.lent(connection);
            }
        });
    }

    private void freePlace(@Nullable ServerConnection connection) {
        Waiter next;
        synchronized (this) {
            if (connection != null) {
                open.remove(connection);
                idle.remove(connection);
            }
            next = waiters.poll();
            if (next == null) {
                size--;
                return;
            }
        }
        openFor(next);
    }

    /** All wait equally long, so one timer for the first in the queue is enough. */
    private void enqueue(Waiter waiter) {
        waiter.deadline = System.nanoTime() + limits.borrowTimeout().toNanos();
        waiters.add(waiter);
        if (!timerSet) {
            setTimer(waiter.deadline);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is never cancelled.
    private void setTimer(long deadline) {
        timerSet = true;
        timerLoop.schedule(this::expire, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    private void expire() {
        List<Waiter> expired = new ArrayList<>();
        synchronized (this) {
            long now = System.nanoTime();
            while (!waiters.isEmpty() && waiters.element().deadline - now <= 0) {
                expired.add(waiters.remove());
            }
            timerSet = false;
            if (!waiters.isEmpty()) {
                setTimer(waiters.element().deadline);
            }
        }
        expired.forEach(waiter -> waiter.failed(Errors.poolExhausted(server)));
    }
}
