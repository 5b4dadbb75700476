package io.shardrouter.execute.write;

import io.shardrouter.analyze.InsertShape;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.UniqueKeys;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Keeps the shards' copies of a broadcast table equal to home's. */
final class BroadcastCopies {
    private final Table table;
    private final RunningWrite running;

    BroadcastCopies(Table table, RunningWrite running) {
        this.table = table;
        this.running = running;
    }

    /** Copying a row that the statement has left alone does no harm, since it is locked and the shards have it already. */
    void copy(WriteBatch.Inserted inserted, List<Index> keys) throws SQLException {
        InsertText text = inserted.all().text;
        int[] rows = inserted.rows();
        if (keys.isEmpty()) {
            running.tied(table)
                    .triggers()
                    .setting(table.columns())
                    .refuse("where the router cannot find its row again", "Give the table a primary key");
            running.scope.quietly(() -> running.scope.write(running.shards().stream()
                    .map(shard -> text.leg(shard, rows))
                    .toList()));
            return;
        }
        boolean replace = text.shape().insert().replace();
        for (Index key : keys) {
            List<String> conditions = Arrays.stream(rows)
                    .mapToObj(row -> UniqueKeys.equalTo(
                            UniqueKeys.columnsOf(key, table),
                            inserted.all().keyValues.get(row)))
                    .filter(Objects::nonNull)
                    .toList();
            for (List<String> some : Batches.of(conditions, 4 * Batches.ROWS)) {
                fromHome(key, String.join(" OR ", some), replace);
            }
        }
        TableColumn id = table.autoIncrement();
        if (id != null && inserted.firstGenerated() != 0 && keys.stream().anyMatch(key -> key.covers(id.name()))) {
            copyGenerated(id, inserted, replace);
        }
    }

    private void copyGenerated(TableColumn id, WriteBatch.Inserted inserted, boolean replace) throws SQLException {
        int[] rows = inserted.rows();
        String first = Long.toUnsignedString(inserted.firstGenerated());
        long generated = Arrays.stream(rows)
                .filter(row -> inserted.all().keyValues.get(row)[id.position()] == null)
                .count();
        if (generated == 0) {
            return;
        }
        // InnoDB requires an index that starts with the column.
        Index index = table.indexes().stream()
                .filter(it -> id.name().equalsIgnoreCase(it.parts().get(0).column()))
                .findFirst()
                .orElseThrow();
        // Explicit ids between them make the generated ones jump.
        String range = generated < rows.length
                ? " >= " + first
                : " BETWEEN " + first + " AND " + first + " + " + (generated - 1) + " * @@auto_increment_increment";
        fromHome(index, Quote.name(id.name()) + range, replace);
    }

    /** Gives every shard those of home's rows that meet the condition; they update or replace their duplicates. */
    private void fromHome(Index index, String condition, boolean replace) throws SQLException {
        Location home = running.layout().home();
        List<TableColumn> columns = StoredRows.columnsOf(table);
        // A scan would wait for the new rows of other writers, as they would for ours.
        String read = "SELECT " + StoredRows.select(columns) + " FROM " + RunningWrite.name(home, table)
                + " FORCE INDEX (" + Quote.name(index.name()) + ") WHERE " + condition + " FOR UPDATE";
        List<byte[][]> rows = running.read(new Leg(home, read)).stream()
                .map(row -> StoredRows.row(table, columns, row))
                .toList();
        String update = columns.stream()
                .map(column -> Quote.name(column.name()) + " = " + Quote.name("_router_new", column.name()))
                .collect(Collectors.joining(", ", " AS _router_new ON DUPLICATE KEY UPDATE ", ""));
        for (List<byte[][]> some : Batches.of(rows, Integer.MAX_VALUE, row -> row)) {
            SessionSettings settings = settings(some, replace);
            String values = values(table, some) + (replace ? "" : update);
            List<Leg> legs = legs(
                    shard -> (replace ? "REPLACE INTO " : "INSERT INTO ") + RunningWrite.name(shard, table) + values);
            running.scope.quietly(() -> running.scope.write(legs, settings));
        }
    }

    private SessionSettings settings(List<byte[][]> rows, boolean replace) {
        SessionSettings settings = StoredRows.settings(running.scope.settings(), table, rows);
        // Home has checked the references, and a parent may now come after its child.
        return UniqueKeys.refersToItself(table) && !replace ? settings.with("foreign_key_checks", "0") : settings;
    }

    /** Repeats on every shard what home has done to these rows. */
    void repeat(Function<Location, String> sql, List<byte[][]> rows, boolean ignore) throws SQLException {
        try {
            running.writeExactly(legs(sql), table, rows);
        } catch (SQLException e) {
            if (ignore && ErrorKind.IGNORABLE.covers(e)) {
                throw Refusal.of(
                        "IGNORE cannot skip a row of the broadcast table %s that rows of a sharded table refer to. Exclude it with NOT EXISTS."
                                .formatted(table));
            }
            throw e;
        }
    }

    private List<Leg> legs(Function<Location, String> sql) {
        return running.shards().stream()
                .map(shard -> new Leg(shard, sql.apply(shard)))
                .toList();
    }

    /** The column list and the VALUES clause for {@link StoredRows} rows. */
    static String values(Table table, List<byte[][]> rows) {
        List<TableColumn> columns = StoredRows.columnsOf(table);
        return rows.stream()
                .map(row -> StoredRows.literals(columns, row))
                .collect(Collectors.joining("),(", " " + InsertShape.listOf(columns) + " VALUES (", ")"));
    }
}
