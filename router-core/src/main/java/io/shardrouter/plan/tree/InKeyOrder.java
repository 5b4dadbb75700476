package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/** Sorts the rows of a query without ORDER BY by their primary keys if they are few, which costs next to nothing. */
public record InKeyOrder(Remote input, RowShape shape, List<SortKey> keys) implements Operator {
    public InKeyOrder withInput(Remote other) {
        return new InKeyOrder(other, shape, keys);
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
        return Step.inRouter("sort if short", "by primary key");
    }
}
