package io.shardrouter.proxy.frontend;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.Future;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.Input;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.PacketReader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's channel: it reads packets, runs one command at a time, and ends the session.
 *
 * <p>While a command is {@code busy}, the session and the responder belong to whichever thread is running it, and this
 * class touches neither. Every command ends with one call of {@link #commandEnded}, even after the client has gone;
 * only then is the session closed. Everything else here belongs to the channel's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive anyway.
final class ClientConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    /** Connection attributes are the largest part of a login, and MySQL allows them 64 KB. */
    private static final int LOGIN_PACKET_LIMIT = 66 * 1024;

    /** Reading goes on during a command, to notice a disconnect, until this much is waiting. */
    private static final int READ_AHEAD = 16 * 1024;

    /** How long a refused client may go on sending. Closing on unread bytes would wipe out the error it is owed. */
    private static final Duration LINGER = Duration.ofSeconds(5);

    /** What an idle client takes: its channel, its session and their tables. */
    private static final int IDLE_BYTES = 4 * 1024;

    private static final long INTERRUPT_AGAIN_MILLIS = 250;

    private final Services services;
    private final Channel channel;
    private final Responder out;
    private final Input input = new Input();
    private final PacketReader packets = new PacketReader(LOGIN_PACKET_LIMIT);
    private long id;
    private String host = "";
    private byte[] greetingNonce = {};
    private boolean tls;
    private @Nullable Login login;
    private @Nullable Commands commands;
    private volatile @Nullable ClientSession client;
    private @Nullable Future<?> deadline;

    /** The running command waits for a packet, and meanwhile leaves the responder alone. */
    private @Nullable CompletableFuture<byte[]> awaited;
    /** Pays for the connection itself, and for its login. */
    private final Account account;

    private CommandMemory memory;
    private final PacketReader.Room room = this::hasRoomFor;

    private boolean busy;
    private boolean reading;
    private boolean paused;
    private boolean draining;
    private boolean ending;
    private volatile boolean lastCommand;

    ClientConnection(Services services, Channel channel) {
        this.services = services;
        this.channel = channel;
        this.out = new Responder(channel);
        this.account = services.router().memory().newAccount();
        this.memory = new CommandMemory(account, channel, this::readCommands);
    }

    /** For the running command. */
    CommandMemory memory() {
        return memory;
    }

    long id() {
        return id;
    }

    String host() {
        return host;
    }

    /** With its port. */
    String address() {
        return channel.remoteAddress() instanceof InetSocketAddress address ? host + ":" + address.getPort() : host;
    }

    EventLoop loop() {
        return channel.eventLoop();
    }

    boolean hasTls() {
        return tls;
    }

    /** Null unless it is logged in. Any thread may ask. */
    @Nullable
    ClientSession client() {
        return client;
    }

    /** Any thread may call it. */
    void close() {
        channel.close();
    }

    /** Any thread may call it. */
    void closeAfterCommand() {
        lastCommand = true;
    }

    /** Closes the connection when it is next between commands and outside a transaction. Any thread may call it. */
    void closeWhenIdle() {
        loop().execute(() -> {
            draining = true;
            readCommands();
        });
    }

    /** Sends what is left of the answer and goes on to the next command. Any thread may call it. */
    void commandEnded() {
        if (!loop().inEventLoop()) {
            loop().execute(this::commandEnded);
            return;
        }
        out.flush();
        busy = false;
        memory.release();
        packets.expect(0);
        if (ending) {
            finish();
        } else if (lastCommand) {
            hangUp();
        } else {
            readCommands();
        }
    }

    /** For a running command that reads more from the client. Any thread may call it. */
    CompletableFuture<byte[]> nextPacket() {
        CompletableFuture<byte[]> packet = new CompletableFuture<>();
        int sequence = out.packets().sequence();
        loop().execute(() -> {
            packets.expect(sequence);
            awaited = packet;
            readCommands();
        });
        return packet;
    }

    void startTls(SslContext context) {
        tls = true;
        channel.pipeline().addFirst(context.newHandler(channel.alloc()));
        // The handshake's first bytes often arrive with the request for it.
        channel.pipeline().fireChannelRead(input.take());
    }

    /** Takes the place of {@link #commandEnded} for a change of user. */
    void changeUser(LoginRequest request) {
        busy = false;
        closeSession();
        try {
            continueLogin(beginLogin().changeUser(request));
        } catch (SQLException | RuntimeException e) {
            refuse(e);
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        if (channel.remoteAddress() instanceof InetSocketAddress address) {
            host = address.getAddress().getHostAddress();
        }
        try {
            id = services.clients().add(this);
        } catch (SQLException refused) {
            ErrorPacket.writeBeforeGreeting(out.packets(), refused);
            out.flush();
            close();
            return;
        }
        account.lastingBuffer().count(IDLE_BYTES);
        greetingNonce = services.accounts().nonce();
        beginLogin().greet();
        continueLogin(null);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        input.append((ByteBuf) message);
        readCommands();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        out.roomChanged();
        if (!busy) {
            readCommands();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        ending = true;
        setDeadline(null, this::close);
        input.clear();
        out.roomChanged();
        if (busy) {
            readCommands();
            interruptUntilEnded();
        } else {
            finish();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException || cause instanceof DecoderException) {
            LOG.debug("Lost the client at {}: {}", host, cause.getClass().getName());
        } else {
            LOG.warn("Closing the client at {}", host, cause);
        }
        close();
    }

    /** A loop, not a recursion: most commands that the router answers itself end before they return. */
    private void readCommands() {
        if (reading) {
            return;
        }
        if (awaited != null) {
            readAwaited(awaited);
        }
        reading = true;
        try {
            while (!busy && !ending && out.hasRoom() && readOne()) {
                // Pipelined commands run in turn.
            }
        } catch (PacketReader.TooLarge e) {
            refuseLargePacket();
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            refuse(e);
        } finally {
            reading = false;
        }
        if (ending) {
            input.clear();
        }
        input.trim();
        boolean full = input.bytes().readableBytes() > READ_AHEAD;
        if (full != paused) {
            paused = full;
            channel.config().setAutoRead(!full);
        }
    }

    private void readAwaited(CompletableFuture<byte[]> wanted) {
        try {
            byte[] packet = ending || wanted.isDone() ? null : readPacket();
            if (ending) {
                throw Errors.interrupted();
            } else if (packet != null) {
                out.packets().sequence(packets.sequence());
                wanted.complete(packet);
            }
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            out.packets().sequence(packets.sequence());
            wanted.completeExceptionally(e instanceof PacketReader.TooLarge ? largePacket() : e);
        }
        if (wanted.isDone()) {
            awaited = null;
        }
    }

    private boolean readOne() throws SQLException {
        ClientSession current = client;
        if (draining && (current == null || !current.session.inTransaction())) {
            hangUp();
            return false;
        }
        byte[] packet = readPacket();
        if (packet == null) {
            if (packets.overLimit() && deadline == null) {
                setDeadline(LINGER, this::refuseLargePacket);
            } else if (packets.overLimit() && login != null) {
                refuseLargePacket();
            }
            return false;
        }
        out.packets().sequence(packets.sequence());
        if (login != null) {
            continueLogin(login.accept(packet));
        } else if (commands != null) {
            busy = true;
            commands.run(packet);
        }
        return true;
    }

    private byte @Nullable [] readPacket() {
        if (memory.refusal() != null) {
            packets.drop();
            memory.release();
        }
        boolean progress = input.bytes().isReadable();
        byte[] packet = packets.read(input.bytes(), room);
        if (packet != null) {
            memory.arrived(packet);
        } else if (progress) {
            memory.awaitsRest();
        }
        return packet;
    }

    private boolean hasRoomFor(long bytes, long announced) {
        return memory.allows(bytes, announced);
    }

    private Login beginLogin() {
        packets.limit(LOGIN_PACKET_LIMIT);
        memory = new CommandMemory(account, channel, this::readCommands);
        setDeadline(services.limits().loginTimeout(), this::close);
        login = new Login(services, this, out, greetingNonce);
        return login;
    }

    private void continueLogin(@Nullable ClientSession admitted) {
        packets.expect(admitted == null ? out.packets().sequence() : 0);
        Login finished = login;
        if (admitted != null) {
            login = null;
            client = admitted;
            memory.release();
            memory = new CommandMemory(admitted.session.memory(), channel, this::readCommands);
            commands = new Commands(admitted);
            packets.limit((int) services.limits().maxPacket());
            setDeadline(null, this::close);
            busy = true;
            Objects.requireNonNull(finished).finish(admitted);
        } else {
            out.flush();
        }
    }

    private void refuseLargePacket() {
        refuse(largePacket());
    }

    private SQLException largePacket() {
        String message = login != null
                ? "Got a packet bigger than a login can be."
                : "Got a packet bigger than proxy.max-packet, %d bytes. Send less at once, or raise it."
                        .formatted(services.limits().maxPacket());
        return Objects.requireNonNullElse(memory.refusal(), ErrorCode.NET_PACKET_TOO_LARGE.error(message));
    }

    private void refuse(Throwable failure) {
        if (out.packets().size() == 0) {
            out.packets().sequence(packets.sequence());
        }
        out.error(ClientErrors.toError(failure));
        out.flush();
        hangUp();
    }

    /** Ends the session at once, and the channel when the client has had what was written. */
    private void hangUp() {
        ending = true;
        closeSession();
        if (!channel.isActive()) {
            return;
        }
        setDeadline(LINGER, this::close);
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(written -> {
            if (draining || !written.isSuccess()) {
                close();
            } else {
                ((DuplexChannel) channel).shutdownOutput();
            }
        });
    }

    /** A cancel that comes before a worker has begun the statement is lost. */
    private void interruptUntilEnded() {
        ClientSession current = client;
        if (busy && current != null) {
            current.session.abandon();
            current.interrupt();
            loop().schedule(this::interruptUntilEnded, INTERRUPT_AGAIN_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void finish() {
        out.packets().discard();
        try {
            closeSession();
        } finally {
            account.close();
            services.clients().remove(id);
        }
    }

    private void closeSession() {
        ClientSession current = client;
        client = null;
        commands = null;
        if (current != null) {
            current.close();
        }
    }

    private void setDeadline(@Nullable Duration delay, Runnable action) {
        if (deadline != null) {
            deadline.cancel(false);
        }
        deadline = delay == null ? null : loop().schedule(action, delay.toMillis(), TimeUnit.MILLISECONDS);
    }
}
