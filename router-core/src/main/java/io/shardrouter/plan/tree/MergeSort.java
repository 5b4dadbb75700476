package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import java.util.List;

/** Merges the rows of shards by the keys, holding one row of each. */
public record MergeSort(Remote input, RowShape shape, List<SortKey> keys, Mode mode) implements Operator {
    /** What the shards send, and what is kept of it. */
    public enum Mode {
        /** They sort by the keys. */
        ALL,
        /** They sort, and one is kept of the rows that are equal in all keys. */
        DISTINCT,
        /** They are not asked to sort, so their plans stay as they are. Most give primary key order, so pages follow one another. */
        BY_PRIMARY_KEY
    }

    public boolean distinct() {
        return mode == Mode.DISTINCT;
    }

    public MergeSort withInput(Remote other) {
        return new MergeSort(other, shape, keys, mode);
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
        return Step.inRouter(
                distinct() ? "merge distinct" : "merge", mode == Mode.BY_PRIMARY_KEY ? "by primary key" : "");
    }
}
