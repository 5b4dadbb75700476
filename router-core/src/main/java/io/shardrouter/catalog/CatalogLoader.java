package io.shardrouter.catalog;

import io.shardrouter.config.Settings;
import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a version of the catalog for {@link Catalog}, keeping those parts of the last one that have not changed. */
final class CatalogLoader {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final Duration COMPARISON_INTERVAL = Duration.ofMillis(500);

    private final Catalog catalog;
    private final Topology topology;
    private final PhysicalNames names;
    private final Location.Home home;
    private final WeightReader weights;
    private final EvidenceComparison comparison;
    private final boolean readOnly;
    private final Map<String, Integer> setNumbers = new ConcurrentHashMap<>();
    private volatile @Nullable Set<String> changing;
    private volatile long doubtedAt = System.nanoTime();

    CatalogLoader(
            Catalog catalog,
            Settings settings,
            Topology topology,
            Location.Home home,
            WeightReader weights,
            boolean readOnly) {
        this.catalog = catalog;
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.home = home;
        this.weights = weights;
        this.comparison = new EvidenceComparison(settings, topology);
        this.readOnly = readOnly;
    }

    LoadedCatalog first(Connection connection) throws SQLException {
        return compareAndRead(connection, null);
    }

    /** The same object, if nothing has changed. One call at a time. */
    LoadedCatalog next(Connection connection, LoadedCatalog old) throws SQLException {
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
    }

    void doubt() {
        doubtedAt = System.nanoTime();
    }

    Map<String, Integer> setNumbers() {
        return Collections.unmodifiableMap(setNumbers);
    }

    <T> T changingOnly(Collection<String> tables, Sql.Work<T> work) throws SQLException {
        changing =
                tables.stream().map(catalog.layout().schema().defaults()::fold).collect(Collectors.toSet());
        try {
            return work.run();
        } finally {
            changing = null;
        }
    }

    boolean isCurrent(LoadedCatalog known, CatalogStore.State state) {
        return state.equals(known.state()) && !known.definitions().borrowed() && !needsComparison(known, state);
    }

    private boolean needsComparison(LoadedCatalog known, CatalogStore.State state) {
        CatalogStore.State before = known.state();
        RewindLosses losses = known.losses();
        boolean due = System.nanoTime() - known.comparedAt() > COMPARISON_INTERVAL.toNanos();
        return doubtedAt - known.comparedAt() > 0
                || !state.server().equals(before.server())
                || state.mapVersion() < before.mapVersion()
                || state.schemaVersion() < before.schemaVersion()
                || (losses.any() && (due || !state.equals(before)))
                || (due && losses.unheard().stream().anyMatch(catalog.witnesses()::answers));
    }

    private LoadedCatalog compareAndRead(Connection connection, @Nullable LoadedCatalog old) throws SQLException {
        long started = System.nanoTime();
        if (old != null && !old.state().server().equals(Sql.string(connection, "SELECT @@server_uuid"))) {
            catalog.idHolder().primaryChanged(connection);
        }
        // Nothing is written on a server that may yet be given the transactions which it lacks.
        boolean stoppedHome = topology.set(home.replicaSet()).loss() != null;
        if (stoppedHome) {
            doubt();
        }
        RewindLosses losses = readOnly || stoppedHome
                ? comparison.look(connection, old == null).losses()
                : comparison.repair(connection, old == null ? null : old.state());
        losses.problems().stream()
                .filter(problem ->
                        !readOnly && (old == null || !old.losses().problems().contains(problem)))
                .forEach(problem -> LOG.warn("{}", problem));
        return read(connection, old, losses, started);
    }

    /** Reads the parts whose version differs from the old one's; after a comparison, the shards in any case. */
    private LoadedCatalog read(Connection connection, @Nullable LoadedCatalog old, RewindLosses losses, long comparedAt)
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
            } else if (old != null && old.comparedAt() == comparedAt && onlyHoldBegan(connection, old, state)) {
                definitions = old.definitions();
                homeOnly = old.homeOnly();
                Schema known = old.layout().schema();
                schema = known.holding(
                        known.held().followedBy(HoldStore.read(connection, names, state, known.defaults())));
            } else {
                ServerDefaults defaults = store.defaults();
                Set<String> changed = changing;
                homeOnly = changed == null || old == null || old.comparedAt() != comparedAt
                        ? HomeOnly.read(connection, names)
                        : old.homeOnly().amended(connection, names, changed, defaults);
                definitions = new SchemaDefinitions(
                        catalog.reach(), names, weights, catalog::layout, catalog::awaitRedone, homeOnly);
                HeldTables held = HoldStore.read(connection, names, state, defaults);
                if (old != null && state.format() > 1) {
                    catalog.replacedTables().follow(connection, old.layout().schema());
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
                return new LoadedCatalog(state, layout, definitions, homeOnly, losses, comparedAt);
            }
            if (old.state().schemaVersion() != state.schemaVersion()
                    || old.state().sequencesVersion() != state.sequencesVersion()) {
                catalog.idHolder().follow(connection);
            }
            return new LoadedCatalog(
                    state,
                    layout.equals(old.layout()) ? old.layout() : layout,
                    definitions,
                    homeOnly,
                    losses,
                    comparedAt);
        });
    }

    /** Writers wait for each router's running transactions then, which should not have to read their tables again. */
    private boolean onlyHoldBegan(Connection connection, LoadedCatalog old, CatalogStore.State state)
            throws SQLException {
        return state.schemaVersion() == old.state().schemaVersion() + 1
                && state.unfinishedChange()
                && !old.definitions().borrowed()
                && HoldStore.beganWith(connection, names, state.schemaVersion());
    }
}
