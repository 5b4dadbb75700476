package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression. */
@SuppressWarnings("SameNameButDifferent") // Each kind of expression has its own Operator.
public sealed interface Expr extends Node {
    /** This expression without the parentheses around it. */
    default Expr unwrapped() {
        Expr expr = this;
        while (expr instanceof Parenthesized parenthesized) {
            expr = parenthesized.inner();
        }
        return expr;
    }

    /** Read it with {@code Tokens.value}. It spans several tokens if it has an introducer or adjacent strings. */
    record Literal(int first, int last, Kind kind) implements Expr {
        public enum Kind {
            INTEGER,
            DECIMAL,
            FLOAT,
            STRING,
            HEX,
            BIT,
            NULL,
            TRUE,
            FALSE,
            TEMPORAL
        }
    }

    /** A {@code ?}; the index counts from 0. */
    record Marker(int first, int last, int index) implements Expr {}

    record ColumnRef(
            int first,
            int last,
            @Nullable Name schema,
            @Nullable Name table,
            Name name) implements Expr {}

    /** {@code *} or {@code t.*}, only as a select item. */
    record Star(
            int first,
            int last,
            @Nullable Name schema,
            @Nullable Name table) implements Expr {}

    record UserVariable(int first, int last, String name) implements Expr {}

    /** The name is in lower case; the scope is null where none was written. */
    record SystemVariable(int first, int last, @Nullable VariableScope scope, String name) implements Expr {}

    /** {@code @a := value}. */
    record Assign(int first, int last, UserVariable variable, Expr value) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(variable, value);
        }
    }

    /** {@code DEFAULT} as a value to store. {@code DEFAULT(column)} is a {@link Call}. */
    record Default(int first, int last) implements Expr {}

    /** {@code (inner)}, or the ODBC escape <code>{fn inner}</code>. */
    record Parenthesized(int first, int last, Expr inner) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(inner);
        }
    }

    /** {@code (a, b)} or {@code ROW(a, b)}; as a row of VALUES it may have one item or none. */
    record Row(int first, int last, List<Expr> items) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(items);
        }
    }

    /** Two or more operands joined by one operator. */
    record Logical(int first, int last, Operator operator, List<Expr> operands) implements Expr {
        public enum Operator {
            AND,
            OR,
            XOR
        }

        @Override
        public List<Node> children() {
            return Nodes.of(operands);
        }
    }

    /** {@code NOT} stands for {@code !} too. */
    record Unary(int first, int last, Operator operator, Expr operand) implements Expr {
        public enum Operator {
            NOT,
            MINUS,
            PLUS,
            BIT_NOT,
            BINARY
        }

        @Override
        public List<Node> children() {
            return List.of(operand);
        }
    }

    /** Operators of one precedence, applied from left to right; operator {@code i} follows operand {@code i}. */
    record Arithmetic(int first, int last, List<Expr> operands, List<Operator> operators) implements Expr {
        public enum Operator {
            BIT_OR,
            BIT_AND,
            SHIFT_LEFT,
            SHIFT_RIGHT,
            PLUS,
            MINUS,
            TIMES,
            DIVIDE,
            DIV,
            MOD,
            BIT_XOR,
            CONCAT
        }

        @Override
        public List<Node> children() {
            return Nodes.of(operands);
        }
    }

    record Comparison(int first, int last, Operator operator, Expr left, Expr right) implements Expr {
        public enum Operator {
            EQUAL,
            NULL_SAFE_EQUAL,
            NOT_EQUAL,
            LESS,
            LESS_OR_EQUAL,
            GREATER,
            GREATER_OR_EQUAL
        }

        @Override
        public List<Node> children() {
            return List.of(left, right);
        }
    }

    /** {@code left > ALL (query)}; with {@code all} false, ANY or SOME. */
    record Quantified(int first, int last, Comparison.Operator operator, Expr left, boolean all, Subquery subquery)
            implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(left, subquery);
        }
    }

    record Is(int first, int last, Expr operand, boolean negated, Test test) implements Expr {
        public enum Test {
            NULL,
            TRUE,
            FALSE,
            UNKNOWN
        }

        @Override
        public List<Node> children() {
            return List.of(operand);
        }
    }

    record Between(int first, int last, Expr operand, boolean negated, Expr low, Expr high) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(operand, low, high);
        }
    }

    record InList(int first, int last, Expr operand, boolean negated, List<Expr> items) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(operand, items);
        }
    }

    record InQuery(int first, int last, Expr operand, boolean negated, Subquery subquery) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(operand, subquery);
        }
    }

    /** LIKE and the other predicates that test an operand against a pattern. */
    record Like(
            int first,
            int last,
            Operator operator,
            Expr operand,
            boolean negated,
            Expr pattern,
            @Nullable Expr escape) implements Expr {
        public enum Operator {
            LIKE,
            REGEXP,
            SOUNDS_LIKE,
            MEMBER_OF
        }

        @Override
        public List<Node> children() {
            return Nodes.of(operand, pattern, escape);
        }
    }

    record Exists(int first, int last, Subquery subquery) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(subquery);
        }
    }

    /** Its range includes the parentheses; the query's does not. */
    record Subquery(int first, int last, Query query) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(query);
        }
    }

    record Case(
            int first,
            int last,
            @Nullable Expr operand,
            List<When> whens,
            @Nullable Expr otherwise) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(operand, whens, otherwise);
        }
    }

    record When(int first, int last, Expr condition, Expr result) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(condition, result);
        }
    }

    /**
     * A built-in scalar function, its name in upper case. Special syntax leaves only its expressions here, in the order
     * of the text: CAST, CONVERT, TRIM, EXTRACT, MATCH (the columns, then the search), VALUES, DEFAULT, GROUPING,
     * CURRENT_DATE without parentheses, and the operators named {@code ->} and {@code ->>}.
     */
    record Call(int first, int last, String name, List<Expr> arguments) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(arguments);
        }
    }

    /** A call of anything that is not built in: a stored or a loadable function. */
    record StoredCall(int first, int last, @Nullable Name schema, Name name, List<Expr> arguments) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(arguments);
        }
    }

    /** An aggregate without OVER, its name in upper case. {@code COUNT(*)} has no arguments. */
    record Aggregate(
            int first,
            int last,
            String name,
            boolean distinct,
            List<Expr> arguments,
            @Nullable OrderBy orderBy,
            @Nullable Literal separator)
            implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(arguments, orderBy, separator);
        }
    }

    /** A window function, or an aggregate with OVER. */
    record WindowCall(int first, int last, String name, List<Expr> arguments, Window window) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(arguments, window);
        }
    }

    record Collate(int first, int last, Expr operand) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(operand);
        }
    }

    /** {@code INTERVAL amount unit}, in date arithmetic and window frames. It is no expression on its own. */
    record Interval(int first, int last, Expr amount) implements Expr {
        @Override
        public List<Node> children() {
            return Nodes.of(amount);
        }
    }
}
