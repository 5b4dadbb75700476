package io.shardrouter.sql.ast;

import java.util.List;

/** Its range starts at ORDER. An integer literal is a position: read it from the current statement's tokens. */
public record OrderBy(int first, int last, List<Item> items) implements Node {
    @Override
    public List<Node> children() {
        return Nodes.of(items);
    }

    public record Item(int first, int last, Expr expr, boolean descending) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(expr);
        }
    }
}
