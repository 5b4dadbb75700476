package io.shardrouter.analyze;

import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import java.math.BigDecimal;

/** Everything that differs between executions of one {@link Analysis}. */
public record Bindings(Tokens tokens, Parameters parameters, SessionFacts facts, Layout layout, FoundShards found) {
    public Bindings(Tokens tokens, Parameters parameters, SessionFacts facts, Layout layout) {
        this(tokens, parameters, facts, layout, FoundShards.NONE);
    }

    public Bindings with(FoundShards shards) {
        return new Bindings(tokens, parameters, facts, layout, shards);
    }

    /** What an expression is, when it is compared with a table's shard key; unknown unless that is certain. */
    public Value keyValue(Expr expr, Table table) {
        return keyValue(expr, table.shardKey());
    }

    /** The same, for any column. */
    public Value keyValue(Expr expr, TableColumn key) {
        boolean number = key.integerBits() > 0;
        if (expr instanceof Expr.Call call
                && call.name().equals("LAST_INSERT_ID")
                && call.arguments().isEmpty()) {
            long id = facts.lastInsertId();
            return id >= 0 ? new Value.Int(id) : new Value.Decimal(new BigDecimal(Long.toUnsignedString(id)));
        }
        if (expr instanceof Expr.UserVariable variable) {
            // A variable's text brings its own collation along.
            return number ? facts.userVariable(variable.name()) : Value.UNKNOWN;
        }
        Value value = tokens.value(expr, parameters);
        if (tokens.kind(expr.first()) == TokenKind.INTRODUCER) {
            return value instanceof Value.Bytes && key.isBinary() ? value : Value.UNKNOWN;
        }
        return value instanceof Value.Text && !facts.textIsExact() ? Value.UNKNOWN : value;
    }

    /** A value of a LIMIT clause, as {@link Value#asCount} reads it. */
    public long count(Expr expr) {
        return Value.asCount(tokens.value(expr, parameters));
    }
}
