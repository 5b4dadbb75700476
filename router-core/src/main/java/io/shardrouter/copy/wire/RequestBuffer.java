package io.shardrouter.copy.wire;

import io.shardrouter.plan.JsonTransfer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A request as it is put together. */
public final class RequestBuffer implements JsonTransfer.Sql {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final long ONES = 0x0101010101010101L;
    private static final int SMALL = 256;
    private static final int LARGEST_KEPT = 2 << 20;

    private byte[] array = new byte[SMALL];
    private int length;

    @Override
    public int length() {
        return length;
    }

    byte[] array() {
        return array;
    }

    /** Valid until this changes. */
    public ByteBuffer bytes() {
        return ByteBuffer.wrap(array, 0, length);
    }

    @Override
    public void cutTo(int shorter) {
        length = shorter;
    }

    public void clear() {
        length = 0;
        if (array.length > LARGEST_KEPT) {
            array = new byte[SMALL];
        }
    }

    public RequestBuffer add(char ascii) {
        reserve(1);
        array[length++] = (byte) ascii;
        return this;
    }

    @Override
    public RequestBuffer add(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return add(bytes, 0, bytes.length);
    }

    public RequestBuffer add(byte[] bytes, int from, int count) {
        reserve(count);
        System.arraycopy(bytes, from, array, length, count);
        length += count;
        return this;
    }

    public RequestBuffer add(RequestBuffer other) {
        return add(other.array, 0, other.length);
    }

    public RequestBuffer addLittleEndian(long value, int width) {
        for (int i = 0; i < width; i++) {
            add((char) ((value >>> (8 * i)) & 0xFF));
        }
        return this;
    }

    /** A string literal of any bytes. It needs a {@link Channel}'s session, where only the quote is special. */
    @Override
    public RequestBuffer addQuoted(byte[] bytes, int from, int count) {
        return add('\'').addEscaped(bytes, from, count, '\'', '\'', '\'').add('\'');
    }

    /** A field for {@code LOAD DATA}, between tabs and line breaks. */
    public RequestBuffer addField(byte[] bytes, int from, int count) {
        return addEscaped(bytes, from, count, '\\', '\t', '\n');
    }

    /** Puts the escape before itself and before the two others. */
    private RequestBuffer addEscaped(byte[] bytes, int from, int count, char escape, char second, char third) {
        reserve(count + 1);
        int start = from;
        int end = from + count;
        int at = from;
        while (at < end) {
            // Eight bytes at a time, since this loop sees every byte that is copied.
            for (; at <= end - Long.BYTES; at += Long.BYTES) {
                long word = (long) WORDS.get(bytes, at);
                if ((has(word, escape) | has(word, second) | has(word, third)) != 0) {
                    break;
                }
            }
            for (int stop = Math.min(end, at + Long.BYTES); at < stop; at++) {
                if (bytes[at] == escape || bytes[at] == second || bytes[at] == third) {
                    add(bytes, start, at - start).add(escape);
                    start = at;
                }
            }
        }
        return add(bytes, start, end - start);
    }

    /** Not zero if one of the word's bytes is this one. */
    private static long has(long word, char ascii) {
        long difference = word ^ (ONES * ascii);
        return (difference - ONES) & ~difference & (ONES << 7);
    }

    private void reserve(int count) {
        int needed = length + count;
        if (needed > array.length) {
            // Doubling would waste too much on a row of many megabytes.
            array = Arrays.copyOf(array, needed + Math.min(needed, Math.max(LARGEST_KEPT / 4, needed / 16)));
        }
    }
}
