package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.RawClient.command;
import static io.shardrouter.proxy.frontend.RawClient.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.shardrouter.mysql.FieldType;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.mysql.protocol.ServerPackets;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.Packets;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Sends the same packets to the proxy and to one plain MySQL, and expects the same packets back. */
class ProtocolTest {
    /** The other flags tell how MySQL found the rows. */
    private static final int FLAGS = ServerStatus.IN_TRANSACTION
            | ServerStatus.AUTOCOMMIT
            | ServerStatus.MORE_RESULTS
            | ServerStatus.CURSOR_EXISTS
            | ServerStatus.LAST_ROW_SENT
            | ServerStatus.NO_BACKSLASH_ESCAPES
            | ServerStatus.OUT_PARAMETERS
            | ServerStatus.READ_ONLY_TRANSACTION;

    private static final String ONE_SHARD = "SELECT id, name, ratio FROM items WHERE id = ";
    private static final String ALL_SHARDS = "SELECT id, name, ratio FROM items WHERE id < ? ORDER BY id";

    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("tables: {items: {shard-key: id}}");
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            for (Connection side : List.of(routed, plain)) {
                Jdbc.run(
                        side,
                        "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20), ratio FLOAT)",
                        "INSERT INTO items" + Jdbc.values(20, "(#, 'item #', 1 / (# + 2E0))"),
                        "CREATE PROCEDURE item(wanted INT) SELECT name, ratio FROM items WHERE id = wanted",
                        "CREATE PROCEDURE twice(n INT, OUT doubled INT) BEGIN SELECT 1; SELECT 'b'; SET doubled = 2 * n; END");
            }
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    static Stream<Arguments> conversations() {
        return Stream.of(
                talk("text", query(ONE_SHARD + 3), query(ONE_SHARD + 99), query(ALL_SHARDS.replace("?", "9"))),
                talk(
                        "errors",
                        query(""),
                        query("SELEC 1"),
                        query("SELECT nothing FROM items"),
                        query("SELECT ?"),
                        query("DO 1")),
                talk("ping", command(CommandCode.PING, "")),
                talk("unknown command", command(0x63, ""), query("DO 1")),
                talk("init-db", command(CommandCode.INIT_DB, proxy.database().name()), query("SELECT DATABASE() = ''")),
                talk(
                        "status flags",
                        query("BEGIN"),
                        query(ONE_SHARD + 1),
                        query("COMMIT"),
                        query("START TRANSACTION READ ONLY"),
                        query("ROLLBACK"),
                        query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'"),
                        query("SET autocommit = 0"),
                        query(ONE_SHARD + 1)),
                talk(
                        "several statements",
                        multiStatements(true),
                        query(ONE_SHARD + "1; DO ';'; " + ALL_SHARDS.replace("?", "4") + "; " + ONE_SHARD + "2;"),
                        query("SET @a = 1; SELECT nothing; SET @a = 2"),
                        query("SELECT @a + 0 AS a"),
                        query("DO 1; SELECT 'unclosed"),
                        multiStatements(false),
                        query("SELECT 1; SELECT 2")),
                talk(
                        "a mode that changes between statements",
                        multiStatements(true),
                        query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT 'a\\' AS a; SELECT 2")),
                talk(
                        "calls on shards",
                        query("CALL item(3)"),
                        prepare("CALL item(?)"),
                        executeWith(0, 5),
                        executeAgain(6),
                        executeAgain(7)),
                talk("several results", query("CALL twice(4, @out)"), query("SELECT @out + 0 AS doubled")),
                talk(
                        "execute again without types",
                        prepare(ONE_SHARD + "?"),
                        executeWith(0, 5),
                        executeAgain(6),
                        executeAgain(7),
                        executeAgain(99)),
                talk("execute on all shards", prepare(ALL_SHARDS), executeWith(0, 9), executeAgain(3), executeAgain(0)),
                talk(
                        "execute with other types",
                        prepare(ONE_SHARD + "?"),
                        executeWith(0, 5),
                        execute(
                                0,
                                out -> out.int1(0)
                                        .int1(1)
                                        .int2(FieldType.VAR_STRING)
                                        .varBytes(Text.utf8("11"))),
                        execute(
                                0,
                                out -> out.int1(0)
                                        .int1(1)
                                        .int2(FieldType.TINY | 0x8000)
                                        .int1(12)),
                        execute(0, out -> out.int1(1).int1(1).int2(FieldType.NULL))),
                talk(
                        "cursor on all shards",
                        prepare(ALL_SHARDS.replace("id, ", "")),
                        executeWith(1, 7),
                        fetch(4),
                        query(ONE_SHARD + 1),
                        fetch(2),
                        fetch(2),
                        fetch(2)),
                talk(
                        "cursor on one shard",
                        prepare(ONE_SHARD.replace("id, ", "") + "?"),
                        executeWith(1, 7),
                        fetch(5),
                        executeWith(1, 8),
                        statement(CommandCode.RESET_STATEMENT),
                        fetch(1)),
                talk(
                        "long data as the key",
                        prepare(ONE_SHARD + "?"),
                        longData("1"),
                        longData("7"),
                        execute(0, out -> out.int1(0).int1(1).int2(FieldType.STRING)),
                        longData("9"),
                        statement(CommandCode.RESET_STATEMENT),
                        executeWith(0, 2)),
                talk(
                        "closed statements",
                        prepare("DO ?"),
                        statement(CommandCode.CLOSE_STATEMENT),
                        executeWith(0, 1),
                        statement(CommandCode.RESET_STATEMENT),
                        fetch(1)),
                talk(
                        "invalid prepares",
                        prepare("SELEC ?"),
                        prepare("SELECT nothing FROM items WHERE id = ?"),
                        prepare("DO 1; DO 2")),
                talk(
                        "reset-connection",
                        prepare("DO ?"),
                        query("SET @a = 1, autocommit = 0"),
                        query("UPDATE items SET name = '' WHERE id = 1"),
                        command(CommandCode.RESET_CONNECTION, ""),
                        query("SELECT @a IS NULL"),
                        query(ONE_SHARD + 1),
                        executeWith(0, 1)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("conversations")
    void answersAsMysqlDoes(String name, List<byte[]> commands) throws IOException {
        String database = proxy.database().name();
        for (boolean withEof : new boolean[] {false, true}) {
            int capabilities = Capability.COMMON & ~(withEof ? Capability.DEPRECATE_EOF : 0);
            try (RawClient routed = RawClient.loggedIn(
                            proxy.port(), TestDatabase.USER, TestDatabase.PASSWORD, database, capabilities);
                    RawClient plain =
                            RawClient.loggedIn(TestServers.oracle().port(), "root", "", database, capabilities)) {
                for (int i = 0; i < commands.size(); i++) {
                    assertThat(describe(routed.ask(commands.get(i))))
                            .as("command %d, with EOF packets: %b", i + 1, withEof)
                            .isEqualTo(describe(plain.ask(commands.get(i))));
                }
            }
        }
    }

    @Test
    void pipelinedCommandsMayArriveByteByByte() throws IOException {
        byte[] three = Packets.bytes(out -> Stream.of(ONE_SHARD + 1, ALL_SHARDS.replace("?", "4"), ONE_SHARD + 99)
                .forEach(sql -> out.sequence(0).begin().bytes(query(sql)).end()));
        try (RawClient client = RawClient.loggedIn(proxy)) {
            for (byte each : three) {
                client.write(new byte[] {each});
            }
            for (int rows : new int[] {1, 3, 0}) {
                client.expect(1);
                assertThat(client.skipResult())
                        .as("the count, three columns and the rows")
                        .isEqualTo(4 + rows);
            }
        }
    }

    @Test
    void outParametersAreMarkedBeforeAndAfterTheirRow() throws IOException {
        int withEof = Capability.COMMON & ~Capability.DEPRECATE_EOF;
        try (RawClient client =
                RawClient.loggedIn(proxy.port(), TestDatabase.USER, TestDatabase.PASSWORD, "", withEof)) {
            client.ask(prepare("CALL twice(4, ?)"));
            List<String> answer =
                    describe(client.ask(execute(0, out -> out.int1(1).int1(1).int2(FieldType.NULL))));
            String marked = "end of 5 bytes, status 100a";
            assertThat(answer).endsWith(marked, "000008000000", marked, "00000002000000");
        }
    }

    @Test
    void listsTheFieldsOfATable() throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            assertThat(client.ask(command(CommandCode.FIELD_LIST, "items\0")))
                    .as("three columns and the end")
                    .hasSize(4);
            assertThat(describe(client.ask(command(CommandCode.FIELD_LIST, "nothing\0"))))
                    .containsExactly("error 1146");
        }
    }

    private static List<String> describe(List<byte[]> packets) {
        return packets.stream().map(ProtocolTest::describe).toList();
    }

    private static String describe(byte[] packet) {
        if (ErrorPacket.is(packet)) {
            return "error " + RawClient.errorCode(packet);
        }
        if ((packet[0] & 0xFF) == ServerPackets.END) {
            // Both forms have the status at the same place.
            return "end of %d bytes, status %x"
                    .formatted(packet.length, new Payload(packet).skip(3).int2() & FLAGS);
        }
        return HexFormat.of().formatHex(packet);
    }

    private static Arguments talk(String name, byte[]... commands) {
        return arguments(name, List.of(commands));
    }

    private static byte[] multiStatements(boolean on) {
        return command(CommandCode.SET_OPTION, out -> out.int2(on ? 0 : 1));
    }

    private static byte[] prepare(String sql) {
        return command(CommandCode.PREPARE, sql);
    }

    private static byte[] statement(int command) {
        return command(command, out -> out.int4(1));
    }

    private static byte[] execute(int flags, Consumer<PacketWriter> parameters) {
        return command(
                CommandCode.EXECUTE,
                out -> parameters.accept(out.int4(1).int1(flags).int4(1)));
    }

    private static byte[] executeWith(int flags, int value) {
        return execute(flags, out -> out.int1(0).int1(1).int2(FieldType.LONG).int4(value));
    }

    private static byte[] executeAgain(int value) {
        return execute(0, out -> out.int1(0).int1(0).int4(value));
    }

    private static byte[] fetch(int rows) {
        return command(CommandCode.FETCH, out -> out.int4(1).int4(rows));
    }

    private static byte[] longData(String part) {
        return command(CommandCode.SEND_LONG_DATA, out -> out.int4(1).int2(0).bytes(Text.utf8(part)));
    }
}
