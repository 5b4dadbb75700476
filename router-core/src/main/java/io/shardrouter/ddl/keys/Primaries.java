package io.shardrouter.ddl.keys;

import java.sql.Connection;
import java.sql.SQLException;

/** The connections that work on keys runs on: one to each primary, for one thread. */
public interface Primaries {
    /** The same one at each call. */
    Connection on(String replicaSet) throws SQLException;

    /** Throws if the work is to stop. */
    void checkCancelled() throws SQLException;
}
