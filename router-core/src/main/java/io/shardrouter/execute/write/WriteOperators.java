package io.shardrouter.execute.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.GivenId;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.AssignIds;
import io.shardrouter.plan.write.CheckRows;
import io.shardrouter.plan.write.CopyToAll;
import io.shardrouter.plan.write.Evaluate;
import io.shardrouter.plan.write.InlineSubqueries;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.plan.write.LockRows;
import io.shardrouter.plan.write.RowOperator;
import io.shardrouter.plan.write.SelectRows;
import io.shardrouter.plan.write.ValueRows;
import io.shardrouter.plan.write.WriteOnEachShard;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** Runs the tree of one write. Its leaf makes batches of rows, and each operator hands them on to the one above. */
final class WriteOperators {
    private static final int BATCH_CHARACTERS = 512 * 1024;

    private final Analysis analysis;
    private final Bindings bindings;
    private final boolean ignore;
    private final boolean oneOfMany;
    private final RunningWrite running;
    private final WriteTotals totals;

    /** {@code oneOfMany}: its rows are a batch of a larger statement. */
    WriteOperators(Plan.SpreadWrite statement, boolean oneOfMany, RunningWrite running, WriteTotals totals) {
        this.analysis = statement.analysis();
        this.bindings = statement.bindings();
        this.ignore = ((Write) analysis.statement()).ignore();
        this.oneOfMany = oneOfMany;
        this.running = running;
        this.totals = totals;
    }

    void run(Operator tree) throws SQLException {
        run(tree, written -> {});
    }

    private void run(Operator operator, WriteBatch.Sink next) throws SQLException {
        if (operator instanceof WriteOnEachShard local) {
            onEachShard(local);
        } else if (operator instanceof ValueRows values) {
            next.accept(values(values));
        } else if (operator instanceof SelectRows select) {
            select(select, next);
        } else if (operator instanceof LockRows lock) {
            new LockedRows(running, next).run(lock, analysis, bindings);
        } else {
            RowOperator step = (RowOperator) operator;
            run(step.input(), rows -> {
                if (rows.source() != step.target()) {
                    next.accept(rows);
                } else if (step instanceof Evaluate evaluate) {
                    evaluate(evaluate, rows, next);
                } else if (step instanceof CheckRows check) {
                    check(check, rows, next);
                } else if (step instanceof AssignIds ids) {
                    assignIds(ids, rows, next);
                } else if (step instanceof ApplyRows apply) {
                    apply(apply, rows, next);
                } else {
                    copy((CopyToAll) step, rows);
                }
            });
        }
    }

    private void onEachShard(WriteOnEachShard operator) throws SQLException {
        Write write = (Write) analysis.statement();
        List<Shard> shards = NotLoaded.loading(() -> operator.shards(bindings));
        long limit = operator.limit(bindings);
        if (limit < 0) {
            List<Leg> legs = operator.sql(bindings, limit).legs(shards);
            boolean oneRow = !running.setsLastInsertId() && operator.lookup(bindings) != null;
            (oneRow ? running.scope.writeAtOnce(legs) : running.write(legs))
                    .forEach(outcome -> totals.add(write, outcome));
            return;
        }
        long left = limit;
        for (Shard shard : shards) {
            totals.add(
                    write,
                    running.write(new Leg(shard, operator.sql(bindings, left).at(shard))));
            left = limit - (write instanceof Write.Update ? totals.matched() : totals.affected());
            if (left <= 0) {
                return;
            }
        }
    }

    private NewRows values(ValueRows operator) throws SQLException {
        if (operator.inputs().isEmpty()) {
            return newRows(new InsertText(operator.shape(), analysis, bindings, oneOfMany));
        }
        return newRows(
                inlined(operator.inputs()).get().render(), operator.shape().table(), oneOfMany);
    }

    /** The query is read to its end first, so that it cannot meet the rows that are inserted. */
    private void select(SelectRows operator, WriteBatch.Sink next) throws SQLException {
        Supplier<Splicer> statement = inlined(operator.constants());
        try (Rows rows = running.select(operator.query().sql().text(bindings))) {
            List<Column> columns = rows.columns();
            byte[][] row = rows.next();
            while (row != null) {
                StringBuilder sql = new StringBuilder(operator.head(bindings));
                String tail = operator.tail(statement.get(), columns, row);
                for (int count = 0;
                        row != null && count < operator.batchRows() && (count == 0 || sql.length() < BATCH_CHARACTERS);
                        count++) {
                    operator.appendRow(count == 0 ? sql : sql.append(','), columns, row);
                    row = rows.next();
                }
                running.scope.checkCancelled();
                next.accept(
                        newRows(sql.append(tail).toString(), operator.shape().table(), true));
            }
        }
    }

