package io.shardrouter.plan.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Step;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Fails on a new or changed row that its view would not show, or leaves it out as {@code IGNORE} asks. */
public record CheckRows(Operator input, Source target, RowCheck check) implements RowOperator {
    /** The rows as they are, where their target has no check. */
    static Operator ifAny(Operator rows, Source target, Analysis analysis) {
        RowCheck check = analysis.writeShape().checkOf(target);
        return check == null ? rows : new CheckRows(rows, target, check);
    }

    @Override
    public Step step(Bindings bindings) {
        return Step.inRouter(
                "check option",
                Stream.concat(check.conditions().stream(), check.searches().stream())
                        .collect(Collectors.joining(" AND ")));
    }
}
