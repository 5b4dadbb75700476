package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Parses calls of functions, with the syntax that is special to some of them. */
final class CallParser {
    private static final Set<String> WITHOUT_PARENTHESES = Keywords.words("""
            CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME
            UTC_TIMESTAMP
            """);
    private static final Set<String> ALLOW_DISTINCT = Keywords.words("AVG COUNT GROUP_CONCAT MAX MIN ST_COLLECT SUM");

    private final Cursor in;
    private final ExprParser exprs;
    private final QueryParser queries;

    CallParser(Cursor in, ExprParser exprs, QueryParser queries) {
        this.in = in;
        this.exprs = exprs;
        this.queries = queries;
    }

    /** Whether a function that MySQL's grammar knows as a keyword comes next. */
    boolean atBuiltIn() {
        String word = in.keyword();
        return WITHOUT_PARENTHESES.contains(word)
                || word.equals("MATCH")
                || (in.at(1, "(") && Functions.isKeyword(word));
    }

    Expr builtIn() {
        String name = in.keyword();
        int first = in.take();
        if (name.equals("MATCH")) {
            return match(first);
        }
        if (!in.accept("(")) {
            return new Expr.Call(first, first, name, List.of());
        }
        if (Functions.isAggregate(name)) {
            return aggregate(first, name);
        }
        List<Expr> arguments = in.at(")") ? List.of() : arguments(name);
        in.expect(")");
        if (!Functions.isWindowOnly(name)) {
            return new Expr.Call(first, in.previous(), name, arguments);
        }
        if (in.accept("FROM")) {
            in.expectAny("FIRST", "LAST");
        }
        if (in.acceptAny("RESPECT", "IGNORE")) {
            in.expect("NULLS");
        }
        return over(first, name, arguments);
    }

    /** A function that MySQL looks up by its name, among the built-in ones first. */
    Expr named() {
        TableName function = in.tableName();
        in.expect("(");
        List<Expr> arguments = in.at(")") ? List.of() : exprs.list();
        int last = in.expect(")");
        String name = function.name().text().toUpperCase(Locale.ROOT);
        return function.schema() == null && Functions.isNative(name)
                ? new Expr.Call(function.first(), last, name, arguments)
                : new Expr.StoredCall(function.first(), last, function.schema(), function.name(), arguments);
    }

    private Expr aggregate(int first, String name) {
        boolean distinct = ALLOW_DISTINCT.contains(name) && in.acceptAny("DISTINCT", "DISTINCTROW");
        boolean concat = name.equals("GROUP_CONCAT");
        if (!concat) {
            in.accept("ALL");
        }
        boolean count = name.equals("COUNT");
        List<Expr> arguments;
        if (count && !distinct && in.accept("*")) {
            arguments = List.of();
        } else {
            boolean several = concat || (count && distinct) || name.equals("JSON_OBJECTAGG");
            arguments = several ? exprs.list() : List.of(exprs.expr());
        }
        OrderBy orderBy = concat ? queries.orderBy() : null;
        Expr.Literal separator =
                concat && in.accept("SEPARATOR") ? exprs.operands().literal() : null;
        int last = in.expect(")");
        if (!in.at("OVER")) {
            return new Expr.Aggregate(first, last, name, distinct, arguments, orderBy, separator);
        }
        if (concat) {
            throw in.unexpected();
        }
        return over(first, name, arguments);
    }

    private Expr over(int first, String name, List<Expr> arguments) {
        in.expect("OVER");
        Window window = queries.window();
        return new Expr.WindowCall(first, in.previous(), name, arguments, window);
    }

