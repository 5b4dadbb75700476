package io.shardrouter.analyze;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;

/**
 * A query all of whose sharded rows lie with the one row that has a value of a unique key. If a shard has that row, then
 * the shard's answer is the query's.
 *
 * @param showsRow whether it has a result only where the row is
 * @param showsJustRow whether it also has one wherever the row is, and evaluates nothing but the key's value
 */
public record OneRowQuery(IndexSearch search, boolean showsRow, boolean showsJustRow) {
    static OneRowQuery of(IndexSearch search, Query query, Resolution resolution) {
        Source source = search.source();
        Block block = source.block();
        boolean showsRow = resolution.relation(query).block() == block
                && !source.nullable()
                && !block.grouped()
                && !resolution.hasOuterAggregates();
        boolean showsJustRow = showsRow
                && resolution.blocks.size() == 1
                && resolution.sources.size() == 1
                && block.having() == null
                && block.filters.size() == search.terms().get(0).values().size()
                && block.filters.stream().allMatch(OneRowQuery::comparesOneColumn)
                && block.outputs.stream()
                        .allMatch(output -> output.field() != null || output.expr() instanceof Expr.Literal)
                && block.orderItems().stream().allMatch(item -> resolution.field(item.expr()) != null);
        return new OneRowQuery(search, showsRow, showsJustRow);
    }

    private static boolean comparesOneColumn(Filter filter) {
        return filter.condition() instanceof Expr.Comparison equal
                && Equalities.items(equal.left()).size() == 1;
    }
}
