package io.shardrouter.operate;

import io.shardrouter.config.Settings;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The whole database at one moment, for people and scripts. Immutable. It holds no secret and no stored value. The names
 * of its components are those of {@code status --json}. A figure is null where it is not known, and a number of days is
 * null also where the limit is not coming nearer.
 *
 * @param shards in the order of their ranges
 * @param jobs the unfinished ones, and the last few that ended
 * @param steps what the planner would do next, the most urgent first
 * @param notices what no job can mend
 * @param problems sentences, such as why a replica set takes no writes
 */
public record Overview(
        String database,
        long mapVersion,
        long schemaVersion,
        Limits budget,
        List<ShardLine> shards,
        List<IndexLine> globalIndexes,
        List<SetLine> replicaSets,
        List<ServerLine> servers,
        List<JobLine> jobs,
        List<StepLine> steps,
        List<NoticeLine> notices,
        List<String> problems) {

    /** Asks every server, and changes nothing. It blocks and is not cheap, so keep the answer for a second or two. */
    public static Overview read(Settings settings, Topology topology) throws SQLException {
        return Overviews.of(Review.make(settings, topology));
    }

    /** {@code maxServerBytes} is what is restored in {@code restoreSeconds}. */
    public record Limits(
            long maxShardBytes,
            long maxServerBytes,
            long restoreSeconds,
            double minHitRate,
            boolean auto,
            @Nullable Long measuredRestoreBytesPerSecond) {}

    /**
     * One shard.
     *
     * @param keyShare its part of the key space, from 0 to 1
     * @param fill its bytes against {@code budget.max-size}; above 1 when it is over
     * @param rowsPerSecond read and written lately, on all its servers
     */
    public record ShardLine(
            String name,
            String range,
            String replicaSet,
            String schema,
            @Nullable Long bytes,
            double keyShare,
            @Nullable Double fill,
            @Nullable Long rows,
            @Nullable Long bytesPerDay,
            @Nullable Double daysToLimit,
            double rowsPerSecond,
            List<TableLine> tables) {}

    /** One table of a shard; {@code depth} is the estimated number of levels of its primary key's B-tree. */
    public record TableLine(
            String name, long bytes, long rows, @Nullable Long bytesPerDay, int depth) {}

    /**
     * One global index.
     *
     * @param state public once it is in use; delete-only or write-only while it is built or retired
     * @param bytes on all shards, where they also count with its table
     */
    public record IndexLine(
            String table,
            String index,
            String state,
            @Nullable Long bytes) {}

    /**
     * One replica set.
     *
     * @param fill its restore time against {@code budget.restore-within}
     * @param keptBytes besides {@code bytes}: what is kept for an undo, and the copies of unfinished jobs
     * @param lastBackup the last moment that any backup holds, in UTC
     * @param replication none, asynchronous, semi-synchronous or group
     * @param lossless whether it can lose any one server, and no acknowledged write with it
     * @param risk what a promotion can lose, as a sentence
     */
    public record SetLine(
            String name,
            @Nullable Long bytes,
            @Nullable Double fill,
            @Nullable Long restoreSeconds,
            @Nullable Long bytesPerDay,
            @Nullable Double daysToLimit,
            @Nullable Long keptBytes,
            @Nullable String lastBackup,
            String replication,
            boolean lossless,
            String risk) {}

    /**
     * One server.
     *
     * @param role primary, replica, stopped or down
     * @param lagMillis an upper bound
     * @param windowSeconds the time that the hit rate and the latencies cover
     */
    public record ServerLine(
            String replicaSet,
            String address,
            @Nullable String zone,
            String role,
            @Nullable Long lagMillis,
            String host,
            @Nullable Long bufferPoolBytes,
            @Nullable Double hitRate,
            @Nullable Double daysToMinHitRate,
            @Nullable Double readMillis,
            @Nullable Double writeMillis,
            @Nullable Long windowSeconds) {}

    /**
     * One resharding job.
     *
     * @param what such as "split s1"
     * @param progress of its phase, from 0 to 1
     * @param note says so if it has stopped
     */
    public record JobLine(
            String name,
            String what,
            String phase,
            boolean finished,
            @Nullable Double progress,
            @Nullable String note) {}

    /**
     * One job that the budget calls for.
     *
     * @param action split, move or merge
     * @param to the replica set of each new shard, in the order of their ranges
     * @param what all that in a few words
     */
    public record StepLine(String action, List<String> shards, List<String> to, String what, String reason) {}

    /** {@code kind} is one of a few fixed words, and {@code subject} names a shard, a replica set or a host. */
    public record NoticeLine(String kind, String subject, String text) {}
}
