package io.shardrouter.copy;

import io.shardrouter.copy.TargetState.Checkpoint;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The first phase: copies each table from its checkpoint on, each chunk in a statement and a snapshot of its own. */
final class Copier {
    private static final Logger LOG = LoggerFactory.getLogger(Copier.class);

    /** Rows can be far larger than those that a chunk was sized by. */
    private static final int MOST_CHUNKS_IN_A_TRANSACTION = 4;

    private static final int SAMPLED_ROWS = 200;

    private final CopyRun run;
    private final Throttle throttle;
    private final Follower follower;
    private final List<Chunks> unfinished = new ArrayList<>();
    private final Map<TableCopy, CheckpointTracker> watermarks = new HashMap<>();

    Copier(CopyRun run, Throttle throttle, Follower follower, Map<String, Checkpoint> checkpoints) {
        this.run = run;
        this.throttle = throttle;
        this.follower = follower;
        for (TableCopy table : run.plan.tables()) {
            Checkpoint checkpoint = checkpoints.getOrDefault(table.id, Checkpoint.START);
            run.tally.copiedBytes.addAndGet(checkpoint.bytes());
            if (!checkpoint.finished()) {
                unfinished.add(new Chunks(table, "TRUE", checkpoint.copiedTo()));
                watermarks.put(table, new CheckpointTracker(run, table, checkpoint));
            }
        }
    }

    void copy() throws CopyStopped {
        // Numbers go by the order of the chunks.
        boolean numbers = unfinished.stream().anyMatch(chunks -> chunks.table.numbering() != null);
        new ChunkWorkers(run, throttle, unfinished)
                .runAll("copy", numbers ? 1 : run.spec.options().threads(), Worker::new);
        run.tally.estimatedBytes = 0;
    }

    private final class Worker implements ChunkWorkers.Worker {
        private final CopyConnections links;
        private final TargetWriter writer;
        private long rows;
        private long bytes;
        private long uncommitted;

        Worker(CopyConnections links) {
            this.links = links;
            this.writer = new TargetWriter(run, links);
        }

        /** Rows are converted on the primary. */
        @Override
        public Chunks.ChannelChoice reading() {
            return run.plan.tables().stream().anyMatch(table -> table.converter != null)
                    ? links::source
                    : replicaSet -> ReplicaLag.toRead(run, links, replicaSet, follower.actedOn(replicaSet));
        }

        @Override
        public long handle(TableCopy table, Chunks.Chunk chunk) throws CopyStopped {
            boolean copied = run.compute(links, () -> {
                Lock lock = table.numbering() == null ? table.writers.readLock() : table.writers.writeLock();
                lock.lockInterruptibly();
                try {
                    return table.isOnOneServer
                            ? copyOnServer(table, chunk.condition())
                            : copy(table, chunk.condition());
                } finally {
                    lock.unlock();
                }
            });
            if (!copied) {
                new Recopier(run, links, run.tally.repairedRows).repair(table, chunk);
            }
            table.measured(rows, bytes);
            run.tally.copiedBytes.addAndGet(bytes);
            CheckpointTracker watermark = Objects.requireNonNull(watermarks.get(table));
            watermark.copied(chunk, bytes);
            run.retry(links, () -> watermark.saveIfDue(links));
            return bytes;
        }

        /** A row in the way of another is not this chunk's to delete. The comparison finds the one that is left out. */
        private boolean copy(TableCopy table, String condition) throws SQLException {
            rows = 0;
            bytes = 0;
            uncommitted = 0;
            writer.beginBulk(table);
            clear(table, condition);
            List<String> numbered =
                    table.origins.size() > 1 && table.converter != null && table.converter.numbersByKey()
                            ? table.converter.toWrite(reading(), table.origins, condition)
                            : null;
            for (int i = 0; i < table.origins.size(); i++) {
                TableCopy.FeedingTable origin = table.origins.get(i);
                Channel source = reading().from(origin.replicaSet());
                String rowsToWrite = numbered != null ? numbered.get(i) : table.toWrite(source, origin, condition);
                source.query("SELECT " + table.format.values() + " FROM " + rowsToWrite, row -> write(table, row));
            }
            writer.finish(table, condition);
            writer.commit();
            return true;
        }