    /** Gives splicers that hold the statement with the values of these subqueries. */
    private Supplier<Splicer> inlined(List<InlineSubqueries> operators) throws SQLException {
        running.validate(analysis, bindings);
        IdentityHashMap<Node, String> values = new IdentityHashMap<>();
        for (InlineSubqueries some : operators) {
            try (Rows rows = running.select(some.input().sql().text(bindings))) {
                byte[][] row = Objects.requireNonNull(rows.next());
                for (int i = 0; i < some.nodes().size(); i++) {
                    values.put(some.nodes().get(i), "(" + some.items().literal(i, rows.columns(), row) + ")");
                }
            }
        }
        return () -> {
            Splicer statement = bindings.tokens().splicer().inline(bindings.parameters());
            values.forEach(statement::replace);
            return statement;
        };
    }

    private NewRows newRows(String insert, Table table, boolean ofMany) throws SQLException {
        Plan.SpreadWrite batch = running.analyze(insert);
        InsertShape shape = batch.analysis().writeShape().insert();
        if (shape == null) {
            shape = Objects.requireNonNull(
                    InsertShape.of((Write.Insert) batch.analysis().statement(), table));
        }
        return newRows(new InsertText(shape, batch.analysis(), batch.bindings(), ofMany));
    }

    private NewRows newRows(InsertText text) {
        return new NewRows(analysis.resolution().written().get(0), text);
    }

    private void evaluate(Evaluate operator, WriteBatch rows, WriteBatch.Sink next) throws SQLException {
        if (rows instanceof WriteBatch.Chosen chosen) {
            new StagedUpdate(chosen.target(), ignore, running, totals)
                    .evaluate(operator, chosen, analysis, bindings, next);
        } else {
            ((NewRows) rows).evaluate(operator, running);
            next.accept(rows);
        }
    }

    private void check(CheckRows operator, WriteBatch rows, WriteBatch.Sink next) throws SQLException {
        ViewChecks checks = new ViewChecks(operator.check(), ignore, running);
        if (rows instanceof WriteBatch.Changed changed) {
            next.accept(checks.passing(changed));
            return;
        }
        NewRows fresh = (NewRows) rows;
        int[] passing = checks.passing(fresh);
        if (passing.length == fresh.text.size()) {
            next.accept(fresh);
        } else if (passing.length > 0) {
            next.accept(newRows(fresh.text.leg(running.layout().home(), passing).sql(), fresh.text.table(), true));
        }
    }

    private void assignIds(AssignIds operator, WriteBatch rows, WriteBatch.Sink next) throws SQLException {
        Table table = operator.target().table();
        try (IdUse ids = running.ids.use(table, running.scope::checkCancelled)) {
            if (rows instanceof NewRows fresh) {
                fresh.assignIds(operator.id(), ids);
            } else if (rows instanceof WriteBatch.Changed changed) {
                ids.fence(changed.changes().stream()
                        .filter(change -> change.changes(List.of(operator.id())))
                        .mapToLong(change -> GivenId.ofStored(
                                        change.after()[operator.id().position()], true)
                                .floor())
                        .toArray());
            }
            next.accept(rows);
        }
    }

    private void apply(ApplyRows operator, WriteBatch rows, WriteBatch.Sink next) throws SQLException {
        if (rows instanceof WriteBatch.Chosen chosen) {
            new WritesByKey(chosen.target(), ignore, running, totals).apply(operator, chosen, bindings, next);
        } else if (rows instanceof WriteBatch.Changed changed) {
            new StagedUpdate(changed.target(), ignore, running, totals).apply(operator, changed, next);
        } else if (operator.target().isSharded()) {
            new ShardedInsert((NewRows) rows, running, totals).run(operator);
        } else {
            new HomeInsert((NewRows) rows, running, totals, next).run(operator);
        }
    }

    private void copy(CopyToAll operator, WriteBatch rows) throws SQLException {
        BroadcastCopies copies = new BroadcastCopies(operator.target().table(), running);
        if (rows instanceof WriteBatch.Written written) {
            copies.repeat(written.sql(), written.rows(), ignore);
        } else {
            copies.copy((WriteBatch.Inserted) rows, operator.keys());
        }
    }
}
