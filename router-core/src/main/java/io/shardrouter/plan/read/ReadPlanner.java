package io.shardrouter.plan.read;

import io.shardrouter.plan.Plan;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.sql.SQLException;

/** Chooses the lowest tier that is provably right for a query that spans shards. May throw {@link NotLoaded}. */
public final class ReadPlanner {
    private ReadPlanner() {}

    /** {@code selectLimit} applies to a query without a LIMIT of its own. */
    public static QueryPlan plan(Plan.Spread spread, long selectLimit, Describer describer) throws SQLException {
        Reading reading = new Reading(spread.analysis(), spread.bindings(), selectLimit, describer);
        QueryPlan plan = spread.bindings().facts().forceGather() ? null : ScatterPlanner.plan(reading);
        if (plan == null) {
            plan = new GatherPlanner(reading).plan();
        }
        boolean unlimited =
                selectLimit == Long.MAX_VALUE || plan instanceof QueryPlan.FoundRows || hasLimit(reading.query());
        return unlimited ? plan : new QueryPlan.Limit(plan, 0, selectLimit);
    }

    private static boolean hasLimit(Query query) {
        return query.limit() != null || (query.body() instanceof QueryBody.Nested nested && hasLimit(nested.query()));
    }
}
