package io.shardrouter.sql.ast;

import java.util.List;

/** A WITH clause. */
public record With(int first, int last, boolean recursive, List<Cte> ctes) implements Node {
    @Override
    public List<Node> children() {
        return Nodes.of(ctes);
    }

    public record Cte(int first, int last, Name name, List<Name> columns, Query query) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(query);
        }
    }
}
