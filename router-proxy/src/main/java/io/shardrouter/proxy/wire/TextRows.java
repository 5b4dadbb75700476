package io.shardrouter.proxy.wire;

/** Rows in the text protocol. */
public final class TextRows {
    private TextRows() {}

    public static byte[][] decode(Payload in, int columns) {
        byte[][] row = new byte[columns][];
        for (int i = 0; i < columns; i++) {
            if (in.peek() == Payload.NULL) {
                in.skip(1);
            } else {
                row[i] = in.varBytes();
            }
        }
        return row;
    }

    public static void write(PacketWriter out, byte[][] row, int columns) {
        out.begin();
        for (int i = 0; i < columns; i++) {
            if (row[i] == null) {
                out.int1(Payload.NULL);
            } else {
                out.varBytes(row[i]);
            }
        }
        out.end();
    }
}
