package io.shardrouter.replica;

import io.shardrouter.config.Server;
import java.util.concurrent.atomic.AtomicInteger;

/** What this router knows of one server. Its {@link ReplicaSetState} writes it under a lock; anyone may read. */
public final class Member {
    private final Server server;
    private final AtomicInteger readsInFlight = new AtomicInteger();

    volatile boolean healthy;
    volatile boolean writable;
    volatile boolean replicationStopped;
    volatile GtidSet executed = GtidSet.EMPTY;
    volatile String problem = "it has not answered yet";
    /** When the last probe that has ended began. */
    volatile long probedAt;

    volatile long answeredAt;
    /** It has everything that anyone had committed by then. */
    volatile long freshAsOf;
    /** It has everything that this router had acknowledged by then. */
    volatile long hasOurWritesUntil;

    volatile long roundTripNanos;
    /** A moving average of the reads in flight. */
    volatile double load;

    Member(Server server) {
        this.server = server;
    }

    public Server server() {
        return server;
    }

    public boolean isHealthy() {
        return healthy;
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
}
