package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.ServerChange;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a backup notes of one database's catalog, and what a restore reads and corrects there. */
public record RestoredCatalog(Connection home, PhysicalNames names) {
    private static final long MOST_IDS_SKIPPED = 100_000_000;
    private static final int SKIPPED_PART = 16;
    /**
     * Enough to tell later whether shards or tables have changed.
     *
     * @param shards the replica set of each serving shard, by its schema
     */
    public record Outline(long schemaVersion, long lastChange, Map<String, String> shards) {}

    /** What keeps a router from using these servers, in sentences. */
    public static List<String> serverProblems(Topology topology, PhysicalNames names, List<Settings.ReplicaSet> sets) {
        return new ServerChecks(topology, names).problems(sets);
    }

    /** Null if the server has no catalog. */
    public @Nullable String id() throws SQLException {
        return DatabaseRecords.catalogId(home, names);
    }

    public Outline outline() throws SQLException {
        Map<String, String> shards = new TreeMap<>();
        store().shards(0).shards().forEach(shard -> shards.put(shard.schema(), shard.replicaSet()));
        return new Outline(store().state().schemaVersion(), store().lastChange(), shards);
    }

    public Map<String, Settings.ReplicaSet> replicaSets() throws SQLException {
        return store().replicaSets();
    }

    /** All that routers may know for a set: those in the catalog, and those that were added. */
    public List<Server> servers(String set) throws SQLException {
        List<Server> servers = new ArrayList<>(replicaSets()
                .getOrDefault(set, new Settings.ReplicaSet(set, List.of()))
                .servers());
        for (ServerChange change : ServerChanges.read(home, names)) {
            if (change.replicaSet().equals(set)) {
                servers.removeIf(server -> server.place().equals(change.server().place()));
                if (change.present()) {
                    servers.add(change.server());
                }
            }
        }
        return servers;
    }

    public Map<String, Integer> setNumbers() throws SQLException {
        return store().setNumbers(store().state());
    }

    /** By table, the highest id that may have been handed out; unsigned. */
    public Map<String, Long> highestIds() throws SQLException {
        Map<String, Long> ids = new TreeMap<>();
        SequenceStore.all(home, names)
                .forEach((table, row) -> ids.put(table, Unsigned.max(row.reserved(), row.highestExplicit())));
        Set<String> sharded = shardedTables();
        ServerDefaults defaults = store().defaults();
        counters().forEach((table, highest) -> {
            if (!sharded.contains(defaults.fold(table))) {
                ids.put(table, highest);
            }
        });
        return ids;
    }

    /** Makes the tables that exist go on above these ids. */
    public void raiseIds(Map<String, Long> highest) throws SQLException {
        Set<String> sharded = shardedTables();
        ServerDefaults defaults = store().defaults();
        Map<String, Long> wanted = new HashMap<>();
        highest.forEach((table, id) -> wanted.merge(defaults.fold(table), id, Unsigned::max));
        for (Map.Entry<String, Long> counter : counters().entrySet()) {
            String table = defaults.fold(counter.getKey());
            long id = wanted.getOrDefault(table, 0L);
            if (id != 0 && sharded.contains(table)) {
                SequenceStore.raise(home, names, counter.getKey(), Unsigned.max(id, counter.getValue()));
            } else if (Unsigned.less(counter.getValue(), id)) {
                Sql.execute(
                        home,
                        "ALTER TABLE %s AUTO_INCREMENT = %s"
                                .formatted(
                                        Quote.name(names.database(), counter.getKey()),
                                        Long.toUnsignedString(id == -1 ? id : id + 1)));
            }
        }
    }

    /**
     * For each table that lies in home alone, an id above those that a lost home is likely to have given out since the backup.
     * Nobody knows them, yet rows on other replica sets may refer to them.
     */
    public Map<String, Long> beyondLostIds() throws SQLException {
        Set<String> spread = store().rules().keySet();
        ServerDefaults defaults = store().defaults();
        Map<String, Long> beyond = new HashMap<>();
        for (Map.Entry<String, Long> counter : counters().entrySet()) {
            if (!spread.contains(defaults.fold(counter.getKey()))) {
                TableDefinition table =
                        Objects.requireNonNull(new TableReader(home, names.database()).read(counter.getKey()));
                long last = table.columns().stream()
                        .filter(TableColumn::autoIncrement)
                        .findAny()
                        .orElseThrow()
                        .highestId();
                long left = last - Unsigned.min(last, counter.getValue());
                beyond.put(
                        counter.getKey(),
                        counter.getValue() + Unsigned.min(MOST_IDS_SKIPPED, Long.divideUnsigned(left, SKIPPED_PART)));
            }
        }
        return beyond;
    }

    private Set<String> shardedTables() throws SQLException {
        Map<String, Settings.TableRule> rules = new HashMap<>(store().rules());
        rules.values().removeIf(rule -> rule.shardKey() == null);
        return rules.keySet();
    }

    private Map<String, Long> counters() throws SQLException {
        return counters(home, names.database());
    }

    /** The highest id that each table's own counter has passed. The connection must be the caller's own. */
    public static Map<String, Long> counters(Connection server, String schema) throws SQLException {
        Sql.execute(server, "SET information_schema_stats_expiry = 0");
        String sql = """
                SELECT table_name, GREATEST(IFNULL(auto_increment, 1), 1) - 1 FROM information_schema.tables WHERE table_schema = ? AND table_name IN
                  (SELECT table_name FROM information_schema.columns WHERE table_schema = ? AND extra LIKE '%auto_increment%')""";
        Map<String, Long> counters = new TreeMap<>();
        Sql.list(
                        server,
                        sql,
                        row -> Map.entry(row.getString(1), Long.parseUnsignedLong(row.getString(2))),
                        schema,
                        schema)
                .forEach(counter -> counters.put(counter.getKey(), counter.getValue()));
        return counters;
    }

    /** Enters the new servers of sets that the catalog has. With {@code only}, it forgets all other servers. */
    public void moveTo(List<Settings.ReplicaSet> sets, boolean only) throws SQLException {
        Set<String> known = setNumbers().keySet();
        Sql.transaction(home, () -> {
            if (only) {
                Sql.update(home, "DELETE FROM " + names.table("servers"));
            }
            for (Settings.ReplicaSet set : sets) {
                if (known.contains(set.name())) {
                    store().putReplicaSet(set);
                }
            }
            return true;
        });
    }

    /** Repairs what the catalog lacks of what the other sets have acted on, as a router would. Gives what is left. */
    public List<String> compare(Settings settings, Topology topology) throws SQLException {
        return new EvidenceComparison(settings.withDatabase(names.database()), topology)
                .repair(home, null)
                .problems();
    }

    private CatalogStore store() {
        return new CatalogStore(home, names);
    }
}
