package io.shardrouter.execute;

import io.shardrouter.backend.Rows;
import io.shardrouter.plan.Bindings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.PlanCache;
import io.shardrouter.plan.Planner;
import io.shardrouter.shard.Location;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;

/** Runs every plan that the session does not forward itself. Blocks. */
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
        throw Refusal.of("This statement spans shards. Restrict it to one shard key.");
    }

    /**
     * Plans and runs a query that the router has made, in the session of another statement. It has no markers, and names
     * tables as a client would. For values that can be written back exactly, see {@link Transfer}.
     */
    public static Rows query(String sql, Bindings outer, Scope scope) throws SQLException {
        Tokens tokens = Lexer.lex(sql, outer.tokens().mode());
        Bindings bindings = new Bindings(tokens, Parameters.NONE, outer.facts(), outer.layout());
        return run(
                NotLoaded.loading(() -> Planner.plan(
                        PlanCache.analyzeOnce(tokens, outer.layout().schema()), bindings)),
                scope);
    }

    /** The number that is a result's only value. */
    static long count(Rows rows) throws SQLException {
        return Long.parseLong(new String(rows.toList().get(0)[0], StandardCharsets.US_ASCII));
    }
}
