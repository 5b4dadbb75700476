package io.shardrouter.ddl.keys;

import java.sql.SQLException;

/** Keeps how far a walk over a table has come. */
public interface Progress {
    /** For a walk that nobody resumes. */
    Progress UNSAVED = checkpoint -> {};

    /** The checkpoint of a walk that has not begun. */
    String START = "";

    /** May end the walk by throwing. */
    void reached(String checkpoint) throws SQLException;
}
