package io.shardrouter.topology;

import io.shardrouter.sql.LockNames;

/**
 * How far a switchover holds back the transactions of a replica set. Its runner takes a named lock on the primary for each
 * stage. Each router's monitor answers in a user variable, which the runner reads in {@code performance_schema}. Neither
 * needs the catalog, whose own primary may be the one to change, and both hold for all databases on the set.
 */
public enum Hold {
    NONE,
    /** No transaction begins, on any set: one that waited at this set could keep others from ending. */
    DRAINING,
    /** Nor does any join this set. */
    SEALED;

    /** Has the name of the stage that a router obeys. */
    public static final String VARIABLE = "shard_router_hold";

    /** Gives the name of the stage. */
    static final String SQL = "IF(IS_FREE_LOCK('%s'), 'NONE', IF(IS_FREE_LOCK('%s'), 'DRAINING', 'SEALED'))"
            .formatted(DRAINING.lock(), SEALED.lock());

    public String lock() {
        return LockNames.OWN + "switchover:" + name();
    }
}