        private void clear(TableCopy table, String condition) throws SQLException {
            for (int target : table.targets) {
                // Even with nothing to delete, a DELETE could wait for the first row of the next chunk.
                String any = "SELECT 1 FROM %s WHERE %s LIMIT 1".formatted(run.targets.name(target, table), condition);
                if (!writer.channel(target).string(any).isEmpty()) {
                    writer.delete(table, target, condition);
                }
            }
        }

        private void write(TableCopy table, PacketRow row) throws SQLException {
            if (uncommitted > largestTransaction()) {
                writer.commitSoFar();
                uncommitted = 0;
            }
            writer.insert(table, row, TargetWriter.owner(run, table, row));
            rows++;
            bytes += row.size();
            uncommitted += row.size();
        }

        /** False at a duplicate, which may be a true one or an old version of a row. */
        private boolean copyOnServer(TableCopy table, String condition) throws SQLException {
            Converter converter = Objects.requireNonNull(table.converter);
            TableCopy.FeedingTable origin = table.origins.get(0);
            int target = table.targets[0];
            measure(table, converter, condition);
            if (converter.canSkipStage() && bytes <= largestTransaction()) {
                try {
                    writer.begin(table, "");
                    clear(table, condition);
                    scaleTo(converter.insertFromSource(
                            writer.channel(target), run.targets.name(target, table), origin, condition));
                    writer.commit();
                    return true;
                } catch (SQLException e) {
                    if (e instanceof CopyStopped || ErrorKind.PASSING.covers(e)) {
                        throw e;
                    }
                    LOG.debug("A chunk goes through a stage, which tells whether its rows fit", e);
                    links.reset();
                }
            }
            try {
                copyStaged(table, condition);
                return true;
            } catch (SQLException e) {
                if (!ErrorCode.DUPLICATE_KEY.is(e)) {
                    throw e;
                }
                links.reset();
                return false;
            }
        }

        /** All of a chunk that may be too large for a transaction, and otherwise only a sample. */
        private void measure(TableCopy table, Converter converter, String condition) throws SQLException {
            TableCopy.FeedingTable origin = table.origins.get(0);
            boolean fits = !table.key.namesGroups
                    && converter.largestRow() <= largestTransaction() / TableCopy.MOST_CHUNK_ROWS;
            String sql = "SELECT COUNT(*), SUM(size) FROM (SELECT %s AS size FROM %s%s) AS sizes"
                    .formatted(converter.sourceSize(), origin.where(condition), fits ? " LIMIT " + SAMPLED_ROWS : "");
            links.source(origin.replicaSet()).query(sql, row -> {
                rows = row.number(0);
                bytes = row.number(1);
            });
        }

        private void scaleTo(long actualRows) {
            bytes = rows == 0 ? 0 : bytes / rows * actualRows;
            rows = actualRows;
        }

        private void copyStaged(TableCopy table, String condition) throws SQLException {
            String stage = writer.beginStaged(table, "", condition);
            clear(table, condition);
            long last = Long.parseLong(writer.channel(table.targets[0])
                    .string("SELECT IFNULL(MAX(%s), 0) FROM %s".formatted(Stage.ROW, stage)));
            scaleTo(last);
            long step = Math.max(
                    1, bytes <= largestTransaction() ? last : run.spec.options().chunkBytes() * rows / bytes);
            for (long done = 0; done < last; done += step) {
                if (done > 0) {
                    writer.commitSoFar();
                }
                writer.insertStaged(table, stage, "%s BETWEEN %s AND %s".formatted(Stage.ROW, done + 1, done + step));
            }
            writer.commit();
        }
    }

    private long largestTransaction() {
        return MOST_CHUNKS_IN_A_TRANSACTION * run.spec.options().chunkBytes();
    }
}
