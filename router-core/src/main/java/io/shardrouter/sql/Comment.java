package io.shardrouter.sql;

/** Text between tokens, other than white space, by its position in the statement. */
record Comment(Kind kind, int start, int end) {
    enum Kind {
        ORDINARY,
        OPTIMIZER_HINT,
        /** The opening or closing mark of a version comment, or the whole of one that is meant for a later version. */
        VERSION
    }
}
