package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/** Stands where no exact fallback exists. */
public record Refused(String reason) implements Operator {
    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter("refuse", reason);
    }
}
