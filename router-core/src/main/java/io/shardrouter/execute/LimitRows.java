package io.shardrouter.execute;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.Outcome;
import io.shardrouter.backend.Rows;
import io.shardrouter.plan.read.QueryPlan;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Skips some rows and passes some on. It reads its input to the end, for the sake of errors and warnings. */
final class LimitRows implements Rows {
    private final Rows input;
    private final long offset;
    private final long count;
    private final Ending ending;
    private long read;
    private boolean ended;

    /** Told once how many rows the input had. */
    interface Ending {
        void after(long rows) throws SQLException;
    }

    LimitRows(Rows input, QueryPlan.Limit plan, Ending ending) {
        this.input = input;
        this.offset = plan.offset();
        this.count = plan.count();
        this.ending = ending;
    }

    @Override
    public List<Column> columns() throws SQLException {
        return input.columns();
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        while (!ended) {
            byte[][] row = input.next();
            if (row == null) {
                ended = true;
                ending.after(read);
            } else if (++read > offset && read - offset <= count) {
                return row;
            }
        }
        return null;
    }

    @Override
    public Outcome outcome() {
        return input.outcome();
    }

    @Override
    public void close() {
        input.close();
    }
}
