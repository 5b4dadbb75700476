package io.shardrouter.operate.measure;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.SchemaSizes;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.topology.Topology;
import io.shardrouter.topology.Topology.ServerStatus;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** One measurement of every shard and server, set beside their history. */
public final class Survey {
    private static final String BYTES = "bytes";
    private static final String HEAVIEST_KEY = "heaviestKey";
    private static final String CLOCK = "SELECT ROUND(UNIX_TIMESTAMP(NOW(3)) * 1000)";

    private final Settings settings;
    private final History history;
    private final TableShapes shapes;
    private final long now;
    private final Map<String, Sample> samples = new HashMap<>();
    /** Also those that did not answer, whose history must stay. */
    private final Set<String> subjects = new HashSet<>();

    private final Map<Shard, Usage.OfShard> shards = new HashMap<>();
    private final List<Usage.OfSet> sets = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private final ShardMap map;

    /** By the hidden table's name. */
    private final Map<String, GlobalIndex> indexes = new HashMap<>();

    private final Map<GlobalIndex, Long> indexBytes = new HashMap<>();

    private final Map<String, Long> keptBytes = new HashMap<>();

    private Survey(Settings settings, ShardMap map, Connection home, PhysicalNames names) throws SQLException {
        this.settings = settings;
        this.map = map;
        this.history = History.read(home, names, settings.budget().checkEvery());
        this.shapes = new TableShapes(home, names);
        GlobalIndexStore store = new GlobalIndexStore(home, names);
        for (GlobalIndex index : store.all()) {
            indexes.put(index.name(), index);
            indexBytes.put(index, 0L);
        }
        problems.addAll(store.problems());
        problems.addAll(CatalogView.idleIndexNames(home, names));
        // One clock for every process that writes history.
        this.now = Sql.list(home, CLOCK, row -> row.getLong(1)).get(0);
    }

    /** Changes nothing. A server that does not answer is part of the result, unless the catalog has no other. */
    public static Survey take(Settings settings, Topology topology, ShardMap map) throws SQLException {
        PhysicalNames names = new PhysicalNames(settings.database());
        List<ServerStatus> servers = topology.status();
        Map<String, List<ServerReading>> readings = ServerReading.ofAll(topology, servers, names).stream()
                .collect(Collectors.groupingBy(
                        reading -> reading.status().replicaSet(), LinkedHashMap::new, Collectors.toList()));
        Survey survey;
        try (Connection home = topology.control(homeServer(settings, servers))) {
            survey = new Survey(settings, map, home, names);
        }
        Map<String, List<Shard>> placed = map.shards().stream().collect(Collectors.groupingBy(Shard::replicaSet));
        readings.forEach((set, members) -> survey.addSet(set, members, placed.getOrDefault(set, List.of())));
        return survey;
    }

    /** Home's primary, or a replica while there is none. */
    public static Server homeServer(Settings settings, List<ServerStatus> servers) throws SQLException {
        String home = settings.replicaSets().get(0).name();
        return CatalogView.bestInformed(servers, home)
                .orElseThrow(() -> new SQLException(
                        "No server of replica set " + home + ", which holds the catalog, answers. Start one."));
    }

    public Usage usage() {
        return new Usage(
                map.shards().stream()
                        .map(shard -> Objects.requireNonNull(shards.get(shard)))
                        .toList(),
                List.copyOf(sets),
                List.copyOf(problems));
    }

    /** Each global index, with its bytes on the shards that were measured. */
    public Map<GlobalIndex, Long> globalIndexes() {
        return Map.copyOf(indexBytes);
    }

    /** What a measured replica set holds that does not serve: retired shards and tables, and unfinished copies. */
    public long keptBytes(String replicaSet) {
        return keptBytes.getOrDefault(replicaSet, 0L);
    }

    /** By shard, the bytes of its heaviest key, where it was weighed within a day and has hardly changed since. */
    public Map<String, Long> heaviestKeys() {
        Map<String, Long> keys = new HashMap<>();
        for (Usage.OfShard shard : shards.values()) {
            String subject = keysOf(shard.shard());
            Sample weighed = samples.containsKey(subject) ? samples.get(subject) : history.latest(subject);
            if (weighed != null
                    && now - weighed.at() < Growth.DAY_MILLIS
                    && Math.abs(shard.bytes() - weighed.get(BYTES)) <= shard.bytes() / 10) {
                keys.put(shard.name(), weighed.get(HEAVIEST_KEY));
            }
        }
        return keys;
    }

    /** Takes note that one key has this share of the shard's sharded bytes. */
    public void weighed(Usage.OfShard shard, double heaviestShare) {
        long bytes = Math.round(heaviestShare * (shard.bytes() - shard.fixedBytes()));
        samples.put(keysOf(shard.shard()), new Sample(now, Map.of(BYTES, shard.bytes(), HEAVIEST_KEY, bytes)));
    }

    private static String keysOf(Shard shard) {
        return shard.schema() + "/keys";
    }

    /** Adds this measurement to the history, on a connection to home's primary. */
    public void record(Connection home) throws SQLException {
        history.record(home, samples, subjects);
    }

