package io.shardrouter.plan.explain;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.FoundShards;
import io.shardrouter.analyze.OneRowQuery;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.cache.TreeCache;
import io.shardrouter.plan.explain.Explanation.Subtree;
import io.shardrouter.plan.lock.LockingSteps;
import io.shardrouter.plan.lookup.IndexLookup;
import io.shardrouter.plan.lookup.Locks;
import io.shardrouter.plan.lookup.WholeStatement;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.plan.tree.Descriptions;
import io.shardrouter.plan.tree.NestedQuery;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes the trees of a plan from where running it takes them. May throw {@link NotLoaded}, or a {@link Refusal}. */
public record Explainer(
        AnalysisCache analyses,
        TreeCache trees,
        Descriptions descriptions,
        Function<String, Table> temporaryTables,
        boolean locksGaps) {
    private static final int ROUTE = 1;

    public Explanation explain(Plan plan) {
        if (plan instanceof Plan.Numbered numbered) {
            return new Explanation(ROUTE, List.of(route(numbered.route(), "that of the new id")));
        }
        if (plan instanceof Plan.Route route) {
            return new Explanation(ROUTE, List.of(route(route, "any")));
        }
        Analysis analysis = ((Plan.Bound) plan).analysis();
        Bindings given = ((Plan.Bound) plan).bindings();
        Operator write = plan instanceof Plan.SpreadWrite
                ? trees.write(analysis, given, locksGaps, descriptions, temporaryTables)
                : null;
        boolean looksUp = write == null || IndexLookup.mayPrecede(write, analysis, given, locksGaps);
        List<IndexLookup> lookups = looksUp ? lookups(analysis, given) : List.of();
        Bindings bindings = after(lookups, given);
        List<Subtree> parts = steps(lookups, given);
        LockingSteps.of(analysis, bindings, locksGaps).steps().forEach(step -> parts.add(new Subtree(step, List.of())));
        Subtree whole = whereFound(analysis, bindings, ReadPlanner.Use.CLIENT);
        if (whole != null) {
            parts.add(whole);
            return new Explanation(Operator.SCATTER, parts);
        }
        Operator root = write != null ? write : trees.query(analysis, bindings, ReadPlanner.Use.CLIENT, descriptions);
        parts.add(subtree(root, bindings));
        return new Explanation(root.tier(), parts);
    }

    private List<IndexLookup> lookups(Analysis analysis, Bindings bindings) {
        return IndexLookup.of(analysis, bindings, new Locks.Isolation(locksGaps, false));
    }

    private static Bindings after(List<IndexLookup> lookups, Bindings bindings) {
        return bindings.with(FoundShards.yetToBeRead(
                lookups.stream().map(IndexLookup::source).toList()));
    }

    private static List<Subtree> steps(List<IndexLookup> lookups, Bindings bindings) {
        List<Subtree> steps = new ArrayList<>();
        lookups.forEach(
                lookup -> steps.add(new Subtree(lookup.step(bindings.layout().shards()), List.of())));
        return steps;
    }

    /** Null unless a lookup is sure to lead to one shard, which then runs the query. */
    private static @Nullable Subtree whereFound(Analysis analysis, Bindings bindings, ReadPlanner.Use use) {
        OneRowQuery query = analysis.oneRow();
        if (query == null
                || !bindings.found().has(query.search().source())
                || !WholeStatement.canBeLeg(analysis, bindings, use)) {
            return null;
        }
        Shard found = analysis.shards(query.search().source(), bindings).get(0);
        return route(new Plan.Route(analysis, bindings, found, OptionalLong.empty()), "");
    }

    public Subtree subtree(Operator operator, Bindings bindings) {
        List<Subtree> inputs = operator instanceof NestedQuery query
                ? nested(NestedQuery.plan(query.sql().text(bindings), bindings, analyses))
                : operator.inputs().stream()
                        .map(input -> subtree(input, bindings))
                        .toList();
        return new Subtree(operator.step(bindings), inputs);
    }

    private List<Subtree> nested(Plan plan) {
        if (!(plan instanceof Plan.Spread query)) {
            return List.of(route((Plan.Route) plan, "home"));
        }
        Analysis analysis = query.analysis();
        List<IndexLookup> lookups = lookups(analysis, query.bindings());
        Bindings bindings = after(lookups, query.bindings());
        List<Subtree> parts = steps(lookups, bindings);
        Subtree whole = whereFound(analysis, bindings, ReadPlanner.Use.STATEMENT);
        parts.add(
                whole != null
                        ? whole
                        : subtree(trees.query(analysis, bindings, ReadPlanner.Use.STATEMENT, descriptions), bindings));
        return parts;
    }

    /** No client may see the name of a shard's schema. */
    private static Subtree route(Plan.Route route, String otherwise) {
        Location at = route.location();
        Layout layout = route.bindings().layout();
        String sql = at == null
                ? route.textSql(layout.home())
                : route.textSql(at)
                        .replace(
                                Quote.name(at.schema()),
                                Quote.name(layout.schema().database()));
        return new Subtree(new Step("route", at == null ? otherwise : at.name(), sql), List.of());
    }
}
