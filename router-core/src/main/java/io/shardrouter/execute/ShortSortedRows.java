package io.shardrouter.execute;

import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.tree.SortKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts a result that turns out to be short, and passes on any other as it comes. */
final class ShortSortedRows extends DerivedRows {
    private static final int MOST_ROWS = 1000;
    private static final long MOST_BYTES = 256 * 1024;

    private final List<SortKey> keys;
    private final Work memory;
    private @Nullable Iterator<byte[][]> held;
    private boolean ended;

    ShortSortedRows(Rows input, List<SortKey> keys, Work memory) {
        super(input);
        this.keys = keys;
        this.memory = memory;
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (held == null) {
            held = readAhead();
        }
        if (held.hasNext()) {
            return held.next();
        }
        held = Collections.emptyIterator();
        memory.release();
        return ended ? null : input.next();
    }

    private Iterator<byte[][]> readAhead() throws SQLException {
        columns();
        List<byte[][]> rows = new ArrayList<>();
        long bytes = 0;
        while (rows.size() <= MOST_ROWS && bytes <= MOST_BYTES) {
            // The input pays for its last row itself.
            memory.require(bytes);
            byte[][] row = input.next();
            if (row == null) {
                ended = true;
                rows.sort(SortKey.order(keys));
                break;
            }
            rows.add(row);
            bytes += Rows.weight(row);
        }
        return rows.iterator();
    }
}
