package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.InKeyOrder;
import io.shardrouter.plan.tree.MergeSort;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.plan.tree.RowShape;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.sql.ast.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * SQL promises no order without ORDER BY, but one InnoDB table mostly gives its rows by primary key, and applications rely
 * on that. Keyed rows are each made by one shard, so the router can put them back into that order.
 */
final class KeepKeyOrder implements Rule {
    /** A merge parks rows where shards share a connection, which a limit that only stands for "all" would not bound. */
    private static final long LARGEST_PAGE = 10_000;

    @Override
    public PlanNode apply(PlanNode node, Planning planning) {
        if (!(node instanceof Logical.OfBlock top && top.distribution() instanceof Distribution.Keyed keyed)
                || planning.traits().calcFoundRows()
                || planning.query().into() != null) {
            return node;
        }
        Block block = top.block();
        List<SortedTerm> order = keyOf(block, planning).stream()
                .map(field -> new SortedTerm(termOf(field, block), false))
                .toList();
        ShardSelect select = new ShardSelect(planning, block, keyed);
        List<SortKey> keys = order.isEmpty() ? null : select.keys(order);
        // A further select item would let HAVING name a column that the client has not selected.
        if (keys == null || (block.having() != null && select.columns().shape().hidden() > 0)) {
            return node;
        }
        Remote remote = select.rows("");
        RowShape shape = select.columns().shape();
        if (remote.byServer() != null && remote.byServer().findsOneRow()) {
            // One row needs no columns to be sorted by.
            return node;
        }
        RowLimit limit = new RowLimit(planning.query().limit(), Long.MAX_VALUE);
        if (limit.isWritten() && planning.assume(bindings -> limit.count(bindings) <= LARGEST_PAGE)) {
            return new MergeSort(remote, shape, keys, MergeSort.Mode.BY_PRIMARY_KEY);
        }
        return new InKeyOrder(remote, shape, keys);
    }

    /** The primary keys of the block's tables, in their order, as far as its rows have them; none if the order cannot show. */
    static List<Field> keyOf(Block block, Planning planning) {
        List<Field> fields = new ArrayList<>();
        boolean readsRows = block.outputs().stream()
                .map(Output::expr)
                .anyMatch(expr -> expr == null
                        || !(expr.unwrapped() instanceof Expr.Literal || expr.unwrapped() instanceof Expr.Marker));
        if (!readsRows
                || block.orderBy() != null
                || block.rollup()
                || !block.windowCalls().isEmpty()) {
            return fields;
        }
        for (Source source : block.sources()) {
            List<Field> key = Indexes.primaryKey(source);
            if (key.isEmpty() || !key.stream().allMatch(field -> isInRows(field, block, planning))) {
                break;
            }
            fields.addAll(key);
        }
        return fields;
    }

    private static boolean isInRows(Field field, Block block, Planning planning) {
        boolean selected = termOf(field, block).output() >= 0;
        if (block.distinct()) {
            return selected;
        }
        return !block.grouped()
                || selected
                || block.groupBy().stream()
                        .anyMatch(item -> planning.resolution().field(item) == field);
    }

    private static Term termOf(Field field, Block block) {
        return IntStream.range(0, block.outputs().size())
                .filter(output -> block.outputs().get(output).field() == field)
                .mapToObj(output -> Term.ofOutput(block, output))
                .findFirst()
                .orElse(new Term(-1, field, null));
    }
}
