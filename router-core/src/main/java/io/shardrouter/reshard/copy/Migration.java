package io.shardrouter.reshard.copy;

import java.sql.SQLException;
import java.time.Duration;

/**
 * One runner's work on one job. It follows the binlog from when it is opened until it is closed. One thread calls the
 * phases, in their order here, also when it resumes a job; any thread may call {@link #progress} and {@link #close}.
 * After a {@link CopyStopped}, close it.
 */
public interface Migration extends AutoCloseable {
    /** Copies what no runner has copied yet. */
    void copy() throws SQLException;

    /** Compares the tables that are in doubt, which at first are all, and copies again what differs. */
    void verify() throws SQLException;

    /**
     * Call before each attempt to cut over. Verifies what has come into doubt, however long that takes, and then waits
     * until the targets and their running replicas are close behind the sources. False if they are not within the limit.
     */
    boolean catchUp(Duration limit) throws SQLException;

    /** True only if all that is committed on the sources is committed on the targets' primaries, and verified. */
    boolean applyLastChanges(Duration limit) throws SQLException;

    /** Never blocks. */
    Progress progress();

    /** Stops all work, so that a phase under way throws. The job can be resumed. */
    @Override
    void close();
}
