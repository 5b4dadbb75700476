package io.shardrouter.execute.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Ties;
import io.shardrouter.analyze.Triggers;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.WriteRouter;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.Evaluate;
import io.shardrouter.plan.write.NewValue;
import io.shardrouter.plan.write.StageTable;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.StoredValue;
import io.shardrouter.plan.write.WriteTarget;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Updates chosen rows whose new values must be known first: those of a broadcast table, which go to every copy alike,
 * and those whose shard key, id or keys across shards may change. MySQL evaluates the assignments once, on the {@link ValueStage}.
 */
final class StagedUpdate {
    private final WriteTarget target;
    private final Table table;
    private final boolean ignore;
    private final RunningWrite running;
    private final WriteTotals totals;
    private final List<TableColumn> assigned;

    /** The columns that MySQL sets to the clock in a row that changes. */
    private final List<TableColumn> stamped;

    private final List<TableColumn> written;
    private final Triggers triggers;

    StagedUpdate(WriteTarget target, boolean ignore, RunningWrite running, WriteTotals totals) throws SQLException {
        this.target = target;
        this.table = target.table();
        this.ignore = ignore;
        this.running = running;
        this.totals = totals;
        this.assigned =
                target.assigned().stream().filter(column -> !column.generated()).toList();
        this.stamped = table.columns().stream()
                .filter(column -> column.onUpdate() && !assigned.contains(column))
                .toList();
        this.triggers = running.tied(table).triggers().on("UPDATE");
        // Whether a row changes is then known only when its triggers have run, so the clock is left to MySQL.
        this.written = triggers.before("UPDATE").isEmpty()
                ? Stream.concat(assigned.stream(), stamped.stream()).toList()
                : assigned;
    }

    void evaluate(
            Evaluate operator, WriteBatch.Chosen chosen, Analysis analysis, Bindings bindings, WriteBatch.Sink next)
            throws SQLException {
        if (operator.purpose() == Evaluate.Purpose.NEW_KEYS && restatesKey(chosen.rows(), analysis, bindings)) {
            next.accept(chosen);
            return;
        }
        for (List<byte[][]> some : Batches.of(chosen.rows(), Batches.ROWS, row -> row)) {
            List<RowChange> changes = assigned.isEmpty() ? List.of() : changesOf(bindings, chosen.columns(), some);
            next.accept(new WriteBatch.Changed(target.source(), target, some.size(), changes));
        }
    }

