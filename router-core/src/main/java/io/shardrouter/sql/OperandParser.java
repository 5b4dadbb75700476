package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Expr.Literal;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.VariableScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Parses what operators apply to: literals, columns, variables, CASE and whatever is in parentheses. */
final class OperandParser {
    private final Cursor in;
    private final ExprParser exprs;
    private final QueryParser queries;
    private final CallParser calls;

    OperandParser(Cursor in, ExprParser exprs, QueryParser queries) {
        this.in = in;
        this.exprs = exprs;
        this.queries = queries;
        this.calls = new CallParser(in, exprs, queries);
    }

    Expr operand() {
        int first = in.index();
        return switch (in.kind()) {
            case INTEGER, DECIMAL, FLOAT, STRING, HEX, BIT, INTRODUCER -> literal();
            case MARKER -> new Expr.Marker(first, in.take(), in.tokens.parameterIndex(first));
            case USER_VARIABLE -> {
                Expr.UserVariable variable = userVariable();
                Expr value = exprs.after(":=");
                yield value == null ? variable : new Expr.Assign(first, in.previous(), variable, value);
            }
            case NAME -> named();
            default -> keyworded();
        };
    }

    Literal literal() {
        int first = in.index();
        if (in.kind() == TokenKind.INTRODUCER) {
            in.take();
        }
        boolean plain = in.index() == first;
        Literal.Kind kind = switch (in.kind()) {
            case STRING -> Literal.Kind.STRING;
            case HEX -> Literal.Kind.HEX;
            case BIT -> Literal.Kind.BIT;
            case INTEGER -> plain ? Literal.Kind.INTEGER : null;
            case DECIMAL -> plain ? Literal.Kind.DECIMAL : null;
            case FLOAT -> plain ? Literal.Kind.FLOAT : null;
            default -> null;
        };
        if (kind == null) {
            throw in.unexpected();
        }
        do {
            in.take();
        } while (kind == Literal.Kind.STRING && in.kind() == TokenKind.STRING);
        return new Literal(first, in.previous(), kind);
    }

    private Expr keyworded() {
        int first = in.index();
        String word = in.keyword();
        switch (word) {
            case "(" -> {
                return in.atParenthesizedQuery() ? queries.subquery() : parenthesized();
            }
            case "{" -> {
                return odbcEscape();
            }
            case "@@" -> {
                return systemVariable();
            }
            case "NULL", "TRUE", "FALSE" -> {
                return new Literal(first, in.take(), Literal.Kind.valueOf(word));
            }
            case "DATE", "TIME", "TIMESTAMP" -> {
                if (in.kind(1) == TokenKind.STRING) {
                    in.take();
                    return new Literal(first, in.take(), Literal.Kind.TEMPORAL);
                }
            }
            case "CASE" -> {
                return caseExpr();
            }
            case "EXISTS" -> {
                in.take();
                Expr.Subquery subquery = queries.subquery();
                return new Expr.Exists(first, in.previous(), subquery);
            }
            case "ROW" -> {
                in.expect("ROW", "(");
                List<Expr> items = exprs.list();
                if (items.size() < 2) {
                    throw in.unexpected();
                }
                return new Expr.Row(first, in.expect(")"), items);
            }
            default -> {}
        }
        return calls.atBuiltIn() ? calls.builtIn() : named();
    }

    private Expr named() {
        if (in.at(1, "(") || (in.at(1, ".") && in.at(3, "("))) {
            return calls.named();
        }
        Expr.ColumnRef column = column();
        if (!in.at("->") && !in.at("->>")) {
            return column;
        }
        String operator = in.tokens.text(in.take());
        int path = in.take(TokenKind.STRING);
        return new Expr.Call(
                column.first(), path, operator, List.of(column, new Literal(path, path, Literal.Kind.STRING)));
    }

    Expr.ColumnRef column() {
        int first = in.index();
        Name schema = null;
        Name table = null;
        Name name = in.name();
        while (schema == null && in.accept(".")) {
            schema = table;
            table = name;
            name = in.name();
        }
        return new Expr.ColumnRef(first, in.previous(), schema, table, name);
    }

    Expr.UserVariable userVariable() {
        int token = in.take(TokenKind.USER_VARIABLE);
        return new Expr.UserVariable(token, token, in.tokens.name(token));
    }

    Expr.SystemVariable systemVariable() {
        int first = in.expect("@@");
        VariableScope scope = in.at(1, ".") ? scope(in.tokens.text(in.index()).toUpperCase(Locale.ROOT)) : null;
        if (scope != null) {
            in.take();
            in.take();
        }
        String name = variableName();
        return new Expr.SystemVariable(first, in.previous(), scope, name);
    }

    String variableName() {
        String name = in.name().text();
        return (in.accept(".") ? name + '.' + in.name().text() : name).toLowerCase(Locale.ROOT);
    }

    static @Nullable VariableScope scope(String keyword) {
        return switch (keyword) {
            case "SESSION", "LOCAL" -> VariableScope.SESSION;
            case "GLOBAL", "PERSIST", "PERSIST_ONLY" -> VariableScope.valueOf(keyword);
            default -> null;
        };
    }

    private Expr parenthesized() {
        int first = in.expect("(");
        Expr inner = exprs.expr();
        if (!in.accept(",")) {
            return new Expr.Parenthesized(first, in.expect(")"), inner);
        }
        List<Expr> items = new ArrayList<>(List.of(inner));
        items.addAll(exprs.list());
        return new Expr.Row(first, in.expect(")"), List.copyOf(items));
    }

    private Expr odbcEscape() {
        int first = in.expect("{");
        String type = in.name().text();
        Expr inner = exprs.expr();
        int last = in.expect("}");
        boolean temporal = (type.equals("d") || type.equals("t") || type.equals("ts"))
                && inner.unwrapped() instanceof Literal literal
                && literal.kind() == Literal.Kind.STRING;
        return temporal ? new Literal(first, last, Literal.Kind.TEMPORAL) : new Expr.Parenthesized(first, last, inner);
    }

    private Expr caseExpr() {
        int first = in.expect("CASE");
        Expr operand = in.at("WHEN") ? null : exprs.expr();
        List<Expr.When> whens = new ArrayList<>();
        do {
            int when = in.expect("WHEN");
            Expr condition = exprs.expr();
            in.expect("THEN");
            Expr result = exprs.expr();
            whens.add(new Expr.When(when, in.previous(), condition, result));
        } while (in.at("WHEN"));
        Expr otherwise = exprs.after("ELSE");
        return new Expr.Case(first, in.expect("END"), operand, List.copyOf(whens), otherwise);
    }
}
