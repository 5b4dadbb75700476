package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.Payload;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/** Takes one column's values from the rows that an event inserts. Rows that lack it, or have NULL, give none. */
public final class InsertedValues {
    private final LoggedColumn[] columns;

    public InsertedValues(LogEvent tableMap) {
        Payload map = tableMap.afterFlags();
        map.skip((int) map.varInt() + 1); // The schema's name.
        map.skip((int) map.varInt() + 1); // The table's.
        byte[] types = map.varBytes();
        map.varInt(); // The metadata's length.
        columns = new LoggedColumn[types.length];
        for (int i = 0; i < types.length; i++) {
            columns[i] = LoggedColumn.of(types[i] & 0xFF, map);
        }
    }

    /** Of a column in UTF-8. */
    public List<String> texts(LogEvent rows, int position) {
        List<String> texts = new ArrayList<>();
        each(rows, position, value -> texts.add(value.utf8((int) value.fixed(columns[position].width()))));
        return texts;
    }

    /** Unsigned; 0 if no value is positive, or the table has no integer column there. */
    public long highest(LogEvent rows, int position, boolean unsigned) {
        long[] highest = {0};
        if (position < columns.length && columns[position].form() == LoggedColumn.Form.INTEGER) {
            int width = columns[position].width();
            each(rows, position, value -> {
                long number = value.fixed(width);
                if (unsigned || number >>> (Byte.SIZE * width - 1) == 0) {
                    highest[0] = Long.compareUnsigned(number, highest[0]) > 0 ? number : highest[0];
                }
            });
        }
        return highest[0];
    }

    private void each(LogEvent rows, int position, Consumer<Payload> values) {
        Payload event = rows.afterFlags();
        event.skip(event.int2() - 2); // Extra data.
        BitSet present =
                BitSet.valueOf(event.bytes(((int) event.varInt() + 7) / 8)).get(0, columns.length);
        while (event.remaining() > 0 && !present.isEmpty()) {
            BitSet nulls = BitSet.valueOf(event.bytes((present.cardinality() + 7) / 8));
            int index = 0;
            for (int column = present.nextSetBit(0); column >= 0; column = present.nextSetBit(column + 1)) {
                if (!nulls.get(index++)) {
                    if (column == position) {
                        values.accept(event.fork());
                    }
                    columns[column].skip(event);
                }
            }
        }
    }
}
