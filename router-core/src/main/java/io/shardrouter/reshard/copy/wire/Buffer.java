package io.shardrouter.reshard.copy.wire;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A request as it is put together. */
public final class Buffer {
    private static final int SMALL = 256;
    private static final int LARGEST_KEPT = 2 << 20;

    private byte[] array = new byte[SMALL];
    private int length;

    public int length() {
        return length;
    }

    byte[] array() {
        return array;
    }

    public void cutTo(int shorter) {
        length = shorter;
    }

    public void clear() {
        length = 0;
        if (array.length > LARGEST_KEPT) {
            array = new byte[SMALL];
        }
    }

    public Buffer add(char ascii) {
        reserve(1);
        array[length++] = (byte) ascii;
        return this;
    }

    public Buffer add(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return add(bytes, 0, bytes.length);
    }

    public Buffer add(byte[] bytes, int from, int count) {
        reserve(count);
        System.arraycopy(bytes, from, array, length, count);
        length += count;
        return this;
    }

    public Buffer add(Buffer other) {
        return add(other.array, 0, other.length);
    }

    public Buffer addLittleEndian(long value, int width) {
        for (int i = 0; i < width; i++) {
            add((char) (value >>> 8 * i & 0xFF));
        }
        return this;
    }

    /** A string literal of any bytes. It needs a {@link Channel}'s session, where only the quote is special. */
    public Buffer addQuoted(byte[] bytes, int from, int count) {
        reserve(count + 2);
        add('\'');
        int start = from;
        int end = from + count;
        for (int i = nextQuote(bytes, from, end); i < end; i = nextQuote(bytes, i + 1, end)) {
            add(bytes, start, i + 1 - start);
            start = i;
        }
        return add(bytes, start, end - start).add('\'');
    }

    private static int nextQuote(byte[] bytes, int from, int end) {
        for (int i = from; i < end; i++) {
            if (bytes[i] == '\'') {
                return i;
            }
        }
        return end;
    }

    private void reserve(int count) {
        int needed = length + count;
        if (needed > array.length) {
            // Doubling would waste too much on a row of many megabytes.
            array = Arrays.copyOf(array, needed + Math.min(needed, Math.max(LARGEST_KEPT / 4, needed / 16)));
        }
    }
}
