package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Output;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.MergeAggregate;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.plan.tree.RowShape;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.plan.tree.TopN;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Groups of keyed rows that span shards: each shard aggregates its part of every group, and the router combines the parts.
 * That is exact because each row is in one part.
 */
final class SplitAggregate implements Rule {
    /** MySQL's default for {@code max_sort_length}. The shards must sort by the whole of each key. */
    private static final long SORTED_BYTES = 1024;

    @Override
    public PlanNode apply(PlanNode node, Planning planning) {
        PlanNode below = node instanceof Logical.Sort sort ? sort.input() : node;
        if (below instanceof Logical.Distinct distinct
                && distinct.block().groupBy().isEmpty()) {
            below = distinct.input();
        }
        if (!(below instanceof Logical.Project project
                && project.input() instanceof Logical.Aggregate aggregate
                && !(aggregate.distribution() instanceof Distribution.Keyed)
                && Logical.distributionOf(aggregate.input()) instanceof Distribution.Keyed keyed)) {
            return node;
        }
        Block block = aggregate.block();
        boolean plain = !block.rollup()
                && block.windowCalls().isEmpty()
                && planning.isStable(planning.query())
                && (block.orderBy() == null || !block.groupBy().isEmpty());
        Operator split = plain ? split(new ShardSelect(planning, block, keyed), keyed, planning) : null;
        return split != null ? split : node;
    }

    private static @Nullable Operator split(ShardSelect select, Distribution.Keyed keyed, Planning planning) {
        Block block = select.block();
        List<SortedTerm> order = SortedTerm.of(block, planning);
        List<Term> groups = groupTerms(select, planning);
        GroupTotals totals = new GroupTotals(planning, select, keyed);
        if (order == null || groups == null || !totals.addOutputs()) {
            return null;
        }
        boolean mergedInOrder = order.stream()
                .allMatch(sorted -> groups.stream().anyMatch(group -> select.areSame(sorted.term(), group)));
        List<SortedTerm> merged = new ArrayList<>(mergedInOrder ? order : List.of());
        for (Term group : groups) {
            if (merged.stream().noneMatch(sorted -> select.areSame(sorted.term(), group))) {
                merged.add(new SortedTerm(group, false));
            }
        }
        List<SortKey> keys = select.keys(merged);
        List<MergeAggregate.Having> having = totals.having();
        List<SortKey> sortKeys = mergedInOrder ? List.of() : totals.keys(order);
        if (keys == null || having == null || sortKeys == null) {
            return null;
        }
        RowShape shape = select.columns().shape();
        Remote parts = select.groups(orderBy(merged, select));
        MergeAggregate combined = new MergeAggregate(
                parts, shape, keys, totals.byColumn(), having, mergedInOrder ? shape.visible() : shape.width());
        return mergedInOrder ? combined : new TopN(combined, sortKeys, RowLimit.ALL, shape.visible());
    }

    /** Null unless the shards' order is sure to bring together just what MySQL takes for one group. */
    private static @Nullable List<Term> groupTerms(ShardSelect select, Planning planning) {
        Block block = select.block();
        List<Term> terms = new ArrayList<>();
        for (Expr item : block.groupBy()) {
            Term term = Term.of(item, block, planning);
            if (term == null || !sortsAsItGroups(term, select, planning)) {
                return null;
            }
            terms.add(term);
        }
        // In the order that a merge adds, MySQL would send BIT as an integer.
        boolean bits = block.outputs().stream().map(Output::field).anyMatch(ColumnTypes::isBit);
        return terms.isEmpty() || (!bits && sortsWholeKeys(planning)) ? terms : null;
    }

    private static boolean sortsAsItGroups(Term term, ShardSelect select, Planning planning) {
        TableColumn origin = term.origin();
        if (origin != null) {
            return ColumnTypes.isShort(origin);
        }
        Expr expr = term.expr();
        if (term.field() != null
                || expr == null
                || Nodes.hasSubquery(expr)
                || select.usesAliases(expr)
                || !Nodes.all(expr, Expr.Aggregate.class).isEmpty()
                || Nodes.all(expr, Expr.ColumnRef.class).isEmpty()
                || HiddenDigits.areRead(expr, planning.resolution())) {
            return false;
        }
        Column column = select.describe(Objects.requireNonNull(select.valueSql(term)));
        return !ColumnTypes.isApproximateNumber(column.type()) && column.length() <= SORTED_BYTES / 4;
    }

    private static boolean sortsWholeKeys(Planning planning) {
        return planning.assume(bindings -> {
            String length = bindings.facts().settings().get("max_sort_length");
            return length == null || Long.parseLong(length) >= SORTED_BYTES;
        });
    }

    private static String orderBy(List<SortedTerm> order, ShardSelect select) {
        StringJoiner sql = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (SortedTerm sorted : order) {
            Term term = sorted.term();
            sql.add((term.output() >= 0 ? Integer.toString(term.output() + 1) : term.sql(select.text()))
                    + sorted.direction());
        }
        return sql.toString();
    }
}