    private boolean restatesKey(List<byte[][]> rows, Analysis analysis, Bindings bindings) throws SQLException {
        Ties ties = running.tied(table).ties;
        Set<TableColumn> watched = target.tied() ? NotLoaded.loading(ties::watched) : Set.of();
        if (!Collections.disjoint(watched, stamped)) {
            return false;
        }
        for (NewValue value : target.values()) {
            TableColumn column = value.column();
            if (watched.contains(column)
                    || (column.autoIncrement() && target.source().isSharded() && !table.isShardKey(column))) {
                byte[][] given = new byte[table.columns().size()][];
                if (!StoredValue.put(value.value(), column, bindings, given)
                        || !rows.stream()
                                .allMatch(row -> Arrays.equals(
                                        target.stored(row)[column.position()], given[column.position()]))) {
                    return false;
                }
            } else if (table.isShardKey(column)) {
                OptionalLong hash =
                        NotLoaded.loading(() -> WriteRouter.hashOf(value.value(), table, analysis, bindings));
                if (hash.isEmpty() || !rows.stream().allMatch(row -> target.hash(row) == hash.getAsLong())) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Leaves out the rows that stay as they are, unless a trigger must hear of them. */
    private List<RowChange> changesOf(Bindings bindings, List<Column> columns, List<byte[][]> selected)
            throws SQLException {
        List<byte[][]> before = selected.stream().map(target::stored).toList();
        running.stage.load(table, target.values().stream().anyMatch(NewValue::readsDefault), before);
        Outcome outcome = running.stage.evaluate(updateOfStage(bindings, columns, selected));
        if (running.setsLastInsertId() && outcome.insertId() != 0) {
            running.giveLastInsertId(OptionalLong.of(outcome.insertId()));
        }
        List<ValueStage.Staged> results = running.stage.readBack(table, written);
        boolean keyAssigned = assigned.stream().anyMatch(table::isShardKey);
        TableColumn id = table.autoIncrement();
        List<RowChange> changes = new ArrayList<>();
        for (int i = 0; i < before.size(); i++) {
            byte[][] old = before.get(i);
            byte[][] after = old.clone();
            for (TableColumn column : written) {
                after[column.position()] = results.get(i).row()[column.position()];
            }
            long hash = target.source().isSharded() ? target.hash(selected.get(i)) : 0;
            RowChange change =
                    new RowChange(old, after, hash, keyAssigned ? results.get(i).hash() : hash);
            if (change.changes(assigned)) {
                changes.add(change);
            } else if (!triggers.isEmpty()) {
                changes.add(new RowChange(old, old.clone(), hash, hash));
            }
            if (id != null && assigned.contains(id)) {
                totals.addLastId(WriteTotals.idOf(after[id.position()]));
            }
        }
        return changes;
    }

    private String updateOfStage(Bindings bindings, List<Column> columns, List<byte[][]> selected) {
        StringJoiner sql = new StringJoiner(
                ", ",
                (ignore ? "UPDATE IGNORE " : "UPDATE ") + StageTable.NAME + " SET ",
                " WHERE " + StageTable.ORDER + " > 0");
        for (NewValue value : target.values()) {
            if (!value.column().generated()) {
                List<String> values = value.sql(bindings, columns, selected);
                sql.add(Quote.name(value.column().name()) + " = "
                        + StoredRows.choose(row -> StageTable.ORDER + " = " + (row + 1), values));
            }
        }
        for (TableColumn column : stamped) {
            sql.add(Quote.name(column.name()) + " = " + RunningWrite.now(column));
        }
        return sql.toString();
    }

    void apply(ApplyRows operator, WriteBatch.Changed rows, WriteBatch.Sink next) throws SQLException {
        if (target.tied()
                && !triggers.isEmpty()
                && !Collections.disjoint(stamped, NotLoaded.loading(running.tied(table).ties::watched))) {
            triggers.before("UPDATE")
                    .refuse("where a key across shards has an ON UPDATE column", "Set that column yourself");
        }
        long changed = !triggers.isEmpty()
                ? new TriggeredUpdate(target.source(), running.tied(table), written, ignore, running)
                        .apply(operator, rows.changes(), next)
                : operator.method() != ApplyRows.Method.UPDATE
                        ? new RowUpdates(running.tied(table), written, null, running)
                                .update(rows.changes(), ignore, operator.oneByOne())
                        : writeInHome(rows.changes(), operator.oneByOne(), next);
        totals.addUpdate(rows.matched(), changed, running.scope.settings().foundRows());
    }

    private long writeInHome(List<RowChange> changes, boolean oneByOne, WriteBatch.Sink next) throws SQLException {
        long changed = 0;
        for (List<RowChange> some : Batches.of(changes, oneByOne ? 1 : Batches.ROWS)) {
            String assignments = RowChange.assignments(some, written, target.locator());
            Leg leg = new Leg(
                    running.layout().home(),
                    "UPDATE " + RunningWrite.name(running.layout().home(), table) + assignments);
            if (running.unlessIgnored(
                    ignore, () -> running.writeExactly(List.of(leg), table, RowChange.afterwards(some)))) {
                next.accept(new WriteBatch.Written(
                        target.source(),
                        shard -> "UPDATE " + RunningWrite.name(shard, table) + assignments,
                        RowChange.afterwards(some)));
                changed += some.size();
            }
        }
        return changed;
    }
}
