package io.shardrouter.proxy.backend;

import io.netty.channel.EventLoop;
import io.shardrouter.config.Server;
import io.shardrouter.engine.Router;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.Backend;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client's access to the pools. It prefers connections on the client's event loop, and knows which it holds. */
public final class Borrower implements Backend {
    private record Wait(Pool pool, Waiter waiter) {}

    /** Pays for the rows that its links read. */
    final Account memory;

    private final Pools pools;
    private final EventLoop loop;
    private final List<NettyLink> held = new ArrayList<>(2);
    private volatile @Nullable Wait lastWait;
    private volatile boolean exactFloats;
    private volatile DatabaseLogin login;

    Borrower(Pools pools, EventLoop loop, Account memory, DatabaseLogin login) {
        this.login = login;
        this.memory = memory;
        this.pools = pools;
        this.loop = loop;
    }

    /** From now on it lends the connections of this router's database. */
    public void serve(Router router) {
        login = pools.loginOf(router);
    }

    /** A link if one is at hand, with whatever settings it has. Never blocks. */
    public @Nullable NettyLink poll(Server server, SessionSettings settings) {
        Pool pool = pools.of(server);
        ServerConnection connection = pool.poll(loop, login, settings);
        return connection == null ? null : hold(pool, connection);
    }

    /** Waits for a link without blocking; it has whatever settings it has. The callbacks run on any thread. */
    public void request(
            Server server, SessionSettings settings, Consumer<NettyLink> onLent, Consumer<SQLException> onFailure) {
        request(server, settings, true, onLent, onFailure);
    }

    @Override
    public NettyLink borrow(Server server, SessionSettings settings) throws SQLException {
        return Objects.requireNonNull(await(server, settings, true));
    }

    @Override
    public @Nullable Link tryBorrow(Server server, SessionSettings settings) throws SQLException {
        return await(server, settings, false);
    }

    @Override
    public @Nullable Link borrowIdle(Server server, SessionSettings settings) {
        NettyLink link = poll(server, settings);
        if (link != null) {
            link.apply(settings);
        }
        return link;
    }

    @Override
    public void abort(Server server) {
        pools.abort(server);
    }

    @Override
    public void retire(Server server) {
        pools.retire(server);
    }

    /** Fails the borrow that is waiting, if there is one. Any thread may call it. */
    public void interrupt() {
        failWait(server -> Errors.interrupted());
    }

    @Override
    public void stopWaiting() {
        failWait(server -> Errors.unreachable(server, "it has stopped answering", null));
    }

    private void failWait(Function<Server, SQLException> error) {
        Wait wait = lastWait;
        if (wait != null) {
            wait.pool().withdraw(wait.waiter());
            wait.waiter().failed(error.apply(wait.pool().server));
        }
    }

    /** While set, queries on this client's links give every digit of their FLOAT columns, at the cost of a prepare. */
    public void exactFloats(boolean wanted) {
        if (exactFloats != wanted) {
            exactFloats = wanted;
        }
    }

    public synchronized boolean holdsLinks() {
        return !held.isEmpty();
    }

    /** A link to this server that the client holds and that is running nothing. */
    public synchronized @Nullable NettyLink heldOn(Server server) {
        for (NettyLink link : held) {
            if (link.server().equals(server) && !link.isBusy()) {
                return link;
            }
        }
        return null;
    }

    boolean wantsExactFloats() {
        return exactFloats;
    }

    /** Whether the link was still held, so that it is given back only once. */
    synchronized boolean forget(NettyLink link) {
        return held.remove(link);
    }

    private synchronized NettyLink hold(Pool pool, ServerConnection connection) {
        NettyLink link = new NettyLink(this, pool, connection);
        held.add(link);
        return link;
    }

    private boolean request(
            Server server,
            SessionSettings wanted,
            boolean mayQueue,
            Consumer<NettyLink> onLent,
            Consumer<SQLException> onFailure) {
        Pool pool = pools.of(server);
        Waiter waiter = new Waiter(loop, login, wanted) {
            /** The borrower may give up while a connection is being opened for it. */
            private final AtomicBoolean over = new AtomicBoolean();

            @Override
            void lent(ServerConnection connection) {
                if (over.getAndSet(true)) {
                    pool.release(connection);
                    return;
                }
                lastWait = null;
                onLent.accept(hold(pool, connection));
            }

            @Override
            void failed(SQLException error) {
                if (!over.getAndSet(true)) {
                    lastWait = null;
                    onFailure.accept(error);
                }
            }
        };
        lastWait = new Wait(pool, waiter);
        boolean accepted = pool.request(waiter, mayQueue);
        if (!accepted) {
            lastWait = null;
        }
        return accepted;
    }

    private @Nullable NettyLink await(Server server, SessionSettings settings, boolean mayQueue) throws SQLException {
        NettyLink link = poll(server, settings);
        if (link == null) {
            CompletableFuture<NettyLink> lent = new CompletableFuture<>();
            if (!request(server, settings, mayQueue, lent::complete, lent::completeExceptionally)) {
                return null;
            }
            try {
                // The pool's own timeouts bound this wait.
                link = lent.join();
            } catch (CompletionException e) {
                SQLException error = (SQLException) Objects.requireNonNull(e.getCause());
                if (!mayQueue && ErrorCode.TOO_MANY_CONNECTIONS.is(error)) {
                    return null;
                }
                throw error;
            }
        }
        link.apply(settings);
        return link;
    }
}
