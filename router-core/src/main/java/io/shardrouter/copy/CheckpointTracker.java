package io.shardrouter.copy;

import io.shardrouter.copy.TargetState.Checkpoint;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A table's checkpoint. Chunks end in any order, and it passes only those before which none is missing. */
final class CheckpointTracker {
    private static final Duration SAVE_EVERY = Duration.ofSeconds(1);

    private final CopyRun run;
    private final TableCopy table;
    private final Map<Long, Copied> ahead = new HashMap<>();
    private Checkpoint reached;
    private long next;
    private long savedAt = System.nanoTime() - SAVE_EVERY.toNanos();

    private record Copied(List<String> upTo, long bytes) {}

    CheckpointTracker(CopyRun run, TableCopy table, Checkpoint start) {
        this.run = run;
        this.table = table;
        this.reached = start;
    }

    synchronized void copied(Chunks.Chunk chunk, long bytes) {
        ahead.put(chunk.number(), new Copied(chunk.upTo(), bytes));
        for (Copied done = ahead.remove(next); done != null; done = ahead.remove(++next)) {
            reached = new Checkpoint(done.upTo(), done.upTo().isEmpty(), reached.bytes() + done.bytes());
        }
    }

    synchronized void saveIfDue(CopyConnections links) throws SQLException {
        if (reached.finished() || System.nanoTime() - savedAt >= SAVE_EVERY.toNanos()) {
            run.state.save(links.target(table.replicaSets.get(0)), table.id, reached);
            savedAt = System.nanoTime();
        }
    }
}
