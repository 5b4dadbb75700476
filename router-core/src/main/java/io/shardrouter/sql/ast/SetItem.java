package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One assignment of a SET statement. */
public sealed interface SetItem extends Node {
    record UserVariable(int first, int last, Expr.UserVariable variable, Expr value) implements SetItem {
        @Override
        public List<Node> children() {
            return Nodes.of(variable, value);
        }
    }

    /**
     * A bare word as the value (ON, OFF, utf8mb4) is an {@link Expr.ColumnRef}, and DEFAULT an {@link Expr.Default}.
     *
     * @param scope as written or carried over from an earlier item; null if there is none
     * @param prefixed written as {@code @@name}: without a scope, transaction characteristics then apply only once
     * @param name in lower case
     */
    record SystemVariable(int first, int last, @Nullable VariableScope scope, boolean prefixed, String name, Expr value)
            implements SetItem {
        @Override
        public List<Node> children() {
            return Nodes.of(value);
        }
    }

    /** The tokens, for {@code Tokens.name}, of the character set (-1 for DEFAULT) and collation (-1 for none). */
    record Names(int first, int last, int charset, int collation) implements SetItem {}

    /** SET CHARACTER SET, with the token of its name, or -1 for DEFAULT. */
    record CharacterSet(int first, int last, int charset) implements SetItem {}
}
