package io.shardrouter.execute.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.execute.Executor;
import io.shardrouter.execute.IndexLookups;
import io.shardrouter.execute.NextFreeRows;
import io.shardrouter.execute.Scope;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.plan.lookup.IndexLookup;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.write.WriteOnEachShard;
import io.shardrouter.schema.Shard;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The session's way in to the writes that it cannot just forward. */
public final class Writes {
    private Writes() {}

    /** Never blocks: throws {@link NotLoaded} instead, having taken no id. */
    public static Plan.Route number(Plan.Numbered plan, IdUse ids) {
        if (plan.explicitId() == 0) {
            return plan.withId(ids.tryNext(1));
        }
        Plan.Route route = plan.route();
        InsertShape insert = route.analysis().writeShape().insert();
        long[] explicit = insert == null || insert.rows().size() == 1
                ? new long[] {plan.explicitId()}
                : insert.rows().stream()
                        .mapToLong(row -> insert.idOf(row, route.bindings()).floor())
                        .toArray();
        if (!ids.tryFence(explicit)) {
            throw new NotLoaded(() -> ids.fence(explicit));
        }
        return route;
    }

    /** Blocks. After any exception, a {@link Refusal} too, the session undoes what has been written. */
    public static Outcome run(Plan.SpreadWrite written, Scope scope, IdBlocks ids) throws SQLException {
        // Only a locking read can narrow it, and so change its tree.
        boolean mayNarrow = written.analysis().traits().lockingRead();
        NextFreeRows.Narrowed narrowed =
                mayNarrow ? Executor.lockFirst(written.analysis(), written.bindings(), scope) : null;
        Plan.SpreadWrite plan =
                narrowed == null ? written : new Plan.SpreadWrite(narrowed.analysis(), narrowed.bindings());
        RunningWrite running = new RunningWrite(plan, scope, ids);
        Operator tree = NotLoaded.loading(() -> scope.caches()
                .trees()
                .write(
                        plan.analysis(),
                        plan.bindings(),
                        scope.locksGaps(),
                        running.home,
                        running.home::temporaryTable));
        WriteTotals totals = new WriteTotals();
        Write write = (Write) plan.analysis().statement();
        IndexLookups lookups = new IndexLookups(plan.analysis(), plan.bindings(), scope);
        Outcome alone = !mayNarrow && tree instanceof WriteOnEachShard local
                ? whereFound(local, plan.bindings(), lookups, scope)
                : null;
        if (alone != null) {
            totals.add(write, alone);
        } else {
            Plan.SpreadWrite found = new Plan.SpreadWrite(plan.analysis(), lookups.narrowWrite(tree));
            if (!mayNarrow) {
                Executor.lockFirst(found.analysis(), found.bindings(), scope);
            }
            new WriteOperators(found, false, running, totals).run(tree);
            // A statement with parameters has had such warnings when it was prepared.
            if (!(tree instanceof WriteOnEachShard)
                    && plan.bindings().parameters().count() == 0) {
                running.warnings.tellOfUnsentText(write);
            }
        }
        return totals.finish(write, running);
    }

    private static @Nullable Outcome whereFound(
            WriteOnEachShard write, Bindings bindings, IndexLookups lookups, Scope scope) throws SQLException {
        IndexLookup indexed = lookups.forOneRow(write);
        if (indexed != null) {
            return lookups.writeOneRow(indexed, write.sql(bindings, write.limit(bindings)));
        }
        SqlTemplate lookup = write.lookup(bindings);
        if (lookup == null) {
            return null;
        }
        List<Shard> shards = NotLoaded.loading(() -> write.shards(bindings));
        return scope.writeWhereFound(write.sql(bindings, write.limit(bindings)).legs(shards), lookup);
    }
}
