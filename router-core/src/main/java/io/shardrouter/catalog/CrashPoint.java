package io.shardrouter.catalog;

import java.util.function.Consumer;

/** The steps of a start or a schema change after which tests let a router die. */
public enum CrashPoint {
    CATALOG_CREATED,
    SHARDS_RECORDED,
    SHARD_CREATED,
    TABLE_COPIED,
    COLUMNS_ADDED,
    OLD_ROUTERS_TOLD,
    CHANGE_TRIED,
    CHANGE_RECORDED,
    /** About to run on one shard or on home. */
    STEP_BEGUN,
    /** MySQL has run it, but the catalog does not know yet. */
    STEP_APPLIED,
    STEP_RECORDED,
    SHARDS_CHANGED,
    HOME_CHANGED,
    UNDO_RECORDED,
    STEP_UNDONE,
    /** The hidden tables are on the shards, but the catalog does not know yet. */
    INDEX_CREATED,
    /** The catalog has a global index's next state, and the routers may not. */
    INDEX_STATE_RECORDED,
    /** A fill or a check of rows has saved a checkpoint. */
    CHUNK_RECORDED;

    /** What production does at each point. */
    public static final Consumer<CrashPoint> SURVIVE = point -> {};
}
