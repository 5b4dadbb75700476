package io.shardrouter.plan.view;

import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Write;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns an INSERT or REPLACE through a view into one of the table behind it. */
final class InsertThrough {
    private final Write.Insert insert;
    private final Resolution resolution;
    private final Source target;
    private final ViewParts view;

    InsertThrough(Write.Insert insert, Resolution resolution, ViewParts view) {
        this.insert = insert;
        this.resolution = resolution;
        this.target = resolution.written().get(0);
        this.view = view;
    }

    /** The names that say where a value goes. */
    static Set<Expr> storedNames(Write.Insert insert) {
        Set<Expr> names = new LinkedHashSet<>(
                insert.columns() == null ? List.of() : insert.columns().names());
        Stream.concat(insert.set().stream(), insert.onDuplicate().stream())
                .forEach(assignment -> names.add(assignment.column()));
        return names;
    }

    /** Gives the table that is written. */
    ViewParts.Entry edit(Edits edits, String database) {
        Set<Expr> stored = storedNames(insert);
        Field first = stored.isEmpty()
                ? target.fields().get(0)
                : resolution.field(stored.iterator().next());
        ViewParts.Entry entry = view.tables().size() == 1
                ? view.tables().get(0)
                : first == null ? null : column(first).entry();
        Table table = entry == null ? null : entry.table();
        if (entry == null || table == null) {
            throw Expansion.notWritable(target);
        }
        boolean needsList = insert.columns() == null
                && insert.set().isEmpty()
                && (insert.rows().isEmpty() || !insert.rows().get(0).items().isEmpty());
        edits.replace(
                insert.table(),
                Quote.name(database, table.name())
                        + (!needsList
                                ? ""
                                : view.columns().stream()
                                        .map(column -> Quote.name(column.name()))
                                        .collect(Collectors.joining(", ", " (", ")"))));

        for (Expr.ColumnRef name : Nodes.all(insert, Expr.ColumnRef.class)) {
            if (resolution.referent(name) instanceof Field field && field.source() == target) {
                ViewParts.ViewColumn column = column(field);
                edits.replace(
                        name,
                        column.isComputed()
                                ? column.sql()
                                : stored.contains(name)
                                        ? Quote.name(column.name())
                                        : Quote.name(table.name(), column.name()));
            }
        }
        return entry;
    }

    private ViewParts.ViewColumn column(Field field) {
        return view.columns().get(target.fields().indexOf(field));
    }
}
