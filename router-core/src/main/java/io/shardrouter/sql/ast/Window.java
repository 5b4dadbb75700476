package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows OVER or {@code WINDOW w AS}. Of its frame, only the expressions in the bounds are kept. */
public record Window(
        int first,
        int last,
        @Nullable Name base,
        List<Expr> partitionBy,
        @Nullable OrderBy orderBy,
        List<Expr> frameBounds)
        implements Node {
    @Override
    public List<Node> children() {
        return Nodes.of(partitionBy, orderBy, frameBounds);
    }
}
