package io.shardrouter.topology;

import io.shardrouter.sql.Quote;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Named locks on a set's primary, by which routers tell each other which replicas they read, and which of these are too
 * far behind to be waited for. With them a client reads its own write through any router.
 *
 * <ul>
 *   <li>A router that wants to read a replica holds one of its two reader's locks, or sees both held. So each router can
 *       tell whether there is another such reader, and then acknowledges a write only once that replica has it.
 *   <li>A writer that would wait too long holds the replica's bar, and no router reads there.
 *   <li>What a router has seen on the board holds for a {@link #LEASE}, and whoever changes the board outlasts that.
 * </ul>
 *
 * Replicas whose server ids fall in one lane share their locks. Lanes, names and the lease are a protocol between routers.
 */
final class ReaderBoard {
    static final long LEASE = Duration.ofMillis(500).toNanos();
    static final int LANES = 16;

    private static final String SQL = """
            SELECT
              BIT_OR((IFNULL(IS_USED_LOCK(a), me) <> me OR IFNULL(IS_USED_LOCK(b), me) <> me) << lane),
              BIT_OR(IF(%1$s >> lane & 1,
                IS_USED_LOCK(a) <=> me OR IS_USED_LOCK(b) <=> me OR GET_LOCK(a, 0) OR GET_LOCK(b, 0),
                RELEASE_LOCK(a) <=> RELEASE_LOCK(b))),
              BIT_OR(IF(%2$s >> lane & 1, IS_USED_LOCK(bar) <=> me OR GET_LOCK(bar, 0) OR TRUE,
                NOT RELEASE_LOCK(bar) <=> 1 AND NOT IS_FREE_LOCK(bar)) << lane)
            FROM (SELECT lane, CONNECTION_ID() me, CONCAT(%3$s, lane, 'a') a, CONCAT(%3$s, lane, 'b') b, CONCAT(%3$s, lane, 'x') bar
              FROM (VALUES %4$s) lanes (lane)) locks""";

    private static final String ALL_LANES =
            IntStream.range(0, LANES).mapToObj(lane -> "ROW(" + lane + ")").collect(Collectors.joining(", "));

    private volatile String lockPrefix;
    private volatile Sight sight =
            new Sight(null, 0, Collections.nCopies(LANES, new Lane(false, 0, 0, Long.MAX_VALUE)));

    /** {@code askedAt} begins the lease. */
    private record Sight(@Nullable Member primary, long askedAt, List<Lane> lanes, boolean anyAwaited) {
        Sight(@Nullable Member primary, long askedAt, List<Lane> lanes) {
            this(primary, askedAt, lanes, lanes.stream().anyMatch(Lane::awaited));
        }
    }

    /**
     * @param awaited whether another router may be reading there
     * @param unreadSince since when no other reader has shown; 0 while one does
     * @param barredSince 0 while it has no bar
     * @param floor it may lack writes that were acknowledged before this moment; the latest if we do not read there
     */
    private record Lane(boolean awaited, long unreadSince, long barredSince, long floor) {}

    ReaderBoard(String lockPrefix) {
        this.lockPrefix = Quote.text(lockPrefix);
    }

    /** Only before this router holds any lock on the board. */
    void moveTo(String otherPrefix) {
        lockPrefix = Quote.text(otherPrefix);
    }

    static int laneOf(Member replica) {
        return (int) (replica.serverId % LANES);
    }

    /** On the connection of the primary's monitor. The arguments have a bit for each lane. */
    void consult(Member primary, Statement statement, int reading, int barring) throws SQLException {
        long askedAt = Ticks.now();
        try (ResultSet row = statement.executeQuery(SQL.formatted(reading, barring, lockPrefix, ALL_LANES))) {
            row.next();
            saw(primary, askedAt, reading, row.getInt(1), row.getInt(3));
        }
    }

    private synchronized void saw(Member primary, long askedAt, int reading, int readByOthers, int barred) {
        long now = Ticks.now();
        Sight last = sight;
        boolean unbroken = last.primary == primary && now - last.askedAt < LEASE;
        List<Lane> lanes = new ArrayList<>(LANES);
        for (int i = 0; i < LANES; i++) {
            Lane old = last.lanes.get(i);
            // A reader that has lost its lock, or is taking over another's, shows again within a lease.
            long unreadSince = has(readByOthers, i) ? 0 : old.unreadSince == 0 ? now : old.unreadSince;
            boolean awaited = unreadSince == 0 || (old.awaited && askedAt - unreadSince < LEASE);
            long barredSince = !has(barred, i) ? 0 : old.barredSince == 0 || !unbroken ? now : old.barredSince;
            boolean trusted = unbroken && old.floor != Long.MAX_VALUE && old.barredSince == 0;
            long floor = !has(reading, i) ? Long.MAX_VALUE : trusted ? old.floor : now + LEASE;
            lanes.add(new Lane(awaited, unreadSince, barredSince, floor));
        }
        sight = new Sight(primary, askedAt, lanes);
    }

    static boolean has(int lanes, int lane) {
        return (lanes >> lane & 1) != 0;
    }

    boolean isCurrent() {
        return Ticks.now() - sight.askedAt < LEASE && sight.primary != null;
    }

    /** Whether another router was reading a replica, when the board was last seen. */
    boolean hasOtherReaders() {
        return sight.anyAwaited;
    }

    boolean isReadByOthers(int lane) {
        return sight.lanes.get(lane).awaited;
    }

    /** Whether all readers know of the lane's bar. Only while the board {@link #isCurrent}. */
    boolean isGivenUp(int lane) {
        long since = sight.lanes.get(lane).barredSince;
        return since != 0 && Ticks.now() - since >= LEASE;
    }

    boolean isBarred(Member replica) {
        return sight.lanes.get(laneOf(replica)).barredSince != 0;
    }

    /** Whether the replica has every write that another router has acknowledged. */
    boolean vouchesFor(Member replica) {
        Sight last = sight;
        Lane lane = last.lanes.get(laneOf(replica));
        return Ticks.now() - last.askedAt < LEASE && lane.barredSince == 0 && replica.freshAsOf >= lane.floor;
    }
}
