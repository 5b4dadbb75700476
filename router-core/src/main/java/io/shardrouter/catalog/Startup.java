package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.topology.Topology;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the catalog on first start, and merges the settings into it on later ones. Every step can be repeated, and
 * runs under the {@link CatalogLock}; a start that has nothing to add takes no lock and asks only home's primary.
 */
final class Startup {
    private static final Logger LOG = LoggerFactory.getLogger(Startup.class);
    private static final Duration LOCK_WAIT = Duration.ofMinutes(5);
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(30);
    private static final String DEFAULT_COLLATION = "utf8mb4_0900_ai_ci";
    /** Opening more would slow the start, so the {@link #audit} looks at them. */
    private static final int MOST_TABLES_CHECKED_AT_START = 200;

    private final Settings settings;
    private final Topology topology;
    private final PhysicalNames names;
    private final Consumer<CrashPoint> crashPoints;
    private final ServerChecks checks;
    private final ReplicaSet homeSet;

    Startup(Settings settings, Topology topology, Consumer<CrashPoint> crashPoints) {
        this.settings = settings;
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.crashPoints = crashPoints;
        this.checks = new ServerChecks(topology, names);
        this.homeSet = settings.replicaSets().get(0);
    }

    void run() throws SQLException {
        CatalogStore.State state = findState();
        Server primary = writableHome();
        if (state == null || !state.ready()) {
            stopOn(checks.problems(currentSets()));
        } else if (state.format() == Migrations.CURRENT_FORMAT && mergeWithoutLock(primary, state)) {
            return;
        }
        try (CatalogLock lock =
                CatalogLock.acquire(topology.dedicated(topology.primary(homeSet.name())), names, LOCK_WAIT)) {
            mergeUnderLock(lock.connection());
        }
    }

    private List<ReplicaSet> currentSets() {
        return settings.replicaSets().stream().map(topology::current).toList();
    }

    /** Also one that has lost writes, so that a router can start and serve the other replica sets. */
    private Server writableHome() throws SQLException {
        return topology.set(homeSet.name()).awaitWritable().server();
    }

    private CatalogStore.@Nullable State findState() throws SQLException {
        new ServerChanges(settings, topology).discover();
        try (Connection home = topology.control(writableHome())) {
            return new CatalogStore(home, names).findState();
        } catch (SQLException e) {
            stopOn(checks.problems(currentSets()));
            throw e;
        }
    }

    /** The empty layout that a first start would make, after its checks; null if that is over. Changes nothing. */
    @Nullable
    Layout planFirstStart() throws SQLException {
        CatalogStore.State state = findState();
        if (state != null && state.ready()) {
            return null;
        }
        stopOn(checks.problems(currentSets()));
        stopOn(leftovers());
        try (Connection home = topology.control(topology.primary(homeSet.name()))) {
            ServerDefaults defaults = new CatalogStore(home, names).plannedDefaults(DEFAULT_COLLATION);
            return new Layout(
                    Schema.of(names.database(), 0, defaults, List.of()),
                    new ShardMap(0, firstShards()),
                    new Location.Home(homeSet.name(), names.database()));
        }
    }

    private List<Shard> firstShards() {
        List<KeyRange> ranges = KeyRange.ALL.divide(settings.initialShards());
        List<ReplicaSet> sets = settings.replicaSets();
        List<Shard> shards = new ArrayList<>();
        for (int i = 0; i < ranges.size(); i++) {
            String name = "s" + (i + 1);
            // Neighbours share a replica set, so that merging them moves nothing between servers.
            ReplicaSet set = sets.get((int) ((long) i * sets.size() / ranges.size()));
            shards.add(new Shard(name, ranges.get(i), set.name(), names.shard(name)));
        }
        return shards;
    }

    /** False if there is more to do than noting new servers of known replica sets. */
    private boolean mergeWithoutLock(Server primary, CatalogStore.State state) throws SQLException {
        try (Connection home = topology.control(primary)) {
            CatalogStore store = new CatalogStore(home, names);
            Map<String, ReplicaSet> stored = store.replicaSets();
            ServerDefaults defaults = store.defaults();
            RuleChanges rules = new RuleChanges(settings.tables(), new RuleStore(home, names), defaults);
            stopOnConflicts(state, stored, rules);
            if (!rules.isEmpty() || !newSets(stored).isEmpty()) {
                return false;
            }
            if (rules.merged().size() <= MOST_TABLES_CHECKED_AT_START) {
                stopOn(new StrayRows(home, names).problems(rules.merged(), defaults));
            }
            if (topology.set(homeSet.name()).loss() == null) {
                storeChangedSets(home, stored);
            }
            return true;
        }
    }

