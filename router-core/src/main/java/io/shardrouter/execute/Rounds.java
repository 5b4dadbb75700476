package io.shardrouter.execute;

import io.shardrouter.mysql.Rows;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A read whose legs have been sent, and that may send further ones when those have answered. */
public interface Rounds {
    /** Waits for the legs under way. Gives the read's rows, or null if it has sent further legs. */
    @Nullable
    Rows proceed() throws SQLException;

    default Rows finish() throws SQLException {
        Rows rows = proceed();
        while (rows == null) {
            rows = proceed();
        }
        return rows;
    }
}
