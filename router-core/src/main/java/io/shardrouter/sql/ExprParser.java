package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Expr.Arithmetic;
import io.shardrouter.sql.ast.Expr.Comparison;
import io.shardrouter.sql.ast.Expr.Logical;
import io.shardrouter.sql.ast.Expr.Unary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses operators, with the precedence of MySQL's grammar rather than of its manual. */
final class ExprParser {
    private static final Set<String> UNITS = Keywords.words("""
            MICROSECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR SECOND_MICROSECOND MINUTE_MICROSECOND
            MINUTE_SECOND HOUR_MICROSECOND HOUR_SECOND HOUR_MINUTE DAY_MICROSECOND DAY_SECOND DAY_MINUTE DAY_HOUR
            YEAR_MONTH SQL_TSI_SECOND SQL_TSI_MINUTE SQL_TSI_HOUR SQL_TSI_DAY SQL_TSI_WEEK SQL_TSI_MONTH
            SQL_TSI_QUARTER SQL_TSI_YEAR
            """);
    private static final int ADDITIVE = 4;

    private final Cursor in;
    private final QueryParser queries;
    private final OperandParser operands;

    ExprParser(Cursor in, QueryParser queries) {
        this.in = in;
        this.queries = queries;
        this.operands = new OperandParser(in, this, queries);
    }

    OperandParser operands() {
        return operands;
    }

    Expr expr() {
        // Most values of a long INSERT or IN list need none of the levels below.
        if ((in.kind().isLiteral() || in.kind() == TokenKind.MARKER) && (in.at(1, ",") || in.at(1, ")"))) {
            return operands.operand();
        }
        return logical(Logical.Operator.OR);
    }

    Expr exprOrDefault() {
        if (in.at("DEFAULT") && !in.at(1, "(")) {
            int token = in.take();
            return new Expr.Default(token, token);
        }
        return expr();
    }

    List<Expr> list() {
        return in.list(this::expr);
    }

    /** The expression after a keyword, if that keyword comes next. */
    @Nullable
    Expr after(String keyword) {
        return in.accept(keyword) ? expr() : null;
    }

    private Expr logical(Logical.Operator operator) {
        int first = in.index();
        List<Expr> items = null;
        while (true) {
            Expr item = switch (operator) {
                case OR -> logical(Logical.Operator.XOR);
                case XOR -> logical(Logical.Operator.AND);
                case AND -> negation();
            };
            boolean more = acceptLogical(operator);
            if (items == null && !more) {
                return item;
            }
            items = items == null ? new ArrayList<>() : items;
            items.add(item);
            if (!more) {
                return new Logical(first, in.previous(), operator, List.copyOf(items));
            }
        }
    }

    private boolean acceptLogical(Logical.Operator operator) {
        return in.accept(operator.name())
                || (operator == Logical.Operator.AND && in.accept("&&"))
                || (operator == Logical.Operator.OR && !in.tokens.mode().pipesAsConcat() && in.accept("||"));
    }

    private Expr negation() {
        int first = in.index();
        if (!in.tokens.mode().highNotPrecedence() && in.accept("NOT")) {
            in.descend();
            Expr operand = negation();
            in.ascend();
            return new Unary(first, in.previous(), Unary.Operator.NOT, operand);
        }
        Expr left = predicate();
        while (true) {
            Comparison.Operator operator = comparisonOperator();
            if (operator != null) {
                in.take();
                left = comparison(operator, left);
            } else if (in.accept("IS")) {
                boolean negated = in.accept("NOT");
                String test = in.keyword();
                in.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN");
                left = new Expr.Is(first, in.previous(), left, negated, Expr.Is.Test.valueOf(test));
                if (!test.equals("NULL")) {
                    return left;
                }
            } else {
                return left;
            }
        }
    }

    private Expr comparison(Comparison.Operator operator, Expr left) {
        if ((in.at("ALL") || in.at("ANY") || in.at("SOME")) && in.at(1, "(")) {
            boolean all = in.tokens.is(in.take(), "ALL");
            Expr.Subquery subquery = queries.subquery();
            return new Expr.Quantified(left.first(), in.previous(), operator, left, all, subquery);
        }
        Expr right = predicate();
        return new Comparison(left.first(), in.previous(), operator, left, right);
    }

    private Comparison.@Nullable Operator comparisonOperator() {
        return switch (in.keyword()) {
            case "=" -> Comparison.Operator.EQUAL;
            case "<=>" -> Comparison.Operator.NULL_SAFE_EQUAL;
            case "<>", "!=" -> Comparison.Operator.NOT_EQUAL;
            case "<" -> Comparison.Operator.LESS;
            case "<=" -> Comparison.Operator.LESS_OR_EQUAL;
            case ">" -> Comparison.Operator.GREATER;
            case ">=" -> Comparison.Operator.GREATER_OR_EQUAL;
            default -> null;
        };
    }

    private Expr predicate() {
        int first = in.index();
        Expr left = arithmetic();
        boolean negated = in.accept("NOT");
        if (in.accept("IN")) {
            return in(left, negated);
        }
        if (in.accept("BETWEEN")) {
            Expr low = arithmetic();
            in.expect("AND");
            in.descend();
            Expr high = predicate();
            in.ascend();
            return new Expr.Between(first, in.previous(), left, negated, low, high);
        }
        if (in.accept("LIKE")) {
            Expr pattern = simple();
            Expr escape = in.accept("ESCAPE") ? simple() : null;
            return new Expr.Like(first, in.previous(), Expr.Like.Operator.LIKE, left, negated, pattern, escape);
        }
        if (in.accept("REGEXP") || in.accept("RLIKE")) {
            Expr pattern = arithmetic();
            return new Expr.Like(first, in.previous(), Expr.Like.Operator.REGEXP, left, negated, pattern, null);
        }
        if (negated) {
            throw in.unexpected();
        }
        if (in.accept("SOUNDS", "LIKE")) {
            Expr other = arithmetic();
            return new Expr.Like(first, in.previous(), Expr.Like.Operator.SOUNDS_LIKE, left, false, other, null);
        }
        if (in.accept("MEMBER")) {
            in.accept("OF");
            in.expect("(");
            Expr array = simple();
            return new Expr.Like(first, in.expect(")"), Expr.Like.Operator.MEMBER_OF, left, false, array, null);
        }
        return left;
    }

