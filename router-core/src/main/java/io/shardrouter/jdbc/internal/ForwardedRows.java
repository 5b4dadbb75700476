package io.shardrouter.jdbc.internal;

import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.session.Forward;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One server's result that the application streams. It tells the session how the statement ended. */
final class ForwardedRows implements Rows {
    private static final Logger LOG = LoggerFactory.getLogger(ForwardedRows.class);
    // Reading a short rest costs less than a KILL from another connection.
    private static final int ROWS_WORTH_READING = 1000;

    private final Forward forward;
    private final JdbcLink link;
    private final WireRows rows;
    private Outcome outcome = Outcome.NONE;
    private long count;
    private boolean ended;

    ForwardedRows(Forward forward, JdbcLink link, WireRows rows) {
        this.forward = forward;
        this.link = link;
        this.rows = rows;
    }

    @Override
    public List<Column> columns() throws SQLException {
        return Column.withOrigins(rows.columns(), forward.origins());
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (ended) {
            return null;
        }
        byte[][] row;
        try {
            row = rows.next();
        } catch (SQLException e) {
            ended = true;
            // Throws what the application must see, since a begun answer is never tried again.
            forward.recover(e, true);
            throw e;
        }
        if (row == null) {
            ended = true;
            outcome = forward.finish(rows.outcome(), count);
        }
        count++;
        return row;
    }

    @Override
    public Outcome outcome() {
        return outcome;
    }

    @Override
    public void close() {
        if (ended) {
            return;
        }
        try {
            for (int i = 0; i < ROWS_WORTH_READING; i++) {
                if (next() == null) {
                    return;
                }
            }
            link.cancel();
            drain();
        } catch (SQLException e) {
            if (!ErrorCode.INTERRUPTED.is(e)) {
                LOG.debug("A result that was closed early ended in error {}", e.getErrorCode());
            }
        }
    }
}
