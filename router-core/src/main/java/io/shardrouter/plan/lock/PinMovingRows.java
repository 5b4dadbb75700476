package io.shardrouter.plan.lock;

import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import java.util.List;

/** Finds and locks a table's rows, following those that move between shards meanwhile. Needed below REPEATABLE READ. */
public record PinMovingRows(LockingBlock block, Source source, List<Shard> shards) {
    static List<PinMovingRows> of(LockingBlock block) {
        return block.skipsLocked()
                ? List.of()
                : block.lockedTables().stream()
                        .filter(source ->
                                source.isSharded() && keepsIdentity(source.table()) && !block.hasFound(source))
                        .map(source -> new PinMovingRows(block, source, block.shardsOf(source)))
                        .filter(pin -> pin.shards.size() > 1)
                        .toList();
    }

    /** Otherwise a move changes the primary key, and one MySQL can miss such a row too. */
    public static boolean keepsIdentity(Table table) {
        RowLocator locator = RowLocator.of(table);
        return locator.unique() && !locator.columns().contains(table.shardKey());
    }

    /** The query that finds them. */
    public String peek() {
        List<String> items = new RowKeys(List.of(source)).items();
        long needed = block.rowsNeeded();
        return needed == Long.MAX_VALUE ? block.all(items) : block.first(needed, items, null);
    }

    Step step() {
        return Step.at("pin moving rows", shards, peek());
    }
}
