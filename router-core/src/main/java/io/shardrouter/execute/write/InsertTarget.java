package io.shardrouter.execute.write;

import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Location;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the rows of one batch of an INSERT go. */
interface InsertTarget {
    Location locationOf(int row);

    /**
     * Writes some of the rows, and throws if MySQL rejects one.
     *
     * @param instead null for each row's own location
     * @param plain whether to leave out {@code ON DUPLICATE KEY UPDATE}, and to insert where the statement replaces
     * @param entries legs to run in the same round
     */
    Sent send(int[] rows, @Nullable Location instead, boolean plain, List<Leg> entries) throws SQLException;

    /**
     * Rows that have been written, of which neither the statement's totals nor its client know yet.
     *
     * @param conflict whether an entry was in the way
     */
    record Sent(long affected, List<Warning> warnings, boolean conflict, RunningWrite.Attempt count) {
        void keep(RunningWrite running) throws SQLException {
            running.warnings.tellAll(warnings);
            count.run();
        }
    }
}
