package io.shardrouter.ddl.keys;

import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Finds the values of a unique key that more than one shard has, without a global index: it locks each chunk of each
 * shard, and asks the other shards' own indexes for its values.
 */
public final class RepeatedValueSearch {
    private final Attempts attempts;
    private final Table table;
    private final GlobalKey key;
    private final Entries entries;

    /** Hears of a value once or more for each shard that has it. It may end the search by throwing. */
    public interface Listener {
        void repeated(KeyValue value) throws SQLException;
    }

    public RepeatedValueSearch(Attempts attempts, Table table, GlobalKey key) {
        this.attempts = attempts;
        this.table = table;
        this.key = key;
        this.entries = new Entries(key);
    }

    public void run(List<? extends Location> shards, String checkpoint, WalkPosition progress, Listener listener)
            throws SQLException {
        if (shards.size() == 1) {
            return;
        }
        RowWalk.of(attempts, table, key, entries.items()).run(shards, checkpoint, progress, (piece, location, rows) -> {
            RepeatedValueSearch within = new RepeatedValueSearch(piece, table, key);
            List<KeyValue> values = valuesIn(rows);
            for (Location other : shards) {
                for (KeyValue value : other.equals(location) ? List.<KeyValue>of() : within.presentOn(other, values)) {
                    listener.repeated(value);
                }
            }
        });
    }

    /** The values of a location's rows that equal one of these, as those rows spell them. */
    List<KeyValue> presentOn(Location location, List<KeyValue> values) throws SQLException {
        if (values.isEmpty()) {
            return List.of();
        }
        return valuesIn(attempts.lock(
                location,
                "SELECT %s %s FROM %s WHERE %s"
                        .formatted(
                                hint(table, key.index()),
                                String.join(", ", entries.items()),
                                Quote.name(location.schema(), table.name()),
                                values.stream().map(KeyValue::condition).collect(Collectors.joining(" OR ")))));
    }

    /** A scan would meet the locks of rows that do not matter. */
    static String hint(Table table, Index index) {
        String names = Quote.name(table.name()) + " " + Quote.name(index.name());
        return names.contains("*/") ? "" : "/*+ INDEX(" + names + ") */";
    }

    private List<KeyValue> valuesIn(List<byte[][]> rows) throws SQLException {
        return NotLoaded.loading(() -> rows.stream()
                .map(row -> entries.read(row, 0))
                .filter(Objects::nonNull)
                .toList());
    }
}
