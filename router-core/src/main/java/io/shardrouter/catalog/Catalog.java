package io.shardrouter.catalog;

import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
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
    private static final Duration COMPARISON_INTERVAL = Duration.ofMillis(500);
    private static final Duration RELOAD_WAIT = Duration.ofSeconds(30);

    private static final Duration OLDER_WRITES_WAIT = Duration.ofMinutes(1);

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
    private final EvidenceComparison comparison;
    private final ChangeCopies changeCopies;
    private final Duration primaryWait;
    private final Duration maxLag;
    private final boolean readOnly;
    /** By a client, so that it may be dropped under this router. */
    private final boolean created;

    private final boolean shardsUnlisted;
    private final Settings.Limits limits;
    private final List<Runnable> stopListeners = new CopyOnWriteArrayList<>();
    private final List<Consumer<Layout>> listeners = new CopyOnWriteArrayList<>();
    private final ReentrantLock reloading = new ReentrantLock();
    /** When the last read began that showed the layout to be current. */
    private final AtomicLong confirmedAt = new AtomicLong(System.nanoTime());

    private final Map<String, Integer> setNumbers = new ConcurrentHashMap<>();
    private volatile IdHolder idHolder = IdHolder.NONE;
    private volatile Snapshot snapshot;
    private volatile @Nullable Layout shownInstead;
    private volatile @Nullable Set<String> changing;
    private volatile long doubtedAt = System.nanoTime();
    private volatile CatalogStore.@Nullable CannotServe stopped;

    /** {@code comparedAt} is when the {@link EvidenceComparison} began that found the losses. */
    private record Snapshot(
            CatalogStore.State state,
            Layout layout,
            SchemaDefinitions definitions,
            HomeOnly homeOnly,
            Losses losses,
            long comparedAt) {}

    private Catalog(Settings settings, Topology topology, boolean readOnly, @Nullable Layout planned)
            throws SQLException {
        this.readOnly = readOnly;
        this.limits = settings.limits();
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
        this.comparison = new EvidenceComparison(settings, topology);
        this.changeCopies = new ChangeCopies(reach, names, home.replicaSet());
        this.sequences = new SequenceStore(names, witnesses, replicas);
        this.poller = new Poller(this, topology, home.replicaSet(), routerTag);
        this.upkeep = new Upkeep(this);
        this.leases = new Leases(this, reach, settings);
        if (planned != null) {
            SchemaDefinitions none =
                    new SchemaDefinitions(reach, names, weights, this::layout, table -> {}, HomeOnly.NONE);
            this.snapshot = new Snapshot(CatalogStore.State.NONE, planned, none, HomeOnly.NONE, Losses.NONE, 0);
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
            this.snapshot = compareAndRead(connection, null);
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
        return snapshot.state().ready();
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
        return copy != null ? copy : snapshot.layout();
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
        return snapshot.state();
    }

    /** As {@link System#nanoTime}. */
    long confirmedAt() {
        return confirmedAt.get();
    }

    Losses losses() {
        return snapshot.losses();
    }

    /** The UUID of the server that the catalog was last read from. */
    String server() {
        return snapshot.state().server();
    }

    Witnesses witnesses() {
        return witnesses;
    }

    public ChangeCopies changeCopies() {
        return changeCopies;
    }

    /** Has the next read of the catalog compare it with the replica sets first. */
    void doubt() {
        doubtedAt = System.nanoTime();
    }

    /** By source shard. */
    Map<String, CutOverStore.Entry> cutOvers() {
        return snapshot.state().cutOvers();
    }

    boolean anySwitchover() {
        return topology.anyHold();
    }

    boolean tablesWanted() {
        return snapshot.state().tablesWanted();
    }

    /** Each replica set's place in the marks, counted from 0. The map grows as sets are added. */
    public Map<String, Integer> setNumbers() {
        return Collections.unmodifiableMap(setNumbers);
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

    /** Returns once no promotion of a replica that has caught up can lose what the lock's holder has recorded. */
    public void requireReplica(CatalogLock lock, Duration most, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        replicas.require(lock.connection(), most, meanwhile);
    }

    /** Like {@link #requireReplica}, but gives what is in the way, or null. */
    public @Nullable String awaitReplica(Connection primary, Duration most, HomeReplicas.Meanwhile meanwhile)
            throws SQLException {
        return replicas.awaitIfShared(primary, most, meanwhile);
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
        changing = tables.stream().map(layout().schema().defaults()::fold).collect(Collectors.toSet());
        try {
            return work.run();
        } finally {
            changing = null;
        }
    }

    /** Raises the schema version, and returns when this router and all other live ones use it. */
    public void publishSchema(CatalogLock lock) throws SQLException {
        new CatalogStore(lock.connection(), names).raise("schema_version");
        spreadSchema(lock);
    }

    /** The rest of {@link #publishSchema}, for one who has raised the version together with its own records. */
    public void spreadSchema(CatalogLock lock) throws SQLException {
        Presence.awaitAll(lock.connection(), names, announceSchema(), poller.slot());
    }

    /** Takes up a version that has just been raised and gives it, without waiting for the other routers. */
    long announceSchema() throws SQLException {
        Schema schema = reload().schema();
        witnesses.tell(evidence -> evidence.put(RuleCopies.of(schema.version(), schema.rules())));
        return schema.version();
    }

    /**
     * Call it after {@link #publishSchema}. Returns when no router, this one included, still runs a write statement that
     * was planned under an older version; its transaction may still be open. Error 1205 if one runs on for a minute.
     */
    public void awaitOlderWrites(CatalogLock lock, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        long start = System.nanoTime();
        long version = new CatalogStore(lock.connection(), names).state().schemaVersion();
        var unused = reload();
        boolean settled = new Acknowledgements(this, (home, router) -> router.toSchema(home, version))
                .await(OLDER_WRITES_WAIT, meanwhile);
        while (settled && writes.anyBefore(version)) {
            settled = System.nanoTime() - start < OLDER_WRITES_WAIT.toNanos();
            meanwhile.run();
            Presence.pause();
        }
        if (!settled) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "A write that began before this change is still running. Try again when it has ended.");
        }
    }

    /** Whether any other router polls the catalog, or has connections to the shards. */
    public boolean hasOtherRouters() throws SQLException {
        return !reach.primary(home.replicaSet(), primary -> Presence.others(primary, names, routerTag))
                        .isEmpty()
                || connections.tags().stream().anyMatch(tag -> !tag.equals(routerTag));
    }

    /**
     * Returns true when no other router hands out the ids of a table that were announced up to this version of the
     * sequences, and none of their running statements holds one. False if one still does after {@code most}.
     */
    public boolean awaitSkipped(String table, long version, Duration most, HomeReplicas.Meanwhile meanwhile)
            throws SQLException {
        return new Acknowledgements(this, (home, router) -> router.toIds(home, table, version, sequences.version(home)))
                .await(most, meanwhile);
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

    public Settings.Limits limits() {
        return limits;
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

    /** Returns when each replica has all that its primary has now, or else is too far behind to be read. */
    public void awaitReadableReplicas(HomeReplicas.Meanwhile meanwhile) throws SQLException {
        replicas.awaitEach(layout().shards(), maxLag, meanwhile);
    }

    /** Whether a schema change was running, or waiting to be finished, when the catalog was last read. */
    public boolean hasUnfinishedChange() {
        return snapshot.state().unfinishedChange();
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
            snapshot = new Snapshot(
                    state, known.layout(), known.definitions(), known.homeOnly(), known.losses(), known.comparedAt());
            return true;
        } finally {
            reloading.unlock();
        }
    }

    private boolean isCurrent(Snapshot known, CatalogStore.State state) {
        return state.equals(known.state()) && !known.definitions().borrowed() && !needsComparison(known, state);
    }

    private boolean needsComparison(Snapshot known, CatalogStore.State state) {
        CatalogStore.State before = known.state();
        Losses losses = known.losses();
        boolean due = System.nanoTime() - known.comparedAt() > COMPARISON_INTERVAL.toNanos();
        return doubtedAt - known.comparedAt() > 0
                || !state.server().equals(before.server())
                || state.mapVersion() < before.mapVersion()
                || state.schemaVersion() < before.schemaVersion()
                || (losses.any() && (due || !state.equals(before)))
                || (due && losses.unheard().stream().anyMatch(witnesses::answers));
    }

    private void awaitRedone(String table) throws SQLException {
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
        Snapshot old = snapshot;
        long started = System.nanoTime();
        snapshot = reach.primary(home.replicaSet(), connection -> {
            CatalogStore.State state = new CatalogStore(connection, names).state();
            if (!old.state().id().equals(state.id())) {
                throw new SQLException("The catalog of " + names.database() + " was made anew. Restart this router.");
            } else if (state.format() < old.state().format()) {
                throw new SQLException(
                        "The catalog of " + names.database() + " went back to an older format. Restart this router.");
            } else if (needsComparison(old, state)) {
                return compareAndRead(connection, old);
            }
            return isCurrent(old, state) ? old : read(connection, old, old.losses(), old.comparedAt());
        });
        confirm(started);
        Layout layout = layout();
        if (!layout.equals(old.layout())) {
            tableUsers.changed();
            listeners.forEach(listener -> listener.accept(layout));
        }
    }

    private Snapshot compareAndRead(Connection connection, @Nullable Snapshot old) throws SQLException {
        long started = System.nanoTime();
        if (old != null && !old.state().server().equals(Sql.string(connection, "SELECT @@server_uuid"))) {
            idHolder.primaryChanged(connection);
        }
        // Nothing is written on a server that may yet be given the transactions which it lacks.
        boolean stoppedHome = topology.set(home.replicaSet()).loss() != null;
        if (stoppedHome) {
            doubt();
        }
        Losses losses = readOnly || stoppedHome
                ? comparison.look(connection, old == null).losses()
                : comparison.repair(connection, old == null ? null : old.state());
        losses.problems().stream()
                .filter(problem ->
                        !readOnly && (old == null || !old.losses().problems().contains(problem)))
                .forEach(problem -> LOG.warn("{}", problem));
        return read(connection, old, losses, started);
    }

    /** Reads the parts whose version differs from the old snapshot's; after a comparison, the shards in any case. */
    private Snapshot read(Connection connection, @Nullable Snapshot old, Losses losses, long comparedAt)
            throws SQLException {
        CatalogStore store = new CatalogStore(connection, names);
        return Sql.transaction(connection, () -> {
            CatalogStore.State state = store.state();
            if (old == null || old.state().serversVersion() != state.serversVersion()) {
                setNumbers.putAll(store.setNumbers(state));
                store.replicaSets().values().forEach(topology::add);
                topology.apply(ServerChanges.read(connection, names));
            }
            ShardMap shards = old != null
                            && old.state().mapVersion() == state.mapVersion()
                            && (old.comparedAt() == comparedAt
                                    || old.layout()
                                            .shards()
                                            .shards()
                                            .equals(store.shards(0).shards()))
                    ? old.layout().shards()
                    : store.shards(state.mapVersion());
            SchemaDefinitions definitions;
            HomeOnly homeOnly;
            Schema schema;
            if (old != null
                    && old.state().schemaVersion() == state.schemaVersion()
                    && !old.definitions().borrowed()) {
                definitions = old.definitions();
                homeOnly = old.homeOnly();
                schema = old.layout().schema();
            } else {
                ServerDefaults defaults = store.defaults();
                Set<String> changed = changing;
                homeOnly = changed == null || old == null || old.comparedAt() != comparedAt
                        ? HomeOnly.read(connection, names)
                        : old.homeOnly().amended(connection, names, changed, defaults);
                definitions = new SchemaDefinitions(reach, names, weights, this::layout, this::awaitRedone, homeOnly);
                HeldTables held = HoldStore.read(connection, names, state, defaults);
                if (old != null && state.format() > 1) {
                    replacedTables.follow(connection, old.layout().schema());
                }
                schema = new Schema(
                        names.database(),
                        state.schemaVersion(),
                        defaults,
                        store.rules(),
                        definitions,
                        old == null ? held : old.layout().schema().held().followedBy(held),
                        definitions::programs);
            }
            Layout layout = new Layout(schema, shards, home);
            if (old == null) {
                return new Snapshot(state, layout, definitions, homeOnly, losses, comparedAt);
            }
            if (old.state().schemaVersion() != state.schemaVersion()
                    || old.state().sequencesVersion() != state.sequencesVersion()) {
                idHolder.follow(connection);
            }
            return new Snapshot(
                    state,
                    layout.equals(old.layout()) ? old.layout() : layout,
                    definitions,
                    homeOnly,
                    losses,
                    comparedAt);
        });
    }

    @Override
    public void close() {
        upkeep.close();
        poller.close();
        idHolder.close();
    }
}
