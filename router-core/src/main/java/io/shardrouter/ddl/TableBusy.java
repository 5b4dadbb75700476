package io.shardrouter.ddl;

import io.shardrouter.job.Job;
import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;

/** A statement cannot begin yet, and has changed nothing. It is planned anew without the catalog's lock having been kept. */
final class TableBusy extends SQLException {
    private static final long serialVersionUID = 1L;

    TableBusy(String message) {
        super(message, "HY000", ErrorCode.LOCK_WAIT_TIMEOUT.number());
    }

    static TableBusy behind(Job job) {
        return new TableBusy("%s is being changed by %s. Let that finish, or cancel it: see shard-router jobs."
                .formatted(job.tables().get(0), job.title()));
    }
}