    private List<Expr> arguments(String name) {
        return switch (name) {
            case "CAST" -> cast();
            case "CONVERT" -> convert();
            case "TRIM" -> trim();
            case "SUBSTRING", "SUBSTR", "MID" -> substring();
            case "JSON_VALUE" -> jsonValue();
            case "WEIGHT_STRING" -> weightString();
            case "DEFAULT", "VALUES" -> List.of(exprs.operands().column());
            case "DATE_ADD", "DATE_SUB", "ADDDATE", "SUBDATE" -> {
                Expr date = exprs.expr();
                in.expect(",");
                yield List.of(date, exprs.atInterval() ? exprs.interval() : exprs.expr());
            }
            case "EXTRACT" -> {
                exprs.skipUnit();
                in.expect("FROM");
                yield List.of(exprs.expr());
            }
            case "TIMESTAMPADD", "TIMESTAMPDIFF" -> {
                exprs.skipUnit();
                in.expect(",");
                yield exprs.list();
            }
            case "GET_FORMAT" -> {
                in.expectAny("DATE", "TIME", "DATETIME", "TIMESTAMP");
                in.expect(",");
                yield List.of(exprs.expr());
            }
            case "POSITION" -> {
                Expr needle = exprs.arithmetic();
                in.expect("IN");
                yield List.of(needle, exprs.expr());
            }
            case "CHAR" -> {
                List<Expr> codes = exprs.list();
                if (in.accept("USING")) {
                    in.nameOrString();
                }
                yield codes;
            }
            default -> exprs.list();
        };
    }

    private List<Expr> cast() {
        Expr operand = exprs.expr();
        if (in.accept("AT", "TIME")) {
            in.expect("ZONE");
            in.accept("INTERVAL");
            in.take(TokenKind.STRING);
        }
        in.expect("AS");
        DataTypes.skip(in);
        in.accept("ARRAY");
        return List.of(operand);
    }

    private List<Expr> convert() {
        Expr operand = exprs.expr();
        if (in.accept("USING")) {
            in.nameOrString();
        } else {
            in.expect(",");
            DataTypes.skip(in);
        }
        return List.of(operand);
    }

    private List<Expr> trim() {
        boolean side = in.acceptAny("BOTH", "LEADING", "TRAILING");
        if (side && in.accept("FROM")) {
            return List.of(exprs.expr());
        }
        Expr first = exprs.expr();
        if (!side && !in.at("FROM")) {
            return List.of(first);
        }
        in.expect("FROM");
        return List.of(first, exprs.expr());
    }

    private List<Expr> substring() {
        Expr text = exprs.expr();
        boolean commas = in.at(",");
        in.expect(commas ? "," : "FROM");
        Expr start = exprs.expr();
        Expr length = exprs.after(commas ? "," : "FOR");
        return length == null ? List.of(text, start) : List.of(text, start, length);
    }

    private List<Expr> weightString() {
        List<Expr> arguments = exprs.list();
        if (in.accept("AS")) {
            DataTypes.skip(in);
        }
        return arguments;
    }

    private List<Expr> jsonValue() {
        Expr document = exprs.simple();
        in.expect(",");
        Expr path = exprs.operands().literal();
        if (in.accept("RETURNING")) {
            DataTypes.skip(in);
        }
        skipJsonResponses(in, exprs);
        return List.of(document, path);
    }

    /** {@code NULL ON EMPTY DEFAULT '0' ON ERROR}. */
    static void skipJsonResponses(Cursor in, ExprParser exprs) {
        while (in.at("NULL") || in.at("ERROR") || in.at("DEFAULT")) {
            if (in.tokens.is(in.take(), "DEFAULT")) {
                in.acceptAny("-", "+", "DATE", "TIME", "TIMESTAMP");
                if (!in.acceptAny("TRUE", "FALSE")) {
                    exprs.operands().literal();
                }
            }
            in.expect("ON");
            in.expectAny("EMPTY", "ERROR");
        }
    }

    private Expr match(int first) {
        boolean parenthesized = in.accept("(");
        List<Expr> arguments = new ArrayList<>(in.list(exprs.operands()::column));
        if (parenthesized) {
            in.expect(")");
        }
        in.expect("AGAINST", "(");
        arguments.add(exprs.arithmetic());
        if (in.accept("IN", "BOOLEAN")) {
            in.expect("MODE");
        } else {
            if (in.accept("IN")) {
                in.expect("NATURAL", "LANGUAGE", "MODE");
            }
            if (in.accept("WITH")) {
                in.expect("QUERY", "EXPANSION");
            }
        }
        return new Expr.Call(first, in.expect(")"), "MATCH", List.copyOf(arguments));
    }
}
