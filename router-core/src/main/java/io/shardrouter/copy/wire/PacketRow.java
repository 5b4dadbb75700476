package io.shardrouter.copy.wire;

import io.shardrouter.mysql.protocol.Payload;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A view of one row in its packet, valid until the next is read. */
public final class PacketRow {
    private final int[] starts;
    private final int[] lengths;
    private byte[] array = {};
    private int size;

    /** Takes the rows of a result as they arrive. */
    public interface Handler {
        void accept(PacketRow row) throws SQLException;
    }

    PacketRow(int columns) {
        starts = new int[columns];
        lengths = new int[columns];
    }

    void read(Payload packet) {
        array = packet.array();
        size = packet.remaining();
        for (int i = 0; i < starts.length; i++) {
            boolean isNull = packet.peek() == Payload.NULL;
            lengths[i] = isNull ? -1 : packet.varLength();
            starts[i] = packet.position();
            packet.skip(isNull ? 1 : lengths[i]);
        }
    }

    /** Of the whole row, in bytes. */
    public int size() {
        return size;
    }

    public boolean isNull(int column) {
        return lengths[column] < 0;
    }

    public byte @Nullable [] bytes(int column) {
        return isNull(column) ? null : Arrays.copyOfRange(array, starts[column], starts[column] + lengths[column]);
    }

    /** Each as {@link #bytes} gives it. */
    public byte[][] values() {
        return IntStream.range(0, starts.length).mapToObj(this::bytes).toArray(byte[][]::new);
    }

    /** Empty for NULL. */
    public String text(int column) {
        return new String(array, starts[column], Math.max(0, lengths[column]), StandardCharsets.UTF_8);
    }

    /** 0 for NULL. */
    public long number(int column) {
        return isNull(column) ? 0 : Long.parseLong(text(column));
    }

    public void copyTo(RequestBuffer sql, int column) {
        sql.add(array, starts[column], lengths[column]);
    }

    public void fieldTo(RequestBuffer lines, int column) {
        lines.addField(array, starts[column], lengths[column]);
    }

    public void quoteTo(RequestBuffer sql, int column) {
        sql.addQuoted(array, starts[column], lengths[column]);
    }
}
