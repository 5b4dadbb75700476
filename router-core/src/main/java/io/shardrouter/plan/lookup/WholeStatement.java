package io.shardrouter.plan.lookup;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Traits;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.sql.ast.Query;

/** Says whether a query that turns out to need one shard can run there as it is, as a leg. */
public final class WholeStatement {
    private WholeStatement() {}

    /** A leg runs without {@code sql_select_limit}, and tells nothing but its rows and its warnings. */
    public static boolean canBeLeg(Analysis analysis, Bindings bindings, ReadPlanner.Use use) {
        Traits traits = analysis.traits();
        if (!(analysis.statement() instanceof Query query)
                || bindings.facts().forceGather()
                || traits.calcFoundRows()
                || traits.sideEffects()
                || traits.setsLastInsertId()
                || !traits.assignedVariables().isEmpty()) {
            return false;
        }
        return use == ReadPlanner.Use.STATEMENT
                || (bindings.facts().selectLimit() == Long.MAX_VALUE
                        && (query.limit() == null || query.limit().offset() == null));
    }
}
