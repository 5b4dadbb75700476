package io.shardrouter.proxy.backend;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.shardrouter.config.Server;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Outbox;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.proxy.wire.Input;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.ResultScanner;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A logged-in connection to MySQL, which runs one {@link Exchange} at a time.
 *
 * <p>All but its volatile fields belong to its event loop. While a {@code KILL QUERY} for it is under way, it sends no
 * statement and does not go back to the pool. MySQL forgets a kill when the next command starts, so once the kill has
 * been acknowledged it cannot hit a later statement.
 */
final class ServerConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(ServerConnection.class);

    /** A kill that overtakes its statement is lost, so it is repeated while the statement runs. */
    private static final long KILL_AGAIN_MILLIS = 250;

    /** If a kill falls between two statements of a packet, MySQL promises a further answer and never sends it. */
    private static final int KILLS_UNTIL_GIVEN_UP = 8;

    final Server server;
    final EventLoop loop;
    final DatabaseLogin login;
    final boolean foundRows;
    final PacketWriter out;

    /** The borrower's to use, on any thread. */
    final Outbox outbox;

    final ResultScanner scanner = new ResultScanner();
    final StatementCache statements = new StatementCache();
    long maxPacket = Integer.MAX_VALUE;
    /** Asks the whole pool to {@link #closeStatements}. */
    Runnable makeRoomForStatements = this::closeStatements;

    volatile boolean inTransaction;

    // Guarded by the pool.
    int idleSweeps;
    int foreignLoans;

    private final Channel channel;
    private final long threadId;
    private final Input input = new Input();
    private @Nullable Exchange active;
    private @Nullable Runnable afterKill;
    private boolean paused;
    private volatile boolean killing;
    private volatile boolean closed;
    private volatile boolean abandoned;
    private volatile boolean lostByServer;

    ServerConnection(Server server, Channel channel, long threadId, DatabaseLogin login, boolean foundRows) {
        this.login = login;
        this.server = server;
        this.channel = channel;
        this.loop = channel.eventLoop();
        this.threadId = threadId;
        this.foundRows = foundRows;
        this.out = new PacketWriter(channel.alloc());
        this.outbox = new Outbox(SessionSettings.DEFAULT.withFoundRows(foundRows));
    }

    SessionSettings settings() {
        return outbox.settings();
    }

    /** Whether it logged in as this borrower needs. */
    boolean suits(DatabaseLogin wanted, SessionSettings settings) {
        return login == wanted && foundRows == settings.foundRows();
    }

    long threadId() {
        return threadId;
    }

    boolean isOpen() {
        return !closed;
    }

    /** After a restart of the server, the thread id would be somebody else's. */
    boolean isLostByServer() {
        return lostByServer;
    }

    void onClose(Runnable action) {
        channel.closeFuture().addListener(closing -> action.run());
    }

    /** Any thread may call it. */
    void start(Request request, Answer answer) {
        start(new Exchange(this, request, answer));
    }

    /** Any thread may call it. */
    void start(Exchange exchange) {
        if (loop.inEventLoop()) {
            begin(exchange);
        } else if (!later(() -> begin(exchange))) {
            exchange.fail(Errors.connectionLost(server, null));
        }
    }

    /** Any thread may call it. */
    void cancel(Exchange exchange, Killer killer) {
        exchange.markCancelled();
        later(() -> kill(exchange, killer));
    }

    /** Closes the connection, and stops its statement too: MySQL would notice only when it next writes. */
    void abandon(@Nullable Exchange exchange, Killer killer) {
        if (exchange == null || exchange.isOver()) {
            close();
            return;
        }
        abandoned = true;
        later(() -> {
            kill(exchange, killer);
            close();
        });
    }

    /** With whatever statement it is running. Any thread may call it. */
    void abandon(Killer killer) {
        abandoned = true;
        later(() -> abandon(active, killer));
    }

    boolean isBeingKilled() {
        return killing;
    }

    /** Runs the action once no kill is under way. */
    void afterKill(Runnable action) {
        later(() -> {
            if (killing) {
                afterKill = action;
            } else {
                action.run();
            }
        });
    }

    /** Any thread may call it. The commands have no answer, so they can follow a running statement. */
    void closeStatements() {
        later(() -> {
            if (!closed) {
                statements.clear(out);
                flush();
            }
        });
    }

    /** Any thread may call it. As a task, it cannot overtake the pause that it answers. */
    void resume() {
        later(() -> pause(false));
    }

    /** Any thread may call it. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail in a way that matters.
    void close() {
        closed = true;
        channel.close();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Failures reach exceptionCaught.
    void flush() {
        if (out.size() > 0) {
            channel.writeAndFlush(out.take(), channel.voidPromise());
        } else {
            out.discard();
        }
    }

    /** Called before the answer hears of its end, so that what it does next finds the connection in order. */
    void ended(Exchange exchange) {
        if (active != exchange) {
            return;
        }
        active = null;
        if (input.bytes().isReadable()) {
            // Only a server that is about to hang up speaks unasked.
            close();
        }
        pause(false);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        input.append((ByteBuf) message);
        Exchange exchange = active;
        if (exchange == null || !exchange.isSent() || closed) {
            input.clear();
            close();
            return;
        }
        if (!exchange.read(input.bytes())) {
            pause(true);
        }
        input.trim();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        lostByServer |= !closed;
        closed = true;
        statements.giveBackExtras();
        input.clear();
        out.discard();
        if (active != null) {
            active.fail(Errors.connectionLost(server, null));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            LOG.debug("Lost a connection to {}", server, cause);
            lostByServer |= !closed;
        } else {
            LOG.warn("Closing a connection to {}", server, cause);
        }
        close();
        if (active != null) {
            active.fail(Errors.connectionLost(server, cause));
        }
    }

    private void begin(Exchange exchange) {
        if (active != null) {
            LOG.error("A statement was sent to {} while the last was still running", server, new Throwable());
            close();
        }
        if (closed || abandoned) {
            exchange.fail(Errors.connectionLost(server, null));
            return;
        }
        active = exchange;
        sendIfDue(exchange);
    }

    /** Does nothing while a kill is under way: its end sends what has been waiting. */
    void sendIfDue(Exchange exchange) {
        if (active != exchange || exchange.isSent() || killing || closed) {
            return;
        }
        try {
            exchange.begin();
        } catch (RuntimeException | OutOfMemoryError e) {
            channel.pipeline().fireExceptionCaught(e);
        }
    }

    private void kill(Exchange exchange, Killer killer) {
        if (exchange.isLeading() && !abandoned) {
            exchange.afterLeading(() -> kill(exchange, killer));
        } else if (exchange.isSent() && exchange.killsBetweenStatements() > KILLS_UNTIL_GIVEN_UP) {
            close();
            exchange.fail(Errors.interrupted());
        } else if (exchange.isSent() && !killing && !closed) {
            killing = true;
            killer.kill(this, acknowledged -> later(() -> killEnded(exchange, killer, acknowledged)));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task checks whether it is still wanted.
    private void killEnded(Exchange target, Killer killer, boolean acknowledged) {
        if (!acknowledged) {
            // It may yet arrive, so no other statement may ever run here.
            close();
        }
        killing = false;
        if (target.isSent()) {
            loop.schedule(() -> kill(target, killer), KILL_AGAIN_MILLIS, TimeUnit.MILLISECONDS);
        } else if (active != null) {
            sendIfDue(active);
        }
        Runnable action = afterKill;
        afterKill = null;
        if (action != null) {
            action.run();
        }
    }

    private void pause(boolean stop) {
        if (paused != stop) {
            paused = stop;
            channel.config().setAutoRead(!stop);
        }
    }

    /** False if the proxy has stopped. */
    private boolean later(Runnable task) {
        try {
            loop.execute(task);
            return true;
        } catch (RejectedExecutionException stopped) {
            return false;
        }
    }
}
