package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.mysql.Column;
import java.util.List;

/** The answer to a query for which there is known to be no row. */
public record NoRows(List<Column> columns) implements Operator {
    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter("no rows", "");
    }
}
