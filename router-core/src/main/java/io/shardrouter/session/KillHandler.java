package io.shardrouter.session;

import java.sql.SQLException;

/** Carries out {@code KILL}, since only a front end knows its connections. */
public interface KillHandler {
    void kill(long connectionId, boolean queryOnly) throws SQLException;
}
