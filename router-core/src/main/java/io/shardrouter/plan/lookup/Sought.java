package io.shardrouter.plan.lookup;

import io.shardrouter.plan.keys.Entries;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * One value that is looked up in a global index.
 *
 * @param entries the condition that finds its entries, and perhaps those of other values
 * @param rows the condition that finds its rows on a shard
 */
public record Sought(GlobalKey key, long hash, String entries, String rows) {
    /**
     * For the first parts of a key, each as a value and as SQL. Null unless they can be hashed with certainty. May throw
     * {@link NotLoaded}.
     */
    static @Nullable Sought of(GlobalKey key, List<Value> values, List<String> literals) {
        List<Long> hashes = new ArrayList<>(values.size());
        StringJoiner rows = new StringJoiner(" AND ");
        for (int i = 0; i < values.size(); i++) {
            KeyPart part = key.parts().get(i);
            OptionalLong hash = part.hashForLookup(values.get(i));
            if (hash.isEmpty()) {
                break;
            }
            hashes.add(hash.getAsLong());
            rows.add(Quote.name(Objects.requireNonNull(part.column()).name()) + " = " + literals.get(i));
        }
        int needed = new Entries(key).partsNeeded();
        if (hashes.size() < needed) {
            return null;
        }
        long hash = Entries.hash(hashes.subList(0, needed));
        boolean hasRest = hashes.size() > needed && hashes.size() == key.parts().size();
        String rest = hasRest ? " AND " + Entries.restSql(hashes.subList(needed, hashes.size())) : "";
        return new Sought(key, hash, "hash = " + Long.toUnsignedString(hash) + rest, rows.toString());
    }

    public GlobalIndex index() {
        return Objects.requireNonNull(key.publicIndex());
    }

    /** Where its entries lie. */
    public Shard shard(ShardMap shards) {
        return GlobalIndex.shardOf(hash, shards);
    }
}
