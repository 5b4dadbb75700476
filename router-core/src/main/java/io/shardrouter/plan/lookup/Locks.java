package io.shardrouter.plan.lookup;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.lock.LockingBlock;
import io.shardrouter.sql.ast.Write;
import org.jspecify.annotations.Nullable;

/** How a statement locks the rows of one source. */
public enum Locks {
    NONE(""),
    SHARED(" FOR SHARE"),
    EXCLUSIVE(" FOR UPDATE");

    final String sql;

    Locks(String sql) {
        this.sql = sql;
    }

    /** What the isolation level adds to a statement's own locking clauses. */
    public record Isolation(boolean locksGaps, boolean locksPlainReads) {}

    /** Null where no way of reading the entries shows just the rows that the statement will see. */
    static @Nullable Locks of(Source source, Analysis analysis, Isolation isolation) {
        boolean lockingRead = analysis.traits().lockingRead();
        if (lockingRead
                && analysis.resolution().blocks().stream()
                        .flatMap(block -> block.locks().stream())
                        .anyMatch(lock -> lock.nowait() || lock.skipLocked())) {
            return null;
        }
        LockingBlock.Mode mode = LockingBlock.Mode.of(source, analysis);
        if (mode != null) {
            return mode.exclusive() ? EXCLUSIVE : SHARED;
        }
        if (analysis.statement() instanceof Write) {
            return isolation.locksGaps ? SHARED : null;
        }
        return isolation.locksPlainReads ? SHARED : lockingRead ? null : NONE;
    }
}
