package io.shardrouter.catalog;

import io.shardrouter.backend.Errors;
import io.shardrouter.config.Settings;
import io.shardrouter.replica.Topology;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.shard.Location;
import io.shardrouter.shard.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This router's view of the catalog, kept current in the background.
 *
 * <p>Whoever raises the schema version waits until every live router has seen it, for at most a lease. A router that has
 * not looked for that long {@linkplain #isStale() is stale}, and looks before it routes.
 */
public final class Catalog implements AutoCloseable {
    private static final Duration RELOAD_WAIT = Duration.ofSeconds(30);

    private static final Duration CONFIRMATION_WAIT = Duration.ofSeconds(1);
    private static final Duration CONFIRMATION_RECHECK = Duration.ofMillis(2);

    private final Topology topology;
    private final Reach reach;
    private final Upkeep upkeep;
    private final PhysicalNames names;
    private final Location.Home home;
    private final WeightReader weights;
    private final IdBlocks ids;
    private final Poller poller;
    private final Leases leases;
    private final List<Consumer<Layout>> listeners = new CopyOnWriteArrayList<>();
    private final ReentrantLock reloading = new ReentrantLock();
    /** When the last read began that showed the layout to be current. */
    private final AtomicLong confirmedAt = new AtomicLong(System.nanoTime());

    private volatile Snapshot snapshot;

    private record Snapshot(CatalogStore.State state, Layout layout, Definitions definitions) {}

    private Catalog(Settings settings, Topology topology) throws SQLException {
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.home = new Location.Home(settings.replicaSets().get(0).name(), settings.database());
        this.reach = new Reach(topology);
        this.weights = new WeightReader(reach, home.replicaSet());
        this.ids = new IdBlocks(reach, home.replicaSet(), names);
        this.poller = new Poller(this, topology, home.replicaSet());
        this.upkeep = new Upkeep(this);
        this.leases = new Leases(this, reach, settings);
        try (Connection connection = topology.control(topology.primary(home.replicaSet()))) {
            this.snapshot = read(connection, null);
        }
    }

    /** Creates or extends the catalog as the settings ask. The error of a failed start names every reason. */
    public static Catalog open(Settings settings, Topology topology) throws SQLException {
        Startup startup = new Startup(settings, topology, CrashPoint.SURVIVE);
        startup.run();
        Catalog catalog = new Catalog(settings, topology);
        catalog.poller.start();
        catalog.upkeep.start(startup::audit);
        return catalog;
    }

    /** Never blocks. */
    public Layout layout() {
        return snapshot.layout();
    }

    /**
     * Whether a change may have ended without this router's knowledge, so that it should {@link #awaitCurrent} before
     * routing. False while the catalog cannot be reached, which must not stop traffic. Never blocks.
     */
    public boolean isStale() {
        return System.nanoTime() - confirmedAt.get() > Presence.LEASE.toNanos()
                && !poller.failing()
                && reach.hasPrimary(home.replicaSet());
    }

    /** The layout, once it is not {@linkplain #isStale() stale}. A catalog that is silent for a second counts as down. */
    public Layout awaitCurrent() {
        long start = System.nanoTime();
        while (isStale() && !Thread.currentThread().isInterrupted()) {
            if (System.nanoTime() - start > CONFIRMATION_WAIT.toNanos()) {
                poller.presumeFailing();
            }
            LockSupport.parkNanos(CONFIRMATION_RECHECK.toNanos());
        }
        return layout();
    }

    /**
     * Gives a layout that has every change made before this call: the same object, if there was none. Blocks, also for
     * home's replica set to have a primary.
     */
    public Layout reload() throws SQLException {
        long asked = System.nanoTime();
        return reach.patiently(home.replicaSet(), () -> {
            lockForReload();
            try {
                if (confirmedAt.get() - asked <= 0) {
                    refresh();
                }
                return layout();
            } finally {
                reloading.unlock();
            }
        });
    }

    /** The listener gets each new layout, in order, on the thread that loaded it. It must not block. */
    public void onChange(Consumer<Layout> listener) {
        listeners.add(listener);
    }

    public Leases leases() {
        return leases;
    }

    /** As {@link System#nanoTime}. */
    long confirmedAt() {
        return confirmedAt.get();
    }

    /** By source shard. */
    Map<String, CutOverStore.Entry> cutOvers() {
        return snapshot.state().cutOvers();
    }

    public IdBlocks ids() {
        return ids;
    }

    /** Sixteen random hex digits, made on first start. */
    public String id() {
        return snapshot.state().id();
    }

    /** The physical name of the catalog's schema. */
    public String schemaName() {
        return names.catalog();
    }

    public PhysicalNames names() {
        return names;
    }

    /** Waits for the right to change tables or shards; error 1205 if another keeps it that long. */
    public CatalogLock lock(Duration wait) throws SQLException {
        return CatalogLock.acquire(topology.dedicated(topology.primary(home.replicaSet())), names, wait);
    }

    /**
     * A connection to a set's primary that holds a named lock, or null if another keeps that for a second. MySQL closes it
     * after so long a silence, so that a holder that froze can do nothing more on it.
     */
    public @Nullable Connection lockOn(String set, String purpose, Duration silence) throws SQLException {
        return Fence.lockOn(topology, set, names.lock(purpose), silence);
    }

    /** What is wrong with these servers, or with the router's account on them if it needs these privileges too. */
    public List<String> serverProblems(Settings.ReplicaSet set, List<String> furtherPrivileges) {
        return new ServerChecks(topology, names, furtherPrivileges).problems(List.of(set));
    }

    /** Drops the replaced shards whose time is up. One that cannot be dropped now is left for the next call. */
    public void dropRetiredShards() throws SQLException {
        new RetiredShards(topology, names, home.replicaSet()).dropDue();
    }

    /** Raises the schema version, and returns when this router and all other live ones use it. */
    public void publishSchema(CatalogLock lock) throws SQLException {
        new CatalogStore(lock.connection(), names).raise("schema_version");
        Presence.awaitAll(lock.connection(), names, reload().schema().version(), poller.slot());
    }

    /** Whether a schema change was running, or waiting to be finished, when the catalog was last read. */
    public boolean hasUnfinishedChange() {
        return snapshot.state().unfinishedChange();
    }

    /** Takes the result of a poll that began at the given {@link System#nanoTime}. */
    void observe(CatalogStore.State state, long started) throws SQLException {
        if (isCurrent(snapshot, state) || takeCutOvers(state, started)) {
            confirm(started);
        } else {
            reload();
        }
    }

    /** Spares the reload where only a cut-over has gone a step further, since its shard is about to be held. */
    private boolean takeCutOvers(CatalogStore.State state, long started) {
        if (!reloading.tryLock()) {
            return false;
        }
        try {
            Snapshot known = snapshot;
            if (started - confirmedAt.get() <= 0
                    || !isCurrent(known, state.withCutOvers(known.state().cutOvers()))) {
                return false;
            }
            snapshot = new Snapshot(state, known.layout(), known.definitions());
            return true;
        } finally {
            reloading.unlock();
        }
    }

    private static boolean isCurrent(Snapshot known, CatalogStore.State state) {
        return state.equals(known.state()) && !known.definitions().borrowed();
    }

    private void confirm(long started) {
        confirmedAt.accumulateAndGet(started, (known, offered) -> offered - known > 0 ? offered : known);
        leases.changed();
    }

    private void lockForReload() throws SQLException {
        try {
            if (!reloading.tryLock(RELOAD_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw Errors.of(Errors.UNREACHABLE, "HY000", "The catalog does not answer. Check home's primary.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }

    private void refresh() throws SQLException {
        Snapshot old = snapshot;
        long started = System.nanoTime();
        snapshot = reach.primary(
                home.replicaSet(),
                connection ->
                        isCurrent(old, new CatalogStore(connection, names).state()) ? old : read(connection, old));
        confirm(started);
        Layout layout = layout();
        if (!layout.equals(old.layout())) {
            listeners.forEach(listener -> listener.accept(layout));
        }
    }

    /** Reads the parts whose version differs from the old snapshot's. */
    private Snapshot read(Connection connection, @Nullable Snapshot old) throws SQLException {
        CatalogStore store = new CatalogStore(connection, names);
        return Sql.transaction(connection, () -> {
            CatalogStore.State state = store.state();
            if (old != null && !old.state().id().equals(state.id())) {
                throw new SQLException("The catalog of " + names.database() + " was made anew. Restart this router.");
            }
            if (old == null || old.state().serversVersion() != state.serversVersion()) {
                store.replicaSets().values().forEach(topology::add);
            }
            ShardMap shards = old != null && old.state().mapVersion() == state.mapVersion()
                    ? old.layout().shards()
                    : store.shards(state.mapVersion());
            Definitions definitions;
            Schema schema;
            if (old != null
                    && old.state().schemaVersion() == state.schemaVersion()
                    && !old.definitions().borrowed()) {
                definitions = old.definitions();
                schema = old.layout().schema();
            } else {
                definitions = new Definitions(reach, names, weights, this::layout);
                schema = new Schema(
                        names.database(), state.schemaVersion(), store.defaults(), store.rules(), definitions);
            }
            Layout layout = new Layout(schema, shards, home);
            if (old == null) {
                return new Snapshot(state, layout, definitions);
            }
            if (old.state().schemaVersion() != state.schemaVersion()
                    || old.state().sequencesVersion() != state.sequencesVersion()) {
                ids.follow(connection);
            }
            return new Snapshot(state, layout.equals(old.layout()) ? old.layout() : layout, definitions);
        });
    }

    @Override
    public void close() {
        upkeep.close();
        poller.close();
        ids.close();
    }
}
