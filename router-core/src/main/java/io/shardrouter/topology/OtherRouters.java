package io.shardrouter.topology;

import io.shardrouter.config.Settings;
import io.shardrouter.sql.LockNames;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This router's part on one replica set's {@link ReaderBoard}: it says which replicas it reads, and holds its own commits
 * back until the replicas that others read have them. Thread-safe.
 */
public final class OtherRouters {
    /** A replica is barred when one commit has waited so long for it, beyond the round trips; */
    private static final long LONGEST_WAIT = Duration.ofMillis(100).toNanos();

    /** or when commits have waited so long on average. */
    private static final long USUAL_WAIT = Duration.ofMillis(15).toNanos();

    private static final double SMOOTHING = 0.05;

    /** A bar stands at least this long, and twice as long each time that it is soon needed again. */
    private static final long SHORTEST_BAR = Duration.ofSeconds(2).toNanos();

    private static final long LONGEST_BAR = Duration.ofSeconds(32).toNanos();
    private static final long KEEPING_UP = Duration.ofMillis(300).toNanos();

    private final ReplicaSetState set;
    private final ReaderBoard board;
    private final long maxLag;
    private final @Nullable String zone;
    private volatile boolean readsReplicas;

    // Guarded by this.
    private int barring;
    private double averageWait;
    private final long[] barUntil = new long[ReaderBoard.LANES];
    private final long[] barLength = new long[ReaderBoard.LANES];

    OtherRouters(ReplicaSetState set, Settings settings) {
        this.set = set;
        this.board = new ReaderBoard(boardOf(settings.database()));
        this.maxLag = settings.reads().maxLag().toNanos();
        this.zone = settings.zone();
    }

    private static String boardOf(String database) {
        return LockNames.ofDatabase(database, "reads:");
    }

    void joinBoardOf(String database) {
        board.moveTo(boardOf(database));
        set.probeSoon();
    }

    /** From now on, the other routers' commits wait for the replicas that this one may read. */
    public void announceReads() {
        if (!readsReplicas) {
            readsReplicas = true;
            set.probeSoon();
        }
    }

    /** Whether the replica has all that other routers have acknowledged. Without a primary, as far as is known. */
    boolean haveReached(Member replica) {
        announceReads();
        return set.leader() == null ? !board.isBarred(replica) : board.vouchesFor(replica);
    }

    void consult(Member primary, Statement statement) throws SQLException {
        List<Member> usable = set.members().stream()
                .filter(member -> member == primary || member.isUsableReplica(maxLag))
                .toList();
        int reading = 0;
        for (Member member : usable) {
            // Nobody is to wait for a far standby.
            if (readsReplicas
                    && member != primary
                    && Nearness.best(usable, zone, primary, member).contains(member)) {
                reading |= 1 << ReaderBoard.laneOf(member);
            }
        }
        board.consult(primary, statement, reading, barsToKeep(primary));
    }

    private synchronized int barsToKeep(Member primary) {
        long now = Ticks.now();
        for (int lane = 0; lane < ReaderBoard.LANES; lane++) {
            if (ReaderBoard.has(barring, lane)
                    && now > barUntil[lane]
                    && (!board.isReadByOthers(lane) || all(lane, primary, it -> now - it.freshAsOf < KEEPING_UP))) {
                barring &= ~(1 << lane);
                barUntil[lane] = now;
            }
        }
        return barring;
    }

    /** False also if this router knows no replica in the lane. */
    private boolean all(int lane, @Nullable Member primary, Predicate<Member> test) {
        boolean any = false;
        for (Member member : set.members()) {
            if (member != primary && member.serverId != 0 && ReaderBoard.laneOf(member) == lane) {
                if (!test.test(member)) {
                    return false;
                }
                any = true;
            }
        }
        return any;
    }

    /** Whether a commit that has just happened must {@link #awaitSight}. Never blocks. */
    public boolean mayMissCommits() {
        if (!board.isCurrent()) {
            return set.members().size() > 1 || board.hasOtherReaders();
        }
        return board.hasOtherReaders() && lanesWithout(null) != 0;
    }

    /** For how long other routers may go on reading this set's replicas, once its primary has gone. */
    public Duration lingering() {
        return board.hasOtherReaders() ? Duration.ofNanos(maxLag) : Duration.ZERO;
    }

    /** Waits until no router can read a replica that lacks the commit. Without a GTID, any commit of this router. */
    public void awaitSight(Member primary, @Nullable String gtid) {
        if (!mayMissCommits()) {
            return;
        }
        long start = Ticks.now();
        try {
            GtidSet commit = gtid == null ? set.position() : GtidSet.parse(gtid);
            int awaited = lanesWithout(commit);
            // Without a primary no bar takes effect, but by then no router reads a replica that lacks the commit.
            long untilBarred = LONGEST_WAIT + roundTrips() + 2 * ReaderBoard.LEASE;
            set.awaitProbes(() -> isInSight(commit, primary, start), Duration.ofNanos(Math.max(maxLag, untilBarred)));
            waited(Ticks.now() - start, awaited);
        } catch (SQLException noPrimary) {
            // The commit has happened, and its client must be told so.
        }
    }

    private synchronized void waited(long nanos, int lanes) {
        averageWait += SMOOTHING * (nanos - averageWait);
        if (averageWait > USUAL_WAIT + roundTrips()) {
            averageWait = 0;
            bar(lanes);
        }
    }

    private boolean isInSight(GtidSet commit, Member primary, long start) {
        int lacking = lanesWithout(commit);
        boolean current = board.isCurrent();
        if (current ? lacking == 0 : !board.hasOtherReaders() && Ticks.now() - start > ReaderBoard.LEASE) {
            return true;
        }
        if (Ticks.now() - start > LONGEST_WAIT + roundTrips()) {
            bar(lacking);
        }
        if (!current) {
            set.probeSoon(primary);
        }
        boolean everywhere = set.members().size() > 1;
        for (Member member : set.members()) {
            if (member != primary && !member.executed.containsAll(commit)) {
                everywhere = false;
                if (ReaderBoard.has(lacking, ReaderBoard.laneOf(member))) {
                    set.probeWhenItHas(member, commit);
                }
            }
        }
        return everywhere && lacking == 0;
    }

    /** A bit for each lane that others may read although it lacks the commit; for null, that they may read at all. */
    private int lanesWithout(@Nullable GtidSet commit) {
        int lanes = 0;
        for (int lane = 0; lane < ReaderBoard.LANES; lane++) {
            if (board.isReadByOthers(lane)
                    && !board.isGivenUp(lane)
                    && (commit == null || !all(lane, set.primary(), it -> it.executed.containsAll(commit)))) {
                lanes |= 1 << lane;
            }
        }
        return lanes;
    }

    /** Those of replication and of a probe. */
    private long roundTrips() {
        return 3
                * set.members().stream()
                        .filter(member -> member == set.primary() || board.isReadByOthers(ReaderBoard.laneOf(member)))
                        .mapToLong(member -> member.roundTripNanos)
                        .max()
                        .orElse(0);
    }

    private synchronized void bar(int lanes) {
        long now = Ticks.now();
        for (int lane = 0; lane < ReaderBoard.LANES; lane++) {
            if (ReaderBoard.has(lanes & ~barring, lane)) {
                boolean again = barLength[lane] != 0 && now - barUntil[lane] < 2 * SHORTEST_BAR;
                barLength[lane] = again ? Math.min(LONGEST_BAR, 2 * barLength[lane]) : SHORTEST_BAR;
                barUntil[lane] = now + barLength[lane];
                barring |= 1 << lane;
                set.probeSoon();
            }
        }
    }
}
