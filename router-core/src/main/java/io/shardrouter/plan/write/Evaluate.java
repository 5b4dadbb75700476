package io.shardrouter.plan.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.schema.TableColumn;
import java.util.List;

/** Has MySQL work out what these columns will store, once, in a {@link StageTable}. */
public record Evaluate(Operator input, Source target, Purpose purpose, List<TableColumn> columns)
        implements RowOperator {
    /** Why the router must know the values. */
    public enum Purpose {
        VARIABLES("in the order of the rows, which assign variables"),
        SHARD_KEYS("unless the router can read every key and id"),
        UNIQUE_KEYS("to find the rows again"),
        EQUAL_COPIES("so that all copies are equal"),
        NEW_ROWS("to know the new rows"),
        NEW_KEYS("unless its keys are only restated");

        private final String words;

        Purpose(String words) {
            this.words = words;
        }
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter(
                "evaluate", (columns.isEmpty() ? "nothing" : StoredRows.names(columns)) + ", " + purpose.words);
    }
}
