package io.shardrouter.execute;

import io.shardrouter.memory.Buffer;
import io.shardrouter.mysql.Rows;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Recognizes rows that have passed before, of as many as there is room for. */
final class SeenRows {
    private static final long MOST_BYTES = 2 << 20;
    private static final int BYTES_PER_ENTRY = 96;
    private static final int STEP_BYTES = 16 * 1024;

    private final Set<Row> seen = new HashSet<>();
    private final Buffer memory;
    private long bytes;

    /** Comparable, so that values which were chosen to share a hash cannot make the set slow. */
    @SuppressWarnings("ArrayRecordComponent") // Compared by its contents.
    private record Row(byte[][] values) implements Comparable<Row> {
        @Override
        public int compareTo(Row other) {
            return Arrays.compare(values, other.values, Arrays::compare);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Row row && Arrays.deepEquals(values, row.values);
        }

        @Override
        public int hashCode() {
            return Arrays.deepHashCode(values);
        }
    }

    SeenRows(Buffer memory) {
        this.memory = memory;
    }

    boolean isRepeat(byte[][] values) {
        Row row = new Row(values);
        if (seen.contains(row)) {
            return true;
        }
        long wanted = bytes + BYTES_PER_ENTRY + Rows.weight(values);
        if (wanted <= MOST_BYTES && memory.tryGrowTo((wanted / STEP_BYTES + 1) * STEP_BYTES)) {
            bytes = wanted;
            seen.add(row);
        }
        return false;
    }

    void forget() {
        seen.clear();
        memory.release();
    }
}
