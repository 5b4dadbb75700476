package io.shardrouter.execute;

import io.shardrouter.mysql.Rows;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Rows of which the first has been read ahead. */
final class StartedRows extends DerivedRows {
    private byte @Nullable [][] first;

    private StartedRows(Rows input, byte[][] first) {
        super(input);
        this.first = first;
    }

    /** Closes them, and gives null, if there is none. */
    static @Nullable Rows unlessEmpty(Rows rows) throws SQLException {
        byte[][] first = rows.next();
        if (first == null) {
            rows.close();
            return null;
        }
        return new StartedRows(rows, first);
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        byte[][] row = first;
        first = null;
        return row != null ? row : input.next();
    }
}
