package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.topology.Loss;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import io.shardrouter.topology.Topology.ServerStatus;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What the catalog holds now, for reports. Unlike {@link Catalog#open}, reading it creates and merges nothing. */
public record CatalogView(ShardMap shards, long schemaVersion, boolean unfinishedChange) {

    /**
     * Asks home's primary, or a replica while there is none, and adds the catalog's replica sets to the topology.
     *
     * @throws SQLException naming the remedy, if none of home's servers answers or no router has started yet
     */
    public static CatalogView read(Settings settings, Topology topology) throws SQLException {
        PhysicalNames names = new PhysicalNames(settings.database());
        ReplicaSet home = settings.replicaSets().get(0);
        new ServerChanges(settings, topology).discover();
        Optional<Server> server = bestInformed(topology.status(), home.name());
        if (server.isEmpty()) {
            List<String> problems = new ServerChecks(topology, names).problems(List.of(topology.current(home)));
            throw new SQLException(
                    "No server of replica set %s, which holds the catalog, can be used:\n  - %s"
                            .formatted(home.name(), String.join("\n  - ", problems)),
                    "HY000");
        }
        try (Connection connection = topology.control(server.get())) {
            CatalogStore store = new CatalogStore(connection, names);
            CatalogStore.State state = store.findState();
            if (state == null || !state.ready()) {
                throw new SQLException(
                        ("Replica set %s has no sharded database %s yet. The first start of serve, or of an application,"
                                        + " creates it. If that has happened, check database and the order of replica-sets.")
                                .formatted(home.name(), settings.database()),
                        "HY000");
            }
            store.replicaSets().values().forEach(topology::add);
            return new CatalogView(store.shards(state.mapVersion()), state.schemaVersion(), state.unfinishedChange());
        }
    }

    /** What the catalog lacks of what the replica sets have acted on, in sentences that name the remedy. */
    public static List<String> losses(Settings settings, Topology topology) throws SQLException {
        ReplicaSetState set = topology.set(settings.replicaSets().get(0).name());
        Loss loss = set.loss();
        Member primary = loss != null ? loss.server() : set.primary();
        if (primary == null) {
            return List.of();
        }
        try (Connection home = topology.control(primary.server())) {
            Rewind rewind = new EvidenceComparison(settings, topology).look(home, false);
            List<String> problems = new ArrayList<>(rewind.losses().problems());
            problems.addAll(rewind.remarks());
            return problems.isEmpty() && loss == null
                    ? new MissingTables(home, new PhysicalNames(settings.database()), topology).problems()
                    : problems;
        }
    }

    /** The tables that are known to repeat ids, in sentences that name the remedy. */
    public static List<String> repeatedIds(Settings settings, Topology topology) throws SQLException {
        Member primary = topology.set(settings.replicaSets().get(0).name()).primary();
        if (primary == null) {
            return List.of();
        }
        try (Connection home = topology.control(primary.server())) {
            return new RepeatedIds(home, new PhysicalNames(settings.database())).problems();
        }
    }

    /** What the stored lists of global indexes name in vain, in sentences. A table that does not exist yet has none. */
    public static List<String> idleIndexNames(Connection home, PhysicalNames names) throws SQLException {
        List<String> sentences = new ArrayList<>();
        TableReader reader = new TableReader(home, names.database());
        for (Map.Entry<String, TableRule> rule : new TreeMap<>(rules(home, names)).entrySet()) {
            List<String> listed = rule.getValue().globalIndexes();
            TableDefinition table = listed == null || listed.isEmpty() ? null : reader.read(rule.getKey());
            if (table != null) {
                sentences.addAll(
                        new GlobalKeys(table, rule.getValue(), ExpressionReader.read(home, names.database(), table))
                                .idleNames());
            }
        }
        return sentences;
    }

    /** The stored table rules, by folded name. */
    public static Map<String, TableRule> rules(Connection home, PhysicalNames names) throws SQLException {
        return new CatalogStore(home, names).rules();
    }

    /** A replica set's primary, or else one of its servers that answers. */
    public static Optional<Server> bestInformed(List<ServerStatus> servers, String replicaSet) {
        return servers.stream()
                .filter(server ->
                        server.replicaSet().equals(replicaSet) && !server.role().equals("down"))
                .max(Comparator.comparing(server -> server.role().equals("primary")))
                .map(ServerStatus::server);
    }
}
