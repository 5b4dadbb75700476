package io.shardrouter.topology;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * How far the acknowledged writes of one replica set reach: this router's own, which its reads must see, and the
 * <em>promises</em> of all routers, which any primary must keep. Both only rise within an era, in whatever order they are
 * reported. Thread-safe.
 */
final class Acknowledged {
    /** Other routers' commits leave gaps. With more, the next sample stands for them all. */
    private static final int MOST_INTERVALS = 32;

    /** One entry for each server that has been primary. */
    private final Map<String, Numbers> sources = new ConcurrentHashMap<>();

    private final AtomicLong unnumberedAt = new AtomicLong();

    /** A group's commits that the newest sample may lack. */
    private final AtomicReference<GtidSet> ofGroup = new AtomicReference<>(GtidSet.EMPTY);

    private volatile boolean numbersJump;

    // Guarded by this.
    private long era;
    private long sampledAt;

    private static final class Numbers {
        final AtomicLong ours = new AtomicLong();
        final AtomicLong promised = new AtomicLong();

        /** When the first server was told of {@link #noted}, in seconds. Others may be told long after. */
        volatile double notedAt;

        /** The highest number in any server's notes. */
        long noted;
    }

    /** The last transaction of each source that a client was told of. */
    record Promises(long era, Map<String, Long> numbers) {
        GtidSet missingFrom(GtidSet executed) {
            GtidSet due = executed;
            for (Map.Entry<String, Long> last : numbers.entrySet()) {
                due = due.extendedTo(last.getKey(), last.getValue());
            }
            return due.minus(executed);
        }
    }

    /**
     * @param gtid null for a commit whose GTID, or whose very outcome, is unknown
     * @param byGroup a group takes its numbers from blocks in any order, so that a number says nothing of the lower ones
     * @param promised false if recovery would commit it again on a server that lacks it
     */
    void add(@Nullable String gtid, boolean byGroup, boolean promised) {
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
        Numbers numbers = of(source);
        numbers.ours.accumulateAndGet(number, Math::max);
        if (promised) {
            numbers.promised.accumulateAndGet(number, Math::max);
        }
    }

    private Numbers of(String source) {
        return sources.computeIfAbsent(source, it -> new Numbers());
    }

    void promise(String source, long number) {
        of(source).promised.accumulateAndGet(number, Math::max);
    }

    /** A sample of the primary stands for the commits before it whose GTIDs are unknown. */
    synchronized void sampled(String source, long at, GtidSet executed) {
        if (unnumberedAt.get() > sampledAt) {
            promise(source, executed.last(source));
        }
        sampledAt = at;
    }

    synchronized void hear(List<AcknowledgedTable.Note> notes) {
        long newest =
                notes.stream().mapToLong(note -> note.series().era()).max().orElse(0);
        if (newest > era) {
            era = newest;
            boolean wrote = sources.values().stream().anyMatch(numbers -> numbers.ours.get() > 0);
            sources.clear();
            ofGroup.set(GtidSet.EMPTY);
            if (wrote) {
                unnumberedAt.accumulateAndGet(Ticks.now(), Math::max);
            }
        }
        for (AcknowledgedTable.Note note : notes) {
            if (note.series().era() == era && note.number() > 0) {
                promise(note.series().source(), note.number());
                Numbers numbers = of(note.series().source());
                if (note.number() > numbers.noted
                        || (note.number() == numbers.noted && note.notedAt() < numbers.notedAt)) {
                    numbers.noted = note.number();
                    numbers.notedAt = note.notedAt();
                }
            }
        }
    }

    synchronized Promises promises() {
        Map<String, Long> numbers = new TreeMap<>();
        sources.forEach((source, known) -> {
            if (known.promised.get() > 0) {
                numbers.put(source, known.promised.get());
            }
        });
        return new Promises(era, numbers);
    }

    /** A new primary has kept all promises. What else it lacks of an old one's will never come. */
    void continueOn(String primary, GtidSet executed) {
        sources.forEach((source, numbers) -> {
            if (!source.equals(primary)) {
                numbers.ours.accumulateAndGet(executed.last(source), Math::min);
            }
        });
    }

    /** The source that was the last to take writes before this one, with the time in seconds. */
    Optional<Map.Entry<String, Double>> before(String primary) {
        return sources.entrySet().stream()
                .filter(entry -> !entry.getKey().equals(primary) && entry.getValue().notedAt > 0)
                .map(entry -> Map.entry(entry.getKey(), entry.getValue().notedAt))
                .max(Map.Entry.comparingByValue());
    }

    /** A position that holds all of this router's, or null if only a newer sample of the primary can tell. */
    @Nullable
    GtidSet position(PrimaryHistory.Sample newest) {
        GtidSet unsampled = ofGroup.updateAndGet(known -> known.minus(newest.executed()));
        if (newest.at() < unnumberedAt.get()) {
            return null;
        } else if (numbersJump) {
            return newest.executed().union(unsampled);
        }
        GtidSet position = newest.executed();
        for (Map.Entry<String, Numbers> entry : sources.entrySet()) {
            long ours = entry.getValue().ours.get();
            position = ours == 0 ? position : position.extendedTo(entry.getKey(), ours);
        }
        return position;
    }
}
