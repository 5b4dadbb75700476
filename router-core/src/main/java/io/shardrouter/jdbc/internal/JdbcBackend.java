package io.shardrouter.jdbc.internal;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.mysql.Backend;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The library's connections to MySQL: HikariCP pools of Connector/J connections, opened on first use. */
final class JdbcBackend implements Backend, AutoCloseable {
    private static final long IDLE_POLL_MILLIS = 10;

    private final PoolOptions options;
    private final Function<Server, Capacity> capacities;
    private final @Nullable MeterRegistry registry;
    private final List<Gauge> gauges = new CopyOnWriteArrayList<>();
    private final long waitNanos;
    private final Map<Server, ServerPool> pools = new ConcurrentHashMap<>();
    private volatile boolean closed;

    JdbcBackend(PoolOptions options, Function<Server, Capacity> capacities, @Nullable MeterRegistry registry) {
        this.capacities = capacities;
        this.registry = registry;
        this.options = options;
        this.waitNanos = options.limits().borrowTimeout().toNanos();
    }

    @Override
    public JdbcLink borrow(Server server, SessionSettings settings) throws SQLException {
        return pool(server).borrow(settings);
    }

    /** See {@link ServerPool#borrowBriefly}. */
    JdbcLink borrowBriefly(Server server, SessionSettings settings) throws SQLException {
        return pool(server).borrowBriefly(settings);
    }

    @Override
    public @Nullable JdbcLink tryBorrow(Server server, SessionSettings settings) throws SQLException {
        return pool(server).tryBorrow(settings);
    }

    @Override
    public void abort(Server server) {
        ServerPool pool = pools.get(server);
        if (pool != null) {
            pool.abort();
        }
    }

    @Override
    public void retire(Server server) {
        ServerPool pool = pools.remove(server);
        if (pool != null) {
            pool.close();
        }
    }

    /** Waits until no connection is lent out, for {@code pool.borrow-timeout} at most. */
    void awaitIdle() {
        long start = System.nanoTime();
        try {
            while (!pools.values().stream().allMatch(pool -> pool.lent() == 0)
                    && System.nanoTime() - start < waitNanos) {
                Thread.sleep(IDLE_POLL_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        closed = true;
        pools.values().forEach(ServerPool::close);
        if (registry != null) {
            gauges.forEach(registry::remove);
        }
    }

    private ServerPool newPool(Server server) {
        Capacity capacity = capacities.apply(server);
        ServerPool pool = new ServerPool(capacity, options);
        capacity.govern(pool);
        if (registry != null) {
            measure(server, pool, registry);
        }
        return pool;
    }

    private void measure(Server server, ServerPool pool, MeterRegistry meters) {
        Map<String, ToDoubleFunction<ServerPool>> counts =
                Map.of("active", ServerPool::lent, "idle", ServerPool::idle, "waiting", ServerPool::waiting);
        counts.forEach((name, count) -> gauges.add(Gauge.builder("shardrouter.pool." + name, pool, count)
                .tag("server", server.address())
                .register(meters)));
    }

    private ServerPool pool(Server server) throws SQLException {
        ServerPool pool = pools.get(server);
        if (pool == null) {
            pool = pools.computeIfAbsent(server, this::newPool);
        }
        // Checked last, so that a pool which close() misses is one that never connects.
        if (closed) {
            throw JdbcErrors.dataSourceClosed();
        }
        return pool;
    }
}
