package io.shardrouter.catalog;

import io.shardrouter.analyze.Traits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Schema;
import java.sql.SQLException;

/** A statement must not go on as it was planned or numbered. It has sent nothing more, and can start again. */
public final class OutdatedWrite extends SQLException {
    private static final long serialVersionUID = 1;

    OutdatedWrite() {
        this("This router was out of touch with the catalog while the statement ran. Run it again.");
    }

    private OutdatedWrite(String message) {
        super(message, "HY000", ErrorCode.TABLE_DEF_CHANGED.number());
    }

    /** For a read, which no change waits for: throws if one of its tables may have been replaced since it was planned. */
    public static void requireSameTables(Schema planned, Traits traits) throws OutdatedWrite {
        HeldTables held = planned.held();
        if (!held.isLatest()
                && traits.written().isEmpty()
                && traits.anyTable(table -> held.hasLater(planned.defaults().fold(table.name())))) {
            throw new OutdatedWrite("Table definition has changed, please retry transaction");
        }
    }
}
