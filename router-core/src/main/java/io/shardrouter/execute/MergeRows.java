package io.shardrouter.execute;

import io.shardrouter.backend.Rows;
import io.shardrouter.plan.read.QueryPlan;
import io.shardrouter.plan.read.SortKey;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges sorted legs, holding one row of each. */
final class MergeRows extends CombinedRows {
    private final Comparator<byte[][]> order;
    private final boolean distinct;
    private final PriorityQueue<Head> heads;
    private boolean started;
    private byte @Nullable [][] last;

    private static final class Head {
        final int leg;
        byte[][] row;

        Head(int leg, byte[][] row) {
            this.leg = leg;
            this.row = row;
        }
    }

    MergeRows(List<Rows> legs, QueryPlan.Merge plan) {
        super(legs, plan.shape());
        order = SortKey.order(plan.keys());
        heads = new PriorityQueue<>((a, b) -> {
            int byKeys = order.compare(a.row, b.row);
            return byKeys != 0 ? byKeys : Integer.compare(a.leg, b.leg);
        });
        distinct = plan.distinct();
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (!started) {
            start();
        }
        for (Head head = heads.poll(); head != null; head = heads.poll()) {
            byte[][] row = head.row;
            advance(head);
            if (!distinct || last == null || order.compare(last, row) != 0) {
                last = row;
                return visible(row);
            }
        }
        return null;
    }

    private void start() throws SQLException {
        started = true;
        columns();
        for (int leg = 0; leg < legCount(); leg++) {
            byte[][] row = nextOf(leg);
            if (row != null) {
                heads.add(new Head(leg, row));
            }
        }
    }

    private void advance(Head head) throws SQLException {
        byte[][] next = nextOf(head.leg);
        if (next == null) {
            return;
        }
        // MySQL may sort long values by their beginnings only; a merge of such legs would be in no order at all.
        if (order.compare(head.row, next) > 0) {
            throw Refusal.of("ORDER BY or DISTINCT met values that differ only beyond max_sort_length, so the shards' "
                            + "rows cannot be merged. Raise max_sort_length, or order by a prefix with LEFT().")
                    .toSqlException();
        }
        head.row = next;
        heads.add(head);
    }
}
