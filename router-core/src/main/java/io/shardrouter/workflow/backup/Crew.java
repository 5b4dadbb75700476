package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.Background;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.mysql.Errors;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The connections of some work, and the threads that do it at once. When one part fails, all are stopped. */
final class Crew implements AutoCloseable {

    private static final String SESSION = """
            SET time_zone = '+00:00', transaction_isolation = 'REPEATABLE-READ', max_execution_time = 0,
              wait_timeout = 604800, lock_wait_timeout = 3600""";

    private final ChannelOpener opener;
    private final Duration longestSilence;
    private final @Nullable Crew parent;
    private final Set<Channel> channels = ConcurrentHashMap.newKeySet();

    interface Work<T> {
        void on(T part) throws SQLException, IOException;
    }

    Crew(Settings settings, Topology topology, Duration longestSilence) {
        this(ChannelOpener.patient(settings, topology), longestSilence, null);
    }

    private Crew(ChannelOpener opener, Duration longestSilence, @Nullable Crew parent) {
        this.longestSilence = longestSilence;
        this.opener = opener;
        this.parent = parent;
    }

    /** For work whose failure need not end this crew's. */
    Crew branch() {
        return new Crew(opener, longestSilence, this);
    }

    Topology topology() {
        return opener.topology();
    }

    Channel connect(Server server) throws SQLException {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.interrupted();
        }
        Channel channel = opener.connect(server, longestSilence);
        for (Crew crew = this; crew != null; crew = crew.parent) {
            crew.channels.removeIf(Channel::isClosed);
            crew.channels.add(channel);
        }
        channel.execute(SESSION);
        return channel;
    }

    /** For the driver's own statements. The caller closes it. */
    Connection jdbc(Server server) throws SQLException {
        Connection connection = topology().dedicated(server);
        connection.setNetworkTimeout(Runnable::run, (int) longestSilence.toMillis());
        return connection;
    }

    /** All at once, as far as the heap has room for so many bytes each. */
    <T> void forEach(Collection<T> parts, long bytesEach, Work<T> work) throws SQLException, IOException {
        long room = Runtime.getRuntime().maxMemory() / 2 / Math.max(1, bytesEach);
        ExecutorService threads = Executors.newFixedThreadPool(
                (int) Math.max(1, Math.min(room, parts.size())), Background.threads("backup"));
        CompletionService<Boolean> ended = new ExecutorCompletionService<>(threads);
        for (T part : parts) {
            var unused = ended.submit(() -> {
                work.on(part);
                return true;
            });
        }
        threads.shutdown();
        try {
            for (int i = 0; i < parts.size(); i++) {
                ended.take().get();
            }
        } catch (InterruptedException e) {
            stop(threads);
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } catch (ExecutionException e) {
            stop(threads);
            if (e.getCause() instanceof SQLException cause) {
                throw cause;
            } else if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw new IllegalStateException(e.getCause());
        }
    }

    <T> void forEach(Collection<T> parts, Work<T> work) throws SQLException, IOException {
        forEach(parts, 0, work);
    }

    private void stop(ExecutorService threads) {
        threads.shutdownNow();
        close();
        try {
            var unused = threads.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        channels.forEach(Channel::close);
    }
}
