package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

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
    private final List<TableCopy> lanes;
    private final List<UniqueKey> keys;

    /** The lanes are all the copies that fill the same table, this one among them. */
    RepeatedKeyCheck(TableCopy table, List<TableCopy> lanes, List<UniqueKey> keys) {
        this.lanes = lanes;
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
                        requireUnique(run, links, key, global, values);
                    }
                }
            }
        }
    }

    private Set<KeyValue> repeatedOnTargets(CopyRun run, CopyConnections links, GlobalKey key, String condition)
            throws SQLException {
        List<KeyValue> rows = values(run, links, List.of(table), key, condition);
        // Rows with one primary key meet the same conditions on it.
        if (table.converter != null
                || !key.index().primary()
                || key.parts().stream().anyMatch(part -> part.prefix() > 0)) {

            Set<KeyValue> repeated = new HashSet<>();
            for (List<KeyValue> batch : KeyColumns.batches(rows, VALUES_ON_TARGETS)) {
                repeated.addAll(repeatsAmong(values(run, links, lanes, key, anyOf(batch))));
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

    /** One for each row on any target of these copies. */
    private List<KeyValue> values(
            CopyRun run, CopyConnections links, List<TableCopy> copies, GlobalKey key, String condition)
            throws SQLException {
        Entries entries = new Entries(key);
        List<byte[][]> rows = new ArrayList<>();
        for (int target :
                copies.stream().flatMapToInt(copy -> IntStream.of(copy.targets)).toArray()) {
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
    private void requireUnique(
            CopyRun run, CopyConnections links, UniqueKey key, GlobalKey global, List<KeyValue> values)
            throws SQLException {
        String condition = anyOf(values);
        Map<String, List<String>> repeated = repeatedOnSources(run, links, key, condition);
        for (int reading = 1; reading < READINGS && !repeated.isEmpty(); reading++) {
            run.pause(PAUSE.multipliedBy(reading));
            repeated.keySet()
                    .retainAll(repeatedOnSources(run, links, key, condition).keySet());
        }
        if (repeated.isEmpty()) {
            return;
        }
        if (run.targets.change == null) {
            throw new CopyStopped(
                    CopyStopped.Reason.NEEDS_REPAIR,
                    key.repeatedBy(table.name(), repeated.values().iterator().next())
                            + " Change or delete all but one of them and resume the job, or cancel it.");
        }
        for (KeyValue value : values) {
            if (!Collections.disjoint(
                    repeated.keySet(),
                    repeatedOnSources(run, links, key, value.condition()).keySet())) {
                throw Misfits.stop(value.duplicate(table.table, global));
            }
        }
    }

    private Map<String, List<String>> repeatedOnSources(
            CopyRun run, CopyConnections links, UniqueKey key, String condition) throws SQLException {
        Map<String, List<String>> rows = new HashMap<>();
        for (TableCopy lane : lanes) {
            for (TableCopy.FeedingTable origin : lane.origins) {
                Channel source = links.source(origin.replicaSet());
                String from = lane.converter == null
                        ? origin.sql()
                        : lane.converter.toRead(source, origin, origins(run, links, lane, condition));
                source.query(
                        "SELECT %s, %s FROM %s WHERE %s"
                                .formatted(key.fingerprint(), key.description(), from, condition),
                        row -> {
                            byte[] fingerprint = row.bytes(0);
                            if (fingerprint != null) {
                                rows.computeIfAbsent(HexFormat.of().formatHex(fingerprint), absent -> new ArrayList<>())
                                        .add("(%s) in %s on %s"
                                                .formatted(row.text(1), origin.sql(), origin.replicaSet()));
                            }
                        });
            }
        }
        rows.values().removeIf(alike -> alike.size() == 1);
        return rows;
    }

    /** A source has no index on converted values. This finds the rows that gave them to the targets. */
    private static String origins(CopyRun run, CopyConnections links, TableCopy lane, String condition)
            throws SQLException {
        Set<List<String>> keys = new HashSet<>();
        for (int target : lane.targets) {
            keys.addAll(lane.valuesOn(run, links, target, lane.key, condition));
        }
        return keys.isEmpty() ? "FALSE" : lane.key.isAnyOf(keys);
    }
}
