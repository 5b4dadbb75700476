package io.shardrouter.engine;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.ddl.SchemaChanges;
import io.shardrouter.ddl.keys.IdAudit;
import io.shardrouter.execute.PlanCaches;
import io.shardrouter.execute.route.ClusterView;
import io.shardrouter.execute.route.KnownOwners;
import io.shardrouter.memory.Account;
import io.shardrouter.memory.MemoryBudget;
import io.shardrouter.mysql.Backend;
import io.shardrouter.mysql.ClientDefaults;
import io.shardrouter.replication.ReplicationUpkeep;
import io.shardrouter.session.Client;
import io.shardrouter.session.Sessions;
import io.shardrouter.session.command.CommandDispatcher;
import io.shardrouter.session.statement.SlowLog;
import io.shardrouter.session.statement.StatementServices;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.Commits;
import io.shardrouter.transaction.Congestion;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.marks.PointRecorder;
import io.shardrouter.transaction.marks.RestorePoints;
import io.shardrouter.transaction.marks.Tears;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Wires the parts of one process together, and opens sessions on them. Thread-safe. */
public final class Router implements AutoCloseable {
    private final ClusterView cluster;

    private final SchemaChanges schemaChanges;
    private final IdAudit audit;
    private final ReplicationUpkeep replication;
    private final PointRecorder restorePoints;
    private final StatementCounts counts;

    private final Settings settings;
    private final MemoryBudget memory;
    private final @Nullable MeterRegistry registry;
    private final Topology topology;
    private final Catalog catalog;
    private final Congestion congestion;
    private final DefaultsWatch defaults;
    private final Sessions sessions;
    private final StatementServices services;
    /** False for a created database, which shares the sessions, the caches and all that watches the servers. */
    private final boolean configured;

    private volatile @Nullable Backend backend;

    private Router(
            Settings settings,
            Topology topology,
            Catalog catalog,
            DefaultsWatch defaults,
            @Nullable MeterRegistry registry,
            MemoryBudget memory,
            @Nullable Router beside) {
        this.configured = beside == null;
        this.memory = memory;
        this.defaults = defaults;
        this.settings = settings;
        this.registry = registry;
        this.topology = topology;
        this.catalog = catalog;
        this.cluster = new ClusterView(
                settings,
                topology,
                catalog,
                beside == null ? new KnownOwners() : new KnownOwners(beside.cluster.owners(), settings.database()),
                registry);
        this.schemaChanges = new SchemaChanges(catalog, topology);
        this.audit = new IdAudit(catalog, topology);
        this.replication = new ReplicationUpkeep(settings, topology);
        this.restorePoints = new PointRecorder(
                new RestorePoints(
                        topology, catalog.names(), settings.replicaSets().get(0).name()),
                cluster.recentWrites());
        this.counts = new StatementCounts(catalog, topology, settings.budget().checkEvery());
        this.services = new StatementServices(
                beside == null
                        ? PlanCaches.ofAtMost(memory.cacheBytes())
                        : beside.services.caches().forDatabase(settings.database()),
                counts,
                new SlowLog(settings.log().slowStatement()),
                new CommandDispatcher(schemaChanges));
        this.sessions = beside != null ? beside.sessions : new Sessions(cluster, defaults::current);
        this.congestion = beside != null ? beside.congestion : new Congestion(topology, sessions.open());
        if (registry != null) {
            topology.measureWith(registry);
        }
        if (configured) {
            topology.onOutage(new Outages());
        }
        catalog.onChange(cluster::uses);
        cluster.uses(catalog.layout());
        catalog.onStop(this::stopBackgroundWork);
        if (catalog.isActing()) {
            topology.noteAcknowledged();
        } else {
            stopBackgroundWork();
        }
        if (configured && catalog.isActing()) {
            replication.start();
            restorePoints.start();
        }
    }

    /** All that would write to the servers unasked. */
    private void stopBackgroundWork() {
        commits().close();
        cluster.door().close();
        schemaChanges.close();
        audit.close();
        replication.close();
        restorePoints.close();
        counts.close();
    }

    /** Creates home, the catalog and the shards if this is the first start. Without a registry, nothing is measured. */
    public static Router open(Settings settings, @Nullable MeterRegistry registry) throws SQLException {
        return open(settings, registry, MemoryBudget.ofHeap());
    }

