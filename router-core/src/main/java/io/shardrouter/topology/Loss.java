package io.shardrouter.topology;

/** A set's writable server lacks acknowledged writes. Some of {@code missing} may be the routers' own, and more may follow them. */
public record Loss(Member server, GtidSet missing) {}
