package io.shardrouter.copy.binlog;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.topology.GtidSet;
import java.io.DataInputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** A server's binlog as whole events, from the first transaction that the reader lacks to the log's present end. */
public final class BinlogDump {
    private static final int COM_BINLOG_DUMP_GTID = 0x1E;
    private static final int STOP_AT_END = 1;
    private static final int CHECKSUM_BYTES = 4;
    private static final String SESSION = """
            SET @master_binlog_checksum = @@GLOBAL.binlog_checksum, @source_binlog_checksum = @@GLOBAL.binlog_checksum,
              @master_heartbeat_period = 500000000, @source_heartbeat_period = 500000000""";

    private final Channel channel;
    private final CRC32 crc = new CRC32();
    private boolean checksums;
    private @Nullable DataInputStream unpacked;

    /** The channel is good for nothing else afterwards. */
    public BinlogDump(Channel channel, GtidSet known) throws SQLException {
        this.channel = channel;
        request(channel, LogEnd.after(known), false);
    }

    static void request(Channel channel, LogEnd start, boolean endless) throws SQLException {
        RequestBuffer transactions = Gtids.encode(start.transactions());
        RequestBuffer file = new RequestBuffer().add(start.file());
        // MySQL ends any other reader with the same id.
        long serverId = ThreadLocalRandom.current().nextLong(1L << 31, 1L << 32);
        channel.execute(SESSION);
        channel.command(
                COM_BINLOG_DUMP_GTID,
                new RequestBuffer()
                        .addLittleEndian(endless ? 0 : STOP_AT_END, 2)
                        .addLittleEndian(serverId, 4)
                        .addLittleEndian(file.length(), 4)
                        .add(file)
                        .addLittleEndian(start.offset(), 8)
                        .addLittleEndian(transactions.length(), 4)
                        .add(transactions));
    }

    /** Null at the end. Checksums are verified and taken off, and compressed transactions are unpacked. */
    public @Nullable LogEvent next() throws SQLException, IOException {
        while (true) {
            LogEvent event = unpacked == null ? null : LogEvent.read(unpacked);
            if (event != null) {
                return event;
            }
            if (unpacked != null) {
                unpacked.close();
                unpacked = null;
            }
            Payload packet = channel.read(Integer.MAX_VALUE);
            if (packet.int1() != 0) {
                return null;
            }
            int type = packet.array()[packet.position() + LogEvent.TYPE_OFFSET] & 0xFF;
            if (type == LogEvent.FORMAT) {
                // It has room for a checksum in any case, after the byte that names their kind.
                byte[] format = packet.rest();
                checksums = format[format.length - CHECKSUM_BYTES - 1] != 0;
                format[format.length - CHECKSUM_BYTES - 1] = 0;
                return new LogEvent(format);
            } else if (!LogEvent.isPassing(type)) {
                event = new LogEvent(checksums ? verified(packet) : packet.rest());
                if (type != LogEvent.COMPRESSED) {
                    return event;
                }
                unpacked = CompressedEvents.open(event.body());
            }
        }
    }

    private byte[] verified(Payload packet) throws IOException {
        byte[] event = packet.bytes(packet.remaining() - CHECKSUM_BYTES);
        crc.reset();
        crc.update(event);
        if (packet.fixed(CHECKSUM_BYTES) != crc.getValue()) {
            throw new IOException("the binlog of %s has an event whose checksum is wrong".formatted(channel.server()));
        }
        return event;
    }
}
