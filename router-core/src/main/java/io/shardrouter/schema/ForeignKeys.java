package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which foreign keys MySQL can keep by itself. What shards have depends on this, so it is a stored format. */
public final class ForeignKeys {
    private ForeignKeys() {}

    /**
     * Whether a row and its parent can lie in different schemas, or an action could change a shard key. Such a key is
     * in home's copy of the table alone, and the router keeps it.
     *
     * @param rules by table name; null for a table in home
     */
    public static boolean spans(ForeignKey key, Function<String, @Nullable TableRule> rules) {
        TableRule child = rules.apply(key.table());
        TableRule parent = rules.apply(key.parentTable());
        if (parent == null) {
            return child != null;
        }
        String parentKey = parent.shardKey();
        int at = child == null ? -1 : positionOf(key, child.shardKey());
        if (parentKey != null && (at < 0 || !key.parentColumns().get(at).equalsIgnoreCase(parentKey))) {
            return true;
        }
        return at >= 0
                && (key.onDelete().startsWith("SET ")
                        || key.onUpdate().startsWith("SET ")
                        || (parentKey == null && key.onUpdate().equals("CASCADE")));
    }

    /** Whether home has the child's rows but not the parent's, so that MySQL's own check there must be off. */
    public static boolean failsInHome(ForeignKey key, Function<String, @Nullable TableRule> rules) {
        return Placement.of(rules.apply(key.table())) != Placement.SHARDED
                && Placement.of(rules.apply(key.parentTable())) == Placement.SHARDED;
    }

    private static int positionOf(ForeignKey key, @Nullable String column) {
        for (int i = 0; i < key.columns().size(); i++) {
            if (key.columns().get(i).equalsIgnoreCase(column)) {
                return i;
            }
        }
        return -1;
    }
}
