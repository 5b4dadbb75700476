package io.shardrouter.plan.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import java.util.function.Function;

/** Gives a write that is not forwarded its tree. May throw {@link NotLoaded}, or a {@link Refusal}. */
public final class WritePlanner {
    private WritePlanner() {}

    /**
     * Takes the first way that is exact: the statement itself on each shard, or rows that pass through the router.
     *
     * @param locksGaps as in {@link SharedLocks#splicer}
     * @param temporaryTables the session's, by name; may throw {@link NotLoaded}
     */
    public static Operator plan(Planning planning, boolean locksGaps, Function<String, Table> temporaryTables) {
        if (VariableAssignments.isIn(planning.analysis()) && !VariableAssignments.canBeStaged(planning.analysis())) {
            planning.requireValid();
            throw Refusal.of(
                    "A write that spans shards can assign user variables only in the values for one table, without subqueries. "
                            + "Use SET before it, or a join with ROW_NUMBER() to number rows.");
        }
        Operator onEachShard = WriteOnEachShard.of(planning);
        if (onEachShard != null) {
            return onEachShard;
        }
        if (planning.analysis().statement() instanceof Write.Insert) {
            return InsertPlanner.plan(InsertPlanner.shapeOf(planning, temporaryTables), planning, locksGaps);
        }
        planning.requireValid();
        LockRows rows = new LockRows(planning, locksGaps);
        Operator tree = rows;
        for (WriteTarget target : rows.targets()) {
            tree = target.staged() ? evaluate(tree, target, planning.analysis()) : tree;
            tree = apply(tree, target, ((Write) planning.analysis().statement()).ignore());
        }
        return tree;
    }

    /** An ORM restates the key of the row that it has found by its id, which needs no evaluating. */
    private static Operator evaluate(Operator rows, WriteTarget target, Analysis analysis) {
        Source source = target.source();
        TableColumn id = target.table().autoIncrement();
        TableColumn newId =
                id != null && source.isSharded() && target.assigned().contains(id) ? id : null;
        boolean mayRestate = analysis.writeShape().checkOf(source) == null
                && !source.isBroadcast()
                && !VariableAssignments.isIn(analysis);
        Operator evaluated = new Evaluate(
                rows, source, mayRestate ? Evaluate.Purpose.NEW_KEYS : Evaluate.Purpose.NEW_ROWS, target.assigned());
        Operator checked = CheckRows.ifAny(evaluated, source, analysis);
        return newId == null ? checked : new AssignIds(checked, source, newId);
    }

    /** The shards must repeat just those rows of a broadcast table that {@code IGNORE} has not skipped. */
    private static Operator apply(Operator rows, WriteTarget target, boolean ignore) {
        Source source = target.source();
        if (target.tied()) {
            return new ApplyRows(
                    rows,
                    source,
                    target.values().isEmpty() ? ApplyRows.Method.DELETE_CHECKED : ApplyRows.Method.UPDATE_CHECKED,
                    target.oneAtATime());
        }
        ApplyRows.Method method = target.values().isEmpty()
                ? ApplyRows.Method.DELETE
                : target.staged() && source.isSharded() ? ApplyRows.Method.UPDATE_OR_MOVE : ApplyRows.Method.UPDATE;
        Operator applied = new ApplyRows(rows, source, method, target.oneAtATime() || (source.isBroadcast() && ignore));
        return source.isBroadcast() ? new CopyToAll(applied, source, List.of()) : applied;
    }
}
