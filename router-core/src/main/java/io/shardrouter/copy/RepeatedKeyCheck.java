package io.shardrouter.copy;

import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Stops a run at rows that repeat a unique key on different targets, where no index sees them both. Each row's values are looked
 * up in every target's own index after its last version has been committed, so the later look of any two rows sees both.
 */
final class RepeatedKeyCheck {
    private static final int VALUES_ON_TARGETS = 1000;
    private static final int VALUES_ON_SOURCES = 100;

    /** Sources share no snapshot, so a row that moves between two can be seen on both for a moment. */
    private static final int READINGS = 8;

    private static final Duration PAUSE = Duration.ofMillis(50);

    private final TableCopy table;
    private final List<UniqueKey> keys;

    RepeatedKeyCheck(TableCopy table, List<UniqueKey> keys) {
        this.table = table;
        this.keys = keys;
    }

    /** At the committed rows that meet a condition on the table's key. */
    void look(CopyRun run, CopyConnections links, String condition) throws SQLException {
        for (UniqueKey key : keys) {
            // One that is not among them follows from the primary key.
            for (GlobalKey global : table.table.globalKeys()) {
                if (global.name().equals(key.name())) {
                    for (List<KeyValue> values :
                            KeyColumns.batches(repeatedOnTargets(run, links, global, condition), VALUES_ON_SOURCES)) {
                        requireUnique(run, links, key, anyOf(values));
                    }
                }
            }
        }
    }

    private Set<KeyValue> repeatedOnTargets(CopyRun run, CopyConnections links, GlobalKey key, String condition)
            throws SQLException {
        List<KeyValue> rows = values(run, links, key, condition);
        // Rows with one primary key meet the same conditions on it.
        if (!key.index().primary() || key.parts().stream().anyMatch(part -> part.prefix() > 0)) {

            Set<KeyValue> repeated = new HashSet<>();
            for (List<KeyValue> batch : KeyColumns.batches(rows, VALUES_ON_TARGETS)) {
                repeated.addAll(repeatsAmong(values(run, links, key, anyOf(batch))));
            }
            return repeated;
        }
        return repeatsAmong(rows);
    }

    private static Set<KeyValue> repeatsAmong(List<KeyValue> rows) {
        Map<String, KeyValue> seen = new HashMap<>();
        Set<KeyValue> repeated = new HashSet<>();
        for (KeyValue row : rows) {
            KeyValue earlier = seen.putIfAbsent(row.digest(), row);
            if (earlier != null) {
                repeated.add(earlier);
                repeated.add(row);
            }
        }
        return repeated;
    }

    /** One for each row on any target. */
    private List<KeyValue> values(CopyRun run, CopyConnections links, GlobalKey key, String condition)
            throws SQLException {
        Entries entries = new Entries(key);
        List<byte[][]> rows = new ArrayList<>();
        for (int target : table.targets) {
            String sql = "SELECT %s FROM %s WHERE %s"
                    .formatted(String.join(", ", entries.items()), run.targets.name(target, table), condition);
            links.target(run.targets.replicaSet(target)).query(sql, row -> rows.add(row.values()));
        }
        return NotLoaded.loading(() -> rows.stream()
                .map(row -> entries.read(row, 0))
                .filter(Objects::nonNull)
                .toList());
    }

    private static String anyOf(List<KeyValue> values) {
        return values.stream().map(KeyValue::condition).collect(Collectors.joining(" OR ", "(", ")"));
    }

    /** The sources decide, since a target may still hold an older row. */
    private void requireUnique(CopyRun run, CopyConnections links, UniqueKey key, String condition)
            throws SQLException {
        Map<String, List<String>> repeated = repeatedOnSources(links, key, condition);
        for (int reading = 1; reading < READINGS && !repeated.isEmpty(); reading++) {
            run.pause(PAUSE.multipliedBy(reading));
            repeated.keySet().retainAll(repeatedOnSources(links, key, condition).keySet());
        }
        if (!repeated.isEmpty()) {
            throw new CopyStopped(
                    CopyStopped.Reason.NEEDS_REPAIR,
                    key.repeatedBy(table.name(), repeated.values().iterator().next())
                            + " Change or delete all but one of them and resume the job, or cancel it.");
        }
    }

    private Map<String, List<String>> repeatedOnSources(CopyConnections links, UniqueKey key, String condition)
            throws SQLException {
        Map<String, List<String>> rows = new HashMap<>();
        for (TableCopy.FeedingTable origin : table.origins) {
            String sql = "SELECT %s, %s FROM %s WHERE %s"
                    .formatted(key.fingerprint(), key.description(), origin.sql(), condition);
            links.source(origin.replicaSet()).query(sql, row -> {
                byte[] fingerprint = row.bytes(0);
                if (fingerprint != null) {
                    rows.computeIfAbsent(HexFormat.of().formatHex(fingerprint), absent -> new ArrayList<>())
                            .add("(%s) in %s on %s".formatted(row.text(1), origin.sql(), origin.replicaSet()));
                }
            });
        }
        rows.values().removeIf(alike -> alike.size() == 1);
        return rows;
    }
}
