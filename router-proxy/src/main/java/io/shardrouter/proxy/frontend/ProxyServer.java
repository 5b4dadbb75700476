package io.shardrouter.proxy.frontend;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.ResourceLeakDetector;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Databases;
import io.shardrouter.engine.Router;
import io.shardrouter.proxy.backend.Pools;
import io.shardrouter.proxy.backend.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Serves a {@link Router} to MySQL clients. Close it before the router. */
public final class ProxyServer implements AutoCloseable {
    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);
    private static final Duration CLEAN_UP = Duration.ofSeconds(5);
    private static final WriteBufferWaterMark UNSENT_BYTES = new WriteBufferWaterMark(32 * 1024, 128 * 1024);

    static {
        // Even when it only samples, it takes stack traces on the path of every statement.
        if (System.getProperty("io.netty.leakDetection.level") == null) {
            ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        }
    }

    private final Transport transport;
    private final Services services;
    private final Channel listener;
    private final int port;
    private final AtomicBoolean closed = new AtomicBoolean();

    private ProxyServer(Transport transport, Services services, Channel listener) {
        this.transport = transport;
        this.services = services;
        this.listener = listener;
        this.port = ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /**
     * Listens on {@code proxy.listen}.
     *
     * @throws UncheckedIOException if that or reading the certificate fails; its message names the remedy
     */
    public static ProxyServer start(Router router) {
        // Half is left to workers and to the collector. But a lone loop stalls every client while it is descheduled.
        int cores = Runtime.getRuntime().availableProcessors();
        int loops = Math.max(Math.min(2, cores), cores / 2);
        return start(router, Integer.getInteger("shardrouter.loops", loops), PooledByteBufAllocator.DEFAULT);
    }

    static ProxyServer start(Router router, int loops, ByteBufAllocator allocator) {
        Settings.Proxy settings = router.settings().proxy();
        SslContext tls = tls(settings.certificate(), settings.privateKey());
        Transport transport = new Transport(loops, allocator);
        Pools pools = new Pools(
                router.settings(),
                router.catalog().routerTag(),
                router.topology()::capacity,
                transport,
                router.registry());
        Services services = new Services(
                router,
                new Databases(router, pools::retire),
                pools,
                new Workers(),
                new Clients(settings.maxConnections()),
                new Accounts(settings.users()),
                tls);
        ChannelFuture binding = transport
                .listener()
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, UNSENT_BYTES)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new ClientConnection(services, channel));
                    }
                })
                .bind(settings.listen().host(), settings.listen().port())
                .awaitUninterruptibly();
        if (!binding.isSuccess()) {
            stop(services, transport);
            String message = "Cannot listen on %s:%d: %s. Stop what uses that address, or change proxy.listen."
                    .formatted(settings.listen().host(), settings.listen().port(), reason(binding.cause()));
            throw new UncheckedIOException(message, new IOException(binding.cause()));
        }
        return new ProxyServer(transport, services, binding.channel());
    }

    public int port() {
        return port;
    }

    /** The clients that are connected, or whose work is still being undone. */
    public int clientCount() {
        return services.clients().count();
    }

    /** Like {@link #close(Duration)}, with ten seconds. */
    @Override
    public void close() {
        close(DEFAULT_GRACE);
    }

    /**
     * Stops accepting, and closes each client once it is idle outside a transaction. What is still open after {@code
     * grace} is cancelled and rolled back.
     */
    public void close(Duration grace) {
        if (closed.getAndSet(true)) {
            return;
        }
        listener.close().awaitUninterruptibly();
        services.clients().stop(grace, CLEAN_UP);
        stop(services, transport);
    }

    private static void stop(Services services, Transport transport) {
        services.pools().close();
        services.workers().close(CLEAN_UP);
        services.databases().close();
        transport.close();
    }

    private static @Nullable SslContext tls(@Nullable Path certificate, @Nullable Path key) {
        if (certificate == null || key == null) {
            return null;
        }
        try {
            return SslContextBuilder.forServer(certificate.toFile(), key.toFile())
                    .build();
        } catch (IOException | IllegalArgumentException e) {
            String message = "Cannot offer TLS: %s. proxy.certificate must be a PEM chain, and proxy.private-key its"
                    + " unencrypted key in PKCS #8, as `openssl pkey` writes it.";
            throw new UncheckedIOException(message.formatted(reason(e)), new IOException(e));
        }
    }

    private static String reason(Throwable failure) {
        return failure.getMessage() != null
                ? failure.getMessage()
                : failure.getClass().getSimpleName();
    }
}
