package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Jobs on one table {@code t}, without a router. The oracle is the same {@code ALTER TABLE}, run on the sources once the job has
 * ended. A sharded table's rows lie on the source that {@code k % 2} names.
 */
final class TableRig implements AutoCloseable {
    static final String STRICT = "SET sql_mode = DEFAULT, time_zone = '+05:30', timestamp = 1700000000.25";
    static final String LENIENT = "SET sql_mode = '', time_zone = '-03:00', timestamp = 1700000000.25";

    private final Rig rig = Rig.split();
    private final Map<String, Connection> connections = new HashMap<>();
    private final Set<List<String>> schemas = new HashSet<>();

    /** Where the table lies, and where a job is to put it; null if that is beside each source. */
    Layout layout = Layout.HOME;

    @Nullable
    Layout destination;

    String settings = STRICT;
    CopySpec.Options options = Paces.withChunkBytes(Rig.SMALL_CHUNKS, 4000);
    Map<String, String> renamedFrom = Map.of();

    private int jobs;
    private long epoch;
    private String change = "";
    private @Nullable Conversion conversion;

    enum Layout {
        HOME,
        SHARDED,
        BROADCAST
    }

    TableRig() throws SQLException {
        for (String set : rig.topology.replicaSets()) {
            connections.put(set, rig.connect(set));
        }
    }

    List<Location> sources() {
        return locations(layout, "source");
    }

    List<Location> targets() {
        return locations(destination == null ? layout : destination, "shadow");
    }

    private List<Location> locations(Layout where, String role) {
        String schema = rig.name + "_" + role;
        List<KeyRange> halves = KeyRange.ALL.divide(2);
        return where == Layout.HOME
                ? List.of(new Location.Home("one", schema))
                : List.of(new Shard("a", halves.get(0), "one", schema), new Shard("b", halves.get(1), "two", schema));
    }

    /** A lenient session in UTC, which the next call takes over. */
    Connection on(Location location) throws SQLException {
        Connection connection = Objects.requireNonNull(connections.get(location.replicaSet()));
        if (schemas.add(List.of(location.replicaSet(), location.schema()))) {
            Jdbc.run(connection, "CREATE DATABASE " + location.schema());
        }
        Jdbc.run(
                connection,
                "USE " + location.schema(),
                "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00', timestamp = DEFAULT");
        return connection;
    }

    Connection connectTo(Location location) throws SQLException {
        Connection connection = rig.connect(location.replicaSet());
        Jdbc.run(connection, "USE " + location.schema());
        return connection;
    }

    /** Runs the statements on each source, in place of any earlier {@code t}. */
    TableRig create(String... statements) throws SQLException {
        for (Location source : sources()) {
            Jdbc.run(on(source), "DROP TABLE IF EXISTS t");
            Jdbc.run(on(source), statements);
            if (layout == Layout.SHARDED) {
                Jdbc.run(on(source), "DELETE FROM t WHERE k % 2 <> " + sources().indexOf(source));
            }
        }
        return this;
    }

    /** Makes the shadows. An empty change is none. */
    TableRig prepare(String alteration) throws SQLException {
        jobs++;
        change = alteration;
        boolean copies = false;
        for (Location target : targets()) {
            Connection connection = on(target);
            Jdbc.run(connection, "DROP TABLE IF EXISTS t");
            if (sources().stream().anyMatch(source -> source.replicaSet().equals(target.replicaSet()))) {
                Jdbc.run(connection, "CREATE TABLE t LIKE " + sources().get(0).schema() + ".t");
            } else {
                Jdbc.run(
                        connection,
                        Objects.requireNonNull(reader(sources().get(0)).createStatement("t")));
            }
            Jdbc.run(connection, settings);
            copies = !change.isEmpty() && !altersInPlace(connection);
        }
        Map<String, String> sourceColumns = new HashMap<>();
        TableDefinition before = definition(sources().get(0));
        for (TableColumn column : definition(targets().get(0)).columns()) {
            String old = renamedFrom.getOrDefault(column.name(), column.name());
            if (before.column(old) != null) {
                sourceColumns.put(column.name(), old);
            }
        }
        conversion = change.isEmpty() ? null : new Conversion(sourceColumns, settings, copies);
        return this;
    }

    private boolean altersInPlace(Connection shadow) throws SQLException {
        try {
            Jdbc.run(
                    shadow,
                    "ALTER TABLE t ALGORITHM = INPLACE" + (change.startsWith("PARTITION") ? " " : ", ") + change);
            return true;
        } catch (SQLException e) {
            if (!HelperColumns.needsRebuild(e)) {
                throw e;
            }
            Jdbc.run(shadow, "ALTER TABLE t " + change);
            return false;
        }
    }

    /** Runs the change on the sources, keeps their old rows, and makes shadows with the old definition. */
    TableRig changeAndPrepareUndo(String alteration) throws SQLException {
        prepare(alteration);
        Map<String, String> retiredSchemas = new HashMap<>();
        for (Location retired : locations(layout, "retired")) {
            String source = sources().get(0).schema();
            Jdbc.run(
                    on(retired),
                    "DROP TABLE IF EXISTS t",
                    "CREATE TABLE t LIKE " + source + ".t",
                    "INSERT INTO t SELECT * FROM " + source + ".t");
            retiredSchemas.put(source, retired.schema());
        }
        Conversion back = Objects.requireNonNull(conversion).reversed(retiredSchemas);
        prepare("");
        for (Location source : sources()) {
            Jdbc.run(on(source), settings, "ALTER TABLE t " + alteration);
        }
        conversion = back;
        return this;
    }

