package io.shardrouter.topology;

import org.jspecify.annotations.Nullable;

/**
 * One answer of a server.
 *
 * @param startedAt before the question was sent, so that {@code executed} holds all that was committed by then
 * @param missing the writes that were acknowledged by then, and that {@code executed} lacks
 */
record Probe(
        long startedAt,
        long roundTripNanos,
        boolean writable,
        Replication replication,
        GtidSet executed,
        long serverId,
        String uuid,
        GtidSet missing,
        Hold hold,
        @Nullable GroupStanding group) {
    enum Replication {
        NONE,
        STOPPED,
        RUNNING
    }
}
