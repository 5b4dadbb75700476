package io.shardrouter.proxy.frontend;

import io.netty.channel.Channel;
import io.netty.util.concurrent.Future;
import io.shardrouter.backend.Column;
import io.shardrouter.backend.Outcome;
import io.shardrouter.proxy.wire.ColumnDefinition;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.OkPacket;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.Status;
import io.shardrouter.session.Session;
import io.shardrouter.sql.ClientCharset;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Writes answers to one client, in the form that it agreed on and with the status of its session. Whichever thread is
 * running the client's command uses it.
 */
final class Responder {
    private static final long DEFAULT_WRITE_TIMEOUT_SECONDS = 3600;

    private final Channel channel;
    private final PacketWriter packets;
    private @Nullable Session session;
    private boolean deprecateEof;
    private long flushes;
    /** The end of the packet that follows the last definitions, or 0 once it has left. */
    private int definitionsEnd;

    // The event loop's own.
    private @Nullable Runnable onWritable;
    private @Nullable Future<?> writeTimer;

    Responder(Channel channel) {
        this.channel = channel;
        this.packets = new PacketWriter(channel.alloc());
    }

    void serve(Session loggedIn, boolean withoutEof) {
        session = loggedIn;
        deprecateEof = withoutEof;
    }

    PacketWriter packets() {
        return packets;
    }

    ClientCharset charset() {
        return session == null ? ClientCharset.UTF8 : session.settings().resultCharset();
    }

    /** {@code flags} are those of {@link Status} that describe the answer rather than the session. */
    void ok(Outcome outcome, int flags) {
        OkPacket.write(packets, OkPacket.MARK, outcome, status() | flags);
    }

    void error(SQLException error) {
        ErrorPacket.write(packets, error, charset());
    }

    void columnCount(int count) {
        packets.begin().varInt(count).end();
    }

    void definitions(List<Column> columns) {
        for (Column column : columns) {
            ColumnDefinition.write(packets, column, charset());
        }
    }

    void endDefinitions(int flags) {
        if (!deprecateEof) {
            OkPacket.writeEof(packets, 0, status() | flags);
            definitionsEnd = packets.size();
        }
    }

    /** Adds flags that a server tells only after the rows, though older clients look for them before. */
    void amendDefinitions(int flags) {
        if (definitionsEnd > 0) {
            packets.setFlagsBefore(definitionsEnd, flags);
        }
    }

    void endRows(int warnings, int flags) {
        if (deprecateEof) {
            Outcome outcome = warnings == 0 ? Outcome.NONE : Outcome.NONE.withWarnings(warnings);
            OkPacket.write(packets, OkPacket.END_MARK, outcome, status() | flags);
        } else {
            OkPacket.writeEof(packets, warnings, status() | flags);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Failures reach exceptionCaught.
    void flush() {
        definitionsEnd = 0;
        if (packets.size() == 0) {
            packets.discard();
            return;
        }
        flushes++;
        if (channel.isActive()) {
            channel.writeAndFlush(packets.take(), channel.voidPromise());
        } else {
            packets.discard();
        }
    }

    /** Changes whenever something has left for the client. */
    long flushes() {
        return flushes;
    }

    /** Whether more can be flushed without piling up. For a client that has gone it is dropped, so it can. */
    boolean hasRoom() {
        return channel.isWritable() || !channel.isActive();
    }

    /** Runs the action as a task of the client's loop, once there is room. It replaces one that is still waiting. */
    void whenRoom(Runnable action) {
        channel.eventLoop().execute(() -> {
            onWritable = action;
            if (hasRoom()) {
                roomChanged();
            }
        });
    }

    /** For workers. The write timeout bounds the wait. */
    void flushAndAwaitRoom() {
        flush();
        if (!hasRoom()) {
            CompletableFuture<Boolean> room = new CompletableFuture<>();
            whenRoom(() -> room.complete(true));
            room.join();
        }
    }

    /** Called on the loop when the channel's writability has changed, or it has closed. */
    void roomChanged() {
        if (writeTimer != null) {
            writeTimer.cancel(false);
            writeTimer = null;
        }
        if (!hasRoom()) {
            Runnable close = () -> {
                var unused = channel.close();
            };
            writeTimer = channel.eventLoop().schedule(close, writeTimeoutSeconds(), TimeUnit.SECONDS);
        } else if (onWritable != null) {
            channel.eventLoop().execute(onWritable);
            onWritable = null;
        }
    }

    private long writeTimeoutSeconds() {
        String seconds = session == null ? null : session.settings().get("net_write_timeout");
        try {
            return seconds == null ? DEFAULT_WRITE_TIMEOUT_SECONDS : Math.max(1, Long.parseLong(seconds));
        } catch (NumberFormatException notPlain) {
            return DEFAULT_WRITE_TIMEOUT_SECONDS;
        }
    }

    private int status() {
        if (session == null) {
            return Status.AUTOCOMMIT;
        }
        return (session.autocommit() ? Status.AUTOCOMMIT : 0)
                | (session.inTransaction() ? Status.IN_TRANSACTION : 0)
                | (session.inTransaction() && session.readOnlyTransaction() ? Status.READ_ONLY_TRANSACTION : 0)
                | (session.sqlMode().backslashEscapes() ? 0 : Status.NO_BACKSLASH_ESCAPES);
    }
}