    private void addSet(String name, List<ServerReading> readings, List<Shard> held) {
        List<Rates> rates = new ArrayList<>();
        List<Usage.OfServer> servers = new ArrayList<>();
        Map<String, List<SchemaSizes.Size>> sizes = null;
        for (ServerReading reading : readings) {
            servers.add(server(reading, held, rates));
            sizes = reading.sizes() == null ? sizes : reading.sizes();
        }
        long bytes = 0;
        Growth growth = Growth.UNKNOWN;
        for (Shard shard : held) {
            subjects.addAll(List.of(shard.schema(), keysOf(shard)));
            Usage.OfShard usage = sizes == null
                    ? new Usage.OfShard(shard, false, 0, 0, Growth.UNKNOWN, 0, List.of())
                    : shard(shard, sizes.getOrDefault(shard.schema(), List.of()), rates);
            shards.put(shard, usage);
            bytes += usage.bytes();
            growth = growth.plus(usage.growth());
        }
        List<Usage.OfTable> homeTables = List.of();
        subjects.add(settings.database());
        if (sizes != null && name.equals(settings.replicaSets().get(0).name())) {
            Measured home = schema(settings.database(), sizes.getOrDefault(settings.database(), List.of()));
            homeTables = home.tables();
            bytes += home.bytes();
            growth = growth.plus(home.growth());
        }
        sets.add(new Usage.OfSet(name, sizes != null, bytes, growth, homeTables, List.copyOf(servers)));
        if (sizes != null) {
            keptBytes.put(name, bytesBeside(held, sizes));
        }
    }

    private long bytesBeside(List<Shard> held, Map<String, List<SchemaSizes.Size>> sizes) {
        PhysicalNames names = new PhysicalNames(settings.database());
        Set<String> serving = new HashSet<>(List.of(names.database(), names.catalog(), names.commits()));
        held.forEach(shard -> serving.add(shard.schema()));
        return sizes.values().stream()
                .flatMap(List::stream)
                .filter(size -> !serving.contains(size.schema()))
                .mapToLong(SchemaSizes.Size::bytes)
                .sum();
    }

    private Usage.OfServer server(ServerReading reading, List<Shard> held, List<Rates> rates) {
        String subject = reading.status().server().address();
        subjects.add(subject);
        if (reading.problem() != null) {
            problems.add(reading.problem());
        }
        if (reading.counters() == null) {
            return new Usage.OfServer(reading.status(), reading.host(), null);
        }
        Map<String, Long> figures = new HashMap<>(reading.counters());
        figures.put(
                Counters.SHARDS, (long) held.stream().map(Shard::name).toList().hashCode());
        Rates own = new Rates(withPresent(subject, figures), settings.budget());
        rates.add(own);
        return new Usage.OfServer(reading.status(), reading.host(), own.vitals());
    }

    private Usage.OfShard shard(Shard shard, List<SchemaSizes.Size> sizes, List<Rates> servers) {
        Measured measured = schema(shard.schema(), sizes);
        return new Usage.OfShard(
                shard,
                true,
                measured.bytes(),
                sizes.stream().mapToLong(shapes::fixedBytes).sum(),
                measured.growth(),
                servers.stream()
                        .mapToDouble(rates -> rates.perSecond(Counters.rowsOf(shard.schema())))
                        .sum(),
                measured.tables());
    }

    private record Measured(long bytes, Growth growth, List<Usage.OfTable> tables) {}

    /** A global index counts as one of its table's secondary indexes. */
    private List<SchemaSizes.Size> withoutHidden(List<SchemaSizes.Size> sizes) {
        Map<String, Long> byBaseTable = new HashMap<>();
        for (SchemaSizes.Size size : sizes) {
            GlobalIndex index = indexes.get(size.table());
            if (index != null) {
                byBaseTable.merge(index.baseTable(), size.bytes(), Long::sum);
                indexBytes.merge(index, size.bytes(), Long::sum);
            }
        }
        return sizes.stream()
                .filter(size -> !LogicalNames.isHidden(size.table()))
                .map(size -> new SchemaSizes.Size(
                        size.schema(),
                        size.table(),
                        size.bytes() + byBaseTable.getOrDefault(size.table(), 0L),
                        size.dataBytes(),
                        size.rows()))
                .toList();
    }

    private Measured schema(String schema, List<SchemaSizes.Size> physical) {
        List<SchemaSizes.Size> sizes = withoutHidden(physical);
        long bytes = physical.stream().mapToLong(SchemaSizes.Size::bytes).sum();
        Map<String, Long> figures = new HashMap<>(Map.of(BYTES, bytes));
        sizes.forEach(size -> figures.put(bytesOf(size), size.bytes()));
        List<Sample> series = withPresent(schema, figures);
        return new Measured(
                bytes,
                growth(series, BYTES),
                sizes.stream()
                        .map(size -> new Usage.OfTable(
                                size.table(),
                                size.bytes(),
                                size.dataBytes(),
                                size.rows(),
                                growth(series, bytesOf(size)),
                                shapes.depth(size)))
                        .toList());
    }

    private static String bytesOf(SchemaSizes.Size size) {
        return BYTES + "." + size.table();
    }

    private List<Sample> withPresent(String subject, Map<String, Long> figures) {
        Sample sample = new Sample(now, figures);
        samples.put(subject, sample);
        return history.upTo(subject, sample);
    }

    private static Growth growth(List<Sample> series, String figure) {
        return Growth.of(series.stream()
                .filter(sample -> sample.figures().containsKey(figure))
                .map(sample -> new Growth.Point(sample.at(), sample.get(figure)))
                .toList());
    }
}
