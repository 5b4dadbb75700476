package io.shardrouter.execute;

import io.shardrouter.backend.Rows;
import io.shardrouter.plan.Analysis;
import io.shardrouter.plan.Bindings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.plan.read.Explanation;
import io.shardrouter.plan.write.WriteOutline;
import io.shardrouter.schema.Layout;
import io.shardrouter.shard.Location;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.util.List;

/** Answers {@code EXPLAIN}. The statement is checked on home, but does not run. */
final class Explaining {
    private Explaining() {}

    static Rows rows(Plan plan, Scope scope) throws SQLException {
        return explain(plan, scope).rows(scope.settings().resultCharset());
    }

    private static Explanation explain(Plan plan, Scope scope) throws SQLException {
        if (plan instanceof Plan.Spread spread) {
            Bindings bindings = spread.bindings();
            validate(spread.analysis(), bindings, scope);
            return Explanation.of(Executor.plan(spread, bindings.facts().selectLimit(), scope), bindings.layout());
        }
        if (plan instanceof Plan.SpreadWrite write) {
            validate(write.analysis(), write.bindings(), scope);
            return write(write);
        }
        Plan.Route route = plan instanceof Plan.Numbered numbered ? numbered.route() : (Plan.Route) plan;
        Layout layout = route.bindings().layout();
        validate(route.analysis(), route.bindings(), scope);
        Explanation explanation = new Explanation(1, layout);
        Location location = route.location();
        return location != null
                ? explanation.add("route", List.of(new Leg(location, route.textSql(location))))
                : explanation.add(
                        "route",
                        plan instanceof Plan.Numbered ? "that of the new id" : "any",
                        route.textSql(layout.home()));
    }

    private static Explanation write(Plan.SpreadWrite write) throws SQLException {
        WriteOutline outline = NotLoaded.loading(() -> WriteOutline.of(write));
        Explanation explanation =
                new Explanation(outline.tier(), write.bindings().layout());
        if (outline.read() != null) {
            explanation.add("read", "", outline.read());
        }
        return explanation.add(outline.method(), outline.legs());
    }

    private static void validate(Analysis analysis, Bindings bindings, Scope scope) throws SQLException {
        var unused = scope.describeOnHome(Planner.describable(analysis, bindings));
    }
}
