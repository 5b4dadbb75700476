package io.shardrouter.workflow.importing;

import io.shardrouter.job.JobListener;

/** Hears how an import goes, on any thread. It must not block. */
public interface ImportListener extends JobListener {
    /** The points between which an import, or its undo, can be interrupted with different results. */
    enum Step {
        STAGED,
        /** All rows are copied and verified. It is reached once in each run. */
        FOLLOWING,
        FENCED,
        COMMITTED,
        MOVED
    }

    @Override
    default void verified() {
        reached(Step.FOLLOWING);
    }

    default void reached(Step step) {}

    /** A sentence about what will be different afterwards. */
    default void note(String sentence) {}
}