    /** The checks that a later start does not wait for. */
    List<String> audit() throws SQLException {
        List<String> problems = new ArrayList<>(checks.problems(currentSets()));
        try (Connection home = topology.control(topology.primary(homeSet.name()))) {
            CatalogStore store = new CatalogStore(home, names);
            problems.addAll(new StrayRows(home, names).problems(store.rules(), store.defaults()));
            problems.addAll(new RuleStore(home, names).corrections(settings.tables(), store.defaults()));
        }
        return problems;
    }

    private void mergeUnderLock(Connection home) throws SQLException {
        CatalogStore store = new CatalogStore(home, names);
        CatalogStore.State state = store.findState();
        if (state == null) {
            recordFirstStart(home, store);
            state = store.state();
        } else if (state.ready()) {
            // Settings that cannot be served must not cost the older routers their catalog.
            stopOnConflicts(
                    state,
                    store.replicaSets(),
                    new RuleChanges(settings.tables(), new RuleStore(home, names), store.defaults()));
        }
        Migrations.run(home, names, topology, state.format(), crashPoints);
        // First, for the rules and shards that a promotion has lost.
        RewindLosses losses =
                state.ready() ? new EvidenceComparison(settings, topology).repair(home, null) : RewindLosses.NONE;
        Map<String, ReplicaSet> stored = store.replicaSets();
        ServerDefaults defaults = store.defaults();
        RuleChanges rules = new RuleChanges(settings.tables(), new RuleStore(home, names), defaults);
        stopOnConflicts(state, stored, rules);
        stored.values().forEach(topology::add);
        String collation = defaults.collation();
        List<Shard> shards = store.shards(state.mapVersion()).shards();
        if (!state.ready()) {
            createShards(stored.keySet(), shards, collation);
            Sql.update(home, "UPDATE " + names.table("state") + " SET ready = TRUE");
        }
        NewTables tables = new NewTables(home, names, defaults, rules);
        stopOn(tables.problems(collations()));
        tables.requireNoJob();
        addSets(newSets(stored), collation);
        storeChangedSets(home, stored);
        if (!rules.isEmpty()) {
            stopOn(losses.problems());
            if (tables.anyExists()) {
                new HomeReplicas(topology, homeSet.name()).require(home, REPLICA_WAIT, () -> {});
            }
            tables.copyTo(shards, topology, crashPoints);
            tables.copyPrograms(shards, topology, collations());
            tables.record();
            long version = store.state().schemaVersion();
            new Witnesses(topology, names, homeSet.name())
                    .tell(evidence -> evidence.put(RuleCopies.of(version, rules.merged())));
            Presence.awaitAll(home, names, version, Presence.NO_SLOT);
            tables.copyBroadcastRows(shards, topology);
            stopOn(tables.lateRows());
        } else if (state.format() != Migrations.CURRENT_FORMAT) {
            try {
                tables.copyPrograms(shards, topology, collations());
            } catch (SQLException e) {
                LOG.warn(
                        "The shards lack home's functions, which fail in queries across shards until one is created anew: {}",
                        e.getMessage());
            }
        }
    }

    /** The shards are recorded before they are made, so that whoever finishes the start makes the same ones. */
    private void recordFirstStart(Connection home, CatalogStore store) throws SQLException {
        stopOn(leftovers());
        CatalogFormat.createSchema(home, names.database(), DEFAULT_COLLATION);
        ServerDefaults defaults = store.defaults();
        stopOn(new NewTables(home, names, defaults, new RuleChanges(settings.tables(), Map.of(), Map.of(), defaults))
                .problems(collations()));
        for (ReplicaSet set : settings.replicaSets()) {
            try (Connection primary = topology.control(topology.primary(set.name()))) {
                new Evidence(primary, names).clear();
            }
        }
        CatalogFormat.createCatalog(home, names);
        crashPoints.accept(CrashPoint.CATALOG_CREATED);
        List<Shard> shards = firstShards();
        Sql.transaction(home, () -> {
            Sql.update(
                    home,
                    "INSERT INTO %s (format_version, catalog_id, home_replica_set, next_shard_number, compared_on)"
                                    .formatted(names.table("state"))
                            + " VALUES (?, ?, ?, ?, @@server_uuid)",
                    Migrations.CURRENT_FORMAT,
                    HexFormat.of().toHexDigits(new SecureRandom().nextLong()),
                    homeSet.name(),
                    shards.size() + 1);
            for (ReplicaSet set : settings.replicaSets()) {
                store.putReplicaSet(set);
            }
            for (Shard shard : shards) {
                store.addShard(shard);
            }
            return true;
        });
        crashPoints.accept(CrashPoint.SHARDS_RECORDED);
    }

