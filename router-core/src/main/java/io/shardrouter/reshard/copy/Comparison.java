package io.shardrouter.reshard.copy;

import io.shardrouter.reshard.copy.wire.Row;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Compares some rows of the sources with those of each target, by key and checksum. That finds a row that differs, is
 * missing, is extra, or lies on the wrong target, and names it, so that one busy row does not fail its whole chunk.
 */
final class Comparison {
    private static final int MOST_EXTRA_ROWS = 5000;
    /** No row has this checksum. */
    private static final long ON_TWO_SOURCES = -1;

    private final Run run;
    private final TableCopy table;
    private final String condition;
    private final List<Map<List<String>, Long>> expected = new ArrayList<>();
    private final Map<List<String>, Long> everywhere = new HashMap<>();
    private final Set<List<String>> differing = new LinkedHashSet<>();
    private long rows;
    private long bytes;
    private boolean complete = true;

    Comparison(Run run, TableCopy table, String condition) {
        this.run = run;
        this.table = table;
        this.condition = condition;
        for (int target = 0; target < run.targets.count(); target++) {
            expected.add(new HashMap<>());
        }
    }

    /** Reads both sides on their primaries, where no replica's lag or drift can hide anything. */
    static Comparison of(Run run, Links links, TableCopy table, String condition) throws SQLException {
        Comparison comparison = new Comparison(run, table, condition);
        for (TableCopy.Origin origin : table.origins) {
            links.source(origin.replicaSet()).query(comparison.summaries(origin.sql()), row -> {
                comparison.expect(row, TargetWriter.owner(run, table, row));
                comparison.rows++;
                comparison.bytes += table.format.size(row);
            });
        }
        comparison.readTargets(links::target);
        return comparison;
    }

    /** Takes a source's row, with its checksum. */
    void expect(Row row, int owner) {
        (owner == TargetWriter.ALL ? everywhere : expected.get(owner))
                .merge(table.format.key(row), table.format.checksum(row), (first, second) -> ON_TWO_SOURCES);
    }

    void readTargets(Chunks.Reading reading) throws SQLException {
        for (int target : table.targets) {
            Map<List<String>, Long> missing = everywhere.isEmpty() ? expected.get(target) : new HashMap<>(everywhere);
            int limit = missing.size() + MOST_EXTRA_ROWS;
            int[] read = {0};
            String sql = summaries(run.targets.name(target, table)) + " LIMIT " + limit;
            reading.from(run.targets.replicaSet(target)).query(sql, row -> {
                List<String> key = table.format.key(row);
                Long checksum = missing.remove(key);
                if (checksum == null || checksum != table.format.checksum(row)) {
                    differing.add(key);
                }
                read[0]++;
            });
            if (read[0] == limit) {
                complete = false;
                return;
            }
            differing.addAll(missing.keySet());
        }
    }

    private String summaries(String from) {
        return "SELECT %s FROM %s WHERE %s".formatted(table.format.summary(), from, condition);
    }

    Set<List<String>> differing() {
        return differing;
    }

    /** False if a target has too many extra rows to list. Once those listed are gone, compare again. */
    boolean isComplete() {
        return complete;
    }

    long rows() {
        return rows;
    }

    long bytes() {
        return bytes;
    }
}
