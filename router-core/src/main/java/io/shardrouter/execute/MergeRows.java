package io.shardrouter.execute;

import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.tree.RowShape;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges sorted legs, holding one row of each. Of rows too wide for that, it holds the keys and parks the rest. */
final class MergeRows extends CombinedRows {
    /** A narrower row is not worth a file. */
    private static final int WIDE_BYTES = 256 * 1024;

    private final Scope scope;
    private final List<SortKey> keys;
    private final Comparator<byte[][]> order;
    private final boolean distinct;
    private final PriorityQueue<Head> heads;
    private boolean sorted = true;
    private boolean started;
    private byte @Nullable [][] last;

    /** Pays for the rows that their legs have gone past: the one being given, and the one before. */
    private final Work passed;

    private long lastBytes;
    private @Nullable Rows givenFrom;

    private static final class Head {
        final int leg;
        byte[][] row;

        /** The whole row, if {@code row} has only its keys. */
        @Nullable
        Rows parked;

        Head(int leg, byte[][] row) {
            this.leg = leg;
            this.row = row;
        }
    }

    MergeRows(List<Rows> legs, RowShape shape, List<SortKey> keys, boolean distinct, Scope scope) {
        super(legs, shape);
        this.scope = scope;
        this.keys = keys;
        passed = scope.memory().work();
        order = SortKey.order(keys);
        heads = new PriorityQueue<>((a, b) -> {
            int byKeys = order.compare(a.row, b.row);
            return byKeys != 0 ? byKeys : Integer.compare(a.leg, b.leg);
        });
        this.distinct = distinct;
    }

    /** For legs that need not be sorted. Their rows come in one order all the same, whatever the limit. */
    static Rows ofAnyOrder(List<Rows> legs, RowShape shape, List<SortKey> keys, Scope scope) {
        MergeRows rows = new MergeRows(legs, shape, keys, false, scope);
        rows.sorted = false;
        return rows;
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (!started) {
            start();
        }
        closeGiven();
        for (Head head = heads.poll(); head != null; head = heads.poll()) {
            byte[][] row = head.row;
            givenFrom = head.parked;
            long bytes = Rows.weight(row);
            passed.require(lastBytes + bytes);
            advance(head);
            if (!distinct || last == null || order.compare(last, row) != 0) {
                if (distinct) {
                    last = row;
                    lastBytes = bytes;
                }
                return givenFrom == null ? row : Objects.requireNonNull(givenFrom.next());
            }
            closeGiven();
        }
        passed.release();
        return null;
    }

    private void closeGiven() {
        if (givenFrom != null) {
            givenFrom.close();
            givenFrom = null;
        }
    }

    private void start() throws SQLException {
        started = true;
        columns();
        for (int leg = 0; leg < legCount(); leg++) {
            byte[][] row = nextOf(leg);
            if (row != null) {
                enqueue(new Head(leg, row));
            }
        }
    }

    private void advance(Head head) throws SQLException {
        byte[][] next = nextOf(head.leg);
        if (next == null) {
            return;
        }
        // MySQL may sort long values by their beginnings only; a merge of such legs would be in no order at all.
        if (sorted && order.compare(head.row, next) > 0) {
            throw Refusal.of("ORDER BY or DISTINCT met values that differ only beyond max_sort_length, so the shards' "
                            + "rows cannot be merged. Raise max_sort_length, or order by a prefix with LEFT().")
                    .toSqlException();
        }
        head.row = next;
        enqueue(head);
    }

    private void enqueue(Head head) throws SQLException {
        head.parked = null;
        long bytes = Rows.weight(head.row);
        if (bytes > WIDE_BYTES && !scope.memory().isModest(bytes * (legCount() + 1))) {
            byte[][] keysAlone = keysOf(head.row);
            if (Rows.weight(keysAlone) <= WIDE_BYTES / 4) {
                head.parked = scope.spool(Rows.of(List.of(), List.<byte[][]>of(head.row.clone())));
                // In place, since callers' variables still point to the row.
                System.arraycopy(keysAlone, 0, head.row, 0, keysAlone.length);
                dropRowOf(head.leg);
            }
        }
        heads.add(head);
    }

    private byte[][] keysOf(byte[][] row) {
        byte[][] kept = new byte[row.length][];
        for (SortKey key : keys) {
            System.arraycopy(row, key.column(), kept, key.column(), key.width());
        }
        return kept;
    }
}
