package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Output;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.MergeSort;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.sql.ast.OrderBy;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Keyed rows are sorted by their shards, and merged. For DISTINCT all columns are sorted by, so that equal rows meet. */
final class MergeSortedShards implements Rule {
    @Override
    public PlanNode apply(PlanNode node, Planning planning) {
        PlanNode below = node instanceof Logical.Sort sort ? sort.input() : node;
        boolean distinct = false;
        if (below instanceof Logical.Distinct repeats && !(repeats.distribution() instanceof Distribution.Keyed)) {
            below = repeats.input();
            distinct = true;
        }
        if (!(distinct || node instanceof Logical.Sort)
                || !(below instanceof Logical.OfBlock rows
                        && rows.distribution() instanceof Distribution.Keyed keyed)) {
            return node;
        }
        Block block = rows.block();
        // The order that a merge adds would make MySQL send BIT as an integer.
        if (distinct && block.outputs().stream().map(Output::field).anyMatch(ColumnTypes::isBit)) {
            return node;
        }
        ShardSelect select = new ShardSelect(planning, block, keyed);
        List<SortedTerm> order = order(block, distinct, planning);
        List<SortKey> keys = order == null ? null : select.keys(order);
        if (order == null || keys == null) {
            return node;
        }
        Remote sorted = select.rows(orderBy(select, order, keys));
        return new MergeSort(
                sorted, select.columns().shape(), keys, distinct ? MergeSort.Mode.DISTINCT : MergeSort.Mode.ALL);
    }

    private static @Nullable List<SortedTerm> order(Block block, boolean distinct, Planning planning) {
        List<SortedTerm> order = SortedTerm.of(block, planning);
        if (order == null
                || (block.distinct()
                        && order.stream().anyMatch(sorted -> sorted.term().output() < 0))) {
            return null;
        }
        for (int i = 0; distinct && i < block.outputs().size(); i++) {
            int output = i;
            if (order.stream().noneMatch(sorted -> sorted.term().output() == output)) {
                order.add(new SortedTerm(Term.ofOutput(block, output), false));
            }
        }
        return order;
    }

    private static String orderBy(ShardSelect select, List<SortedTerm> order, List<SortKey> keys) {
        StringJoiner sql = new StringJoiner(", ", " ORDER BY ", "");
        List<OrderBy.Item> written = select.block().orderItems();
        for (int i = 0; i < order.size(); i++) {
            Term term = order.get(i).term();
            if (i >= written.size()) {
                sql.add(Integer.toString(term.output() + 1));
            } else if (select.varies(term)) {
                sql.add((keys.get(i).column() + 1) + (written.get(i).descending() ? " DESC" : ""));
            } else {
                sql.add(select.text().of(written.get(i)));
            }
        }
        return sql.toString();
    }
}