    public static Router open(Settings settings, @Nullable MeterRegistry registry, MemoryBudget memory)
            throws SQLException {
        return open(settings, Catalog::open, registry, memory);
    }

    /** For reports: it takes the database as it is, and writes nothing by itself. Fails if there is none. */
    public static Router openToRead(Settings settings) throws SQLException {
        return open(settings, Catalog::openToRead, null, MemoryBudget.ofHeap());
    }

    /** Like {@link #openToRead}, but a missing database is shown as its first start would make it. */
    public static Router preview(Settings settings) throws SQLException {
        return open(settings, Catalog::preview, null, MemoryBudget.ofHeap());
    }

    private interface Opening {
        Catalog open(Settings settings, Topology topology) throws SQLException;
    }

    private static Router open(
            Settings settings, Opening opening, @Nullable MeterRegistry registry, MemoryBudget memory)
            throws SQLException {
        Topology topology = new Topology(settings);
        Catalog catalog = null;
        try {
            catalog = opening.open(settings, topology);
            return new Router(
                    settings, topology, catalog, new DefaultsWatch(settings, topology), registry, memory, null);
        } catch (SQLException | RuntimeException e) {
            if (catalog != null) {
                catalog.close();
            }
            topology.close();
            throw e;
        }
    }

    /** For a database that a client has created. Sessions of this router visit it. */
    Router openCreated(String database) throws SQLException {
        Settings its = settings.withDatabase(database);
        Topology shared = topology.share();
        Catalog opened = Catalog.open(its, shared);
        try {
            return new Router(its, shared, opened, defaults, null, memory, this);
        } catch (RuntimeException e) {
            opened.close();
            throw e;
        }
    }

    ClusterView cluster() {
        return cluster;
    }

    StatementServices services() {
        return services;
    }

    public Settings settings() {
        return settings;
    }

    public MeterRegistry registry() {
        return Objects.requireNonNull(registry, "This router was opened without a registry.");
    }

    public MemoryBudget memory() {
        return memory;
    }

    public Catalog catalog() {
        return catalog;
    }

    public Topology topology() {
        return topology;
    }

    public SchemaChanges schemaChanges() {
        return schemaChanges;
    }

    public Commits commits() {
        return cluster.commits();
    }

    public Tears tears() {
        return cluster.tears();
    }

    /** As they were at most about a second ago. Never blocks. */
    public ClientDefaults clientDefaults() {
        return defaults.current();
    }

    /** That of home's server. */
    public String serverVersion() {
        return catalog.layout().schema().defaults().version();
    }

    /** Never blocks. All sessions of a router use the same pools, though perhaps through a view of their own. */
    public Session openSession(Backend pools, Client client) {
        return openSession(pools, client, memory.newAccount());
    }

    /** For pools that use the session's account too. The session closes it. */
    public Session openSession(Backend pools, Client client, Account account) {
        if (backend == null && settings.reads().consistency() == Settings.Consistency.READ_YOUR_WRITES) {
            // Now, since it takes a moment until the other routers know.
            topology.replicaSets()
                    .forEach(set -> topology.set(set).otherRouters().announceReads());
        }
        backend = pools;
        return new Session(sessions.start(client, new Links(pools, topology::capacity), account), services);
    }

    /** The name under which a client knows a schema. */
    public String logicalSchema(String physical) {
        return cluster.names().schema(physical);
    }

    /** A position that holds every write which this router has acknowledged, for another process. May block. */
    public String token() throws SQLException {
        return cluster.position().text();
    }

    /** By the last probes. */
    public boolean anyServerAnswers() {
        return topology.replicaSets().stream()
                .flatMap(name -> topology.set(name).members().stream())
                .anyMatch(Member::isHealthy);
    }

    @Override
    public void close() {
        if (configured) {
            sessions.open().keySet().forEach(Links::close);
            congestion.close();
            defaults.close();
        } else {
            services.caches().analyses().forget();
            services.caches().trees().forget();
        }
        stopBackgroundWork();
        catalog.close();
        topology.close();
    }

    private final class Outages implements ReplicaSetState.Outages {
        @Override
        public void lost(Server server) {
            Backend pools = backend;
            if (pools != null) {
                pools.abort(server);
            }
        }

        @Override
        public void removed(Server server) {
            Backend pools = backend;
            if (pools != null) {
                pools.retire(server);
            }
        }

        @Override
        public void stalled(Server server) {
            sessions.open().keySet().forEach(links -> links.abandon(server));
        }
    }
}
