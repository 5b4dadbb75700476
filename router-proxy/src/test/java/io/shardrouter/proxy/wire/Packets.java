package io.shardrouter.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Consumer;

/** Makes payloads for tests, sound and damaged. */
public final class Packets {
    private static final int[] TELLING_BYTES = {0, 1, 0x7F, 0x80, 0xFB, 0xFC, 0xFD, 0xFE, 0xFF};

    private Packets() {}

    /** Just the bytes that {@code fields} writes. */
    public static byte[] bytes(Consumer<PacketWriter> fields) {
        PacketWriter out = new PacketWriter(UnpooledByteBufAllocator.DEFAULT);
        fields.accept(out);
        ByteBuf written = out.take();
        try {
            return ByteBufUtil.getBytes(written);
        } finally {
            written.release();
        }
    }

    /** The payload of the one packet that {@code packet} writes. */
    public static byte[] payload(Consumer<PacketWriter> packet) {
        byte[] framed = bytes(packet);
        return Arrays.copyOfRange(framed, PacketWriter.HEADER, framed.length);
    }

    /** A copy that may be cut or padded, with a few bytes changed, often to those that start a length. */
    public static byte[] damaged(byte[] sound, Random random) {
        byte[] copy = Arrays.copyOf(sound, random.nextInt(3) == 0 ? random.nextInt(sound.length + 8) : sound.length);
        for (int i = random.nextInt(4); i > 0 && copy.length > 0; i--) {
            int value =
                    random.nextBoolean() ? random.nextInt(256) : TELLING_BYTES[random.nextInt(TELLING_BYTES.length)];
            copy[random.nextInt(copy.length)] = (byte) value;
        }
        return copy;
    }
}
