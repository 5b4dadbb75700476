package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;

/** A statement must not go on as it was planned or numbered. It has sent nothing more, and can start again. */
public final class OutdatedWrite extends SQLException {
    private static final long serialVersionUID = 1;

    OutdatedWrite() {
        super(
                "This router was out of touch with the catalog while the statement ran. Run it again.",
                "HY000",
                ErrorCode.TABLE_DEF_CHANGED.number());
    }
}
