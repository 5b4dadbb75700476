package io.shardrouter.plan.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.sql.Quote;

/** Writes each row on its shard, or in home. It hands on what it has written to a broadcast table. */
public record ApplyRows(Operator input, Source target, Method method, boolean oneByOne) implements RowOperator {
    /** The statements that rows become. */
    public enum Method {
        INSERT("insert"),
        INSERT_CHECKED("check keys and parents across shards, and insert"),
        SEARCH_DUPLICATES("search duplicates, then insert, replace or update"),
        UPDATE("update by key"),
        UPDATE_OR_MOVE("update by key, or move"),
        UPDATE_CHECKED("update by key, or move, with entries, parents and children"),
        DELETE("delete by key"),
        DELETE_CHECKED("delete by key, with entries and children");

        private final String words;

        Method(String words) {
            this.words = words;
        }
    }

    @Override
    public Step step(Bindings bindings) {
        return new Step(
                "apply rows",
                target.isSharded()
                        ? "those of the rows"
                        : bindings.layout().home().name(),
                Quote.name(target.alias()) + ": " + method.words + (oneByOne ? ", row by row" : ""));
    }
}
