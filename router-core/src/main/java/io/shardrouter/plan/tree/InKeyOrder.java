package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/**
 * Gives the rows of a query without ORDER BY in the order of their primary keys, as far as that is free. The shards are
 * not asked to sort, so their plans stay as they are.
 *
 * @param paged whether to merge the shards' rows, so that pages follow one another; otherwise only a short result is sorted
 */
public record InKeyOrder(Operator input, RowShape shape, List<SortKey> keys, boolean paged) implements Operator {
    public InKeyOrder withInput(Operator other) {
        return new InKeyOrder(other, shape, keys, paged);
    }

    @Override
    public List<Operator> inputs() {
        return List.of(input);
    }

    @Override
    public boolean asksOnce() {
        return true;
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter(paged ? "merge" : "sort if short", "by primary key");
    }
}