    private ShardKeys.Collations collations() {
        return new WeightReader(new Reach(topology), homeSet.name());
    }

    /** Signs that this is no first start after all, and that a new shard map would lose rows. */
    private List<String> leftovers() throws SQLException {
        List<String> problems = new ArrayList<>();
        for (ReplicaSet set : settings.replicaSets()) {
            List<String> schemas;
            try (Connection primary = topology.control(topology.primary(set.name()))) {
                schemas = Sql.strings(
                        primary,
                        "SELECT DISTINCT table_schema FROM information_schema.tables WHERE LEFT(table_schema, CHAR_LENGTH(?)) = ?",
                        names.prefix(),
                        names.prefix());
            }
            if (!set.equals(homeSet) && schemas.contains(names.catalog())) {
                return List.of("The catalog lies on replica set %s. List that set first under replica-sets."
                        .formatted(set.name()));
            }
            schemas.stream()
                    .filter(schema -> schema.substring(names.prefix().length()).matches("s\\d+"))
                    .forEach(schema -> problems.add(("Replica set %s has tables in %s, but %s has no catalog. List the "
                                    + "set with the catalog first, restore the catalog, or drop that schema.")
                            .formatted(set.name(), schema, homeSet.name())));
        }
        return problems;
    }

    private void createShards(Set<String> sets, List<Shard> shards, String collation) throws SQLException {
        for (String set : sets) {
            try (Connection primary = topology.control(topology.primary(set))) {
                CatalogFormat.createReplicaSet(primary, names, collation);
                for (Shard shard : shards) {
                    if (shard.replicaSet().equals(set)) {
                        CatalogFormat.createSchema(primary, shard.schema(), collation);
                        crashPoints.accept(CrashPoint.SHARD_CREATED);
                    }
                }
            }
        }
    }

    private void addSets(List<ReplicaSet> added, String collation) throws SQLException {
        if (added.isEmpty()) {
            return;
        }
        if (topology.replicaSets().size() > SnapshotTables.MOST_REPLICA_SETS) {
            stopOn(List.of(
                    "A database can have %d replica sets. List fewer.".formatted(SnapshotTables.MOST_REPLICA_SETS)));
        }
        List<ReplicaSet> compared = new ArrayList<>(added);
        compared.add(0, new ReplicaSet(homeSet.name(), List.of(topology.primary(homeSet.name()))));
        stopOn(checks.problems(compared));
        for (ReplicaSet set : added) {
            try (Connection primary = topology.control(topology.primary(set.name()))) {
                CatalogFormat.createReplicaSet(primary, names, collation);
            }
        }
    }

    private void storeChangedSets(Connection home, Map<String, ReplicaSet> stored) throws SQLException {
        for (ReplicaSet set : settings.replicaSets()) {
            ReplicaSet known = stored.get(set.name());
            if (known == null || !Set.copyOf(known.servers()).equals(Set.copyOf(set.servers()))) {
                Sql.transaction(home, () -> {
                    new CatalogStore(home, names).putReplicaSet(set);
                    return true;
                });
            }
        }
    }

    private List<ReplicaSet> newSets(Map<String, ReplicaSet> stored) {
        return settings.replicaSets().stream()
                .filter(set -> !stored.containsKey(set.name()))
                .toList();
    }

    private void stopOnConflicts(CatalogStore.State state, Map<String, ReplicaSet> stored, RuleChanges rules)
            throws SQLException {
        List<String> problems = new ArrayList<>(rules.conflicts(names));
        if (!state.homeReplicaSet().equals(homeSet.name())) {
            problems.add("The settings call the first replica set %s, but the catalog calls it %s. Use that name."
                    .formatted(homeSet.name(), state.homeReplicaSet()));
        }
        for (ReplicaSet set : settings.replicaSets()) {
            for (ReplicaSet other : stored.values()) {
                for (Server server : set.servers()) {
                    if (!other.name().equals(set.name())
                            && other.servers().stream()
                                    .anyMatch(it -> it.address().equals(server.address()))) {
                        problems.add(
                                "The settings put %s in replica set %s, but the catalog has it in %s. List it there."
                                        .formatted(server, set.name(), other.name()));
                    }
                }
            }
        }
        stopOn(problems);
    }

    private void stopOn(List<String> problems) throws SQLException {
        if (!problems.isEmpty()) {
            throw new SQLException(
                    "Cannot open the database %s:\n  - %s".formatted(names.database(), String.join("\n  - ", problems)),
                    "HY000");
        }
    }
}
