package io.shardrouter.proxy.backend;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Promise;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Occupancy;
import io.shardrouter.mysql.SessionSettings;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one server, for all event loops.
 *
 * <p>{@code size} counts those that are open or being opened. Apart from the idle ones they never pass the limit of its
 * {@link Capacity}, unless that has fallen, and none is opened beyond it. A place is freed only when its channel has
 * closed. Waiters are served in the order of the queue, except that one on the connection's own loop may go first a
 * bounded number of times. The monitor guards all state, and no callback runs under it. A client waits for one
 * connection at a time, which bounds the queue.
 */
final class Pool implements Capacity.Pool {
    private static final int MAX_PASSED_OVER = 32;

    /** A connection that serves only other loops is replaced, so that connections follow the load. */
    private static final int MAX_FOREIGN_LOANS = 500;

    private static final int MAX_IDLE_SWEEPS = 10;
    private static final long EXPIRY_CHECK_MILLIS = 100;

    final Server server;
    final Killer killer;

    private final Settings.Pool limits;
    private final Capacity capacity;
    private final Connector connector;
    private final EventLoop timerLoop;
    private final IdleConnections idle = new IdleConnections();
    private final Set<ServerConnection> open = new HashSet<>();
    private final Set<Promise<ServerConnection>> opening = new HashSet<>();
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private int size;
    private boolean timerSet;
    private boolean closed;

    Pool(Capacity capacity, Settings.Pool limits, Connector connector, EventLoop timerLoop) {
        this.server = capacity.server();
        this.capacity = capacity;
        this.limits = limits;
        this.connector = connector;
        this.timerLoop = timerLoop;
        this.killer = new Killer(connector, timerLoop, limits.connectTimeout());
    }

    /** An idle connection, if taking one is the best that the pool can do for this borrower. */
    synchronized @Nullable ServerConnection poll(EventLoop loop, DatabaseLogin login, SessionSettings settings) {
        return waiters.isEmpty() ? take(loop, login, settings) : null;
    }

    /** Returns false, and calls nothing, if the waiter would have to queue and {@code mayQueue} is not set. */
    boolean request(Waiter waiter, boolean mayQueue) {
        Runnable step;
        synchronized (this) {
            if (closed) {
                step = () -> waiter.failed(Errors.unreachable(server, "the proxy is stopping", null));
            } else if (!mayQueue && !(waiters.isEmpty() && hasRoom())) {
                return false;
            } else {
                waiter.since = System.nanoTime();
                waiter.mayQueue = mayQueue;
                capacity.join(waiters, waiter);
                step = nextStep();
                setTimer();
            }
        }
        if (step != null) {
            step.run();
        }
        return true;
    }

    @Override
    public synchronized int open() {
        return open.size();
    }

    @Override
    public synchronized int lent() {
        return open.size() - idle.size();
    }

    @Override
    public synchronized long longestWaitNanos() {
        long now = System.nanoTime();
        return waiters.stream().mapToLong(waiter -> now - waiter.since).max().orElse(0);
    }

    @Override
    public void limitRose() {
        serve();
    }

    @Override
    public void trim(int most) {
        List<ServerConnection> surplus = new ArrayList<>();
        synchronized (this) {
            while (open.size() - surplus.size() > most && idle.size() > 0) {
                surplus.add(Objects.requireNonNull(idle.takeOldest()));
            }
        }
        surplus.forEach(ServerConnection::close);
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
                if (waiters.isEmpty() || size - idle.size() > capacity.limit()) {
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

    /** A statement that is running is killed, since it would keep its locks. */
    void closeAll(DatabaseLogin login) {
        List<ServerConnection> its;
        synchronized (this) {
            its = open.stream().filter(connection -> connection.login == login).toList();
        }
        its.forEach(connection -> connection.abandon(killer));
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

    private boolean hasRoom() {
        return size - idle.size() < capacity.limit();
    }

    private @Nullable ServerConnection take(EventLoop loop, DatabaseLogin login, SessionSettings settings) {
        ServerConnection connection = hasRoom() ? idle.take(loop, login, settings, size < capacity.limit()) : null;
        return connection == null ? null : lend(connection, loop);
    }

    private void serve() {
        for (Runnable step = nextStep(); step != null; step = nextStep()) {
            step.run();
        }
    }

    /** What can be done for the first in the queue, to be run outside the monitor. */
    private synchronized @Nullable Runnable nextStep() {
        Waiter first = waiters.peek();
        if (first == null || !hasRoom()) {
            return null;
        }
        ServerConnection found = take(first.loop, first.login, first.settings);
        if (found != null) {
            waiters.remove();
            return () -> first.lent(found);
        }
        if (size < capacity.limit()) {
            size++;
            waiters.remove();
            return () -> openFor(first);
        }
        // Any that is idle logged in the other way; closing it frees a place.
        ServerConnection misfit = idle.takeOldest();
        return misfit == null ? null : misfit::close;
    }

    /** Null if the waiter whose turn it is needs a connection that logged in the other way. */
    private @Nullable Waiter nextFor(ServerConnection connection) {
        Waiter first = waiters.element();
        if (first.passedOver < MAX_PASSED_OVER) {
            Iterator<Waiter> queue = waiters.iterator();
            for (int seen = 0; seen < MAX_PASSED_OVER && queue.hasNext(); seen++) {
                Waiter waiter = queue.next();
                if (waiter.loop == connection.loop && connection.suits(waiter.login, waiter.settings)) {
                    queue.remove();
                    first.passedOver++;
                    lend(connection, waiter.loop);
                    return waiter;
                }
            }
        }
        if (!connection.suits(first.login, first.settings)) {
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
        Promise<ServerConnection> attempt = connector.open(waiter.loop, waiter.login, waiter.settings.foundRows());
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
            if (connection == null && Occupancy.isFull(attempt.cause())) {
                capacity.refused();
                requeue(waiter);
                freePlace(null);
            } else if (connection == null) {
                freePlace(null);
                waiter.failed(waiter.login.retired ? waiter.login.gone() : connector.explain(attempt.cause()));
            } else {
                connection.makeRoomForStatements = this::closeStatements;
                connection.onClose(() -> freePlace(connection));
                if (waiter.login.retired) {
                    connection.close();
                    waiter.failed(waiter.login.gone());
                } else {
                    waiter.lent(connection);
                }
            }
        });
    }

    /** For one whom the server had no room for. */
    private void requeue(Waiter waiter) {
        synchronized (this) {
            if (waiter.mayQueue && !closed) {
                waiters.addFirst(waiter);
                setTimer();
                return;
            }
        }
        waiter.failed(capacity.exhausted());
    }

    private void freePlace(@Nullable ServerConnection connection) {
        synchronized (this) {
            if (connection != null) {
                open.remove(connection);
                idle.remove(connection);
            }
            size--;
        }
        serve();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is never cancelled.
    private void setTimer() {
        if (!timerSet && !waiters.isEmpty()) {
            timerSet = true;
            timerLoop.schedule(this::expire, EXPIRY_CHECK_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void expire() {
        long earliest = System.nanoTime() - limits.borrowTimeout().toNanos();
        Predicate<Waiter> isLate = waiter -> waiter.since - earliest <= 0;
        List<Waiter> expired;
        synchronized (this) {
            expired = waiters.stream().filter(isLate).toList();
            waiters.removeIf(isLate);
            timerSet = false;
            setTimer();
        }
        expired.forEach(waiter -> waiter.failed(capacity.exhausted()));
    }
}