    private TableReader reader(Location location) throws SQLException {
        return new TableReader(on(location), location.schema());
    }

    private TableDefinition definition(Location location) throws SQLException {
        return Objects.requireNonNull(reader(location).read("t"));
    }

    private Table table(Location location, Layout where) throws SQLException {
        TableDefinition definition = definition(location);
        if (where != Layout.SHARDED) {
            return new Table(definition, where == Layout.HOME ? null : new Settings.TableRule(null, false), null);
        }
        Settings.TableRule rule = new Settings.TableRule("k", false);
        ShardKeys.Collations collations = Rig.asciiCollations(on(location));
        return new Table(
                definition,
                rule,
                ShardKeys.hasher(Objects.requireNonNull(definition.column("k")), collations),
                Expressions.NONE,
                new GlobalKeys(definition, rule, Expressions.NONE).with(List.of(), collations));
    }

    LiveCopy open() throws SQLException {
        return open(sources(), targets());
    }

    LiveCopy open(List<Location> sources, List<Location> targets) throws SQLException {
        Table after = table(targets.get(0), destination == null ? layout : destination);
        List<UniqueKey> acrossTargets = after.placement() != Placement.SHARDED
                ? List.of()
                : UniqueKey.allOf(
                        after.definition(),
                        Objects.requireNonNull(reader(targets.get(0)).createStatement("t")),
                        "k");
        return rig.open(CopySpec.ofTable(
                rig.name + jobs,
                ++epoch,
                new TableChange(
                        table(sources.get(0), layout),
                        sources,
                        after,
                        targets,
                        destination == null,
                        conversion,
                        acrossTargets),
                options));
    }

    LiveCopy verified() throws SQLException {
        LiveCopy copy = open();
        copy.copy();
        copy.verify();
        return copy;
    }

    /** Runs the prepared job. Returns the new table's rows, or the error. */
    List<String> outcome() throws SQLException {
        try (LiveCopy copy = open()) {
            copy.copy();
            copy.verify();
            return finish(copy);
        } catch (CopyStopped e) {
            return misfit(e);
        }
    }

    static List<String> misfit(CopyStopped stop) throws CopyStopped {
        if (stop.reason() != CopyStopped.Reason.ROW_DOES_NOT_FIT) {
            throw stop;
        }
        return describe((SQLException) Objects.requireNonNull(stop.getCause()));
    }

    /** The rows must be right by keys from the binlog alone. */
    List<String> finish(LiveCopy copy) throws SQLException {
        assertThat(copy.applyLastChanges(Rig.LONG)).as("no doubt").isTrue();
        copy.close();
        for (Location target : targets()) {
            HelperColumns.drop(on(target), target.schema(), "t");
        }
        return rows(targets(), destination == null ? layout : destination);
    }

    /** Alters the sources. */
    List<String> oracle() throws SQLException {
        for (Location source : sources()) {
            try {
                Jdbc.run(on(source), settings, "ALTER TABLE t " + change);
            } catch (SQLException e) {
                return describe(e);
            }
        }
        assertThat(definition(targets().get(0)).columns())
                .isEqualTo(definition(sources().get(0)).columns());
        assertThat(definition(targets().get(0)).indexes())
                .isEqualTo(definition(sources().get(0)).indexes());
        return rows(sources(), layout);
    }

    /** Returns the outcome. */
    List<String> assertAltersAsMySql(String alteration) throws SQLException {
        List<String> outcome = prepare(alteration).outcome();
        assertThat(outcome).as("%s under %s", alteration, settings).isEqualTo(oracle());
        return outcome;
    }

    /** Rows are counted within a chunk, and MySQL's own copy has a name of its own. */
    private static List<String> describe(SQLException error) {
        String message =
                String.valueOf(error.getMessage()).replaceAll("^Data truncation: | at row \\d+|#sql[-\\w]*", "");
        return List.of("error " + error.getErrorCode() + ": " + message);
    }

    private List<String> rows(List<Location> locations, Layout where) throws SQLException {
        List<String> all = new ArrayList<>();
        for (Location location : locations) {
            String items = definition(location).columns().stream()
                    .map(column -> "IFNULL(%s, 'NULL')"
                            .formatted((column.integerBits() > 0 ? "%s" : "HEX(CAST(%s AS BINARY))")
                                    .formatted(Transfer.of(column).select(Quote.name(column.name())))))
                    .collect(Collectors.joining(", "));
            List<String> rows = Jdbc.column(on(location), "SELECT CONCAT_WS(' ', " + items + ") FROM t").stream()
                    .sorted()
                    .toList();
            if (where == Layout.BROADCAST && !location.equals(locations.get(0))) {
                assertThat(rows).as("the second copy").isEqualTo(all);
            } else {
                all.addAll(rows);
            }
        }
        return all.stream().sorted().toList();
    }

    /** Of all targets together. */
    List<String> query(String sql) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Location target : targets()) {
            values.addAll(Jdbc.column(on(target), sql));
        }
        return values;
    }

    void assertPlaced() throws SQLException {
        for (Location target : targets()) {
            KeyHasher hasher = table(target, Layout.SHARDED).hasher();
            assertThat(Sql.list(
                            on(target),
                            "SELECT " + hasher.storedForm("k") + " FROM t",
                            row -> hasher.ofStored(row.getBytes(1))))
                    .allMatch(((Shard) target).range()::contains);
        }
    }

    @Override
    public void close() throws Exception {
        try (rig) {
            for (List<String> schema : schemas) {
                Jdbc.run(Objects.requireNonNull(connections.get(schema.get(0))), "DROP DATABASE " + schema.get(1));
            }
        }
    }
}
