package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Referent;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableRef;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Whether a view's tables, columns and conditions can stand in the block that names it, with nothing changing its meaning.
 * That lets the planner see through the view; where it is in doubt, the view becomes a derived table.
 */
final class Merging {
    private final Resolution resolution;
    private final Tokens tokens;
    private final List<Expr.ColumnRef> names;
    private final List<TableRef.Join> joins;
    private final Set<Expr> sortedBy = new HashSet<>();

    Merging(Analysis analysis, Tokens tokens) {
        this.resolution = analysis.resolution();
        this.tokens = tokens;
        this.names = Nodes.all(analysis.statement(), Expr.ColumnRef.class);
        this.joins = Nodes.all(analysis.statement(), TableRef.Join.class);
        for (Query query : Nodes.all(analysis.statement(), Query.class)) {
            if (query.orderBy() != null) {
                query.orderBy().items().forEach(item -> sortedBy.add(item.expr().unwrapped()));
            }
        }
    }

    static boolean combinesRows(Block block) {
        return block.grouped()
                || block.distinct()
                || block.having() != null
                || !block.windowCalls().isEmpty();
    }

    List<Expr.ColumnRef> names() {
        return names;
    }

    boolean allows(Source source, ViewParts view, boolean written) {
        Block block = source.block();
        boolean takesComputed = !source.nullable() && !combinesRows(block) && !resolution.hasOuterAggregates();
        Predicate<Field> fits = field -> {
            ViewParts.ViewColumn column = view.columns().get(source.fields().indexOf(field));
            return !column.isComputed() || (takesComputed && (written || !column.costly()));
        };
        return !(block.node() instanceof QueryBody.ExplicitTable)
                && (!source.nullable() || view.conditions().isEmpty() || outerJoinOf(source) != null)
                && block.outputs().stream()
                        .map(Output::field)
                        .allMatch(field -> field == null || field.source() != source || fits.test(field))
                && names.stream().allMatch(name -> keepsMeaning(name, source, view, fits))
                && joins.stream().allMatch(join -> keepsColumns(join, source, view));
    }

    /** The join whose ON decides on the rows of just this source. */
    TableRef.@Nullable Join outerJoinOf(Source source) {
        return joins.stream()
                .filter(join -> join.on() != null
                        && join.kind() != TableRef.Join.Kind.INNER
                        && source.ref().equals(join.kind() == TableRef.Join.Kind.LEFT ? join.right() : join.left()))
                .findAny()
                .orElse(null);
    }

    private boolean keepsMeaning(Expr.ColumnRef name, Source source, ViewParts view, Predicate<Field> fits) {
        Referent referent = resolution.referent(name);
        String text = name.name().text();
        if (referent instanceof Field field) {
            boolean beforeArrow = tokens.is(name.last() + 1, "->") || tokens.is(name.last() + 1, "->>");
            return field.source() != source
                    || (fits.test(field)
                            && !(beforeArrow
                                    && view.columns()
                                            .get(source.fields().indexOf(field))
                                            .isComputed()));
        }
        if (referent instanceof Output output) {
            // A column that the view hides would come before the label.
            Field field = output.field();
            return view.countOf(text) == 0
                    || sortedBy.contains(name)
                    || (field != null && field == source.field(text) && keepsName(text, source, view));
        }
        return name.table() != null
                ? !name.table().text().equalsIgnoreCase(source.alias())
                : view.countOf(text) == 0 && source.field(text) == null;
    }

    private boolean keepsColumns(TableRef.Join join, Source source, ViewParts view) {
        QueryBody.Select select = source.block().select();
        if ((!join.natural() && join.using().isEmpty())
                || !Resolution.encloses(source.block().node(), join)) {
            return true;
        }
        return !join.natural()
                && (select == null
                        || select.items().stream()
                                .noneMatch(item -> item.expr() instanceof Expr.Star star && star.table() == null))
                && join.using().stream()
                        .map(Name::text)
                        .allMatch(name ->
                                source.field(name) == null ? view.countOf(name) == 0 : keepsName(name, source, view));
    }

    private static boolean keepsName(String name, Source source, ViewParts view) {
        return view.countOf(name) == 1
                && view.columns()
                        .get(source.fields().indexOf(source.field(name)))
                        .name()
                        .equalsIgnoreCase(name);
    }
}
