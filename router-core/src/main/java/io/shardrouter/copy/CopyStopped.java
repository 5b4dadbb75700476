package io.shardrouter.copy;

import java.sql.SQLException;

/** A run cannot go on. The message names the cause and the remedy. The sources are as they were. */
public final class CopyStopped extends SQLException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    /** What the caller can do about it. */
    public enum Reason {
        /** A newer runner has the job, or the job has ended: leave everything alone. */
        SUPERSEDED,
        /** The run was closed, or its thread interrupted. */
        CLOSED,
        /** A server stayed away, or the sources kept changing in ways that yield no keys: resume later. */
        UNAVAILABLE,
        /** Somebody has to change rows, tables or settings first, or cancel the job. */
        NEEDS_REPAIR,
        /** The table's new definition cannot hold its rows. The cause is the error that {@code ALTER TABLE} would give. */
        ROW_DOES_NOT_FIT
    }

    CopyStopped(Reason reason, String message) {
        super(message, "HY000");
        this.reason = reason;
    }

    CopyStopped(Reason reason, String message, Throwable cause) {
        this(reason, message);
        initCause(cause);
    }

    public Reason reason() {
        return reason;
    }
}
