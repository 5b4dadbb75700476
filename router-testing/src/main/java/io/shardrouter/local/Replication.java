package io.shardrouter.local;

import java.sql.SQLException;
import java.util.List;

/** How the servers of one replica set copy each other. Each of them starts read-only, and with its relay log kept. */
public interface Replication {
    /** For {@link LocalServer#configure}. */
    List<String> options(LocalServer server);

    /**
     * Gives the set a primary, and has the other running servers follow it. It can be repeated, and a primary stands.
     *
     * @return what somebody has to see to, in sentences
     */
    List<String> connect() throws SQLException;
}
