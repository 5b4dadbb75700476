package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.schema.CollationWeights;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/**
 * Sources on replica set {@code one} and targets on both sets, without a router. A table with a column {@code k} is sharded
 * by it, and any other is broadcast. MySQL's own {@code CHECKSUM TABLE}, over the stored bytes, judges the result.
 */
final class Rig implements AutoCloseable {
    static final Duration LONG = Duration.ofMinutes(2);
    static final CopySpec.Options SMALL_CHUNKS = Paces.withChunkBytes(CopySpec.Options.DEFAULT.withThreads(2), 2000);

    final String name = "copy_" + UUID.randomUUID().toString().substring(0, 8);
    final List<Shard> sources = new ArrayList<>();
    final List<Shard> targets = new ArrayList<>();
    final List<Table> tables = new ArrayList<>();
    final Settings settings;
    final Topology topology;
    final LiveCopies plane;
    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
    private long epoch;

    static Rig split(String... definitions) throws SQLException {
        return new Rig(List.of(TestServers.one()), List.of(TestServers.two()), 1, 2, definitions);
    }

    static Rig merge(String... definitions) throws SQLException {
        return new Rig(List.of(TestServers.one()), List.of(TestServers.two()), 2, 1, definitions);
    }

    /** A definition is what follows {@code CREATE TABLE}. The first target lies on set {@code two}. */
    Rig(List<Server> one, List<Server> two, int sourceCount, int targetCount, String... definitions)
            throws SQLException {
        settings = settings(one, two);
        topology = new Topology(settings);
        plane = new LiveCopies(settings, topology, name);
        for (KeyRange range : KeyRange.ALL.divide(sourceCount)) {
            sources.add(new Shard("s", range, "one", name + "_s" + sources.size()));
        }
        for (KeyRange range : KeyRange.ALL.divide(targetCount)) {
            targets.add(new Shard("t", range, targets.isEmpty() ? "two" : "one", name + "_t" + targets.size()));
        }
        for (String set : topology.replicaSets()) {
            Jdbc.run(connect(set), "CREATE DATABASE " + name);
        }
        for (Shard shard : shards()) {
            Connection connection = connect(shard.replicaSet());
            Jdbc.run(connection, "CREATE DATABASE " + shard.schema(), "USE " + shard.schema());
            for (String definition : definitions) {
                Jdbc.run(connection, "CREATE TABLE " + definition);
            }
        }
        Connection reader = source();
        for (String definition : definitions) {
            String table = definition.substring(0, definition.indexOf(' ')).replace("`", "");
            tables.add(table(reader, new TableReader(reader, sources.get(0).schema()).read(table)));
        }
    }

    private Settings settings(List<Server> one, List<Server> two) {
        return Configs.of("database: %s\nreplica-sets: {one: {servers: [%s]}, two: {servers: [%s]}}"
                .formatted(name, addresses(one), addresses(two)));
    }

    /** For a runner that reaches set {@code two} through the relay. */
    Settings through(TcpRelay relay) {
        return settings(settings.replicaSets().get(0).servers(), List.of(serverAt(relay)));
    }

    static Server serverAt(TcpRelay relay) {
        String[] address = relay.address().split(":", -1);
        return new Server(address[0], Integer.parseInt(address[1]), null);
    }

