package io.shardrouter.execute.write;

import io.shardrouter.backend.Outcome;
import io.shardrouter.catalog.IdBlocks;
import io.shardrouter.execute.Scope;
import io.shardrouter.plan.Plan;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;

/** The session's way in to the writes that it cannot just forward. */
public final class Writes {
    private Writes() {}

    /** Never blocks: throws {@link NotLoaded} instead, having taken no id. */
    public static Plan.Route number(Plan.Numbered plan, IdBlocks ids) {
        if (plan.explicitId() == 0) {
            return plan.withId(ids.tryNext(plan.table(), 1));
        }
        ids.tryAdvancePast(plan.table(), plan.explicitId());
        return plan.route();
    }

    /** Blocks. After any exception, a {@link Refusal} too, the session undoes what has been written. */
    public static Outcome run(Plan.SpreadWrite plan, Scope scope, IdBlocks ids) throws SQLException {
        throw Refusal.of("This write spans shards. Restrict it to one shard key.");
    }
}
