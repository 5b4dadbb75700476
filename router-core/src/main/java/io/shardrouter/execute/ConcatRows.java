package io.shardrouter.execute;

import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.tree.RowShape;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of several legs, one leg after the other. */
public final class ConcatRows extends CombinedRows {
    private int current;

    public ConcatRows(List<Rows> legs) {
        super(legs, null);
    }

    ConcatRows(List<Rows> legs, RowShape shape) {
        super(legs, shape);
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        columns();
        for (; current < legCount(); current++) {
            byte[][] row = nextOf(current);
            if (row != null) {
                return row;
            }
        }
        return null;
    }
}
