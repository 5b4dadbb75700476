package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import org.jspecify.annotations.Nullable;

/** Where a table's rows lie. */
public enum Placement {
    HOME,
    /** Each row on the shard of its key; home has an empty copy of the table. */
    SHARDED,
    /** All rows in home and on every shard. */
    BROADCAST;

    public static Placement of(@Nullable TableRule rule) {
        return rule == null ? HOME : rule.shardKey() == null ? BROADCAST : SHARDED;
    }
}
