package io.shardrouter.plan.write;

import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import java.util.List;

/** Takes batches of rows that are to be written. It acts on those of its target, and hands all others on as they are. */
public sealed interface RowOperator extends Operator permits Evaluate, CheckRows, AssignIds, ApplyRows, CopyToAll {
    Operator input();

    Source target();

    @Override
    default List<Operator> inputs() {
        return List.of(input());
    }
}
