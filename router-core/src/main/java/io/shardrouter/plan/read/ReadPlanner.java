package io.shardrouter.plan.read;

import io.shardrouter.mysql.Column;
import io.shardrouter.plan.tree.InMemory;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Refused;
import io.shardrouter.plan.tree.TopN;
import io.shardrouter.sql.NotLoaded;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives a query that spans shards the cheapest tree that is provably right. May throw {@link NotLoaded}. */
public final class ReadPlanner {
    private static final Rule LIMIT = new PushLimit();
    private static final Rule KEY_ORDER = new KeepKeyOrder();

    /** For a query that each shard can run on its own rows. */
    private static final List<Rule> MERGING =
            List.of(new SplitAggregate(), new MergeSortedShards(), new RunOnEachShard(), LIMIT);

    /** For any other: they cut it into fragments, and move into those whatever can be done before rows travel. */
    private static final List<Rule> FETCHING = List.of(
            new FetchTables(),
            new FetchDerivedTables(),
            new JoinOnShards(),
            new PushFilters(),
            new PushPartialAggregates(),
            new DropRepeats(),
            new PushFirstRows(),
            new CarryColumns());

    private static final List<Rule> JOINING = List.of(new JoinInRouter(), LIMIT);

    private ReadPlanner() {}

    /** Who gets a query's rows. */
    public enum Use {
        CLIENT,
        /** Another statement, which has no use for {@code sql_select_limit}, and must hear of just the final rows' faults. */
        STATEMENT
    }

    public static Operator plan(Planning planning, Use use) {
        long selectLimit =
                use == Use.CLIENT ? planning.assume(bindings -> bindings.facts().selectLimit()) : Long.MAX_VALUE;
        PlanNode logical = LogicalTree.of(planning, selectLimit);
        boolean onlyOnMysql = planning.assume(bindings -> bindings.facts().forceGather());
        Operator inRouter = onlyOnMysql
                ? null
                : finished(MERGING, use == Use.CLIENT ? KEY_ORDER.applyToResult(logical, planning) : logical, planning);
        if (inRouter != null && !sorts(inRouter)) {
            return inRouter;
        }
        if (inRouter != null && planning.analysis().programs().callsUseTables()) {
            return new InMemory(inRouter, new Refused(FinishOnMysql.FUNCTION_NEEDS_ROWS));
        }
        List<Column> described = planning.describeStatement();
        FinishOnMysql.requireMovable(planning);
        PlanNode fragments = logical;
        for (Rule rule : FETCHING) {
            fragments = rule.applyEverywhere(fragments, planning);
        }
        Operator onMysql = FinishOnMysql.of(fragments, described, planning);
        if (onlyOnMysql
                || use == Use.STATEMENT
                || planning.traits().lockingRead()
                || planning.traits().calcFoundRows()) {
            return onMysql;
        }
        inRouter = inRouter != null ? inRouter : finished(JOINING, fragments, planning);
        return inRouter == null ? onMysql : new InMemory(inRouter, onMysql);
    }

    /** Null if the rules leave something that cannot run. */
    private static @Nullable Operator finished(List<Rule> rules, PlanNode tree, Planning planning) {
        PlanNode root = tree;
        for (Rule rule : rules) {
            root = rule.applyToResult(root, planning);
        }
        return root instanceof Operator operator ? operator : null;
    }

    private static boolean sorts(Operator operator) {
        return operator instanceof TopN || operator.inputs().stream().anyMatch(ReadPlanner::sorts);
    }
}
