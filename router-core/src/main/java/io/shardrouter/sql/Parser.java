package io.shardrouter.sql;

import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;

/** A strict parser for MySQL's SQL. It never guesses: what it does not understand is a {@link Refusal}. */
public final class Parser {
    /** How deeply a tree may nest. Chains of AND, OR, UNION or arithmetic are flat, and count once. */
    public static final int MAX_DEPTH = 200;

    private Parser() {}

    public static Statement parse(Tokens tokens) {
        throw new Cursor(tokens, 0).unexpected();
    }

    /**
     * Whether the tree is right for every statement with the same fingerprint. It is not if it names a select item by a
     * string without AS, because the fingerprint leaves that string out.
     */
    public static boolean isCacheable(Statement statement, Tokens tokens) {
        for (QueryBody.SelectItem item : Nodes.all(statement, QueryBody.SelectItem.class)) {
            Name alias = item.alias();
            if (alias != null
                    && tokens.kind(alias.token()) == TokenKind.STRING
                    && !tokens.is(alias.token() - 1, "AS")) {
                return false;
            }
        }
        return true;
    }

    static Refusal tooDeep() {
        return Refusal.of(
                "This statement nests more than %d levels deep. Flatten it, or split it up.".formatted(MAX_DEPTH));
    }
}
