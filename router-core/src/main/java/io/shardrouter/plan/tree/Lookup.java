package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/** The second input of a {@link HashJoin}, asked only for the keys of the first. With too many, it is asked for all rows. */
public record Lookup(Remote remote, KeyLookup keys) implements Operator {
    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public Step step(Bindings bindings) {
        return remote.step(keys.indexed() == null ? "lookup" : "lookup by global index", keys.explained(), bindings);
    }
}
