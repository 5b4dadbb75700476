package io.shardrouter.execute;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.explain.Explainer;
import io.shardrouter.plan.explain.Explanation;
import io.shardrouter.plan.lock.LockingSteps;
import io.shardrouter.plan.lock.PinMovingRows;
import io.shardrouter.plan.lookup.WholeStatement;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.plan.tree.Descriptions;
import io.shardrouter.plan.tree.NestedQuery;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs every plan that the session does not forward itself, but writes. Blocks. */
public final class Executor {
    private Executor() {}

    /** May also throw a {@link Refusal}, as may the rows. */
    public static Rows run(Plan plan, Scope scope) throws SQLException {
        if (plan instanceof Plan.Route route) {
            Location location = route.location() != null
                    ? route.location()
                    : route.bindings().layout().home();
            return scope.read(List.of(new Leg(location, route.textSql(location))))
                    .get(0);
        }
        if (plan instanceof Plan.Spread spread) {
            return run(spread, scope);
        }
        if (plan instanceof Plan.Explain explain) {
            return explain(explain, scope);
        }
        throw new IllegalArgumentException("Not a query: " + plan.getClass().getSimpleName());
    }

    private static Rows run(Plan.Spread given, Scope scope) throws SQLException {
        Rounds byValue = OneRowRead.start(given, scope);
        IndexLookups lookups = new IndexLookups(given.analysis(), given.bindings(), scope);
        Rows found = byValue != null ? byValue.finish() : lookups.lockOneRow(ReadPlanner.Use.CLIENT);
        if (found != null) {
            return found;
        }
        Plan.Spread spread = new Plan.Spread(given.analysis(), lookups.narrow());
        NextFreeRows.Narrowed narrowed = lockFirst(spread.analysis(), spread.bindings(), scope);
        if (narrowed == null) {
            return start(spread, ReadPlanner.Use.CLIENT, scope).rows;
        }
        // Not as a route, even to one shard: a leg runs without sql_select_limit.
        Plan.Spread instead = new Plan.Spread(narrowed.analysis(), narrowed.bindings());
        return narrowed.peeks()
                ? scope.peeking(() -> scope.spool(start(instead, ReadPlanner.Use.CLIENT, scope).rows))
                : start(instead, ReadPlanner.Use.CLIENT, scope).rows;
    }

    /** The statement is checked on home first. */
    private static Rows explain(Plan.Explain explain, Scope scope) throws SQLException {
        Plan plan = explain.explained();
        Plan.Bound statement = plan instanceof Plan.Numbered numbered ? numbered.route() : (Plan.Bound) plan;
        var unused = scope.describeOnHome(Planner.describable(statement.analysis(), statement.bindings()));
        HomeDescriptions home =
                new HomeDescriptions(scope, statement.bindings().layout().home());
        Explainer explainer = new Explainer(
                scope.caches().analyses(), scope.caches().trees(), home, home::temporaryTable, scope.locksGaps());
        Explanation explanation = NotLoaded.loading(() -> explainer.explain(plan));
        ClientCharset charset = scope.settings().resultCharset();
        return switch (explain.format()) {
            case TRADITIONAL -> explanation.rows(charset);
            case TREE -> explanation.tree(explain.analyze() ? measure(plan, scope) : "", charset);
            case JSON -> explanation.json(charset);
        };
    }

    /** In MySQL's words: the milliseconds to the first row and to the last. */
    private static String measure(Plan query, Scope scope) throws SQLException {
        long start = System.nanoTime();
        try (Rows rows = run(query, scope)) {
            long count = rows.skip() ? 1 : 0;
            long first = System.nanoTime();
            while (count > 0 && rows.skip()) {
                count++;
            }
            return String.format(
                    Locale.ROOT,
                    " (actual time=%.3f..%.3f rows=%d loops=1)",
                    (first - start) / 1e6,
                    (System.nanoTime() - start) / 1e6,
                    count);
        }
    }

    /** Runs the {@link LockingSteps} of a statement that spans shards. Null if that is then to run as it is. */
    public static NextFreeRows.@Nullable Narrowed lockFirst(Analysis analysis, Bindings bindings, Scope scope)
            throws SQLException {
        LockingSteps steps = NotLoaded.loading(() -> LockingSteps.of(analysis, bindings, scope.locksGaps()));
        for (PinMovingRows pin : steps.pins()) {
            new MovingRows(pin, bindings, scope).pin();
        }
        return steps.queues().isEmpty() ? null : new NextFreeRows(analysis, bindings, scope).narrow(steps.queues());
    }

    /**
     * Plans and runs a query that the router has made, in the session of another statement. It has no markers, and names
     * tables as a client would. For values that can be written back exactly, see {@link Transfer}.
     */
    public static Rows query(String sql, Bindings outer, Scope scope) throws SQLException {
        return start(sql, outer, scope).rows;
    }

    /** A query's rows, and its tree unless one location answers it. */
    record Started(@Nullable Operator tree, Bindings bindings, Rows rows) {}

    static Started start(String sql, Bindings outer, Scope scope) throws SQLException {
        Plan plan = NotLoaded.loading(
                () -> NestedQuery.plan(sql, outer, scope.caches().analyses()));
        if (!(plan instanceof Plan.Spread spread)) {
            return new Started(null, ((Plan.Route) plan).bindings(), run(plan, scope));
        }
        IndexLookups lookups = new IndexLookups(spread.analysis(), spread.bindings(), scope);
        Rows found = lookups.lockOneRow(ReadPlanner.Use.STATEMENT);
        return found != null
                ? new Started(null, spread.bindings(), found)
                : start(new Plan.Spread(spread.analysis(), lookups.narrow()), ReadPlanner.Use.STATEMENT, scope);
    }

    private static Started start(Plan.Spread spread, ReadPlanner.Use use, Scope scope) throws SQLException {
        Analysis analysis = spread.analysis();
        boolean mayBeLeg = !spread.bindings().found().places().isEmpty()
                && WholeStatement.canBeLeg(analysis, spread.bindings(), use);
        Plan.Route route = mayBeLeg
                ? NotLoaded.loading(() -> Optional.ofNullable(Planner.route(analysis, spread.bindings())))
                        .orElse(null)
                : null;
        if (route != null) {
            return new Started(null, spread.bindings(), run(route, scope));
        }
        Operator tree = tree(spread, use, scope);
        return new Started(tree, spread.bindings(), open(tree, spread.bindings(), scope));
    }

    /** Waits for no answer if the tree {@linkplain Operator#asksOnce asks once}. */
    public static Rows open(Operator tree, Bindings bindings, Scope scope) throws SQLException {
        scope.report().tier(tree.tier());
        if (tree.asksOnce()) {
            scope.expectOneRound();
        }
        return new Operators(bindings, scope).open(tree);
    }

    private static Operator tree(Plan.Spread spread, ReadPlanner.Use use, Scope scope) throws SQLException {
        Descriptions asked =
                new HomeDescriptions(scope, spread.bindings().layout().home());
        return NotLoaded.loading(() -> scope.caches().trees().query(spread.analysis(), spread.bindings(), use, asked));
    }

    /** Adds up legs that each give one number. */
    static long sum(List<Leg> legs, Scope scope) throws SQLException {
        return scope.quietly(() -> {
            long sum = 0;
            for (Rows rows : scope.read(legs)) {
                sum += count(rows);
            }
            return sum;
        });
    }

    /** The number that is a result's only value. */
    static long count(Rows rows) throws SQLException {
        return Long.parseLong(new String(rows.toList().get(0)[0], StandardCharsets.US_ASCII));
    }
}
