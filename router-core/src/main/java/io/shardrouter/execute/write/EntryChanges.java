package io.shardrouter.execute.write;

import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What some rows' changes mean for their table's global indexes, as legs. */
final class EntryChanges {
    /** Overflows, whatever the {@code sql_mode}. Unlike error 1062 it leaves an exclusive lock, which needs no upgrade. */
    private static final String FAIL_LOCKED = " ON DUPLICATE KEY UPDATE owner = ~0 + 1";

    private static final String OVERWRITE = " AS new ON DUPLICATE KEY UPDATE owner = new.owner";
    private static final int ENTRIES_AT_ONCE = 5000;

    private final ShardMap shards;
    private final boolean willChangeDuplicates;
    private final Map<Target, List<String>> added = new LinkedHashMap<>();
    private final Map<Target, List<String>> removed = new LinkedHashMap<>();

    private record Target(GlobalIndex index, Shard shard, String tail) {}

    EntryChanges(ShardMap shards, boolean willChangeDuplicates) {
        this.shards = shards;
        this.willChangeDuplicates = willChangeDuplicates;
    }

    /** For a value that is new to its row. The leg fails if a unique key's public index has it already. */
    void add(GlobalKey key, @Nullable KeyValue value, long owner) {
        boolean decides = key.unique() && key.publicIndex() != null;
        put(key, value, owner, !decides ? OVERWRITE : willChangeDuplicates ? FAIL_LOCKED : "");
    }

    /** For a value that its row had before. */
    void keep(GlobalKey key, KeyValue value, long oldOwner, long owner) {
        GlobalIndex index = key.entries();
        if (index != null && index.state() == GlobalIndex.State.DELETE_ONLY) {
            remove(key, value, oldOwner);
        }
        put(key, value, owner, OVERWRITE);
    }

    private void put(GlobalKey key, @Nullable KeyValue value, long owner, String tail) {
        GlobalIndex index = key.entries();
        if (value != null && index != null && index.state() != GlobalIndex.State.DELETE_ONLY) {
            added.computeIfAbsent(new Target(index, value.shard(shards), tail), any -> new ArrayList<>())
                    .add(value.rowSql(owner));
        }
    }

    void remove(GlobalKey key, @Nullable KeyValue value, long owner) {
        GlobalIndex index = key.entries();
        if (value != null && index != null) {
            removed.computeIfAbsent(new Target(index, value.shard(shards), ""), any -> new ArrayList<>())
                    .add(value.entrySql() + " AND owner = " + Long.toUnsignedString(owner));
        }
    }

    List<Leg> additions() {
        List<Leg> legs = new ArrayList<>();
        added.forEach((target, all) -> {
            // In one order, so that two statements cannot deadlock on them.
            all.sort(null);
            for (List<String> some : Batches.of(all, ENTRIES_AT_ONCE)) {
                legs.add(new Leg(
                        target.shard,
                        "INSERT INTO " + target.index.at(target.shard) + " VALUES " + String.join(",", some)
                                + target.tail));
            }
        });
        return legs;
    }

    List<Leg> removals() {
        List<Leg> legs = new ArrayList<>();
        removed.forEach((target, all) -> legs.add(removal(target.index, target.shard, String.join(" OR ", all))));
        return legs;
    }

    static Leg removal(GlobalIndex index, Shard shard, String condition) {
        return new Leg(
                shard,
                "DELETE /*+ INDEX(" + Quote.name(index.name()) + " PRIMARY) */ FROM " + index.at(shard) + " WHERE "
                        + condition);
    }
}
