package io.shardrouter.operate.decide;

import io.shardrouter.config.Settings.Budget;

/**
 * The budget in bytes, and the shares of it at which the planner acts. The gaps between the shares keep it from undoing
 * its own work: what it splits is too large to merge, and a replica set that it fills is too empty to relieve.
 *
 * @param restoreSpeed in bytes a second, as a restore has last measured it; with 0, {@code budget.network} counts
 */
public record Thresholds(Budget budget, long restoreSpeed) {
    /** From here on a shard is split, and a replica set relieved. */
    static final double ACT = 0.8;
    /** How full a replica set may be made, and to where one is relieved. */
    static final double SETTLE = 0.7;
    /** How large the parts of a split may be. */
    static final double PART = 0.6;
    /** Below this no forecast is reason to act, and no shard is split to make room. */
    static final double EARLIEST = 0.4;
    /** How large a merged shard may be. */
    static final double MERGED = 0.3;

    /** A cautious guess at how fast a job copies and verifies beside other traffic, in bytes per second. */
    private static final double JOB_SPEED = 10 << 20;

    private static final double DAY_SECONDS = 86_400;

    public long shardBytes() {
        return budget.maxSize();
    }

    /** What is restored in the time allowed. */
    public long serverBytes() {
        return Math.max(1, (long) (bytesPerSecond() * budget.restoreWithin().toMillis() / 1000));
    }

    /** A shard must also fit on a server. */
    long tightest() {
        return Math.min(shardBytes(), serverBytes());
    }

    public long restoreSeconds(long bytes) {
        return (long) Math.ceil(bytes / bytesPerSecond());
    }

    /** How long a job over so many bytes is taken to run. */
    double jobDays(long bytes) {
        return bytes / Math.min(JOB_SPEED, bytesPerSecond() / 2) / DAY_SECONDS;
    }

    private double bytesPerSecond() {
        return restoreSpeed > 0 ? (double) restoreSpeed : budget.network() / 8.0;
    }
}
