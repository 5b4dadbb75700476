package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.Capacity;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What this router knows of one server. Its {@link ReplicaSetState} writes it under a lock; anyone may read. */
public final class Member {
    private static final Duration SILENCE = Duration.ofMillis(200);
    /** Of one probe. */
    private static final int MOST_TRIPS = 7;

    private static final double LOAD_SMOOTHING = 0.1;

    private final Server server;
    private final Capacity capacity;
    private final AtomicInteger readsInFlight = new AtomicInteger();

    volatile boolean healthy;
    volatile boolean writable;
    volatile boolean replicationStopped;
    volatile boolean replicating;
    volatile ReplicationReader.Inflow inflow = ReplicationReader.Inflow.NONE;

    /** When somebody last waited for what it has received. */
    volatile long inflowWantedAt;

    /** It was away, and has not yet received what it missed. */
    volatile boolean catchingUp;

    /** Whether it was so without loss, when it was last writable. */
    volatile boolean semiSynchronous;

    volatile String uuid = "";

    /** What it lacks of the writes that were acknowledged before its last probe. */
    volatile GtidSet missing = GtidSet.EMPTY;

    /** What its {@link AcknowledgedTable} holds. */
    volatile Map<AcknowledgedTable.Series, Long> noted = new ConcurrentHashMap<>();

    /** When the last reading of that began. */
    volatile long testifiedAt;

    volatile Hold hold = Hold.NONE;
    volatile long term;
    /** Since when another server has been known to be in a higher term, or 0. */
    volatile long outdatedSince;

    volatile @Nullable GroupStanding group;
    /** Why it has no part in its group's work, if so. */
    volatile @Nullable String groupTrouble;

    volatile GtidSet executed = GtidSet.EMPTY;
    volatile String problem = "it has not answered yet";
    /** When the last probe that has ended began. */
    volatile long probedAt;

    /** When the probe that is under way began, or 0. */
    volatile long askedAt;

    volatile long answeredAt;
    /** It has everything that anyone had committed by then. */
    volatile long freshAsOf;
    /** It has everything that this router had acknowledged by then. */
    volatile long hasOurWritesUntil;

    volatile long roundTripNanos;

    /** 0 until it has answered. */
    volatile long serverId;
    /** A moving average of the reads in flight. */
    volatile double load;

    Member(Server server, Settings.Pool pool) {
        this.server = server;
        this.capacity = new Capacity(server, pool);
    }

    public Server server() {
        return server;
    }

    public Capacity capacity() {
        return capacity;
    }

    public boolean isHealthy() {
        return healthy;
    }

    /** Whether it is down, or a probe has gone unanswered for a moment. It may only be slow. */
    public boolean isSilent() {
        long since = askedAt;
        return !healthy || (since != 0 && Ticks.now() - since > SILENCE.toNanos() + MOST_TRIPS * roundTripNanos);
    }

    /** A second writable server may hold rows that the primary never will. */
    boolean isUsableReplica(long maxLagNanos) {
        return healthy
                && !writable
                && !replicationStopped
                && outdatedSince == 0
                && freshAsOf >= Math.max(1, Ticks.now() - maxLagNanos);
    }

    /** Its state as the end of a sentence, for a set that has no primary. */
    String condition() {
        GroupStanding standing = group;
        if (!healthy) {
            return "failed (" + problem + ")";
        } else if (standing != null) {
            return Objects.requireNonNullElse(groupTrouble, standing.role());
        }
        return isDeposed() ? "is deposed" : writable ? "is being checked for lost writes" : "is read-only";
    }

    /** As last probed. */
    public GtidSet executed() {
        return executed;
    }

    /** Whether it answers, but has not heard of the last promotion. */
    public boolean isOutdated() {
        return healthy && outdatedSince != 0;
    }

    /** Whether it {@link #isOutdated}, and will stay so by itself. */
    public boolean isDeposed() {
        return isOutdated() && (writable || !replicating);
    }

    /** Whether it has everything that anyone had committed by this moment. */
    public boolean isFreshAsOf(long ticks) {
        return freshAsOf >= ticks;
    }

    public void readBegan() {
        readsInFlight.incrementAndGet();
    }

    public void readEnded() {
        readsInFlight.decrementAndGet();
    }

    int readsInFlight() {
        return readsInFlight.get();
    }

    boolean hasReceived(GtidSet transactions) {
        return executed.containsAll(transactions)
                || executed.union(inflow.received()).containsAll(transactions);
    }

    void answered(Probe probe) {
        executed = probe.executed();
        serverId = probe.serverId();
        uuid = probe.uuid();
        missing = probe.missing();
        writable = probe.writable();
        replicationStopped = probe.replication() == Probe.Replication.STOPPED;
        replicating = probe.replication() == Probe.Replication.RUNNING;
        term = Term.of(probe.executed()).number();
        roundTripNanos = probe.roundTripNanos();
        load = load * (1 - LOAD_SMOOTHING) + readsInFlight() * LOAD_SMOOTHING;
        hold = probe.hold();
        answeredAt = probe.startedAt();
        probedAt = probe.startedAt();
        healthy = true;
        group = probe.group();
    }

    /** The least of the last few probes'. */
    public long roundTripNanos() {
        return roundTripNanos;
    }
}
