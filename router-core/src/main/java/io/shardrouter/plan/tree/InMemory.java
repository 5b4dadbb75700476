package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/**
 * Runs operators that hold rows, to their end. The fallback answers instead if the rows are too many, or if MySQL has
 * anything to say about one of them: the shards evaluate rows that a join may drop.
 */
public record InMemory(Operator attempt, Operator fallback) implements Operator {
    @Override
    public List<Operator> inputs() {
        return List.of(attempt);
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter(
                "hold",
                "if the rows do not fit, "
                        + (fallback instanceof Refused
                                ? "a refusal"
                                : "tier " + fallback.tier() + " with temporary tables"));
    }
}
