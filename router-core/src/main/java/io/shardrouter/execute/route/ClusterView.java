package io.shardrouter.execute.route;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.ReadChoice;
import io.shardrouter.topology.RecentWrites;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Token;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.Commits;
import io.shardrouter.transaction.marks.Agreement;
import io.shardrouter.transaction.marks.Bookmarks;
import io.shardrouter.transaction.marks.Door;
import io.shardrouter.transaction.marks.MarksTable;
import io.shardrouter.transaction.marks.Tears;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The servers and the catalog, as the statements of all sessions see them. Thread-safe. */
public final class ClusterView {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterView.class);

    private final Settings settings;
    private final Topology topology;
    private final Catalog catalog;
    private final IdBlocks ids;
    private final RecentWrites recentWrites = new RecentWrites();
    private final ReadHabits habits = new ReadHabits();
    private final KnownOwners owners;
    private final MarksTable marks;
    private final Agreement agreement;
    private final Door door;
    private final Tears tears;
    private final Bookmarks bookmarks;
    private final ReadChoice readChoice;
    private final StatementMeters meters;
    private final LogicalNames names;
    private final Commits commits;
    private volatile @Nullable Layout lastUsed;
    private volatile @Nullable StoredPrograms programs;

    /** Whoever makes it closes its {@link #commits} and its {@link #door}. */
    public ClusterView(
            Settings settings,
            Topology topology,
            Catalog catalog,
            KnownOwners owners,
            @Nullable MeterRegistry registry) {
        this.owners = owners;
        this.settings = settings;
        this.topology = topology;
        this.catalog = catalog;
        this.ids = IdBlocks.attachTo(catalog);
        this.readChoice = new ReadChoice(settings, registry);
        this.meters = new StatementMeters(registry);
        this.names = new LogicalNames(catalog.names());
        this.marks = new MarksTable(catalog.names(), catalog.setNumbers());
        this.agreement = new Agreement(registry);
        this.commits = new Commits(settings.writes(), topology, catalog, recentWrites, marks, agreement);
        this.door = new Door(topology, catalog.names(), marks, agreement, commits.recovery()::finishDecided, registry);
        this.tears = new Tears(topology, door, agreement, marks);
        commits.alsoWatch(tears);
        this.bookmarks = new Bookmarks(topology, catalog.names());
    }

    public Settings settings() {
        return settings;
    }

    public Topology topology() {
        return topology;
    }

    public Catalog catalog() {
        return catalog;
    }

    public IdBlocks ids() {
        return ids;
    }

    public RecentWrites recentWrites() {
        return recentWrites;
    }

    public ReadHabits habits() {
        return habits;
    }

    public KnownOwners owners() {
        return owners;
    }

    /** Every snapshot that is taken from now on, on a replica too, has all that went into this version of the schema. */
    long schemaVersionInUse() {
        Layout last = lastUsed;
        return last == null ? -1 : last.schema().version();
    }

    public MarksTable marks() {
        return marks;
    }

    public Agreement agreement() {
        return agreement;
    }

    public Door door() {
        return door;
    }

    public Tears tears() {
        return tears;
    }

    public Bookmarks bookmarks() {
        return bookmarks;
    }

    ReadChoice readChoice() {
        return readChoice;
    }

    public StatementMeters meters() {
        return meters;
    }

    public LogicalNames names() {
        return names;
    }

    public Commits commits() {
        return commits;
    }

    public Token position() throws SQLException {
        Map<String, GtidSet> positions = new HashMap<>();
        for (String name : topology.replicaSets()) {
            positions.put(name, topology.set(name).position());
        }
        return new Token(positions);
    }

    public ReplicaSetState homeSet() {
        return topology.set(catalog.layout().home().replicaSet());
    }

    /** Throws {@link NotLoaded} the first time for each version of the schema. */
    public StoredPrograms storedPrograms(Schema schema) {
        StoredPrograms known = programs;
        if (known != null && known.schemaVersion() >= schema.version()) {
            return known;
        }
        throw new NotLoaded(() -> {
            try (Connection home = topology.control(topology.primary(homeSet().name()))) {
                int version = SqlMode.versionNumber(schema.defaults().version());
                programs = StoredPrograms.read(home, schema.database(), schema.version(), version);
            }
        });
    }

    /** Call it before a layout is used: a replica that has not heard of a table or a shard cannot answer for it. */
    @SuppressWarnings("ReferenceEquality") // Nearly always the same object, which spares comparing the parts.
    public void uses(Layout layout) {
        Layout last = lastUsed;
        if (last == null || (layout != last && !layout.equals(last))) {
            topology.replicaSets().forEach(recentWrites::raiseFloor);
            lastUsed = layout;
        }
    }

    /** The newest layout that can be had without waiting for a catalog that is down. */
    public Layout reload() {
        if (homeSet().primary() != null) {
            try {
                return catalog.reload();
            } catch (SQLException e) {
                LOG.debug("Routing goes on as last known: {}", e.getMessage());
            }
        }
        return catalog.layout();
    }
}
