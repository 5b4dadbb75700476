package io.shardrouter.workflow.promotion;

/** What a switchover or a promotion has just done. Run again, either goes on from any of these. */
public enum Step {
    /** Routers hold transactions back, and none is open on the old primary. */
    DRAINED,
    OLD_PRIMARY_READ_ONLY,
    /** No replica acknowledges anything for the old primary any more. */
    REPLICAS_DETACHED,
    /** From here on there is no way back. */
    TERM_BEGUN,
    REPLICAS_REPOINTED,
    SOURCE_FORGOTTEN,
    WRITABLE
}
