package io.shardrouter.workflow.replica;

import io.shardrouter.mysql.Errors;
import java.sql.SQLException;

/** For waits on what a server does by itself. */
final class Polling {
    private static final long PAUSE_MILLIS = 100;

    private Polling() {}

    static void pause() throws SQLException {
        try {
            Thread.sleep(PAUSE_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }
}
