package io.shardrouter.plan.read;

import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.shard.KeyHasher;
import io.shardrouter.shard.Location;
import io.shardrouter.shard.ShardMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that fill one temporary table.
 *
 * @param head a query up to the end of its {@code WHERE} clause, to which lookups and bounds add conditions
 * @param tail the rest of the query
 * @param filtered whether the query has conditions of its own
 * @param lookups any of them may narrow the query
 */
public record Fetch(
        TempTable table,
        List<? extends Location> locations,
        SqlTemplate head,
        SqlTemplate tail,
        boolean filtered,
        List<Lookup> lookups,
        List<Bound> bounds) {
    /**
     * Says that only the rows matter in which a column equals a value that an earlier fetch has brought.
     *
     * @param fetch the earlier fetch's place in the plan
     * @param column the values' place in its table
     * @param owner finds each value's shard, where the column is the shard key
     * @param batches whether the values may be asked for in several batches: an index finds them, and no row matches two
     */
    public record Lookup(
            int fetch,
            int column,
            String columnSql,
            @Nullable Owner owner,
            boolean batches) {}

    /** Who has the rows of a key. */
    public record Owner(KeyHasher hasher, ShardMap shards) {}

    /**
     * Says that only the rows matter in which a column is at least, or at most, a value.
     *
     * @param valueSql a query on the tables of earlier fetches, which gives that value
     */
    public record Bound(String columnSql, TableColumn column, boolean atLeast, boolean atMost, String valueSql) {}

    /** Each of the conditions starts with {@code AND}. */
    public Leg leg(Location location, String conditions) {
        return new Leg(location, head.at(location) + conditions + tail.at(location));
    }
}
