package io.shardrouter.execute;

import io.shardrouter.backend.Rows;
import io.shardrouter.plan.read.QueryPlan;
import io.shardrouter.plan.read.SortKey;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Combines each leg's COUNT, SUM, MIN and MAX into the one row of the whole. */
final class TotalRows extends CombinedRows {
    private final List<QueryPlan.Total.Part> parts;
    private boolean done;

    TotalRows(List<Rows> legs, QueryPlan.Total plan) {
        super(legs, plan.shape());
        parts = plan.parts();
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (done) {
            return null;
        }
        done = true;
        columns();
        List<byte[][]> partials = new ArrayList<>();
        for (int leg = 0; leg < legCount(); leg++) {
            for (byte[][] row = nextOf(leg); row != null; row = nextOf(leg)) {
                partials.add(row);
            }
        }
        byte[][] total = new byte[parts.size()][];
        for (int column = 0; column < total.length; column++) {
            SortKey first = parts.get(column).first();
            total[column] = first == null ? sum(partials, column) : first(partials, column, first);
        }
        return total;
    }

    private static byte @Nullable [] sum(List<byte[][]> partials, int column) {
        BigDecimal sum = null;
        for (byte[][] row : partials) {
            if (row[column] != null) {
                BigDecimal value = new BigDecimal(new String(row[column], StandardCharsets.US_ASCII));
                sum = sum == null ? value : sum.add(value);
            }
        }
        return sum == null ? null : sum.toPlainString().getBytes(StandardCharsets.US_ASCII);
    }

    private static byte @Nullable [] first(List<byte[][]> partials, int column, SortKey key) {
        byte[][] best = null;
        for (byte[][] row : partials) {
            if (row[column] != null && (best == null || key.compare(row, best) < 0)) {
                best = row;
            }
        }
        return best == null ? null : best[column];
    }
}
