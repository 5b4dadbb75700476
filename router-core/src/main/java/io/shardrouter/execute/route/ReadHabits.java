package io.shardrouter.execute.route;

import java.time.Duration;
import java.util.Arrays;

/**
 * What statements of each shape have been like, which decides only how their snapshots are got. Shapes may share an entry,
 * and threads may overwrite each other's news.
 */
public final class ReadHabits {
    private static final int ENTRIES = 1 << 14;

    /** With all the shards of a server in turn. */
    private static final long QUICK = Duration.ofMillis(5).toNanos();

    /** What each shard may add to that. Spreading so little over further connections would cost more than it saves. */
    private static final long QUICK_LEG = Duration.ofNanos(500_000).toNanos();

    /** Links that share cores, and each take a snapshot, make so much of a quick read. */
    private static final long DOUBTFUL = Duration.ofMillis(500).toNanos();

    private static final int MOST_RUNS_BETWEEN_TRIALS = 1024;

    private static final long LONG = Duration.ofMillis(200).toNanos();

    /** One quick run outweighs so many that may only have met a busy server. */
    private static final int QUICK_CREDIT = 64;

    /** Among many commits, transactions that begin with an unknown read take all snapshots at once, until so many had no use for them; */
    private static final int FIRST_RUNS = 8;

    /** and so many after one that had. */
    private static final int RUNS_AFTER_USE = 2000;

    /** The credit of a quick shape, or else one of the negative values. */
    private final byte[] paces = new byte[ENTRIES];

    /** For a shape that may only seem slow, its runs on several links. One is tried after each power of two. */
    private final short[] runsInDoubt = new short[ENTRIES];

    private final short[] runsAheadLeft = new short[ENTRIES];
    private final boolean[] hasLedElsewhere = new boolean[ENTRIES];
    private final boolean[] missed = new boolean[ENTRIES];

    /** How long a read across shards tends to take. */
    public enum Pace {
        UNKNOWN,
        QUICK,
        MODERATE,
        LONG
    }

    private static final byte IS_MODERATE = -1;
    private static final byte IS_LONG = -2;

    /** One long run may only have loaded classes or met a pause, and must not make the next wait seconds for a replica. */
    private static final byte WAS_LONG_ONCE = -3;

    ReadHabits() {
        Arrays.fill(runsAheadLeft, (short) FIRST_RUNS);
    }

    private static int entry(int shape) {
        return (shape ^ shape >>> 16) & (ENTRIES - 1);
    }

    public Pace pace(int shape) {
        byte pace = shape == 0 ? IS_MODERATE : paces[entry(shape)];
        return pace > 0
                ? Pace.QUICK
                : pace == 0 || pace == WAS_LONG_ONCE ? Pace.UNKNOWN : pace == IS_LONG ? Pace.LONG : Pace.MODERATE;
    }

    /** The time is without the network's. {@code links} and {@code legs} are the most that it had for one server. */
    public void ran(int shape, long nanos, int links, int legs) {
        byte old = paces[entry(shape)];
        byte slow = old == IS_LONG || old == WAS_LONG_ONCE ? IS_LONG : WAS_LONG_ONCE;
        boolean quick = nanos * links <= QUICK + QUICK_LEG * legs;
        int doubts = runsInDoubt[entry(shape)];
        if (quick ? doubts != 0 : (links > 2 && nanos * links <= DOUBTFUL) || isDueForOneLink(shape)) {
            runsInDoubt[entry(shape)] = (short)
                    (quick ? 0 : doubts < 2 * MOST_RUNS_BETWEEN_TRIALS ? doubts + 1 : MOST_RUNS_BETWEEN_TRIALS + 1);
        }
        int now = nanos >= LONG ? slow : quick ? QUICK_CREDIT : old > 1 ? old - 1 : IS_MODERATE;
        if (now != old) {
            paces[entry(shape)] = (byte) now;
        }
    }

    /** Whether its next run should try one link to each server, which alone shows how much work it is. */
    public boolean isDueForOneLink(int shape) {
        int doubts = runsInDoubt[entry(shape)];
        return shape != 0 && doubts > 1 && Integer.bitCount(doubts) == 1;
    }

    /** Whether the last lookup of one row with this shape found none. */
    public boolean missed(int shape) {
        return missed[entry(shape)];
    }

    public void missed(int shape, boolean did) {
        if (missed[entry(shape)] != did) {
            missed[entry(shape)] = did;
        }
    }

    /** Whether a transaction that first reads with this shape may well go on to another replica set. */
    public boolean mayLeadElsewhere(int shape) {
        return runsAheadLeft[entry(shape)] > 0;
    }

    public boolean hasLedElsewhere(int shape) {
        return hasLedElsewhere[entry(shape)];
    }

    public void tookSnapshotsAhead(int shape) {
        runsAheadLeft[entry(shape)] = (short) Math.max(0, runsAheadLeft[entry(shape)] - 1);
    }

    public void ledElsewhere(int shape) {
        runsAheadLeft[entry(shape)] = RUNS_AFTER_USE;
        hasLedElsewhere[entry(shape)] = true;
    }
}
