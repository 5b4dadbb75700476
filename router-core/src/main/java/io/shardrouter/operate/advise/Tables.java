package io.shardrouter.operate.advise;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Topology;
import io.shardrouter.topology.Topology.ServerStatus;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Every table's definition, with its measured copies in home and in the shards. */
final class Tables {
    private final Topology topology;
    private final Schema schema;
    private final List<ServerStatus> servers;
    private final Map<String, Entry> byName = new TreeMap<>();

    /** A table in one schema. */
    record Copy(String replicaSet, String schema, Usage.OfTable size) {
        String sql() {
            return Quote.name(schema, size.name());
        }
    }

    /** A table, and at least one copy. */
    record Entry(Table table, List<Copy> copies) {
        Copy largest() {
            return copies.stream()
                    .max(Comparator.comparingLong(copy -> copy.size().bytes()))
                    .orElseThrow();
        }
    }

    Tables(Topology topology, Layout layout, Usage usage, List<String> problems) throws SQLException {
        this.topology = topology;
        this.schema = layout.schema();
        this.servers = topology.status();
        Map<String, List<Copy>> copies = new TreeMap<>();
        for (Usage.OfShard shard : usage.shards()) {
            add(copies, shard.shard().replicaSet(), shard.shard().schema(), shard.tables());
        }
        usage.sets().forEach(set -> add(copies, set.name(), layout.home().schema(), set.homeTables()));
        for (Map.Entry<String, List<Copy>> named : copies.entrySet()) {
            try {
                Table table = layout.schema().loadTable(named.getKey());
                if (table != null) {
                    byName.put(table.name(), new Entry(table, named.getValue()));
                }
            } catch (Refusal refusal) {
                problems.add("Table " + named.getKey() + " is left out: " + refusal.getMessage());
            }
        }
    }

    private static void add(Map<String, List<Copy>> copies, String set, String schema, List<Usage.OfTable> sizes) {
        sizes.forEach(size ->
                copies.computeIfAbsent(size.name(), name -> new ArrayList<>()).add(new Copy(set, schema, size)));
    }

    Schema schema() {
        return schema;
    }

    Collection<Entry> all() {
        return byName.values();
    }

    @Nullable
    Entry named(String name) {
        return byName.getOrDefault(name, byName.get(name.toLowerCase(Locale.ROOT)));
    }

    /** Runs a short query where the copy lies. */
    <T> List<T> ask(Copy copy, String sql, Sql.Mapper<T> mapper) throws SQLException {
        Server server = CatalogView.bestInformed(servers, copy.replicaSet())
                .orElseThrow(() -> new SQLException("No server of replica set " + copy.replicaSet() + " answers."));
        try (Connection connection = topology.control(server)) {
            return Sql.list(connection, sql, mapper);
        }
    }
}
