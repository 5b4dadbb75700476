package io.shardrouter.proxy.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.protocol.MalformedPacket;
import io.shardrouter.mysql.protocol.OkPacket;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.mysql.protocol.ServerPackets;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever a peer sends, a decoder either reads it or says that it is malformed. */
class DecoderFuzzTest {
    private static final int ROUNDS = 10_000;
    private static final ClientCharset UTF8 = ClientCharset.UTF8;
    private static final int[] TYPES = {
        FieldType.LONGLONG,
        FieldType.DOUBLE,
        FieldType.DATETIME,
        FieldType.TIME,
        FieldType.NEWDECIMAL,
        FieldType.VAR_STRING,
        FieldType.BLOB
    };
    private static final List<Column> COLUMNS = IntStream.of(TYPES)
            .mapToObj(type -> new Column("s", "t", "t", "c", "c", 63, 20, type, 0, 6))
            .toList();
    private static final byte[][] ROW = Stream.of(
                    "-7", "2.5", "2024-02-29 23:59:58.000123", "-100:02:03.500000", "12.50", "it's \\", "\0\1")
            .map(Text::utf8)
            .toArray(byte[][]::new);

    static Stream<Arguments> decoders() {
        byte[] nonce = new byte[AuthPlugin.NONCE_LENGTH];
        LoginRequest login = new LoginRequest(Capability.COMMON, 255, "app", nonce, "shop", "plugin");
        SQLException error = new SQLException("No", "42000", 1064);
        return Stream.of(
                decoder(
                        "login",
                        out -> login.write(out, Map.of("program_name", "test")),
                        in -> LoginRequest.decode(in, Capability.COMMON)),
                decoder(
                        "change of user",
                        out -> out.begin()
                                .terminated(Text.utf8("app"))
                                .varBytes(nonce)
                                .zeros(1)
                                .int2(8)
                                .zeros(1)
                                .end(),
                        in -> LoginRequest.decodeChangeUser(new Payload(in), Capability.COMMON)),
                decoder("execute", DecoderFuzzTest::writeParameters, DecoderFuzzTest::readParameters),
                decoder(
                        "greeting",
                        new Greeting("8.4.2", 1, nonce, Capability.COMMON, 2, "plugin")::write,
                        Greeting::decode),
                decoder(
                        "OK",
                        out -> OkWriter.write(out, 0, new Outcome(300, 1 << 20, 1, "info", null), 2),
                        in -> OkPacket.decode(new Payload(in), UTF8)),
                decoder("error", out -> ErrorPacket.write(out, error, UTF8), in -> ErrorPacket.decode(in, UTF8)),
                decoder("prepared", new PrepareOk(1, 2, 3, 0)::write, PrepareOk::decode),
                decoder(
                        "column",
                        out -> ColumnDefinition.write(out, COLUMNS.get(0), UTF8),
                        in -> ServerPackets.column(new Payload(in), UTF8)),
                decoder(
                        "text row",
                        out -> TextRows.write(out, ROW, ROW.length),
                        in -> ServerPackets.textRow(new Payload(in), ROW.length)),
                decoder(
                        "binary row",
                        out -> BinaryRows.write(out, ROW, COLUMNS),
                        in -> BinaryRows.decode(new Payload(in), COLUMNS)),
                decoder("framing", DecoderFuzzTest::writePackets, DecoderFuzzTest::readPackets));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("decoders")
    void damageIsReadOrCalledMalformed(String name, byte[] sound, Consumer<byte[]> decoder) {
        decoder.accept(sound.clone());
        Random random = new Random(name.hashCode());
        int malformed = 0;
        for (int i = 0; i < ROUNDS; i++) {
            byte[] packet = Packets.damaged(sound, random);
            try {
                decoder.accept(packet.clone());
            } catch (MalformedPacket | PacketReader.TooLarge | Refusal expected) {
                malformed++;
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("On " + HexFormat.of().formatHex(packet), e);
            }
        }
        assertThat(malformed).isBetween(1, ROUNDS - 1);
    }

    private static Arguments decoder(String name, Consumer<PacketWriter> packet, Consumer<byte[]> decoder) {
        return arguments(name, Packets.payload(packet), decoder);
    }

    private static void writeParameters(PacketWriter out) {
        out.begin().int1(0).int1(1);
        IntStream.of(TYPES).forEach(out::int2);
        byte[] row = Packets.payload(values -> BinaryRows.write(values, ROW, COLUMNS));
        // Past the row's mark and its NULL bitmap, values are encoded as parameters are.
        out.bytes(row, 3, row.length - 3).end();
    }

    /** Also, no value can become more than one literal. */
    private static void readParameters(byte[] packet) {
        BoundParameters bound =
                BoundParameters.read(new Payload(packet), TYPES.length, ParameterTypes.NONE, Map.of(), UTF8);
        for (int i = 0; i < bound.count(); i++) {
            assertThat(bound.value(i)).isNotNull();
            Tokens literal = Lexer.lex(bound.literal(i, true), SqlMode.DEFAULT);
            assertThat(literal.count()).as("at most a prefix and a value").isBetween(1, 2);
        }
    }

    private static void writePackets(PacketWriter out) {
        byte[] inner = Packets.bytes(packets ->
                IntStream.range(0, 5).forEach(i -> packets.begin().zeros(i).end()));
        out.begin().bytes(inner).end();
    }

    private static void readPackets(byte[] stream) {
        PacketReader reader = new PacketReader(1000);
        ByteBuf in = Unpooled.wrappedBuffer(stream);
        for (byte[] payload = reader.read(in); payload != null; payload = reader.read(in)) {
            assertThat(payload).hasSizeLessThan(stream.length);
        }
    }
}
