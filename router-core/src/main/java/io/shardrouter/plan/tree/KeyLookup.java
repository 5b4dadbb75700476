package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Source;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.TableColumn;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a query to the rows in which a column equals a value of earlier rows.
 *
 * @param column the values' place in those rows, where they are as {@link Transfer#select} gives them
 * @param type of the values
 * @param owner finds each value's shard, where the column is the shard key
 * @param indexed the column, where a global index finds each value's shards
 * @param batches whether the values may be asked for in several batches: an index finds them, and no row matches two
 * @param label what {@code EXPLAIN} shows for the values
 */
public record KeyLookup(
        int column,
        TableColumn type,
        String columnSql,
        @Nullable KeyHasher owner,
        @Nullable Indexed indexed,
        boolean batches,
        String label) {
    /** A source, and its key that begins with the column. */
    public record Indexed(Source source, GlobalKey key) {}

    /** Whether only some shards need be asked for a value. */
    public boolean findsShards() {
        return owner != null || indexed != null;
    }

    String explained() {
        return " AND %s IN (<%s>)".formatted(columnSql, label);
    }
}
