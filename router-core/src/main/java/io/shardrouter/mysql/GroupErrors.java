package io.shardrouter.mysql;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Group Replication's errors name neither a cause nor a remedy. */
public final class GroupErrors {
    private GroupErrors() {}

    /** With the same number and state; any other error as it is. */
    public static SQLException explain(SQLException error) {
        String message = explanation(error);
        return message == null ? error : Errors.of(error.getErrorCode(), "HY000", message);
    }

    private static @Nullable String explanation(SQLException error) {
        if (ErrorCode.TABLE_UNFIT_FOR_GROUP.is(error)) {
            return "Group Replication takes writes only to InnoDB tables that have a primary key, or a unique key of NOT NULL"
                    + " columns. Give the table one.";
        } else if (ErrorCode.COMMIT_REFUSED_BY_GROUP.is(error)) {
            return "Group Replication refused the transaction, which is rolled back. Either it is larger than"
                    + " group_replication_transaction_size_limit, so split it, or its server has left the group, so run it again.";
        }
        return null;
    }
}
