package io.shardrouter.ddl.keys;

import java.sql.SQLException;

/** Keeps how far a walk over a table has come. */
public interface WalkPosition {
    /** For a walk that nobody resumes. */
    WalkPosition UNSAVED = checkpoint -> {};

    /** The checkpoint of a walk that has not begun. */
    String START = "";

    /** May end the walk by throwing. */
    void reached(String checkpoint) throws SQLException;
}
