package io.shardrouter.execute.write;

import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.ShardMap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the rows of an INSERT have in their table's keys. A key is worked out when it is first needed. */
final class NewKeys {
    private final TiedTable tied;
    private final NewRows rows;
    private final InsertTarget target;
    private final InsertValues values;
    private final Map<String, List<@Nullable KeyValue>> byKey = new HashMap<>();

    NewKeys(TiedTable tied, NewRows rows, InsertTarget target, InsertValues values) {
        this.tied = tied;
        this.rows = rows;
        this.target = target;
        this.values = values;
    }

    /** Those that some other row could have too: by row, and then in the order of the keys. */
    List<DuplicateSearch.Wanted> wanted(List<GlobalKey> keys, int from, int to) throws SQLException {
        List<DuplicateSearch.Wanted> wanted = new ArrayList<>();
        for (int row = from; row < to; row++) {
            for (GlobalKey key : keys) {
                KeyValue value = key.holdsId() && rows.hasUnrivalledId(row) ? null : valueOf(key, row, from);
                if (value != null) {
                    wanted.add(new DuplicateSearch.Wanted(row, key, value, target.locationOf(row)));
                }
            }
        }
        return wanted;
    }

    List<Leg> entries(int from, int to, ShardMap shards, boolean willChangeDuplicates) throws SQLException {
        EntryChanges entries = new EntryChanges(shards, willChangeDuplicates);
        for (GlobalKey key : tied.table.globalKeys()) {
            for (int row = from; key.entries() != null && row < to; row++) {
                entries.add(key, valueOf(key, row, from), rows.hashes[row]);
            }
        }
        return entries.additions();
    }

    /** The rows before {@code from} have been written. */
    private @Nullable KeyValue valueOf(GlobalKey key, int row, int from) throws SQLException {
        // A unique index that holds within each shard may be a global key too, which is not unique.
        String name = key.signature() + key.name();
        List<@Nullable KeyValue> all = byKey.get(name);
        if (all == null) {
            all = new ArrayList<>(Collections.nCopies(from, null));
            all.addAll(tied.values(key, values.with(key.inputs(), from).subList(from, rows.text.size())));
            byKey.put(name, all);
        }
        return all.get(row);
    }
}
