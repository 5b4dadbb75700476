package io.shardrouter.plan.keys;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import java.sql.SQLException;

/**
 * What one row has in a {@link GlobalKey}. Equal values of a unique key have equal hashes and digests.
 *
 * @param digest 32 hexadecimal digits; for a key that is not unique, they also stand for the row
 * @param condition finds the rows with this value on a shard, by the shard's own index
 * @param scan finds them too; it differs for a prefix, which a collation can call equal to one of another length
 * @param shown as error 1062 names it
 */
public record KeyValue(long hash, String digest, String condition, String scan, String shown) {
    /** Finds its entry. */
    public String entrySql() {
        return "hash = " + Long.toUnsignedString(hash) + " AND digest = X'" + digest + "'";
    }

    /** Its entry as a row of {@code VALUES}. {@code owner} is the hash of the row's shard key. */
    public String rowSql(long owner) {
        return "(" + Long.toUnsignedString(hash) + ",X'" + digest + "'," + Long.toUnsignedString(owner) + ")";
    }

    /** Where its entry lies. */
    public Shard shard(ShardMap shards) {
        return GlobalIndex.shardOf(hash, shards);
    }

    public SQLException duplicate(Table table, GlobalKey key) {
        return ErrorCode.DUPLICATE_KEY.error(
                "Duplicate entry '%s' for key '%s.%s'".formatted(shown, table.name(), key.name()));
    }
}
