package io.shardrouter.execute.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.NewValue;
import io.shardrouter.plan.write.UniqueKeys;
import io.shardrouter.plan.write.WriteTarget;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;

/** Deletes or updates chosen rows where they lie. Their own server evaluates the new values. */
final class WritesByKey {
    private final WriteTarget target;
    private final boolean ignore;
    private final RunningWrite running;
    private final WriteTotals totals;

    WritesByKey(WriteTarget target, boolean ignore, RunningWrite running, WriteTotals totals) {
        this.target = target;
        this.ignore = ignore;
        this.running = running;
        this.totals = totals;
    }

    void apply(ApplyRows operator, WriteBatch.Chosen chosen, Bindings bindings, WriteBatch.Sink next)
            throws SQLException {
        if (operator.method() == ApplyRows.Method.DELETE_CHECKED) {
            List<PlacedRow> rows = chosen.rows().stream()
                    .map(row ->
                            new PlacedRow(target.stored(row), target.source().isSharded() ? target.hash(row) : 0))
                    .toList();
            totals.addDelete(new RowDeletes(running.tied(target.table()), null, running).delete(rows, 0, ignore));
            return;
        }
        int most = operator.oneByOne() ? 1 : Batches.ROWS;
        for (Map.Entry<Location, List<byte[][]>> place : Batches.byLocation(
                        chosen.rows(), row -> target.location(row, running.layout()))
                .entrySet()) {
            for (List<byte[][]> some : Batches.of(place.getValue(), most, row -> row)) {
                List<byte[][]> stored = some.stream().map(target::stored).toList();
                if (operator.method() == ApplyRows.Method.DELETE) {
                    delete(place.getKey(), stored, next);
                } else {
                    update(place.getKey(), stored, value -> value.sql(bindings, chosen.columns(), some));
                }
            }
        }
    }

    private void delete(Location at, List<byte[][]> stored, WriteBatch.Sink next) throws SQLException {
        Table table = target.table();
        String where = target.locator().where(stored);
        Outcome outcome = running.write(
                new Leg(at, (ignore ? "DELETE IGNORE FROM " : "DELETE FROM ") + RunningWrite.name(at, table) + where));
        requireFound(ignore || UniqueKeys.refersToItself(table) ? stored.size() : outcome.affectedRows(), stored);
        totals.addDelete(outcome.affectedRows());
        if (outcome.affectedRows() > 0) {
            next.accept(new WriteBatch.Written(
                    target.source(), shard -> "DELETE FROM " + RunningWrite.name(shard, table) + where, List.of()));
        }
    }

    private void update(Location at, List<byte[][]> stored, Function<NewValue, List<String>> valuesOf)
            throws SQLException {
        StringJoiner sql = new StringJoiner(
                ", ",
                (ignore ? "UPDATE IGNORE " : "UPDATE ") + RunningWrite.name(at, target.table()) + " SET ",
                target.locator().where(stored));
        for (NewValue value : target.values()) {
            List<String> values = valuesOf.apply(value);
            sql.add(Quote.name(value.column().name()) + " = " + target.locator().choose(stored, values));
        }
        long before = totals.matched();
        totals.addUpdate(running.write(new Leg(at, sql.toString())));
        requireFound(totals.matched() - before, stored);
    }

    private void requireFound(long found, List<byte[][]> stored) {
        if (found < stored.size() && target.locator().mayMiss()) {
            throw Refusal.of(
                    "A row of %s has a TIMESTAMP in its key that is ambiguous in this time zone. Use SET time_zone = '+00:00'."
                            .formatted(target.table()));
        }
    }
}