    static Future<?> inBackground(CopyRun.Action action) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            action.run();
            return true;
        });
        new Thread(task).start();
        return task;
    }

    /** Throws what the work threw. */
    static void join(Future<?> work) throws Exception {
        try {
            work.get(LONG.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException cause ? cause : e;
        }
    }

    private static String addresses(List<Server> servers) {
        return servers.stream()
                .map(server -> "{address: '" + server.address() + "'}")
                .collect(Collectors.joining(", "));
    }

    private static Table table(Connection connection, TableDefinition definition) throws SQLException {
        if (definition.column("k") == null) {
            return new Table(definition, new Settings.TableRule(null, false), null);
        }
        KeyHasher hasher = ShardKeys.hasher(definition.column("k"), asciiCollations(connection));
        return new Table(definition, new Settings.TableRule("k", true), hasher);
    }

    static ShardKeys.Collations asciiCollations(Connection connection) {
        return (charset, collation) -> {
            String sql = """
                    WITH RECURSIVE n (p) AS (SELECT 0 UNION ALL SELECT p + 1 FROM n WHERE p < 127)
                    SELECT WEIGHT_STRING(CHAR(p USING %s) COLLATE %s) FROM n""".formatted(charset, collation);
            byte[][] ascii = Sql.list(connection, sql, row -> row.getBytes(1)).toArray(byte[][]::new);
            return new CollationWeights(
                    charset, collation, first -> Arrays.asList(Arrays.copyOf(ascii, CollationWeights.PAGE_SIZE)));
        };
    }

    private List<Shard> shards() {
        List<Shard> all = new ArrayList<>(sources);
        all.addAll(targets);
        return all;
    }

    /** Closed with the rig. */
    Connection connect(String replicaSet) throws SQLException {
        Connection connection = TestServers.connect(topology.primary(replicaSet));
        opened.add(connection);
        return connection;
    }

    Connection on(Shard shard) throws SQLException {
        Connection connection = connect(shard.replicaSet());
        Jdbc.run(connection, "USE " + shard.schema());
        return connection;
    }

    Connection source() throws SQLException {
        return on(sources.get(0));
    }

    /** On the first source. */
    void run(String... statements) throws SQLException {
        try (Connection connection = source()) {
            Jdbc.run(connection, statements);
        }
    }

    /** Inserts a row for each {@code n} from 1 on. */
    static String fill(String table, int rows, String values) {
        return ("INSERT /*+ SET_VAR(cte_max_recursion_depth = 1000000) */ INTO %s WITH RECURSIVE numbers (n) AS"
                        + " (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d) SELECT %s FROM numbers")
                .formatted(table, rows, values);
    }

    CopySpec nextSpec(CopySpec.Options options) {
        return CopySpec.ofShards(name, ++epoch, sources, targets, tables, options);
    }

    LiveCopy open(CopySpec spec) throws SQLException {
        LiveCopy migration = plane.open(spec);
        opened.add(migration);
        return migration;
    }

    LiveCopy open(CopySpec.Options options) throws SQLException {
        return open(nextSpec(options));
    }

    LiveCopy verified() throws SQLException {
        return verified(SMALL_CHUNKS);
    }

    LiveCopy verified(CopySpec.Options options) throws SQLException {
        LiveCopy migration = open(options);
        migration.copy();
        migration.verify();
        return migration;
    }

    /** The targets are right by keys from the binlog alone, with no further comparison. */
    void assertFollowed(LiveCopy migration) throws SQLException {
        assertThat(migration.applyLastChanges(LONG)).as("no doubt").isTrue();
        assertSame();
    }

    /** The migration refuses to cut over until it has compared again. */
    void assertComparesAgain(LiveCopy migration) throws SQLException {
        assertThat(migration.applyLastChanges(LONG)).as("no doubt").isFalse();
        assertThat(migration.catchUp(LONG)).isTrue();
        assertSame();
    }

    void assertSame() throws SQLException {
        for (Table table : tables) {
            if (table.column("k") == null) {
                for (Shard target : targets) {
                    assertThat(content(table, List.of(target))).isEqualTo(content(table, sources.subList(0, 1)));
                }
            } else {
                assertThat(content(table, targets)).isEqualTo(content(table, sources));
                assertPlaced(table);
            }
        }
    }

    private String content(Table table, List<Shard> shards) throws SQLException {
        long rows = 0;
        int checksum = 0;
        for (Shard shard : shards) {
            String qualified = "%s.`%s`".formatted(shard.schema(), table.name());
            // Not a pooled one, which a test may just have cut.
            try (Connection connection = topology.dedicated(topology.primary(shard.replicaSet()))) {
                rows += Jdbc.number(connection, "SELECT COUNT(*) FROM " + qualified);
                checksum += Sql.list(connection, "CHECKSUM TABLE " + qualified, row -> (int) row.getLong(2))
                        .get(0);
            }
        }
        return "%s: %d rows, checksum %d".formatted(table, rows, checksum);
    }

    private void assertPlaced(Table table) throws SQLException {
        for (Shard target : targets) {
            String sql =
                    "SELECT %s FROM %s.`%s`".formatted(table.hasher().storedForm("k"), target.schema(), table.name());
            try (Connection connection = topology.dedicated(topology.primary(target.replicaSet()))) {
                assertThat(Sql.list(connection, sql, row -> table.hasher().ofStored(row.getBytes(1))))
                        .allMatch(target.range()::contains);
            }
        }
    }

    static void assertStops(ThrowingCallable call, CopyStopped.Reason reason, String... words) {
        CopyStopped stop = Objects.requireNonNull(catchThrowableOfType(CopyStopped.class, call), "It did not stop.");
        assertThat(stop.getMessage()).contains(words);
        assertThat(stop.reason()).isEqualTo(reason);
    }

    @Override
    public void close() throws Exception {
        try (topology) {
            for (AutoCloseable open : opened) {
                open.close();
            }
            for (String set : topology.replicaSets()) {
                try (Connection connection = connect(set)) {
                    for (Shard shard : shards()) {
                        if (shard.replicaSet().equals(set)) {
                            Jdbc.run(connection, "DROP DATABASE " + shard.schema());
                        }
                    }
                    Jdbc.run(connection, "DROP DATABASE " + name);
                }
            }
        }
    }
}
