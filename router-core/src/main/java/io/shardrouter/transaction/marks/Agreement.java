package io.shardrouter.transaction.marks;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.topology.Ticks;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** Judges whether snapshots agree, and keeps what this router has learnt from their marks. Thread-safe. */
public final class Agreement {
    /** For so long after a marked commit, more are expected. */
    private static final Duration LATELY = Duration.ofMinutes(1);

    /** In one second. */
    private static final int MANY = 16;

    private final AtomicLongArray changedAt = new AtomicLongArray(TableGroups.COUNT);
    /** When the last marked commits were seen, in a ring. */
    private final AtomicLongArray lastChanges = new AtomicLongArray(MANY);

    private final AtomicInteger changes = new AtomicInteger();
    private final Map<Integer, AtomicLongArray> lastDigests = new ConcurrentHashMap<>();

    /** What branches that are lost for good have left between two sets. */
    private final Map<Pair, Long> losses = new ConcurrentHashMap<>();

    private final @Nullable Counter agreed;
    private final @Nullable Counter disagreed;

    /** Two replica sets by their numbers, the lower first, and a group of tables. */
    record Pair(int low, int high, int group) {
        boolean has(int set) {
            return low == set || high == set;
        }
    }

    public Agreement(@Nullable MeterRegistry registry) {
        this.agreed = registry == null ? null : registry.counter("shardrouter.snapshots", "marks", "agree");
        this.disagreed = registry == null ? null : registry.counter("shardrouter.snapshots", "marks", "disagree");
        if (registry != null) {
            registry.gauge("shardrouter.snapshots.losses", losses, all -> (double) all.keySet().stream()
                    .map(pair -> List.of(pair.low, pair.high))
                    .distinct()
                    .count());
        }
    }

    /** Whether the snapshots hold the same of the transactions that wrote these groups. */
    public boolean holds(List<Marks> snapshots, TableGroups groups) {
        snapshots.forEach(this::notice);
        Map<Pair, Long> differences = differences(snapshots, groups);
        differences.keySet().forEach(pair -> changedAt.set(pair.group, Ticks.now()));
        Counter counter = differences.isEmpty() ? agreed : disagreed;
        if (counter != null && snapshots.size() > 1) {
            counter.increment();
        }
        return differences.isEmpty();
    }

    Map<Pair, Long> differences(List<Marks> snapshots, TableGroups groups) {
        Map<Pair, Long> found = new HashMap<>();
        for (int group = 0; group < TableGroups.COUNT; group++) {
            for (int i = 0; groups.has(group) && i < snapshots.size(); i++) {
                Marks one = snapshots.get(i);
                for (Marks other : snapshots.subList(0, i)) {
                    long difference = one.differenceFrom(other, group);
                    if (difference != 0) {
                        Pair pair = new Pair(Math.min(one.set, other.set), Math.max(one.set, other.set), group);
                        if (losses.getOrDefault(pair, 0L) != difference) {
                            found.put(pair, difference);
                        }
                    } else if (!losses.isEmpty()) {
                        // They have been mended, or the missing transactions have come.
                        losses.remove(new Pair(Math.min(one.set, other.set), Math.max(one.set, other.set), group));
                    }
                }
            }
        }
        return found;
    }

    /** No wait will end this difference, so snapshots that have no other are as whole as the rows are. */
    void lost(Pair pair, long difference) {
        losses.put(pair, difference);
    }

    Map<Pair, Long> losses() {
        return Map.copyOf(losses);
    }

    /** The next closing of the door finds those again that remain. */
    void forgetLosses() {
        losses.clear();
    }

    private void notice(Marks marks) {
        AtomicLongArray digests = lastDigests.computeIfAbsent(marks.set, set -> new AtomicLongArray(TableGroups.COUNT));
        int changed = 0;
        for (int group = 0; group < TableGroups.COUNT; group++) {
            if (marks.has(group) && digests.get(group) != marks.digest(group)) {
                digests.set(group, marks.digest(group));
                changed |= 1 << group;
            }
        }
        if (changed != 0) {
            stamped(new TableGroups(changed));
        }
    }

    /** After a marked commit. */
    public void stamped(TableGroups groups) {
        lastChanges.set(Math.floorMod(changes.getAndIncrement(), MANY), Ticks.now());
        for (int group = 0; group < TableGroups.COUNT; group++) {
            if (groups.has(group)) {
                changedAt.set(group, Ticks.now());
            }
        }
    }

    /** Whether marked commits have been seen lately, so that snapshots taken at different times may well disagree. */
    public boolean isUnlikely(TableGroups groups) {
        return hasChangedWithin(LATELY, groups);
    }

    /** Whether they come so often that snapshots taken at different times seldom agree. */
    public boolean isRare() {
        long oldest = lastChanges.get(Math.floorMod(changes.get(), MANY));
        return oldest != 0 && Ticks.now() - oldest < TimeUnit.SECONDS.toNanos(1);
    }

    boolean hasChangedWithin(Duration time, TableGroups groups) {
        for (int group = 0; group < TableGroups.COUNT; group++) {
            long changed = groups.has(group) ? changedAt.get(group) : 0;
            if (changed != 0 && Ticks.now() - changed < time.toNanos()) {
                return true;
            }
        }
        return false;
    }
}
