package io.shardrouter.execute;

import io.shardrouter.memory.Buffer;
import io.shardrouter.mysql.Rows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Counts the rows that one statement's operators hold in the router, and gives up when they are too many. */
final class HeldRows {
    /** Beyond this, temporary tables are about as quick. */
    private static final long MOST_BYTES = 32 << 20;

    /** The budget is asked in steps of this size, so that a small statement never takes its lock. */
    private static final int UNCOUNTED_BYTES = 64 << 10;

    private static final int BYTES_AROUND_ARRAY = 24;

    private final Buffer memory;
    private final long limit;
    private long bytes;
    private long leastRows;

    /** The operators cannot answer; nothing has been sent to the client. */
    static final class GivenUp extends RuntimeException {
        private static final long serialVersionUID = 1;

        private GivenUp() {
            super(null, null, false, false);
        }
    }

    HeldRows(Scope scope) {
        this(scope, MOST_BYTES);
    }

    HeldRows(Scope scope, long mostBytes) {
        this.memory = scope.memory().buffer();
        this.limit = Math.min(Math.min(MOST_BYTES, mostBytes), scope.limits().maxGather());
    }

    /** Reads them to their end. */
    List<byte[][]> all(Rows rows) throws SQLException {
        List<byte[][]> all = new ArrayList<>();
        for (byte[][] row = rows.next(); row != null; row = rows.next()) {
            hold(row);
            all.add(row);
        }
        return all;
    }

    void hold(byte[][] row) {
        add(BYTES_AROUND_ARRAY + Rows.weight(row));
    }

    /** For a row whose values are counted already. */
    void holdArray(byte[][] row) {
        add(2L * BYTES_AROUND_ARRAY + (long) Long.BYTES * row.length);
    }

    void drop(byte[][] row) {
        bytes -= BYTES_AROUND_ARRAY + Rows.weight(row);
    }

    private void add(long more) {
        bytes += more;
        if (bytes > limit
                || (bytes > UNCOUNTED_BYTES && !memory.tryGrowTo(bytes + UNCOUNTED_BYTES - bytes % UNCOUNTED_BYTES))) {
            throw new GivenUp();
        }
    }

    /** Says that rows were left out, so that a shorter result would not be the whole. */
    void expectRows(long count) {
        leastRows = count;
    }

    Rows result(Rows rows) throws SQLException {
        List<byte[][]> all = all(rows);
        if (all.size() < leastRows) {
            throw new GivenUp();
        }
        return Rows.of(rows.columns(), all);
    }

    void release() {
        memory.release();
    }
}
