package io.shardrouter.execute.write;

import io.shardrouter.analyze.GivenId;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends every shard its new rows, whose ids and keys are known. */
final class ShardedInsert implements InsertTarget {
    private final NewRows all;
    private final InsertText text;
    private final InsertShape shape;
    private final Table table;
    private final RunningWrite running;
    private final WriteTotals totals;
    private final long[] hashes;
    private final GivenId[] given;
    private final long[] generated;

    ShardedInsert(NewRows rows, RunningWrite running, WriteTotals totals) {
        this.all = rows;
        this.text = rows.text;
        this.shape = text.shape();
        this.table = text.table();
        this.running = running;
        this.totals = totals;
        this.hashes = rows.hashes;
        this.given = rows.given;
        this.generated = rows.generated;
    }

    void run(ApplyRows operator) throws SQLException {
        if (operator.method() != ApplyRows.Method.INSERT) {
            new CheckedInsert(all, this, operator, running, totals).run();
        } else if (operator.oneByOne()) {
            for (int row = 0; row < text.size(); row++) {
                send(new int[] {row}, null, false, List.of()).keep(running);
            }
        } else {
            send(IntStream.range(0, text.size()).toArray(), null, false, List.of())
                    .keep(running);
        }
    }

    @Override
    public Shard locationOf(int row) {
        return running.layout().shards().shardOf(hashes[row]);
    }

    @Override
    public Sent send(int[] rows, @Nullable Location instead, boolean plain, List<Leg> entries) throws SQLException {
        List<InsertParts.Part> parts = instead != null ? List.of(new InsertParts.Part(instead, rows)) : split(rows);
        InsertParts written = new InsertParts(text, plain, running);
        List<Outcome> outcomes = written.write(parts, entries);
        return new Sent(
                outcomes.stream().mapToLong(Outcome::affectedRows).sum(),
                written.warnings(),
                written.metEntry(),
                () -> count(parts, outcomes, plain));
    }

    private List<InsertParts.Part> split(int[] some) {
        ShardMap map = running.layout().shards();
        Map<Integer, IntStream.Builder> rows = new HashMap<>();
        for (int row : some) {
            rows.computeIfAbsent(map.indexOf(hashes[row]), shard -> IntStream.builder())
                    .add(row);
        }
        Map<Shard, int[]> byShard = new HashMap<>();
        rows.forEach(
                (index, own) -> byShard.put(map.shards().get(index), own.build().toArray()));
        return LockOrder.of(byShard.keySet()).stream()
                .map(shard -> new InsertParts.Part(shard, Objects.requireNonNull(byShard.get(shard))))
                .toList();
    }

    private void count(List<InsertParts.Part> parts, List<Outcome> outcomes, boolean plain) throws SQLException {
        BitSet inserted = new BitSet();
        int lastRow = -1;
        for (int i = 0; i < parts.size(); i++) {
            Outcome outcome = outcomes.get(i);
            int[] rows = parts.get(i).rows();
            totals.addInsert(outcome, shape.insert().ignore());
            if (rows[rows.length - 1] > lastRow) {
                lastRow = rows[rows.length - 1];
                // A shard that has stored nothing reports no id.
                totals.addLastId(
                        outcome.insertId() != 0 || given.length == 0 ? outcome.insertId() : given[lastRow].floor());
            }
            markInserted(parts.get(i), outcome, plain, inserted);
        }
        inserted.stream().forEach(row -> totals.addGenerated(generated[row]));
    }

    /** Marks the rows that were stored with a generated id; one that met a duplicate was not. */
    private void markInserted(InsertParts.Part part, Outcome outcome, boolean plain, BitSet inserted)
            throws SQLException {
        int[] rows =
                Arrays.stream(part.rows()).filter(row -> generated[row] != 0).toArray();
        Write.Insert insert = shape.insert();
        boolean every = (plain || insert.onDuplicate().isEmpty())
                && (!insert.ignore() || outcome.affectedRows() == part.rows().length);
        if (every || rows.length == 0) {
            Arrays.stream(rows).forEach(inserted::set);
            return;
        }
        String id = Quote.name(Objects.requireNonNull(table.autoIncrement()).name());
        String ids = Arrays.stream(rows)
                .mapToObj(row -> Long.toUnsignedString(generated[row]))
                .collect(Collectors.joining(","));
        String sql = "SELECT CAST(%1$s AS UNSIGNED) FROM %2$s WHERE %1$s IN (%3$s)"
                .formatted(id, RunningWrite.name(part.location(), table), ids);
        Set<Long> found = running.read(new Leg(part.location(), sql)).stream()
                .map(row -> Long.parseUnsignedLong(RunningWrite.ascii(row[0])))
                .collect(Collectors.toSet());
        Arrays.stream(rows).filter(row -> found.contains(generated[row])).forEach(inserted::set);
    }
}
