package io.shardrouter.copy;

import io.shardrouter.config.Settings;
import io.shardrouter.copy.RowMapping.Feed;
import io.shardrouter.copy.RowMapping.SourceSchema;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import java.time.Duration;
import java.util.List;

/**
 * What one runner of a job is to move.
 *
 * @param job names the job for good, in at most 64 characters
 * @param epoch positive, and higher than that of any earlier runner of the job
 */
public record CopySpec(String job, long epoch, RowMapping mapping, Options options) {

    /** Replaces shards by others. The tables are the sharded and the broadcast ones. */
    public static CopySpec ofShards(
            String job, long epoch, List<Shard> sources, List<Shard> targets, List<Table> tables, Options options) {
        List<Feed> feeds =
                tables.stream().map(table -> new Feed(table.name(), table)).toList();
        List<SourceSchema> from = sources.stream()
                .map(shard -> new SourceSchema(shard.replicaSet(), shard.schema(), feeds))
                .toList();
        return new CopySpec(job, epoch, new RowMapping(from, targets, null), options);
    }

    public static CopySpec ofTable(String job, long epoch, TableChange change, Options options) {
        return new CopySpec(job, epoch, RowMapping.of(change), options);
    }

    /**
     * How hard a job may work.
     *
     * @param threads the chunks that are copied or compared at once
     * @param bytesPerSecond the most that copying and comparing read; 0 for no limit
     * @param chunkBytes the size that chunks aim at
     * @param maxReplicaLag a replica that is further behind is not read, and slows the job down
     * @param backlogBytes the memory for keys that wait to be copied again
     * @param patience how long a step is tried again while a server is away
     */
    public record Options(
            int threads,
            long bytesPerSecond,
            long chunkBytes,
            Duration maxReplicaLag,
            long backlogBytes,
            Duration patience) {
        public static final Options DEFAULT =
                new Options(4, 0, 8 << 20, Duration.ofSeconds(2), 16 << 20, Duration.ofMinutes(2));

        public Options {
            if (threads < 1 || threads > 64) {
                throw new IllegalArgumentException("A job takes from 1 to 64 threads, not " + threads + ".");
            }
            if (bytesPerSecond < 0 || chunkBytes < 1 || backlogBytes < 1) {
                throw new IllegalArgumentException("A job's rate cannot be negative, and its sizes must be positive.");
            }
        }

        /** As the settings have it. */
        public static Options of(Settings.Reshard settings) {
            return DEFAULT.withThreads(settings.threads()).withBytesPerSecond(settings.maxRate());
        }

        Options withChunkBytes(long bytes) {
            return new Options(threads, bytesPerSecond, bytes, maxReplicaLag, backlogBytes, patience);
        }

        public Options withThreads(int count) {
            return new Options(count, bytesPerSecond, chunkBytes, maxReplicaLag, backlogBytes, patience);
        }

        public Options withBytesPerSecond(long rate) {
            return new Options(threads, rate, chunkBytes, maxReplicaLag, backlogBytes, patience);
        }
    }
}
