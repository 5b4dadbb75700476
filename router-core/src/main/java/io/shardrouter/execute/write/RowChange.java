package io.shardrouter.execute.write;

import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** One {@link StoredRows} row before and after an update, with the hashes of its shard key if it has one. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RowChange(byte[][] before, byte[][] after, long fromHash, long toHash) {
    boolean changes(List<TableColumn> columns) {
        return columns.stream().anyMatch(column -> !Arrays.equals(before[column.position()], after[column.position()]));
    }

    /** The SET and WHERE that give these rows their new values in these columns. */
    static String assignments(List<RowChange> changes, List<TableColumn> written, RowLocator locator) {
        List<byte[][]> before = changes.stream().map(RowChange::before).toList();
        StringJoiner sql = new StringJoiner(", ", " SET ", locator.where(before));
        for (TableColumn column : written) {
            List<String> values = changes.stream()
                    .map(change -> StoredRows.literal(column, change.after()))
                    .toList();
            sql.add(Quote.name(column.name()) + " = " + locator.choose(before, values));
        }
        return sql.toString();
    }

    static List<byte[][]> afterwards(List<RowChange> changes) {
        return changes.stream().map(RowChange::after).toList();
    }
}
