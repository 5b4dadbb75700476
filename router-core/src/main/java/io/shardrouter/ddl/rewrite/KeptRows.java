package io.shardrouter.ddl.rewrite;

import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Shard;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code DROP} or {@code TRUNCATE} has put aside of one table.
 *
 * @param locations the retired schemas that have the table, each with the range and replica set that it had then
 * @param triggers those that went with a dropped table
 */
public record KeptRows(List<Location> locations, List<Program> triggers) {
    public static final KeptRows NONE = new KeptRows(List.of(), List.of());

    private static final String LOCATIONS = "kept in";
    private static final String TRIGGERS = "kept triggers";

    /** The one that has just the rows which belong in a present location; null if the shards have changed. */
    public @Nullable Location matching(Location present) {
        return locations.stream()
                .filter(kept -> kept.replicaSet().equals(present.replicaSet()))
                .filter(kept -> kept instanceof Shard old
                        ? present instanceof Shard now && old.range().equals(now.range())
                        : present instanceof Location.Home)
                .findFirst()
                .orElse(null);
    }

    /** Those that have each row once. */
    public List<Location> owners(Placement placement) {
        return locations.stream()
                .filter(it -> (it instanceof Shard) == (placement == Placement.SHARDED))
                .toList();
    }

    Map<String, String> stored() {
        return equals(NONE)
                ? Map.of()
                : Map.of(
                        LOCATIONS,
                        StoredLists.ofRows(locations.stream().map(KeptRows::row).toList()),
                        TRIGGERS,
                        StoredLists.ofTriggers(triggers));
    }

    private static List<String> row(Location location) {
        return location instanceof Shard shard
                ? List.of(
                        shard.replicaSet(),
                        shard.schema(),
                        shard.name(),
                        Long.toString(shard.range().first()),
                        Long.toString(shard.range().last()))
                : List.of(location.replicaSet(), location.schema());
    }

    static KeptRows of(Map<String, String> values) {
        return new KeptRows(
                StoredLists.rows(values.getOrDefault(LOCATIONS, "")).stream()
                        .map(KeptRows::location)
                        .toList(),
                StoredLists.triggers(values.getOrDefault(TRIGGERS, "")));
    }

    private static Location location(List<String> row) {
        return row.size() == 2
                ? new Location.Home(row.get(0), row.get(1))
                : new Shard(
                        row.get(2),
                        new KeyRange(Long.parseLong(row.get(3)), Long.parseLong(row.get(4))),
                        row.get(0),
                        row.get(1));
    }
}
