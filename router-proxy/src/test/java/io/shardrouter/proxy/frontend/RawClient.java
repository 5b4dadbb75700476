package io.shardrouter.proxy.frontend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.mysql.protocol.ServerPackets;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.Collation;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.Greeting;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.Packets;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.testing.TestDatabase;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A client that sends just the packets that a test gives it, and checks the numbering of those it gets. */
final class RawClient implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private int sequence;

    RawClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    static RawClient loggedIn(TestProxy proxy) throws IOException {
        return loggedIn(
                proxy.port(),
                TestDatabase.USER,
                TestDatabase.PASSWORD,
                proxy.database().name(),
                Capability.COMMON);
    }

    static RawClient loggedIn(int port, String user, String password, String database, int capabilities)
            throws IOException {
        RawClient client = new RawClient(port);
        assertThat(errorCode(client.logIn(user, password, database, capabilities, AuthPlugin.CACHING_SHA2)))
                .isZero();
        return client;
    }

    /** 0 if the packet is no error. */
    static int errorCode(byte[] packet) {
        return ErrorPacket.is(packet) ? new Payload(packet).skip(1).int2() : 0;
    }

    static byte[] command(int command, Consumer<PacketWriter> fields) {
        return Packets.bytes(out -> fields.accept(out.int1(command)));
    }

    static byte[] command(int command, String text) {
        return command(command, out -> out.bytes(Text.utf8(text)));
    }

    static byte[] query(String sql) {
        return command(CommandCode.QUERY, sql);
    }

    /** Gives the OK or the error. */
    byte[] logIn(String user, String password, String database, int capabilities, AuthPlugin plugin)
            throws IOException {
        byte[] proof = plugin.proof(Text.utf8(password), Greeting.decode(read()).nonce());
        LoginRequest request =
                new LoginRequest(capabilities, Collation.DEFAULT_ID, user, proof, database, plugin.wireName());
        reply(Packets.payload(out -> request.write(out, Map.of("program_name", "test"))));
        byte[] answer = read();
        return answer[0] == AuthPlugin.MORE_DATA ? read() : answer;
    }

    void send(byte[] command) throws IOException {
        sequence = 0;
        reply(command);
    }

    void reply(byte[] payload) throws IOException {
        write(Packets.bytes(out -> {
            out.sequence(sequence).begin().bytes(payload).end();
            sequence = out.sequence();
        }));
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    void expect(int nextSequence) {
        sequence = nextSequence;
    }

    byte[] read() throws IOException {
        int header = Integer.reverseBytes(in.readInt());
        assertThat(header >>> 24).as("the packet's number").isEqualTo(sequence);
        sequence = (sequence + 1) & 0xFF;
        return payload(header);
    }

    /** Every packet of the answer, however many there are: a second command's answer marks where they end. */
    List<byte[]> ask(byte[] command) throws IOException {
        send(command);
        write(new byte[] {1, 0, 0, 0, CommandCode.STATISTICS});
        List<byte[]> packets = new ArrayList<>();
        while (true) {
            int header;
            try {
                header = Integer.reverseBytes(in.readInt());
            } catch (EOFException e) {
                throw new Closed(packets.isEmpty() ? 0 : errorCode(packets.get(packets.size() - 1)));
            }
            byte[] packet = payload(header);
            if (header >>> 24 == 1 && new String(packet, ISO_8859_1).startsWith("Uptime: ")) {
                return packets;
            }
            assertThat(header >>> 24).as("the packet's number").isEqualTo((sequence + packets.size()) & 0xFF);
            packets.add(packet);
        }
    }

    /** Reads the rest of a result set, and gives the number of packets before its end. */
    long skipResult() throws IOException {
        long count = 0;
        for (byte[] packet = read(); (packet[0] & 0xFF) != ServerPackets.END; packet = read()) {
            assertThat(errorCode(packet)).isZero();
            count++;
        }
        return count;
    }

    /** Says that it will send no more. */
    void finishSending() throws IOException {
        socket.shutdownOutput();
    }

    /** Waits until the other side has closed, and gives what it sent before that. */
    byte[] awaitClosed() throws IOException {
        try {
            return in.readAllBytes();
        } catch (SocketException reset) {
            return new byte[0];
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private byte[] payload(int header) throws IOException {
        byte[] payload = new byte[header & PacketWriter.MAX_LENGTH];
        in.readFully(payload);
        return payload;
    }

    /** The other side closed the connection in place of its next answer. */
    static final class Closed extends IOException {
        private static final long serialVersionUID = 1;

        final int lastError;

        Closed(int lastError) {
            super("Closed after error " + lastError);
            this.lastError = lastError;
        }
    }
}
