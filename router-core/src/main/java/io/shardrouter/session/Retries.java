package io.shardrouter.session;

import io.shardrouter.backend.Errors;
import io.shardrouter.schema.Layout;
import java.sql.SQLException;
import java.util.Set;

/** Decides whether a statement that has changed nothing, and has told its client nothing, gets another attempt. */
final class Retries {
    private static final int MOST = 20;
    private static final int READ_ONLY_MODE = 1836;

    /** Unknown schema, column or table, wrong number of values, and a schema that resharding has fenced. */
    private static final Set<Integer> OLD_LAYOUT = Set.of(1049, 1054, 1136, 1146, 3989);

    private final SessionState session;
    private int count;
    private long firstFailure;

    Retries(SessionState session) {
        this.session = session;
    }

    /** Whether the server is gone, or is no primary any more. */
    static boolean isServers(SQLException error) {
        int code = error.getErrorCode();
        return Errors.isConnectionFailure(error) || code == Errors.READ_ONLY_SERVER || code == READ_ONLY_MODE;
    }

    /** After an error that {@link #isServers}; the caller then waits for a new look at the server. */
    boolean elsewhere(SQLException error) {
        return take(Errors.isConnectionFailure(error) ? "server-lost" : "primary-changed");
    }

    /** Whether the error may come from tables or shards that have changed since the statement was planned. Blocks. */
    boolean withNewLayout(SQLException error, Layout used) {
        return OLD_LAYOUT.contains(error.getErrorCode())
                && Descriptions.reload(session.router) != used
                && take("layout-changed");
    }

    private boolean take(String reason) {
        long now = System.nanoTime();
        if (count == 0) {
            firstFailure = now;
        }
        long patience = session.router.settings().writes().primaryWait().toNanos();
        if (++count > MOST || now - firstFailure > patience || session.links.cancelled()) {
            return false;
        }
        session.router.meters.retried(reason);
        return true;
    }
}
