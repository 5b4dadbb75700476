package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.topology.GtidSet;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One whole event of a binlog, without a checksum. */
public final class LogEvent {
    static final int TYPE_OFFSET = 4;
    static final int FORMAT = 15;
    static final int COMPRESSED = 40;
    private static final int HEADER = 19;
    private static final int SERVER_OFFSET = 5;
    private static final int SIZE_OFFSET = 9;
    private static final int FLAGS_OFFSET = 17;
    private static final int IGNORABLE = 0x80;
    private static final int GTID = 33;
    private static final int TABLE_ID_BYTES = 6;
    private static final int END_OF_STATEMENT = 1;

    private final byte[] bytes;

    /** What an event is to one who keeps or replays a log. */
    public enum Kind {
        FORMAT,
        /** Begins a transaction, or a statement that stands alone. */
        GTID,
        STATEMENT,
        TABLE_MAP,
        INSERTED_ROWS,
        CHANGED_ROWS,
        COMMIT,
        XA_PREPARE,
        /** It changes no row. */
        PASSING,
        UNKNOWN
    }

    /** The table that the row events with the same {@link #tableId} are about. */
    public record TableName(String schema, String table) {}

    LogEvent(byte[] bytes) {
        this.bytes = bytes;
        fields().putInt(SIZE_OFFSET, bytes.length);
    }

    /** Null at the end of the stream. */
    public static @Nullable LogEvent read(DataInputStream in) throws IOException {
        byte[] header = in.readNBytes(HEADER);
        if (header.length == 0) {
            return null;
        }
        int size = header.length < HEADER
                ? 0
                : new Payload(header).skip(SIZE_OFFSET).int4();
        if (size < HEADER) {
            throw new IOException("a binlog event is cut short");
        }
        byte[] bytes = Arrays.copyOf(header, size);
        in.readFully(bytes, HEADER, size - HEADER);
        return new LogEvent(bytes);
    }

    /** Ends and starts of files, heartbeats, and what only accompanies a statement. */
    static boolean isPassing(int type) {
        return switch (type) {
            case 3, 4, 5, 9, 11, 13, 14, 17, 27, 28, 29, 35, 36, 37, 41 -> true;
            default -> false;
        };
    }

    public int type() {
        return bytes[TYPE_OFFSET] & 0xFF;
    }

    public Kind kind() {
        return switch (type()) {
            case FORMAT -> Kind.FORMAT;
            case GTID, 42 -> Kind.GTID;
            case 2 -> Kind.STATEMENT;
            case 19 -> Kind.TABLE_MAP;
            case 30 -> Kind.INSERTED_ROWS;
            case 31, 32, 39 -> Kind.CHANGED_ROWS;
            case 16 -> Kind.COMMIT;
            case 38 -> Kind.XA_PREPARE;
            default -> isPassing(type()) || (bytes[FLAGS_OFFSET] & IGNORABLE) != 0 ? Kind.PASSING : Kind.UNKNOWN;
        };
    }

    /** Not a copy. */
    public byte[] bytes() {
        return bytes;
    }

    Payload body() {
        return new Payload(bytes).skip(HEADER);
    }

    long seconds() {
        return new Payload(bytes).fixed(4);
    }

    /** Of a {@link Kind#GTID}: a set of that one transaction. */
    public GtidSet gtid() {
        return type() == GTID ? new Gtids().read(body(), GtidSet.EMPTY) : Gtids.readTagged(body(), GtidSet.EMPTY);
    }

    /** Of a table map, or of rows. */
    public long tableId() {
        return body().fixed(TABLE_ID_BYTES);
    }

    /** Of a {@link Kind#TABLE_MAP}. */
    public TableName table() {
        Payload body = afterFlags();
        String schema = body.utf8((int) body.varInt());
        body.skip(1);
        return new TableName(schema, body.utf8((int) body.varInt()));
    }

    /** Of a table map, or of rows. */
    Payload afterFlags() {
        return body().skip(TABLE_ID_BYTES + 2);
    }

    /** Of an {@link Kind#XA_PREPARE}: whether it commits at once. */
    public boolean isOnePhase() {
        return body().int1() != 0;
    }

    /** Makes rows a statement of their own, so that they can be applied behind their table map alone. */
    public void endStatement() {
        bytes[HEADER + TABLE_ID_BYTES] |= END_OF_STATEMENT;
    }

    /** A replica would skip an event that has its own id. */
    public void comeFrom(long serverId) {
        fields().putInt(SERVER_OFFSET, (int) serverId);
    }

    private ByteBuffer fields() {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
