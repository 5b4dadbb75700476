package io.shardrouter.execute.route;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;

/** Why a statement failed, as an operator sorts it. Error numbers would make poor tags: a client can signal any. */
enum Failure {
    /** For want of a server or of resources. */
    UNAVAILABLE,
    /** A deadlock, or too long a wait for a lock. */
    CONFLICT,
    REFUSED,
    /** A fault of the router itself. */
    INTERNAL,
    OTHER;

    static Failure of(Throwable failure) {
        if (!(failure instanceof SQLException error)) {
            return INTERNAL;
        }
        if (ErrorKind.OUTAGE.covers(error)
                || ErrorKind.SERVER_FULL.covers(error)
                || ErrorKind.NO_DISK_SPACE.covers(error)
                || ErrorCode.OUT_OF_RESOURCES.is(error)
                || ErrorCode.OUTCOME_UNKNOWN.is(error)) {
            return UNAVAILABLE;
        }
        if (ErrorKind.OUTAGE_OR_CONFLICT.covers(error)) {
            return CONFLICT;
        }
        return ErrorCode.NOT_SUPPORTED_YET.is(error) ? REFUSED : OTHER;
    }
}
