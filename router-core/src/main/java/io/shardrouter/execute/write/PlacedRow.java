package io.shardrouter.execute.write;

import io.shardrouter.plan.write.StoredRows;
import java.util.List;

/** A {@link StoredRows} row, with the hash of its shard key if it has one. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PlacedRow(byte[][] values, long hash) {
    static List<byte[][]> valuesOf(List<PlacedRow> rows) {
        return rows.stream().map(PlacedRow::values).toList();
    }
}
