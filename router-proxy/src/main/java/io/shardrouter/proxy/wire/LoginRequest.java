package io.shardrouter.proxy.wire;

import io.shardrouter.mysql.protocol.MalformedPacket;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.sql.ClientCharset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A client's answer to the greeting, or its wish to change user.
 *
 * @param database empty if the client names none
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record LoginRequest(int capabilities, int collation, String user, byte[] proof, String database, String plugin) {
    private static final int FIXED_PART = 32;
    private static final int MAX_PACKET = 1 << 30;

    /** Whether the packet is only the first part of a request, after which the client starts TLS. */
    public static boolean asksForTls(byte[] packet) {
        return packet.length == FIXED_PART && (new Payload(packet).int4() & Capability.SSL) != 0;
    }

    /** Keeps those of the client's capabilities that the server {@code offered}. */
    public static LoginRequest decode(byte[] packet, int offered) {
        Payload in = new Payload(packet);
        int capabilities = in.int4() & offered;
        if ((capabilities & Capability.PROTOCOL_41) == 0 || (capabilities & Capability.SECURE_CONNECTION) == 0) {
            throw new MalformedPacket("the client's protocol is older than MySQL 4.1");
        }
        int collation = in.skip(4).int1();
        byte[] user = in.skip(23).terminated();
        byte[] proof = (capabilities & Capability.LONG_AUTH_DATA) != 0 ? in.varBytes() : in.bytes(in.int1());
        byte[] database = (capabilities & Capability.CONNECT_WITH_DB) != 0 ? in.terminated() : new byte[0];
        return of(capabilities, collation, user, proof, database, in);
    }

    /** Reads {@link CommandCode#CHANGE_USER}, after its first byte. */
    public static LoginRequest decodeChangeUser(Payload in, int capabilities) {
        byte[] user = in.terminated();
        byte[] proof = in.bytes(in.int1());
        byte[] database = in.terminated();
        int collation = in.remaining() > 0 ? in.int2() : Collation.DEFAULT_ID;
        return of(capabilities, collation, user, proof, database, in);
    }

    public static void writeTlsRequest(PacketWriter out, int capabilities, int collation) {
        fixedPart(out, capabilities, collation).end();
    }

    /** For a server that has all of {@link Capability#COMMON}. No name or value may have more than 250 bytes. */
    public void write(PacketWriter out, Map<String, String> attributes) {
        fixedPart(out, capabilities, collation).terminated(Text.utf8(user)).varBytes(proof);
        out.terminated(Text.utf8(database)).terminated(Text.utf8(plugin));
        List<byte[]> words = attributes.entrySet().stream()
                .flatMap(it -> Stream.of(it.getKey(), it.getValue()))
                .map(Text::utf8)
                .toList();
        out.varInt(words.stream().mapToLong(word -> 1L + word.length).sum());
        words.forEach(out::varBytes);
        out.end();
    }

    public boolean has(int capability) {
        return (capabilities & capability) != 0;
    }

    private static PacketWriter fixedPart(PacketWriter out, int capabilities, int collation) {
        return out.begin().int4(capabilities).int4(MAX_PACKET).int1(collation).zeros(23);
    }

    private static LoginRequest of(
            int capabilities, int collation, byte[] user, byte[] proof, byte[] database, Payload rest) {
        Collation known = Collation.byId(collation);
        ClientCharset charset =
                known != null && known.charset().equals("latin1") ? ClientCharset.LATIN1 : ClientCharset.UTF8;
        String plugin = (capabilities & Capability.PLUGIN_AUTH) != 0
                ? ClientCharset.UTF8.decode(rest.terminated())
                : AuthPlugin.NATIVE.wireName();
        return new LoginRequest(capabilities, collation, charset.decode(user), proof, charset.decode(database), plugin);
    }
}
