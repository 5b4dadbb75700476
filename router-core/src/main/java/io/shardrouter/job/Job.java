package io.shardrouter.job;

import io.shardrouter.schema.Shard;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A job as the catalog has it.
 *
 * @param command the words that start or resume it
 * @param reason why it was started, if no person asked for it
 * @param runner the process that is working on it; null if there is none
 * @param failure why its last runner stopped, if that could still say so
 * @param dropAt when its sources are due to be dropped; null before the swap, and once they are gone
 * @param tables those that it changes, if it is no job for whole shards
 * @param undoes the job that it takes back
 * @param undoUntil when its way back ends; null before it is done, and some time after that end
 */
public record Job(
        long id,
        Kind kind,
        String command,
        @Nullable String reason,
        Phase phase,
        List<Shard> sources,
        List<Shard> targets,
        @Nullable String runner,
        Progress progress,
        @Nullable String failure,
        Instant createdAt,
        @Nullable Instant endedAt,
        @Nullable Instant dropAt,
        List<String> tables,
        @Nullable Long undoes,
        @Nullable Instant undoUntil) {

    /** Stored by name. */
    public enum Kind {
        SPLIT,
        MERGE,
        MOVE,
        /** Copies one table to a new definition, or has changed it in place. */
        ALTER,
        /** Copies one table to a new placement. */
        PLACE,
        /** A statement that has kept its tables' rows. Like the next, it is recorded as done. */
        DROP,
        TRUNCATE,
        /** Brings dropped tables back. */
        RESTORE,
        /** Gives a truncated table its old rows, beside the newer ones. */
        REFILL,
        /** Has neither sources nor targets in the map, and excludes all other jobs. */
        IMPORT,
        /** An import reversed. It may follow for weeks, so nothing waits for it. */
        RETURN;

        public boolean copiesTable() {
            return this == ALTER || this == PLACE || this == RESTORE || this == REFILL;
        }

        public boolean keepsRows() {
            return this == DROP || this == TRUNCATE;
        }

        public boolean replacesShards() {
            return this == SPLIT || this == MERGE || this == MOVE;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Stored by name. A job without a runner stays in the phase in which it was left. */
    public enum Phase {
        PREPARING,
        COPYING,
        VERIFYING,
        FOLLOWING,
        CUTTING_OVER,
        DONE,
        /** It will never swap, but its targets may still exist. */
        CANCELLING,
        CANCELLED;

        public String words() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    /**
     * What a runner last reported.
     *
     * @param doneBytes of {@code totalBytes}, in the current phase
     * @param lag of the targets behind the sources
     * @param note why the job is slow or waits, if it does
     */
    public record Progress(
            long doneBytes,
            long totalBytes,
            long bytesPerSecond,
            Duration lag,
            @Nullable String note) {

        /** From 0 to 1. */
        public double fraction() {
            return totalBytes == 0 ? 0 : Math.min(1, (double) doneBytes / totalBytes);
        }
    }

    /** Whether it may still cut over. */
    public boolean isOpen() {
        return endedAt == null;
    }

    /** Of copying and verifying at the current speed; null in other phases, or without a speed. */
    public @Nullable Duration timeLeft() {
        if (runner == null || progress.bytesPerSecond() == 0 || (phase != Phase.COPYING && phase != Phase.VERIFYING)) {
            return null;
        }
        long passes = phase == Phase.COPYING ? 2 : 1;
        long left = Math.max(0, passes * progress.totalBytes() - progress.doneBytes());
        return Duration.ofSeconds(Math.round(Math.ceil((double) left / progress.bytesPerSecond())));
    }

    /** Such as {@code job 3 (split s1)}. */
    public String title() {
        return "job " + id + " (" + command + ")";
    }

    /** The command of the job that takes this one back. */
    public String undoCommand() {
        return "undo " + id;
    }

    /** Such as {@code s3 on one, s4 on two}. */
    public static String places(List<Shard> shards) {
        return shards.stream()
                .map(shard -> shard.name() + " on " + shard.replicaSet())
                .collect(Collectors.joining(", "));
    }

    Job with(Phase now, Progress latest) {
        return new Job(
                id, kind, command, reason, now, sources, targets, runner, latest, failure, createdAt, endedAt, dropAt,
                tables, undoes, undoUntil);
    }
}
