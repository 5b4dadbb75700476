package io.shardrouter.ddl.keys;

import io.shardrouter.schema.Location;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The connections that work on keys runs on: one to each primary. */
public interface Primaries {
    /** The same one at each call. */
    Connection on(String replicaSet) throws SQLException;

    /** Throws if the work is to stop. */
    void checkCancelled() throws SQLException;

    /** Several replica sets may be worked on at once. */
    default void forEach(List<? extends Location> locations, Task task) throws SQLException {
        for (Location location : locations) {
            task.run(location);
        }
    }

    /** Work on one location. */
    interface Task {
        void run(Location location) throws SQLException;
    }
}
