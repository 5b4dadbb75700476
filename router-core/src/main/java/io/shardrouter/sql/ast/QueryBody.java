package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link Query} orders, limits and locks. */
public sealed interface QueryBody extends Node {
    /**
     * One query block, up to its WINDOW clause.
     *
     * @param from the references between commas; empty without FROM and for FROM DUAL
     * @param calcFoundRows the token of SQL_CALC_FOUND_ROWS, or -1
     */
    record Select(
            int first,
            int last,
            boolean distinct,
            int calcFoundRows,
            List<SelectItem> items,
            List<TableRef> from,
            @Nullable Expr where,
            @Nullable GroupBy groupBy,
            @Nullable Expr having,
            List<NamedWindow> windows)
            implements QueryBody {
        @Override
        public List<Node> children() {
            return Nodes.of(items, from, where, groupBy, having, windows);
        }
    }

    /** Operators of one precedence, applied from left to right; operator {@code i} follows operand {@code i}. */
    record SetOperation(int first, int last, List<QueryBody> operands, List<Operator> operators) implements QueryBody {
        public enum Operator {
            UNION,
            UNION_ALL,
            EXCEPT,
            EXCEPT_ALL,
            INTERSECT,
            INTERSECT_ALL
        }

        @Override
        public List<Node> children() {
            return Nodes.of(operands);
        }
    }

    /** A query in parentheses, which the range includes. */
    record Nested(int first, int last, Query query) implements QueryBody {
        @Override
        public List<Node> children() {
            return Nodes.of(query);
        }
    }

    /** {@code TABLE t}. */
    record ExplicitTable(int first, int last, TableRef.Table table) implements QueryBody {
        @Override
        public List<Node> children() {
            return Nodes.of(table);
        }
    }

    /** {@code VALUES ROW(…), ROW(…)}. */
    record Values(int first, int last, List<Expr.Row> rows) implements QueryBody {
        @Override
        public List<Node> children() {
            return Nodes.of(rows);
        }
    }

    /** Without an alias its label is {@code Tokens.label(expr)}. */
    record SelectItem(
            int first, int last, Expr expr, @Nullable Name alias) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(expr);
        }
    }

    /** Its range starts at GROUP. An integer literal is a position: read it from the current statement's tokens. */
    record GroupBy(int first, int last, List<Expr> items, boolean rollup) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(items);
        }
    }

    record NamedWindow(int first, int last, Name name, Window window) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(window);
        }
    }
}
