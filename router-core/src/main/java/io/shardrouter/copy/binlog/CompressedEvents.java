package io.shardrouter.copy.binlog;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.shardrouter.mysql.protocol.Payload;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** Unpacks a transaction that was logged under {@code binlog_transaction_compression}, one event at a time. */
final class CompressedEvents {
    private static final int END_OF_FIELDS = 0;
    private static final int COMPRESSION = 2;
    private static final int ZSTD = 0;
    private static final int SIZE_OFFSET = 9;

    private CompressedEvents() {}

    /** The events in the body of a compressed one. */
    static DataInputStream open(Payload event) throws IOException {
        boolean compressed = false;
        for (long field = event.varInt(); field != END_OF_FIELDS; field = event.varInt()) {
            int length = (int) event.varInt();
            compressed |= field == COMPRESSION && event.peek() == ZSTD;
            event.skip(length);
        }
        InputStream payload = new ByteArrayInputStream(event.array(), event.position(), event.remaining());
        try {
            return new DataInputStream(compressed ? Zstd.open(payload) : payload);
        } catch (LinkageError e) {
            throw new IOException(
                    "it is compressed; add com.github.luben:zstd-jni, or turn binlog_transaction_compression off", e);
        }
    }

    static void unpack(Payload event, EventDecoder events) throws IOException, InterruptedException {
        try (DataInputStream in = open(event)) {
            byte[] header = new byte[EventDecoder.HEADER];
            for (int first = in.read(); first >= 0; first = in.read()) {
                in.readFully(header, 1, header.length - 1);
                Payload fields = new Payload(header);
                fields.skip(SIZE_OFFSET);
                long size = fields.fixed(4);
                byte[] inner = Arrays.copyOf(header, (int) Math.min(size, EventDecoder.LARGEST));
                in.readFully(inner, header.length, inner.length - header.length);
                in.skipNBytes(size - inner.length);
                events.interpret(new Payload(inner), size > inner.length);
            }
        }
    }

    /** A class of its own, which is loaded only when the optional library is needed. */
    private static final class Zstd {
        static InputStream open(InputStream payload) throws IOException {
            return new BufferedInputStream(new ZstdInputStreamNoFinalizer(payload));
        }
    }
}
