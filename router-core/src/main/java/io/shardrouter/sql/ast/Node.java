package io.shardrouter.sql.ast;

import java.util.List;

/** A part of a statement: the tokens from {@code first} to {@code last}, both included. */
public interface Node {
    int first();

    int last();

    /** Every node directly below this one, in the order of the text. */
    default List<Node> children() {
        return List.of();
    }
}
