package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a FROM clause. */
public sealed interface TableRef extends Node {
    /** A table, view or common table expression. The range covers its partitions, alias and index hints. */
    record Table(
            int first,
            int last,
            TableName name,
            List<Name> partitions,
            @Nullable Name alias) implements TableRef {
        /** The name by which columns refer to it. */
        public Name exposedName() {
            return alias != null ? alias : name.name();
        }

        @Override
        public List<Node> children() {
            return List.of(name);
        }
    }

    record Derived(int first, int last, boolean lateral, Query query, Name alias, List<Name> columns)
            implements TableRef {
        @Override
        public List<Node> children() {
            return Nodes.of(query);
        }
    }

    /** {@code columns} lists those of nested paths too. */
    record JsonTable(int first, int last, Expr document, List<Name> columns, Name alias) implements TableRef {
        @Override
        public List<Node> children() {
            return Nodes.of(document);
        }
    }

    /** CROSS JOIN and STRAIGHT_JOIN are inner joins. */
    record Join(
            int first,
            int last,
            Kind kind,
            boolean natural,
            TableRef left,
            TableRef right,
            @Nullable Expr on,
            List<Name> using)
            implements TableRef {
        public enum Kind {
            INNER,
            LEFT,
            RIGHT
        }

        @Override
        public List<Node> children() {
            return Nodes.of(left, right, on);
        }
    }

    /** {@code (a, b)}, {@code (a JOIN b)} or <code>{OJ a LEFT JOIN b ON …}</code>. */
    record Group(int first, int last, List<TableRef> tables) implements TableRef {
        @Override
        public List<Node> children() {
            return Nodes.of(tables);
        }
    }
}
