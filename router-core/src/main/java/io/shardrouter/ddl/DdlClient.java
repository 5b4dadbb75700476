package io.shardrouter.ddl;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;

/** The session that a DDL statement runs for. All calls come from the thread that runs the statement. */
public interface DdlClient {

    SessionSettings settings();

    void warn(Warning warning);

    /** The statement may have written on this replica set, even if it then fails. */
    void wroteOn(String replicaSet);

    /** Has the session run this, on any thread, if the client cancels the statement. It does not block. */
    void onCancel(Runnable cancel);

    /** Whether the session has ended, so that a cancel was no wish to take the statement back. */
    boolean hasLeft();
}
