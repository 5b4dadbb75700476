package io.shardrouter.topology;

import org.jspecify.annotations.Nullable;

/**
 * One answer of a server.
 *
 * @param startedAt before the question was sent, so that {@code executed} holds all that was committed by then
 */
record Probe(
        long startedAt,
        long roundTripNanos,
        boolean writable,
        Replication replication,
        GtidSet executed,
        long serverId,
        Hold hold,
        @Nullable GroupStanding group) {
    enum Replication {
        NONE,
        STOPPED,
        RUNNING
    }
}
