package io.shardrouter.proxy.backend;

import io.netty.buffer.ByteBuf;
import io.shardrouter.proxy.wire.Payload;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Undecoded rows, each after its length. An event loop fills it by copying; a worker then reads and decodes them. */
final class RowBatch {
    private ByteBuffer bytes;
    private int rowStart = -1;
    private int size;
    private int readAt;

    RowBatch(int capacity) {
        bytes = ByteBuffer.allocate(capacity);
    }

    int size() {
        return size;
    }

    boolean inRow() {
        return rowStart >= 0;
    }

    /** Makes room for the next packet of the row that is under way, or of a new one. */
    void beginPacket(int length) {
        if (rowStart < 0) {
            rowStart = size;
            size += Integer.BYTES;
        }
        int needed = Math.addExact(size, length);
        if (needed > bytes.capacity()) {
            int doubled = 2 * Math.min(bytes.capacity(), RowQueue.BATCH_BYTES);
            bytes = ByteBuffer.wrap(Arrays.copyOf(bytes.array(), Math.max(needed, doubled)));
        }
    }

    void append(ByteBuf in, int index, int length) {
        in.getBytes(index, bytes.array(), size, length);
        size += length;
    }

    void endRow() {
        bytes.putInt(rowStart, size - rowStart - Integer.BYTES);
        rowStart = -1;
    }

    /** Forgets a row whose rest will never come. */
    void dropPartialRow() {
        if (inRow()) {
            size = rowStart;
            rowStart = -1;
        }
    }

    boolean hasNext() {
        return readAt < size;
    }

    Payload next() {
        int length = bytes.getInt(readAt);
        readAt += Integer.BYTES + length;
        return new Payload(bytes.array(), readAt - length, length);
    }
}
