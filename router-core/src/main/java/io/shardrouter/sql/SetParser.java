package io.shardrouter.sql;

import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.SetItem;
import io.shardrouter.sql.ast.VariableScope;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses SET. */
final class SetParser {
    private static final Set<String> RESERVED_VALUES = Keywords.words("ON ALL BINARY ROW SYSTEM");

    private final Cursor in;
    private final ExprParser exprs;
    private @Nullable VariableScope scope;

    SetParser(Cursor in, ExprParser exprs) {
        this.in = in;
        this.exprs = exprs;
    }

    Command parse() {
        int first = in.expect("SET");
        if (in.at("TRANSACTION") || (in.at(1, "TRANSACTION") && acceptScope())) {
            return transaction(first);
        }
        List<SetItem> items = in.list(this::item);
        return new Command.SetVariables(first, in.previous(), items);
    }

    private boolean acceptScope() {
        VariableScope written = OperandParser.scope(in.keyword());
        if (written != null) {
            scope = written;
            in.take();
        }
        return written != null;
    }

    private SetItem item() {
        int first = in.index();
        if (in.kind() == TokenKind.USER_VARIABLE) {
            Expr.UserVariable variable = exprs.operands().userVariable();
            in.expectAny("=", ":=");
            Expr value = exprs.expr();
            return new SetItem.UserVariable(first, in.previous(), variable, value);
        }
        if (in.at("@@")) {
            Expr.SystemVariable variable = exprs.operands().systemVariable();
            Expr value = value();
            return new SetItem.SystemVariable(first, in.previous(), variable.scope(), true, variable.name(), value);
        }
        if (in.accept("NAMES")) {
            int charset = nameOrDefault();
            int collation = charset >= 0 && in.accept("COLLATE") ? nameOrDefault() : -1;
            return new SetItem.Names(first, in.previous(), charset, collation);
        }
        if (in.accept("CHARACTER", "SET") || in.accept("CHAR", "SET") || in.accept("CHARSET")) {
            int charset = nameOrDefault();
            return new SetItem.CharacterSet(first, in.previous(), charset);
        }
        acceptScope();
        String name = exprs.operands().variableName();
        Expr value = value();
        return new SetItem.SystemVariable(first, in.previous(), scope, false, name, value);
    }

    private int nameOrDefault() {
        return in.accept("DEFAULT") ? -1 : in.nameOrString();
    }

    private Expr value() {
        in.expectAny("=", ":=");
        if (RESERVED_VALUES.contains(in.keyword()) && (in.kind(1) == TokenKind.END || in.at(1, ","))) {
            int word = in.take();
            return new Expr.ColumnRef(word, word, null, null, new Name(word, in.tokens.text(word)));
        }
        return exprs.exprOrDefault();
    }

    private Command transaction(int first) {
        in.expect("TRANSACTION");
        Command.Isolation isolation = null;
        Boolean readOnly = null;
        do {
            if (isolation == null && in.accept("ISOLATION", "LEVEL")) {
                isolation = isolation();
            } else if (readOnly == null && in.accept("READ")) {
                readOnly = in.at("ONLY");
                in.expectAny("ONLY", "WRITE");
            } else {
                throw in.unexpected();
            }
        } while (in.accept(","));
        return new Command.SetTransaction(first, in.previous(), scope, isolation, readOnly);
    }

    private Command.Isolation isolation() {
        if (in.accept("READ", "UNCOMMITTED")) {
            return Command.Isolation.READ_UNCOMMITTED;
        }
        if (in.accept("READ", "COMMITTED")) {
            return Command.Isolation.READ_COMMITTED;
        }
        if (in.accept("REPEATABLE", "READ")) {
            return Command.Isolation.REPEATABLE_READ;
        }
        in.expect("SERIALIZABLE");
        return Command.Isolation.SERIALIZABLE;
    }
}
