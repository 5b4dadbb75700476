package io.shardrouter.copy;

import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.binlog.Sighting;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Some keys whose rows are read only from the source that has changed them. Another source may have a row with the same key:
 * for a moment while one moves, or for good if the two lie on different targets. Replacing the key would drop that row, so
 * a key stays in the batch only if the targets show that there is none:
 *
 * <ul>
 *   <li>They have no row with the key. If another source has one, its insert is yet to be followed.
 *   <li>They have one row, the source has only updated the key, and it still has it. If that row is another source's, this one
 *       has lost the key and got it again, which is yet to be followed.
 * </ul>
 *
 * Every other key is left for a write that reads all sources.
 */
final class SightedKeys {
    private final TableCopy table;
    private final Map<List<String>, Sighting> sightings = new LinkedHashMap<>();
    private final Map<TableCopy.FeedingTable, List<List<String>>> byOrigin = new LinkedHashMap<>();
    private final Set<List<String>> keys = new LinkedHashSet<>();
    private final Set<List<String>> left = new LinkedHashSet<>();

    SightedKeys(TableCopy table, List<List<String>> keys, ChangedKeys pending) {
        this.table = table;
        keys.forEach(key -> sightings.put(key, pending.sighting(table.id, key)));
    }

    /** A cascade that changes part of a key is not followed for the other rows with that key. */
    static boolean suit(TableCopy table) {
        return table.origins.size() > 1
                && !table.key.namesGroups
                && !table.inventsShardKey()
                && table.numbering() == null
                && table.fromParents.values().stream()
                        .allMatch(cascade -> table.key.columns.containsAll(cascade.columns)
                                || Collections.disjoint(table.key.columns, cascade.columns));
    }

    boolean hasAny() {
        return sightings.values().stream().anyMatch(sighting -> !sighting.equals(Sighting.ANYWHERE));
    }

    /** Gives the keys to write. The caller has the table alone. */
    Set<List<String>> choose(CopyRun run, CopyConnections links) throws SQLException {
        Map<List<String>, Integer> held = new HashMap<>();
        String condition = table.key.isAnyOf(sightings.keySet());
        for (int target : table.format.isSharded() ? table.targets : new int[] {table.targets[0]}) {
            table.valuesOn(run, links, target, table.key, condition).forEach(key -> held.merge(key, 1, Integer::sum));
        }
        // Only a collation can tell which key a row of another spelling has.
        boolean spelledAlike = sightings.keySet().containsAll(held.keySet());
        Map<Sighting, TableCopy.FeedingTable> origins = new HashMap<>();
        table.origins.forEach(it -> origins.put(new Sighting(it.replicaSet(), it.schema(), it.table(), false), it));
        sightings.forEach((key, sighting) -> {
            TableCopy.FeedingTable origin = origins.get(sighting.moved());
            int rows = held.getOrDefault(key, 0);
            if (origin != null && spelledAlike && rows <= (sighting.onlyUpdated() ? 1 : 0)) {
                byOrigin.computeIfAbsent(origin, absent -> new ArrayList<>()).add(key);
                keys.add(key);
            }
            if (rows > 0 || !keys.contains(key)) {
                left.add(key);
            }
        });
        return keys;
    }

    /** Which rows to read from a source; null for none. */
    @Nullable
    String conditionOn(TableCopy.FeedingTable origin) {
        List<List<String>> its = byOrigin.get(origin);
        return its == null ? null : table.key.isAnyOf(its);
    }

    /** A source has given a row. */
    void found(List<String> key) {
        if (keys.contains(key)) {
            left.remove(key);
        }
    }

    /** Those that all sources are yet to be asked for. */
    Set<List<String>> left() {
        return left;
    }
}
