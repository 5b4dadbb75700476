package io.shardrouter.mysql;

import java.sql.SQLException;

/** What an error means to whoever meets it. A kind covers the {@link ErrorCode}s that name it, and some narrower kinds. */
public enum ErrorKind {
    /** The connection is gone, or its server has said that it is about to be. */
    CONNECTION_FAILURE,
    /** The server is gone, or is no primary any more. */
    SERVER_FAILURE,
    /** The driver says that its connection broke. */
    BROKEN_LINK,
    /** Nothing more can be done on the server for now. */
    OUTAGE,
    /** Passes by itself. An interrupt is not among these, for work that must stop when its thread is told to. */
    OUTAGE_OR_CONFLICT,
    /** The same statement may well succeed later. */
    PASSING,
    /** A login failed only because the server has no room for another connection. */
    SERVER_FULL,
    /** About how or when the statement ran. */
    CIRCUMSTANCE,
    /** MySQL may have objected to a value that it met. */
    ABOUT_VALUES,
    /** {@code IGNORE} would skip the row instead. */
    IGNORABLE,
    /** A row's values caused it, and it has undone nothing but its own statement. */
    ABOUT_ROW,
    /** A warning about a statement's text, which every part of a write repeats. */
    ABOUT_TEXT,
    /** An error of MySQL's parser, which tells nothing of any schema. */
    MALFORMED,
    /** The table is not there, or not even its schema. */
    MISSING_TABLE,
    /** May come from tables or shards that have changed since the statement was planned. */
    OLD_LAYOUT,
    /** A disk or a tablespace is full. */
    NO_DISK_SPACE,
    /** The account lacks a privilege. */
    DENIED;

    public boolean covers(SQLException error) {
        return covers(error.getErrorCode(), String.valueOf(error.getSQLState()));
    }

    public boolean covers(Warning warning) {
        return covers(warning.code(), "");
    }

    private boolean covers(int number, String state) {
        ErrorCode code = ErrorCode.of(number);
        if (code != null && code.isListedAs(this)) {
            return true;
        }
        return switch (this) {
            case SERVER_FAILURE, CIRCUMSTANCE -> CONNECTION_FAILURE.covers(number, state);
            case BROKEN_LINK -> state.startsWith("08");
            case OUTAGE -> SERVER_FAILURE.covers(number, state) || BROKEN_LINK.covers(number, state);
            case OUTAGE_OR_CONFLICT -> OUTAGE.covers(number, state);
            case PASSING -> OUTAGE_OR_CONFLICT.covers(number, state);
            case ABOUT_VALUES -> !CIRCUMSTANCE.covers(number, state) && state.matches("22...|HY000");
            case ABOUT_ROW -> IGNORABLE.covers(number, state) || state.startsWith("22") || state.startsWith("23");
            case OLD_LAYOUT -> MISSING_TABLE.covers(number, state);
            default -> false;
        };
    }
}
