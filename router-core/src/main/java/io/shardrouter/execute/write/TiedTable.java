package io.shardrouter.execute.write;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.Ties;
import io.shardrouter.analyze.Triggers;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.WriteTarget;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.QuietTriggers;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's {@link Ties} as one statement finds them, and what its {@link StoredRows} rows have in its keys. */
final class TiedTable {
    final Table table;
    final Ties ties;
    final RowLocator locator;

    /** How often a cascade has updated its rows, which outdates those that were read before. */
    int cascadedUpdates;

    private final RunningWrite running;
    private @Nullable Boolean hidesCascades;
    private @Nullable Boolean onCycle;
    private @Nullable Triggers triggers;
    private @Nullable List<TableColumn> needed;

    TiedTable(Table table, RunningWrite running) {
        this.table = table;
        this.ties = new Ties(table, running.layout().schema());
        this.locator = RowLocator.of(table);
        this.running = running;
    }

    boolean hidesCascades() throws SQLException {
        if (hidesCascades == null) {
            hidesCascades = NotLoaded.loading(ties::hidesCascades);
        }
        return hidesCascades;
    }

    Triggers triggers() throws SQLException {
        if (triggers == null) {
            triggers = NotLoaded.loading(() -> ProgramJudge.of(ties.schema()).triggers(table));
        }
        return triggers;
    }

    boolean isOnCycle() throws SQLException {
        if (onCycle == null) {
            onCycle = NotLoaded.loading(ties::isOnCycle);
        }
        return onCycle;
    }

    /** What the router reads of a row that it is to delete. */
    List<TableColumn> needed() throws SQLException {
        if (needed == null) {
            needed = NotLoaded.loading(() -> WriteTarget.neededToDelete(ties));
        }
        return needed;
    }

    /** The foreign keys that the router must check; {@code all} if MySQL's checks are off. */
    List<ForeignKey> parents(boolean all) {
        return !running.checksForeignKeys() ? List.of() : all ? table.foreignKeys() : ties.parents();
    }

    List<ForeignKey> children(boolean all) throws SQLException {
        return !running.checksForeignKeys()
                ? List.of()
                : all ? table.referencedBy() : NotLoaded.loading(ties::children);
    }

    boolean isSharded() {
        return table.placement() == Placement.SHARDED;
    }

    /** Where a row is read and counted; home for a broadcast table. */
    Location location(long hash) {
        return isSharded()
                ? running.layout().shards().shardOf(hash)
                : running.layout().home();
    }

    /** One statement for each copy of the rows at a location. The first is for that itself. */
    List<Leg> legs(Location at, Function<String, String> sqlForName) {
        List<Location> copies =
                table.placement() == Placement.BROADCAST ? running.layout().locations() : List.of(at);
        return copies.stream()
                .map(copy -> new Leg(copy, sqlForName.apply(RunningWrite.name(copy, table))))
                .toList();
    }

    /** Under which these rows are found and stored exactly. {@code quiet}: MySQL would fire no trigger for this write. */
    SessionSettings settings(List<byte[][]> rows, boolean checksOff, boolean quiet) throws SQLException {
        SessionSettings client = running.scope.settings();
        SessionSettings exact = StoredRows.settings(client, table, rows);
        if (quiet && !triggers().isEmpty()) {
            exact = QuietTriggers.on(exact);
        }
        boolean readsZone = table.placement() == Placement.HOME
                || (!quiet && !triggers().isEmpty())
                || table.expressions().readInstants(table.columns(), table.definition());
        if (readsZone && !locator.mayMiss()) {
            // Triggers and generated columns go by the client's.
            exact = exact.with("time_zone", client.get("time_zone"));
        }
        return checksOff ? RunningWrite.withoutChecks(exact) : exact;
    }

    /** A query for these columns and the shard key's hash, whose rows {@link #rowOf} reads. */
    String select(List<TableColumn> columns, Location at) {
        String key = isSharded()
                ? ", " + table.hasher().storedForm(Quote.name(table.shardKey().name()))
                : "";
        return "SELECT " + StoredRows.select(columns) + key + " FROM " + RunningWrite.name(at, table);
    }

    PlacedRow rowOf(List<TableColumn> columns, byte[][] selected) {
        return new PlacedRow(
                StoredRows.row(table, columns, selected),
                isSharded() ? table.hasher().ofStored(selected[columns.size()]) : 0);
    }

    /** Of the shard key that a row has. */
    long hashOf(byte[][] row) throws SQLException {
        TableColumn key = table.shardKey();
        byte[] value = row[key.position()];
        OptionalLong hash =
                value == null ? OptionalLong.of(table.hasher().ofStored(null)) : Reference.hashOf(table, value);
        if (hash.isPresent()) {
            return hash.getAsLong();
        }
        List<String> weights = List.of(table.hasher().storedForm(Quote.name(key.name())));
        return table.hasher()
                .ofStored(running.stage.compute(table, List.of(key), List.<byte[][]>of(row), weights)
                        .get(0)[0]);
    }

    /** Each row's value; null where it has none. The rows must have the key's inputs, but for generated ones. */
    List<@Nullable KeyValue> values(GlobalKey key, List<byte[][]> rows) throws SQLException {
        Entries entries = new Entries(key);
        List<byte[][]> read = key.isComputed() && !rows.isEmpty()
                ? running.stage.compute(table, key.inputs(), rows, entries.items())
                : rows;
        return NotLoaded.loading(() -> {
            List<@Nullable KeyValue> values = new ArrayList<>(read.size());
            read.forEach(row -> values.add(key.isComputed() ? entries.read(row, 0) : entries.of(row)));
            return values;
        });
    }

    /** Fills in those generated columns of new rows that foreign keys lead from or to. */
    void generate(List<byte[][]> rows) throws SQLException {
        List<TableColumn> generated = Stream.concat(
                        table.foreignKeys().stream().map(ForeignKey::columns),
                        table.referencedBy().stream().map(ForeignKey::parentColumns))
                .flatMap(names -> table.columns(names).stream())
                .filter(TableColumn::generated)
                .distinct()
                .toList();
        if (generated.isEmpty() || rows.isEmpty() || !running.checksForeignKeys()) {
            return;
        }
        List<TableColumn> inputs = table.expressions().withInputs(generated, table.definition());
        List<byte[][]> computed = running.stage.compute(table, inputs, rows, List.of(StoredRows.select(generated)));
        for (int row = 0; row < rows.size(); row++) {
            for (int i = 0; i < generated.size(); i++) {
                rows.get(row)[generated.get(i).position()] = computed.get(row)[i];
            }
        }
    }
}
