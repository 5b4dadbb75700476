package io.shardrouter.plan.view;

import io.shardrouter.analyze.RowCheck;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Write;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A {@code LOAD DATA} through a view, as one of the table behind it. */
public record LoadThrough(Tokens tokens, List<RowCheck> checks) {
    /** An INSERT that is valid if the load is. */
    public static String outline(Command.LoadData load, Tokens tokens, Table view) {
        Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        load.fields().stream().filter(tokens::isName).map(tokens::name).forEach(columns::add);
        load.set().forEach(assignment -> columns.add(assignment.column().name().text()));
        if (load.fields().isEmpty()) {
            view.columns().forEach(column -> columns.add(column.name()));
        }
        return "INSERT INTO %s (%s) VALUES (%s)"
                .formatted(
                        Quote.name(view.name()),
                        columns.stream().map(Quote::name).collect(Collectors.joining(", ")),
                        String.join(", ", Collections.nCopies(columns.size(), "NULL")));
    }

    /** Null for a view of several tables. The {@link #outline} must be valid. Throws {@link io.shardrouter.sql.NotLoaded}, or a {@link Refusal}. */
    public static @Nullable LoadThrough of(
            Command.LoadData load, Tokens tokens, Table view, Schema schema, Dialect dialect) {
        ViewParts parts = new Openings(schema, dialect)
                .open(view, Openings.Use.WRITTEN, "")
                .parts();
        Table table = parts == null || parts.tables().size() > 1
                ? null
                : parts.tables().get(0).table();
        if (parts == null || table == null) {
            return null;
        }
        Splicer splicer = tokens.splicer().replace(load.table(), Quote.name(table.name()));
        UnaryOperator<String> behind = name -> {
            ViewParts.ViewColumn column = parts.columns()
                    .get(Objects.requireNonNull(view.column(name)).position());
            return column.isComputed() ? column.sql() : Quote.name(column.name());
        };
        load.fields().stream()
                .filter(tokens::isName)
                .forEach(token -> splicer.replace(token, token, behind.apply(tokens.name(token))));
        if (load.fields().isEmpty()) {
            int last = load.set().isEmpty() ? load.last() : load.set().get(0).first() - 2;
            String all = view.columns().stream()
                    .map(TableColumn::name)
                    .map(behind)
                    .collect(Collectors.joining(", ", " (", ")"));
            var unused = tokens.is(last - 1, "(") && tokens.is(last, ")")
                    ? splicer.replace(last - 1, last, all)
                    : splicer.insertAfter(last, all);
        }
        for (Write.Assignment assignment : load.set()) {
            Nodes.walk(assignment, node -> {
                if (node instanceof Expr.ColumnRef name) {
                    if (view.column(name.name().text()) == null) {
                        throw Refusal.of("The view %s has no column %s. Load into %s itself."
                                .formatted(view, name.name().text(), table));
                    }
                    splicer.replace(name, behind.apply(name.name().text()));
                }
                return !(node instanceof Query);
            });
        }
        RowCheck check = CheckOption.of(view, parts, parts.tables().get(0), null, schema, tokens.mode());
        return new LoadThrough(Lexer.lex(splicer.render(), tokens.mode()), check == null ? List.of() : List.of(check));
    }
}
