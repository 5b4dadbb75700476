package io.shardrouter.proxy.backend;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.Capacity;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** A pool for each server, opened on first use. Clients reach them through a {@link Borrower} each. */
public final class Pools implements AutoCloseable {
    private static final int LOOKUP_THREADS = 4;
    private static final int MAX_LOOKUPS = 16 * 1024;

    private final Settings settings;
    private final DatabaseLogin configured;
    /** Of the created databases, by their routers. */
    private final Map<Router, DatabaseLogin> logins = new WeakHashMap<>();

    private final Function<Server, Capacity> capacities;
    private final Transport transport;
    private final MeterRegistry meters;
    private final List<Gauge> gauges = new CopyOnWriteArrayList<>();
    private final Map<Server, Pool> pools = new ConcurrentHashMap<>();
    private final ThreadPoolExecutor lookups = new ThreadPoolExecutor(
            LOOKUP_THREADS,
            LOOKUP_THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(MAX_LOOKUPS),
            new DefaultThreadFactory("shard-router-lookup", true));
    private final Future<?> sweeper;

    public Pools(
            Settings settings,
            String routerTag,
            Function<Server, Capacity> capacities,
            Transport transport,
            MeterRegistry meters) {
        this.capacities = capacities;
        this.meters = meters;
        this.settings = settings;
        this.configured = new DatabaseLogin(settings.database(), routerTag);
        this.transport = transport;
        lookups.allowCoreThreadTimeOut(true);
        sweeper = transport
                .nextLoop()
                .scheduleWithFixedDelay(() -> pools.values().forEach(Pool::sweep), 30, 30, TimeUnit.SECONDS);
    }

    /** For a client on this loop. */
    public Borrower borrower(EventLoop loop, Account memory) {
        return new Borrower(this, loop, memory, configured);
    }

    /** Closes the connections of a created database's router, whatever they are doing, and opens no more. Never blocks. */
    public void retire(Router router) {
        DatabaseLogin login = loginOf(router);
        login.retired = true;
        pools.values().forEach(pool -> pool.closeAll(login));
    }

    void abort(Server server) {
        Pool pool = pools.get(server);
        if (pool != null) {
            pool.abort("it has stopped answering");
        }
    }

    void retire(Server server) {
        Pool pool = pools.remove(server);
        if (pool != null) {
            pool.close();
        }
    }

    DatabaseLogin loginOf(Router router) {
        String tag = router.catalog().routerTag();
        synchronized (logins) {
            return tag.equals(configured.routerTag)
                    ? configured
                    : logins.computeIfAbsent(
                            router, key -> new DatabaseLogin(router.settings().database(), tag));
        }
    }

    @Override
    public void close() {
        sweeper.cancel(false);
        pools.values().forEach(Pool::close);
        lookups.shutdown();
        gauges.forEach(meters::remove);
    }

    Pool of(Server server) {
        Pool pool = pools.get(server);
        return pool != null ? pool : pools.computeIfAbsent(server, this::create);
    }

    private Pool create(Server server) {
        Connector connector = new Connector(settings, configured, server, transport, lookups);
        Capacity capacity = capacities.apply(server);
        Pool pool = new Pool(capacity, settings.pool(), connector, transport.nextLoop());
        capacity.govern(pool);
        measure("active", pool, Pool::lent);
        measure("idle", pool, Pool::idle);
        measure("waiting", pool, Pool::waiting);
        return pool;
    }

    private void measure(String name, Pool pool, ToDoubleFunction<Pool> count) {
        gauges.add(Gauge.builder("shardrouter.pool." + name, pool, count)
                .tag("server", pool.server.address())
                .register(meters));
    }
}
