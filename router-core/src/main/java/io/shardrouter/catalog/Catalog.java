package io.shardrouter.catalog;

import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * This router's view of the catalog, kept current in the background.
 *
 * <p>Whoever raises the schema version waits until every live router has seen it, for at most a lease. A router that has
 * not looked for that long {@linkplain #isStale() is stale}, and looks before it routes.
 */
public final class Catalog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final Duration RELOAD_WAIT = Duration.ofSeconds(30);
    private static final Duration CONFIRMATION_WAIT = Duration.ofSeconds(1);
    private static final Duration CONFIRMATION_RECHECK = Duration.ofMillis(2);

    private final Topology topology;
    private final Reach reach;
    private final Upkeep upkeep;
    private final PhysicalNames names;
    private final Location.Home home;
    private final WeightReader weights;
    private final SequenceStore sequences;
    private final Poller poller;
    private final Leases leases;
    private final RunningWrites writes = new RunningWrites(this);
    private final TableUsers tableUsers = new TableUsers(this);
    private final ReplacedTables replacedTables;
    private final RouterConnections connections;
    private final String routerTag;
    private final Witnesses witnesses;
    private final HomeReplicas replicas;
    private final CatalogLoader loader;
    private final Peers peers = new Peers(this);
    private final ChangeCopies changeCopies;
    private final Duration primaryWait;
    private final Duration maxLag;
    private final boolean readOnly;
    /** By a client, so that it may be dropped under this router. */
    private final boolean created;

    private final boolean shardsUnlisted;

    private final List<Runnable> stopListeners = new CopyOnWriteArrayList<>();
    private final List<Consumer<Layout>> listeners = new CopyOnWriteArrayList<>();
    private final ReentrantLock reloading = new ReentrantLock();
    /** When the last read began that showed the layout to be current. */
    private final AtomicLong confirmedAt = new AtomicLong(System.nanoTime());

    private volatile IdHolder idHolder = IdHolder.NONE;
    private volatile LoadedCatalog loaded;
    private volatile @Nullable Layout shownInstead;
    private volatile CatalogStore.@Nullable CannotServe stopped;

    private Catalog(Settings settings, Topology topology, boolean readOnly, @Nullable Layout planned)
            throws SQLException {
        this.readOnly = readOnly;

        this.shardsUnlisted = settings.unlistedTables() == Settings.UnlistedTables.SHARDED;
        this.primaryWait = settings.writes().primaryWait();
        this.maxLag = settings.reads().maxLag();
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.replacedTables = new ReplacedTables(names);
        this.home = new Location.Home(settings.replicaSets().get(0).name(), settings.database());
        this.reach = new Reach(topology);
        this.connections = new RouterConnections(topology, reach, names);
        this.routerTag = connections.newTag();
        this.weights = new WeightReader(reach, home.replicaSet());
        this.witnesses = new Witnesses(topology, names, home.replicaSet());
        this.replicas = new HomeReplicas(topology, home.replicaSet());
        this.changeCopies = new ChangeCopies(reach, names, home.replicaSet());
        this.sequences = new SequenceStore(names, witnesses, replicas);
        this.poller = new Poller(this, topology, home.replicaSet(), routerTag);
        this.upkeep = new Upkeep(this);
        this.leases = new Leases(this, reach, settings);
        this.loader = new CatalogLoader(this, settings, topology, home, weights, readOnly);
        if (planned != null) {
            SchemaDefinitions none =
                    new SchemaDefinitions(reach, names, weights, this::layout, table -> {}, HomeOnly.NONE);
            this.loaded =
                    new LoadedCatalog(CatalogStore.State.NONE, planned, none, HomeOnly.NONE, RewindLosses.NONE, 0);
            this.created = false;
            return;
        }
        try (Connection connection =
                topology.control(topology.set(home.replicaSet()).awaitWritable().server())) {
            String keeper = DatabaseRecords.keeperOf(connection, names);
            this.created = keeper != null;
            if (keeper != null) {
                topology.readWithRoutersOf(keeper);
            }
            this.loaded = loader.first(connection);
        }
    }

    /** Creates or extends the catalog as the settings ask. The error of a failed start names every reason. */
    public static Catalog open(Settings settings, Topology topology) throws SQLException {
        Startup startup = new Startup(settings, topology, CrashPoint.SURVIVE);
        startup.run();
        Catalog catalog = new Catalog(settings, topology, false, null);
        catalog.poller.start();
        catalog.upkeep.start(startup::audit);
        return catalog;
    }

    /** For reports: it takes the catalog as it is, and neither it nor its router writes anything by itself. */
    public static Catalog openToRead(Settings settings, Topology topology) throws SQLException {
        var unused = CatalogView.read(settings, topology);
        Catalog catalog = new Catalog(settings, topology, true, null);
        catalog.poller.start();
        return catalog;
    }

    /** Like {@link #openToRead}; before the first start, it runs that start's checks and shows the layout that it would make. */
    public static Catalog preview(Settings settings, Topology topology) throws SQLException {
        Layout planned = new Startup(settings, topology, CrashPoint.SURVIVE).planFirstStart();
        return planned == null ? openToRead(settings, topology) : new Catalog(settings, topology, true, planned);
    }

    /** False for the {@link #preview} of a first start. */
    public boolean exists() {
        return loaded.state().ready();
    }

    /** Whether this router does its share of the work in the background. */
    public boolean isActing() {
        return !readOnly && stopped == null;
    }

    /** Whether this router serves no more: the catalog has a format that is too new for it, or the database was dropped. */
    public boolean hasStopped() {
        return stopped != null;
    }

    /** The listener runs when this router {@linkplain #hasStopped stops}. */
    public void onStop(Runnable listener) {
        stopListeners.add(listener);
    }

    void stop(CatalogStore.CannotServe reason) {
        stopped = reason;
        LOG.atLevel(ErrorCode.UNKNOWN_SCHEMA.is(reason) ? Level.INFO : Level.ERROR)
                .log("This router refuses all statements. {}", reason.getMessage());
        upkeep.close();
        stopListeners.forEach(Runnable::run);
    }

    private void requireRunning() throws SQLException {
        SQLException reason = stopped;
        if (reason != null) {
            throw Errors.of(reason.getErrorCode(), reason.getSQLState(), String.valueOf(reason.getMessage()));
        }
    }

    /** Why this router refuses some statements, or all, in sentences that name the remedy. */
    public List<String> problems() {
        SQLException reason = stopped;
        return reason != null ? List.of(String.valueOf(reason.getMessage())) : losses().problems();
    }

    /** Never blocks. */
    public Layout layout() {
        Layout copy = shownInstead;
        return copy != null ? copy : loaded.layout();
    }

    /** For a router that {@linkplain #openToRead only reads}, before its first statement: it uses this copy's tables. */
    public void showInstead(Layout copy) {
        shownInstead = copy;
    }

    /**
     * Whether a change may have ended without this router's knowledge, so that it should {@link #awaitCurrent} before
     * routing. False while the catalog cannot be reached, which must not stop traffic. Never blocks.
     */
    public boolean isStale() {
        return stopped != null
                || (System.nanoTime() - confirmedAt.get() > Presence.LEASE.toNanos()
                        && !poller.failing()
                        && reach.hasPrimary(home.replicaSet()));
    }

    /** The layout, once it is not {@linkplain #isStale() stale}. A catalog that is silent for a second counts as down. */
    public Layout awaitCurrent() throws SQLException {
        long start = System.nanoTime();
        while (isStale() && !Thread.currentThread().isInterrupted()) {
            requireRunning();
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
        if (!exists()) {
            return layout();
        }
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

    public Peers peers() {
        return peers;
    }

    public HomeReplicas replicas() {
        return replicas;
    }

    int presenceSlot() {
        return poller.slot();
    }

    public TableUsers tableUsers() {
        return tableUsers;
    }

    public ReplacedTables replacedTables() {
        return replacedTables;
    }

    public RunningWrites writes() {
        return writes;
    }

    /** For {@link RouterConnections#ATTRIBUTE} of every connection on which this router's clients may write. */
    public String routerTag() {
        return routerTag;
    }

    RouterConnections connections() {
        return connections;
    }

    CatalogStore.State state() {
        return loaded.state();
    }

    /** As {@link System#nanoTime}. */
    long confirmedAt() {
        return confirmedAt.get();
    }

    RewindLosses losses() {
        return loaded.losses();
    }

    /** The UUID of the server that the catalog was last read from. */
    String server() {
        return loaded.state().server();
    }

    Witnesses witnesses() {
        return witnesses;
    }

    public ChangeCopies changeCopies() {
        return changeCopies;
    }

    /** Has the next read of the catalog compare it with the replica sets first. */
    void doubt() {
        loader.doubt();
    }

    /** By source shard. */
    Map<String, CutOverStore.Entry> cutOvers() {
        return loaded.state().cutOvers();
    }

    boolean anySwitchover() {
        return topology.anyHold();
    }

    boolean tablesWanted() {
        return loaded.state().tablesWanted();
    }

    /** Each replica set's place in the marks, counted from 0. The map grows as sets are added. */
    public Map<String, Integer> setNumbers() {
        return loader.setNumbers();
    }

    /** The stored sequences. */
    public SequenceStore ids() {
        return sequences;
    }

    /** There is one for a router, and it is closed with the catalog. */
    public void attach(IdHolder holder) {
        idHolder = holder;
    }

    IdHolder idHolder() {
        return idHolder;
    }

    public Reach reach() {
        return reach;
    }

    /** Sixteen random hex digits, made on first start. */
    public String id() {
        return loaded.state().id();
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
        CatalogLock lock = CatalogLock.acquire(topology.dedicated(topology.primary(home.replicaSet())), names, wait);
        try {
            reload();
            losses().requireChangesAllowed();
            return lock;
        } catch (SQLException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /**
     * A connection to a set's primary that holds a named lock, or null if another keeps that for a second. MySQL closes it
     * after so long a silence, so that a holder that froze can do nothing more on it.
     */
    public @Nullable Connection lockOn(String set, String purpose, Duration silence) throws SQLException {
        requireRunning();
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

    /** For the holder of the lock, whose work changes no other tables than these: new versions are then read faster. */
    public <T> T changingOnly(Collection<String> tables, Sql.Work<T> work) throws SQLException {
        return loader.changingOnly(tables, work);
    }

    /** A table that was read from any schema on this server, under the present rules and with these of its indexes. */
    public Table describe(Connection server, String schema, TableDefinition table, List<GlobalIndex> indexes)
            throws SQLException {
        return describe(server, schema, table, layout().schema().rule(table.name()), indexes);
    }

    public Table describe(
            Connection server,
            String schema,
            TableDefinition table,
            @Nullable TableRule rule,
            List<GlobalIndex> indexes)
            throws SQLException {
        return SchemaDefinitions.Found.in(server, schema, table, rule, indexes).table(weights);
    }

    /** A replica that is further behind is not read. */
    public Duration maxLag() {
        return maxLag;
    }

    /** Whether a new table that has no rule is to get one. */
    public boolean shardsUnlistedTables() {
        return shardsUnlisted;
    }

    /** Call it before these leave the catalog, so that no promotion of home brings them back. */
    public void noteRetired(List<GlobalIndex> indexes) throws SQLException {
        long version = layout().schema().version();
        var unused = witnesses.tell(evidence -> evidence.putRetired(indexes, version));
    }

    /** Whether a schema change was running, or waiting to be finished, when the catalog was last read. */
    public boolean hasUnfinishedChange() {
        return loaded.state().unfinishedChange();
    }

    /** Whether nobody had the lock then, and so nobody was at work on that change. */
    public boolean hasAbandonedChange() {
        CatalogStore.State state = state();
        return state.unfinishedChange() && !state.locked();
    }

    /** For a poll. A router that was away while its database was dropped finds no catalog, or another's. */
    CatalogStore.State readState(Connection connection) throws SQLException {
        try {
            CatalogStore.State state = new CatalogStore(connection, names).state();
            if (!created || state.id().equals(id())) {
                return state;
            }
        } catch (SQLException e) {
            if (!created || !ErrorKind.MISSING_TABLE.covers(e)) {
                throw e;
            }
        }
        throw CatalogStore.CannotServe.dropped(names);
    }

    /** Takes the result of a poll that began at the given {@link System#nanoTime}. */
    void observe(CatalogStore.State state, long started) throws SQLException {
        if (loader.isCurrent(loaded, state) || takeCutOvers(state, started)) {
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
            LoadedCatalog known = loaded;
            if (started - confirmedAt.get() <= 0
                    || !loader.isCurrent(known, state.withCutOvers(known.state().cutOvers()))) {
                return false;
            }
            loaded = known.with(state);
            return true;
        } finally {
            reloading.unlock();
        }
    }

    void awaitRedone(String table) throws SQLException {
        long start = System.nanoTime();
        while (losses().tables().contains(table)) {
            if (System.nanoTime() - start > primaryWait.toNanos()) {
                throw losses().errorFor(table);
            }
            Presence.pause();
        }
    }

    private void confirm(long started) {
        confirmedAt.accumulateAndGet(started, (known, offered) -> offered - known > 0 ? offered : known);
        leases.changed();
    }

    private void lockForReload() throws SQLException {
        try {
            if (!reloading.tryLock(RELOAD_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw ErrorCode.UNREACHABLE.error("The catalog does not answer. Check home's primary.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }

    private void refresh() throws SQLException {
        LoadedCatalog old = loaded;
        long started = System.nanoTime();
        loaded = reach.primary(home.replicaSet(), connection -> loader.next(connection, old));
        confirm(started);
        Layout layout = layout();
        if (!layout.equals(old.layout())) {
            tableUsers.changed();
            listeners.forEach(listener -> listener.accept(layout));
        }
    }

    @Override
    public void close() {
        upkeep.close();
        poller.close();
        idHolder.close();
    }
}
