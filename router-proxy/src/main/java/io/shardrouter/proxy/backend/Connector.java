package io.shardrouter.proxy.backend;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TlsMode;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.sql.ClientCharset;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one server: looks up its name, connects, logs in and sets the baseline, all in bounded time. */
final class Connector {
    private static final String PROBE = "SELECT @@max_allowed_packet, " + SessionVariables.RESTRICTED_DIFFER;

    private final Settings settings;
    private final DatabaseLogin configured;
    private final Server server;
    private final Transport transport;
    private final Executor lookups;
    private final Semaphore extraStatements = new Semaphore(StatementCache.MAX_EXTRA);
    private @Nullable SslContext tls;

    /** {@code lookups} runs what may block: the name lookup, and reading certificates. */
    Connector(Settings settings, DatabaseLogin configured, Server server, Transport transport, Executor lookups) {
        this.settings = settings;
        this.configured = configured;
        this.server = server;
        this.transport = transport;
        this.lookups = lookups;
    }

    /** Failing the promise gives up the attempt. Turn its failure into an error with {@link #explain}. */
    Promise<ServerConnection> open(EventLoop loop, boolean foundRows) {
        return open(loop, configured, foundRows);
    }

    Promise<ServerConnection> open(EventLoop loop, DatabaseLogin login, boolean foundRows) {
        Promise<ServerConnection> ready = loop.newPromise();
        long millis = settings.pool().connectTimeout().toMillis();
        try {
            Future<?> timer = loop.schedule(
                    () -> ready.tryFailure(new IOException("no login within pool.connect-timeout, " + millis + " ms")),
                    millis,
                    TimeUnit.MILLISECONDS);
            ready.addListener(done -> timer.cancel(false));
            lookups.execute(() -> resolveAndConnect(loop, login, foundRows, ready));
        } catch (RejectedExecutionException stopped) {
            ready.tryFailure(new IOException("the proxy is stopping"));
        }
        return ready;
    }

    SQLException explain(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null && !(cause instanceof SSLException)) {
            cause = cause.getCause();
        }
        String reason = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        if (cause instanceof SSLException) {
            reason = "TLS failed: " + reason + ". Check tls.mode and tls.ca";
        }
        return Errors.unreachable(server, reason, failure);
    }

    private void resolveAndConnect(
            EventLoop loop, DatabaseLogin login, boolean foundRows, Promise<ServerConnection> ready) {
        if (ready.isDone()) {
            return;
        }
        try {
            InetAddress address = InetAddress.getAllByName(server.host())[0];
            connect(loop, new InetSocketAddress(address, server.port()), tls(), login, foundRows, ready);
        } catch (IOException | RuntimeException e) {
            ready.tryFailure(e);
        }
    }

    private void connect(
            EventLoop loop,
            InetSocketAddress address,
            @Nullable SslContext context,
            DatabaseLogin login,
            boolean foundRows,
            Promise<ServerConnection> ready) {
        Promise<ServerConnection> loggedIn = loop.newPromise();
        ChannelFuture connecting = transport
                .connector(loop)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        SslHandler handler = context == null
                                ? null
                                : context.newHandler(channel.alloc(), server.host(), server.port());
                        channel.pipeline()
                                .addLast(new ServerLogin(settings, login, server, foundRows, handler, loggedIn));
                    }
                })
                .connect(address);
        connecting.addListener(done -> {
            if (!done.isSuccess()) {
                ready.tryFailure(done.cause());
            }
        });
        loggedIn.addListener(done -> {
            if (done.isSuccess()) {
                setUp(loggedIn.getNow(), ready);
            } else {
                ready.tryFailure(done.cause());
            }
        });
        ready.addListener(done -> {
            if (!done.isSuccess()) {
                var unused = connecting.channel().close();
            }
        });
    }

    private void setUp(ServerConnection connection, Promise<ServerConnection> ready) {
        connection.statements.takeExtrasFrom(extraStatements);
        Answer restricted = new ShortAnswer(none -> ready.trySuccess(connection), error -> {
            if (ErrorCode.MISSING_PRIVILEGE.is(error)) {
                ready.trySuccess(connection);
            } else {
                ready.tryFailure(error);
            }
        });
        Answer probed = new ShortAnswer(
                row -> {
                    connection.maxPacket = Long.parseLong(row.varText(ClientCharset.UTF8));
                    connection.outbox.maxAllowedPacket(connection.maxPacket);
                    if (row.varText(ClientCharset.UTF8).equals("0")) {
                        ready.trySuccess(connection);
                    } else {
                        connection.start(
                                Request.text(SessionVariables.SET_RESTRICTED, connection.settings()), restricted);
                    }
                },
                ready::tryFailure);
        Answer baseline = new ShortAnswer(
                none -> connection.start(Request.text(PROBE, connection.settings()), probed), ready::tryFailure);
        connection.start(Request.text("SET " + SessionVariables.AT_LOGIN, connection.settings()), baseline);
    }

    private synchronized @Nullable SslContext tls() throws SSLException {
        TlsMode mode = DriverSettings.tlsMode(settings, server);
        if (tls == null && mode != TlsMode.DISABLED) {
            SslContextBuilder builder = SslContextBuilder.forClient()
                    .endpointIdentificationAlgorithm(mode == TlsMode.VERIFY_IDENTITY ? "HTTPS" : null);
            Path ca = settings.tls().ca();
            if (mode == TlsMode.REQUIRED) {
                builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
            } else if (ca != null) {
                builder.trustManager(ca.toFile());
            }
            tls = builder.build();
        }
        return tls;
    }
}
