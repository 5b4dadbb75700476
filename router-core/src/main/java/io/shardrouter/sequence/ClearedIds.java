package io.shardrouter.sequence;

import io.shardrouter.catalog.Unsigned;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The ids of one table that no other router will generate, or is still writing: all up to a floor that the others have
 * acknowledged, and the ranges that this router has reserved or passed over. All are unsigned. Not thread-safe.
 */
final class ClearedIds {
    private static final int MOST_RANGES = 64;
    private static final Duration SUCCESSION = Duration.ofMinutes(1);
    private static final int WAITS_WITHOUT_MARGIN = 2;
    private static final int GROWTH = 4;
    /** Ids that lie further apart than this were not counted out, as with those that hold the time. */
    private static final long SPARSE = 1 << 20;

    private static final long WIDEST_MARGIN = 1L << 42;

    /** From the id before each range to its last. */
    private final TreeMap<Long, Long> own = new TreeMap<>(Long::compareUnsigned);

    private long floor;
    private long lastAwaited;
    /** The highest id that the floor has served. */
    private long reached;

    private long awaitedAt;
    private int waitsInSuccession;

    void addOwn(long after, long last) {
        if (!Unsigned.less(after, last)) {
            return;
        }
        Map.Entry<Long, Long> before = own.floorEntry(after);
        boolean adjoins = before != null && !Unsigned.less(before.getValue(), after);
        own.merge(before != null && adjoins ? before.getKey() : after, last, Unsigned::max);
        if (own.size() > MOST_RANGES) {
            own.pollFirstEntry();
        }
    }

    /** The highest of these ids that is not cleared, or 0. */
    long highestForeign(long[] ids) {
        long highest = 0;
        for (long id : ids) {
            if (!Unsigned.less(floor, id)) {
                reached = Unsigned.max(reached, id);
            } else if (Unsigned.less(highest, id) && startOfOwn(id) == id) {
                highest = id;
            }
        }
        return highest;
    }

    /** The id before the own range that holds this one; or the id itself if there is none. */
    long startOfOwn(long id) {
        Map.Entry<Long, Long> range = own.lowerEntry(id);
        return range != null && !Unsigned.less(range.getValue(), id) ? range.getKey() : id;
    }

    /**
     * The floor to ask for, when this id has to wait for the others. In a succession of waits it lies ahead, by a multiple of
     * the way that explicit ids have really come since the last. So ids are lost only in proportion to those that are used.
     * Where ids are dense or the type is narrow, it takes none that are not in another router's hands already.
     */
    long floorFor(long id, long max) {
        long now = System.nanoTime();
        waitsInSuccession = waitsInSuccession > 0 && now - awaitedAt < SUCCESSION.toNanos() ? waitsInSuccession + 1 : 1;
        long way = id - floor + (Unsigned.less(lastAwaited, reached) ? reached - lastAwaited : 0);
        awaitedAt = now;
        lastAwaited = id;
        if (waitsInSuccession <= WAITS_WITHOUT_MARGIN) {
            return id;
        }
        long margin = GROWTH * Unsigned.min(way, WIDEST_MARGIN / GROWTH);
        boolean plenty = margin > SPARSE && !Unsigned.less(max, Long.MAX_VALUE);
        long limit = plenty ? max - WIDEST_MARGIN : Objects.requireNonNullElse(own.ceilingKey(id), id);
        return Unsigned.less(id, limit) ? id + Unsigned.min(margin, limit - id) : id;
    }

    void raiseFloor(long acknowledged) {
        floor = Unsigned.max(floor, acknowledged);
    }
}
