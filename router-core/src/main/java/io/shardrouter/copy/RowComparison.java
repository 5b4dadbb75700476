package io.shardrouter.copy;

import io.shardrouter.copy.wire.PacketRow;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** For a unique key, which bounds the rows of a chunk on the sources. */
final class RowComparison extends ChunkComparison {
    private static final int MOST_EXTRA_ROWS = 5000;

    /** No row has this checksum. */
    private static final long ON_TWO_SOURCES = -1;

    private final List<Map<List<String>, Long>> expected = new ArrayList<>();
    private final Map<List<String>, Long> everywhere = new HashMap<>();
    private final Set<List<String>> differing = new LinkedHashSet<>();
    private boolean complete = true;

    RowComparison(CopyRun run, TableCopy table, String condition) {
        super(run, table, condition);
        for (int target = 0; target < run.targets.count(); target++) {
            expected.add(new HashMap<>());
        }
    }

    @Override
    void expect(PacketRow row, int owner) {
        (owner == TargetWriter.ALL ? everywhere : expected.get(owner))
                .merge(table.format.key(row), table.format.checksum(row), (first, second) -> ON_TWO_SOURCES);
    }

    @Override
    void readTargets(Chunks.ChannelChoice reading) throws SQLException {
        for (int target : table.targets) {
            Map<List<String>, Long> missing = everywhere.isEmpty() ? expected.get(target) : new HashMap<>(everywhere);
            int limit = missing.size() + MOST_EXTRA_ROWS;
            int[] read = {0};
            String sql = summaries(target) + " LIMIT " + limit;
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

    @Override
    Set<List<String>> differing() {
        return differing;
    }

    /** A target may have too many extra rows to list. */
    @Override
    @Nullable
    ChunkComparison next() {
        return complete ? null : new RowComparison(run, table, condition);
    }
}
