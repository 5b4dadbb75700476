package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Filter;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Relation;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.analyze.ViewReach;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.View;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One use of a view's own query: its tables get their aliases, and the views in it are expanded. */
final class ViewQuery {
    private final Table view;
    private final Openings.Use use;
    private final Analysis analysis;
    private final Resolution resolution;
    private final Tokens tokens;
    private final Relation result;
    private final Substitution inner;

    ViewQuery(Table view, Openings.Use use, Analysis analysis, Tokens tokens, Openings openings) {
        this.view = view;
        this.use = use;
        this.analysis = analysis;
        this.resolution = analysis.resolution();
        this.tokens = tokens;
        this.result = resolution.relation((Query) analysis.statement());
        this.inner = new Substitution(analysis, tokens, openings);
    }

    Openings.Opened open(String lock) {
        Block merged = mergeableBlock();
        Block block = startsWithWith() ? null : merged;
        Openings.Use passedOn =
                use != Openings.Use.READ && view.view().check() == View.Check.CASCADED ? Openings.Use.CHECKED : use;
        // What is written keeps the plainest names.
        for (Source source : resolution.sources().stream()
                .sorted(Comparator.comparing(it -> it.block() != block))
                .toList()) {
            boolean written = use != Openings.Use.READ && source.block() == block;
            if (source.isView()
                    && (written || ViewReach.reachesShards(source.table().name(), analysis.schema()))) {
                inner.expand(source, written ? passedOn : Openings.Use.READ, source.block() == merged ? lock : "");
            } else {
                inner.rename(source);
            }
        }
        Splicer text = inner.finish(block).on(tokens);
        if (block != null) {
            ViewParts parts = parts(block, text);
            return new Openings.Opened(parts.query(view.columns()) + lock, false, parts);
        }
        List<String> labels =
                result.blocks().get(0).outputs().stream().map(Output::name).toList();
        // Otherwise MySQL would merge it, and call the function again wherever its column is named.
        boolean mustStore = view.view().materialized() && analysis.traits().nondeterministic() && !result.limited();
        return new Openings.Opened(
                text.render() + (mustStore ? " LIMIT " + Long.MAX_VALUE : merged != null ? lock : ""),
                !labels.equals(view.columns().stream().map(TableColumn::name).toList()),
                null);
    }

    private boolean startsWithWith() {
        Query query = result.query();
        while (query.with() == null && query.body() instanceof QueryBody.Nested nested) {
            query = nested.query();
        }
        return query.with() != null;
    }

    /** Null unless MySQL could merge it. */
    private @Nullable Block mergeableBlock() {
        Block block = result.block();
        boolean plain = block != null
                && block.select() != null
                && !block.sources().isEmpty()
                && !Merging.combinesRows(block)
                && block.outputs().size() == view.columns().size()
                && block.outputs().stream().allMatch(output -> output.expr() != null);
        return plain
                        && !result.limited()
                        && !resolution.hasOuterAggregates()
                        && !view.view().materialized()
                ? block
                : null;
    }

    private ViewParts parts(Block block, Splicer text) {
        QueryBody.Select select = Objects.requireNonNull(block.select());
        List<ViewParts.ViewColumn> columns =
                block.outputs().stream().map(output -> column(output, text)).toList();
        List<String> conditions = new ArrayList<>(inner.conditionsFor(block));
        if (select.where() != null) {
            conditions.add("(" + text.render(select.where()) + ")");
        }
        List<String> checks = new ArrayList<>();
        List<ViewParts.Entry> tables = new ArrayList<>();
        for (Source source : block.sources()) {
            ViewParts merged = inner.merged(source);
            tables.addAll(merged == null ? List.of(inner.entry(source)) : merged.tables());
            checks.addAll(merged == null ? List.of() : merged.checks());
        }
        if (use == Openings.Use.CHECKED
                || (use == Openings.Use.WRITTEN && view.view().check() != View.Check.NONE)) {
            block.filters().stream()
                    .map(Filter::condition)
                    .filter(Objects::nonNull)
                    .forEach(condition -> checks.add("(" + text.render(condition) + ")"));
        }
        StringJoiner order = new StringJoiner(", ").setEmptyValue(inner.orderFor(block));
        for (OrderBy.Item item : block.orderItems()) {
            order.add(sorted(item.expr(), block, columns, text) + (item.descending() ? " DESC" : ""));
        }
        String from = text.render(
                select.from().get(0).first(),
                select.from().get(select.from().size() - 1).last());
        return new ViewParts(columns, from, tables, conditions, checks, order.toString());
    }

    private ViewParts.ViewColumn column(Output output, Splicer text) {
        Expr expr = Objects.requireNonNull(output.expr());
        Field field = output.field();
        if (field != null) {
            return inner.column(field);
        }
        boolean costly = Traits.varies(expr)
                || Nodes.hasSubquery(expr)
                || Nodes.all(expr, Expr.ColumnRef.class).stream()
                        .map(resolution::field)
                        .anyMatch(read -> read != null && inner.column(read).costly());
        return new ViewParts.ViewColumn("(" + text.render(expr) + ")", null, "", costly);
    }

    /** Without the labels and positions that only this query knows. */
    private String sorted(Expr expr, Block block, List<ViewParts.ViewColumn> columns, Splicer text) {
        if (expr instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER) {
            return columns.get(Integer.parseInt(tokens.text(literal.first())) - 1)
                    .forSorting();
        }
        for (Expr.ColumnRef name : Nodes.all(expr, Expr.ColumnRef.class)) {
            if (resolution.referent(name) instanceof Output output && output.block() == block) {
                ViewParts.ViewColumn column = columns.get(block.outputs().indexOf(output));
                text.replace(name, expr.equals(name) ? column.forSorting() : column.sql());
            }
        }
        return text.render(expr);
    }
}
