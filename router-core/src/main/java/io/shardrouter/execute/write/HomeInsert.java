package io.shardrouter.execute.write;

import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Inserts new rows into a table of home, and hands on those of each statement. */
final class HomeInsert implements InsertTarget {
    private final NewRows rows;
    private final RunningWrite running;
    private final WriteTotals totals;
    private final WriteBatch.Sink next;

    HomeInsert(NewRows rows, RunningWrite running, WriteTotals totals, WriteBatch.Sink next) {
        this.rows = rows;
        this.running = running;
        this.totals = totals;
        this.next = next;
    }

    void run(ApplyRows operator) throws SQLException {
        int[] all = IntStream.range(0, rows.text.size()).toArray();
        if (operator.method() != ApplyRows.Method.INSERT) {
            if (rows.text.table().isView()) {
                throw Refusal.of(
                        "An upsert into a view or a temporary table cannot pass its row to a subquery on sharded tables. Use INSERT … SELECT.");
            }
            new CheckedInsert(rows, this, operator, running, totals).run();
        } else if (operator.oneByOne()) {
            for (int row : all) {
                send(new int[] {row}, null, false, List.of()).keep(running);
            }
        } else {
            send(all, null, false, List.of()).keep(running);
        }
    }

    @Override
    public Location locationOf(int row) {
        return running.layout().home();
    }

    @Override
    public Sent send(int[] some, @Nullable Location instead, boolean plain, List<Leg> entries) throws SQLException {
        Table table = rows.text.table();
        Leg leg = rows.text.leg(running.layout().home(), some, plain);
        UnaryOperator<String> renumbered = message -> InsertParts.renumbered(message, some);
        List<Warning> raised = new ArrayList<>();
        RunningWrite.Watched watched;
        try {
            watched = table.autoIncrement() != null || table.isView()
                    ? running.scope.report().capturing(raised, () -> running.writeWatched(leg))
                    : new RunningWrite.Watched(
                            running.warnings.capture(raised, () -> running.send(leg)), OptionalLong.empty());
        } catch (SQLException e) {
            throw RowNumbers.renumbered(e, renumbered);
        }
        raised.replaceAll(warning -> warning.withMessage(renumbered.apply(warning.message())));
        return new Sent(watched.outcome().affectedRows(), raised, false, () -> count(watched, some));
    }

    private void count(RunningWrite.Watched watched, int[] some) throws SQLException {
        totals.addInsert(watched.outcome(), rows.text.shape().insert().ignore());
        totals.addLastId(watched.outcome().insertId());
        if (running.setsLastInsertId()) {
            running.giveLastInsertId(watched.lastInsertId());
        } else {
            watched.lastInsertId().ifPresent(totals::addGeneratedByHome);
        }
        long firstGenerated =
                watched.lastInsertId().isPresent() ? watched.outcome().insertId() : 0;
        next.accept(new WriteBatch.Inserted(rows.source(), rows, some, firstGenerated));
    }
}