    private Expr in(Expr left, boolean negated) {
        if (in.atParenthesizedQuery()) {
            Expr.Subquery subquery = queries.subquery();
            return new Expr.InQuery(left.first(), in.previous(), left, negated, subquery);
        }
        in.expect("(");
        in.descend();
        List<Expr> items = list();
        in.ascend();
        return new Expr.InList(left.first(), in.expect(")"), left, negated, items);
    }

    /** What the grammar calls {@code bit_expr}. */
    Expr arithmetic() {
        return arithmetic(1);
    }

    private Expr arithmetic(int lowest) {
        Expr left = simple();
        for (int level = level(arithmeticOperator()); level >= lowest; level = level(arithmeticOperator())) {
            List<Expr> items = new ArrayList<>(List.of(left));
            List<Arithmetic.Operator> operators = new ArrayList<>();
            for (Arithmetic.Operator operator = arithmeticOperator();
                    operator != null && level(operator) == level;
                    operator = arithmeticOperator()) {
                in.take();
                operators.add(operator);
                in.descend();
                items.add(level == ADDITIVE && atInterval() ? interval() : arithmetic(level + 1));
                in.ascend();
            }
            left = new Arithmetic(left.first(), in.previous(), List.copyOf(items), List.copyOf(operators));
        }
        return left;
    }

    private Arithmetic.@Nullable Operator arithmeticOperator() {
        return switch (in.keyword()) {
            case "|" -> Arithmetic.Operator.BIT_OR;
            case "&" -> Arithmetic.Operator.BIT_AND;
            case "<<" -> Arithmetic.Operator.SHIFT_LEFT;
            case ">>" -> Arithmetic.Operator.SHIFT_RIGHT;
            case "+" -> Arithmetic.Operator.PLUS;
            case "-" -> Arithmetic.Operator.MINUS;
            case "*" -> Arithmetic.Operator.TIMES;
            case "/" -> Arithmetic.Operator.DIVIDE;
            case "DIV" -> Arithmetic.Operator.DIV;
            case "%", "MOD" -> Arithmetic.Operator.MOD;
            case "^" -> Arithmetic.Operator.BIT_XOR;
            default -> null;
        };
    }

    private static int level(Arithmetic.@Nullable Operator operator) {
        if (operator == null) {
            return 0;
        }
        return switch (operator) {
            case BIT_OR -> 1;
            case BIT_AND -> 2;
            case SHIFT_LEFT, SHIFT_RIGHT -> 3;
            case PLUS, MINUS -> ADDITIVE;
            case TIMES, DIVIDE, DIV, MOD -> 5;
            case BIT_XOR -> 6;
            case CONCAT -> 7;
        };
    }

    /** What the grammar calls {@code simple_expr}. */
    Expr simple() {
        Expr left = unary();
        if (!in.tokens.mode().pipesAsConcat() || !in.at("||")) {
            return left;
        }
        List<Expr> items = new ArrayList<>(List.of(left));
        while (in.accept("||")) {
            items.add(unary());
        }
        List<Arithmetic.Operator> operators = Collections.nCopies(items.size() - 1, Arithmetic.Operator.CONCAT);
        return new Arithmetic(left.first(), in.previous(), List.copyOf(items), operators);
    }

    private Expr unary() {
        int first = in.index();
        Unary.Operator operator = switch (in.keyword()) {
            case "-" -> Unary.Operator.MINUS;
            case "+" -> Unary.Operator.PLUS;
            case "~" -> Unary.Operator.BIT_NOT;
            case "!" -> Unary.Operator.NOT;
            case "NOT" -> in.tokens.mode().highNotPrecedence() ? Unary.Operator.NOT : null;
            case "BINARY" -> Unary.Operator.BINARY;
            default -> null;
        };
        in.descend();
        Expr expr;
        if (operator != null) {
            in.take();
            Expr operand = unary();
            expr = new Unary(first, in.previous(), operator, operand);
        } else {
            expr = atInterval() ? leadingInterval() : operands.operand();
            while (in.accept("COLLATE")) {
                expr = new Expr.Collate(first, in.nameOrString(), expr);
            }
        }
        in.ascend();
        return expr;
    }

    /** In {@code INTERVAL 1 DAY + a = b}, MySQL adds the day to {@code a = b}. */
    private Expr leadingInterval() {
        Expr interval = interval();
        in.expect("+");
        Expr date = negation();
        return new Arithmetic(
                interval.first(), in.previous(), List.of(interval, date), List.of(Arithmetic.Operator.PLUS));
    }

    /** As opposed to the function INTERVAL(a, b, …). */
    boolean atInterval() {
        return in.at("INTERVAL") && !in.atParenthesizedList(1);
    }

    Expr interval() {
        int first = in.expect("INTERVAL");
        Expr amount = expr();
        skipUnit();
        return new Expr.Interval(first, in.previous(), amount);
    }

    void skipUnit() {
        if (!UNITS.contains(in.keyword())) {
            throw in.unexpected();
        }
        in.take();
    }
}
