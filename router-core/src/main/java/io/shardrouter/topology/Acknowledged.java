package io.shardrouter.topology;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The commits of this router on one replica set. It only rises, in whatever order they are reported. */
final class Acknowledged {
    /** Other routers' commits leave gaps. With more, the next sample stands for them all. */
    private static final int MOST_INTERVALS = 32;

    /** One entry for each server that has been primary. */
    private final Map<String, AtomicLong> highest = new ConcurrentHashMap<>();

    private final AtomicLong unnumberedAt = new AtomicLong();

    /** A group's commits that the newest sample may lack. */
    private final AtomicReference<GtidSet> ofGroup = new AtomicReference<>(GtidSet.EMPTY);

    private volatile boolean numbersJump;

    /**
     * @param gtid null for a commit whose GTID, or whose very outcome, is unknown
     * @param byGroup a group takes its numbers from blocks in any order, so that a number says nothing of the lower ones
     */
    void add(@Nullable String gtid, boolean byGroup) {
        int colon = gtid == null ? -1 : gtid.lastIndexOf(':');
        if (gtid == null || colon < 0 || gtid.indexOf('-', colon) >= 0 || gtid.indexOf(',') >= 0) {
            unnumberedAt.accumulateAndGet(Ticks.now(), Math::max);
            return;
        }
        String source = gtid.substring(0, colon);
        long number = Long.parseLong(gtid, colon + 1, gtid.length(), 10);
        if (byGroup) {
            numbersJump = true;
            GtidSet unsampled = ofGroup.updateAndGet(known -> known.with(source, number));
            if (unsampled.intervalCount() > MOST_INTERVALS) {
                unnumberedAt.accumulateAndGet(Ticks.now(), Math::max);
                ofGroup.updateAndGet(known -> known.minus(unsampled));
            }
        }
        highest.computeIfAbsent(source, key -> new AtomicLong()).accumulateAndGet(number, Math::max);
    }

    /** A position that holds them all, or null if only a newer sample of the primary can tell. */
    @Nullable
    GtidSet position(PrimaryHistory.Sample newest) {
        GtidSet unsampled = ofGroup.updateAndGet(known -> known.minus(newest.executed()));
        if (newest.at() < unnumberedAt.get()) {
            return null;
        } else if (numbersJump) {
            return newest.executed().union(unsampled);
        }
        GtidSet position = newest.executed();
        for (Map.Entry<String, AtomicLong> entry : highest.entrySet()) {
            position = position.extendedTo(entry.getKey(), entry.getValue().get());
        }
        return position;
    }

    boolean heldBy(GtidSet executed) {
        return highest.entrySet().stream().allMatch(entry -> {
            long number = entry.getValue().get();
            return executed.contains(entry.getKey(), number, number);
        });
    }
}
