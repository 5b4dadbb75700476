package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.RawClient.command;
import static io.shardrouter.proxy.frontend.RawClient.errorCode;
import static io.shardrouter.proxy.frontend.RawClient.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.memory.Account;
import io.shardrouter.memory.MemoryBudget;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.Packets;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.sql.ClientCharset;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Input that is too much or makes no sense costs its sender an error, and nobody else anything. */
class LimitsTest {
    private static final int MALFORMED = 1835;
    private static final int INTERNAL_ERROR = 1815;
    private static final String SELECT = "SELECT id FROM items WHERE id IN (?, ?)";

    private static TestProxy proxy;
    private static Connection bystander;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start(
                "tables: {items: {shard-key: id}}\nlimits: {max-spool: 1MB}\nproxy: {max-packet: 1MB, max-prepared-statements: 3}");
        bystander = proxy.connect();
        Jdbc.run(bystander, "CREATE TABLE items (id INT PRIMARY KEY)", "INSERT INTO items" + Jdbc.values(8, "(#)"));
    }

    @AfterEach
    void othersAreUnharmed() throws SQLException {
        assertThat(Jdbc.value(bystander, "SELECT COUNT(*) FROM items")).isEqualTo("8");
        await().atMost(Duration.ofSeconds(60)).until(() -> proxy.server().clientCount() == 1);
    }

    @AfterAll
    static void stop() throws SQLException {
        bystander.close();
        proxy.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {2_000_000, 20_000_000})
    void aPacketPastTheLimitIsRefused(int length) throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            client.send(command(CommandCode.QUERY, out -> out.zeros(length)));
            assertError(client.read(), 1153, "proxy.max-packet");
            assertThat(client.awaitClosed()).isEmpty();
        }
    }

    @Test
    void aLoginHasASmallerLimit() throws IOException {
        try (RawClient client = new RawClient(proxy.port())) {
            client.read();
            client.reply(new byte[100_000]);
            assertError(client.read(), 1153, "login");
        }
    }

    @Test
    void longDataCountsTowardsThePacketLimit() throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            client.ask(command(CommandCode.PREPARE, SELECT));
            for (int part = 0; part < 3; part++) {
                client.send(command(
                        CommandCode.SEND_LONG_DATA, out -> out.int4(1).int2(1).zeros(500_000)));
            }
            assertError(client.ask(execute(0)).get(0), 1153, "proxy.max-packet");
            assertThat(errorCode(client.ask(execute(0)).get(0))).isZero();
        }
    }

    @Test
    void allClientsTogetherHaveAShareOfTheHeap() throws IOException, SQLException {
        byte[] large = query("DO '" + "x".repeat(600_000) + "'");
        byte[] longData =
                command(CommandCode.SEND_LONG_DATA, out -> out.int4(1).int2(1).zeros(600_000));
        try (TestProxy small = proxy.another(new MemoryBudget(3_200_000, Duration.ofMinutes(1)));
                RawClient first = RawClient.loggedIn(small);
                RawClient second = RawClient.loggedIn(small)) {
            assertThat(errorCode(second.ask(large).get(0))).isZero();
            first.ask(command(CommandCode.PREPARE, SELECT));
            first.ask(longData);

            assertError(second.ask(large).get(0), 1041, "-Xmx");

            second.ask(command(CommandCode.PREPARE, SELECT));
            second.ask(longData);
            assertError(second.ask(execute(0)).get(0), 1041, "-Xmx");

            first.ask(command(CommandCode.RESET_STATEMENT, out -> out.int4(1)));
            assertThat(errorCode(second.ask(large).get(0))).isZero();
        }
    }

    @Test
    void aCommandIsNotReadUntilThereIsRoomForIt() throws IOException, SQLException {
        MemoryBudget memory = new MemoryBudget(3_200_000, Duration.ofMinutes(1));
        try (TestProxy small = proxy.another(memory);
                RawClient waiting = RawClient.loggedIn(small);
                RawClient other = RawClient.loggedIn(small)) {
            try (Account busy = memory.newAccount()) {
                busy.work().require(2_760_000);
                waiting.send(query("DO '" + "x".repeat(40_000) + "'"));
                await().until(() -> memory.waiting() == 1);
                assertThat(other.ask(query("SELECT id FROM items"))).hasSize(2 + 8 + 1);
            }
            assertThat(errorCode(waiting.read())).isZero();
        }
    }

    @Test
    void preparedStatementsAreCounted() throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            byte[] prepare = command(CommandCode.PREPARE, SELECT);
            for (int i = 0; i < 3; i++) {
                assertThat(errorCode(client.ask(prepare).get(0))).isZero();
            }
            assertError(client.ask(prepare).get(0), 1461, "proxy.max-prepared-statements");
            client.send(command(CommandCode.CLOSE_STATEMENT, out -> out.int4(2)));
            assertThat(errorCode(client.ask(prepare).get(0))).isZero();
        }
    }

    @Test
    void aCursorIsBounded() throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            client.ask(command(CommandCode.PREPARE, "SELECT REPEAT('x', 300000) FROM items WHERE id > ? OR id = ?"));
            assertError(client.ask(execute(1)).get(0), 1235, "limits.max-spool");
            assertThat(client.ask(query("SELECT id FROM items"))).hasSize(2 + 8 + 1);
        }
    }

    @Test
    void deepNestingIsRefused() throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            // The shorter is parsed on an event loop, and the longer on a worker.
            for (int depth : new int[] {10_000, 200_000}) {
                byte[] answer = client.ask(
                                query("SELECT " + "(".repeat(depth) + "id" + ")".repeat(depth) + " FROM items"))
                        .get(0);
                assertThat(errorCode(answer)).isNotIn(0, INTERNAL_ERROR);
            }
        }
    }

    @Test
    void connectionsAreCountedAndMustLogInSoon() throws IOException, SQLException {
        try (TestProxy small = proxy.another("proxy: {max-connections: 1, login-timeout: 600s}");
                RawClient first = new RawClient(small.port())) {
            first.read();
            try (RawClient second = new RawClient(small.port())) {
                assertError(second.read(), 1040, "proxy.max-connections");
            }
        }
        try (TestProxy hasty = proxy.another("proxy: {login-timeout: 50ms}");
                RawClient silent = new RawClient(hasty.port())) {
            silent.read();
            assertThat(silent.awaitClosed()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "17", "1701000000000100000000", "17010000000001000000000103000300ff", "1c01", "18", "1b"})
    void aMalformedCommandClosesItsConnection(String hex) throws IOException {
        try (RawClient client = RawClient.loggedIn(proxy)) {
            client.ask(command(CommandCode.PREPARE, SELECT));
            client.send(HexFormat.of().parseHex(hex));
            assertError(client.read(), MALFORMED, "Malformed");
            assertThat(client.awaitClosed()).isEmpty();
        }
    }

    @Test
    void damagedLoginsAreNeverAdmitted() throws IOException {
        LoginRequest request =
                new LoginRequest(Capability.COMMON, 255, "app", new byte[32], "", "caching_sha2_password");
        byte[] sound = Packets.bytes(out -> request.write(out.sequence(1), Map.of("program_name", "test")));
        Random random = new Random(3);
        for (int i = 0; i < 300; i++) {
            byte[] damaged = Packets.damaged(sound, random);
            try (RawClient client = new RawClient(proxy.port())) {
                client.read();
                client.write(damaged);
                client.finishSending();
                byte[] answer = client.awaitClosed();
                if (answer.length > 0) {
                    String start = HexFormat.of().formatHex(answer, 4, 7);
                    assertThat(start)
                            .as(HexFormat.of().formatHex(damaged))
                            .matches("f[ef].*")
                            .isNotEqualTo("ff1707");
                }
            }
        }
    }

    @Test
    void damagedCommandsNeverCauseAnInternalError() throws IOException {
        List<byte[]> sound = List.of(
                execute(0),
                execute(1),
                query(SELECT.replace("?", "'3'")),
                command(CommandCode.FETCH, out -> out.int4(1).int4(1)),
                command(CommandCode.SEND_LONG_DATA, out -> out.int4(1).int2(1).int1('4')),
                command(CommandCode.RESET_STATEMENT, out -> out.int4(1)),
                command(CommandCode.FIELD_LIST, "items\0"),
                command(CommandCode.INIT_DB, proxy.database().name()));
        Random random = new Random(5);
        int sent = 0;
        while (sent < 600) {
            try (RawClient client = RawClient.loggedIn(proxy)) {
                client.ask(command(CommandCode.PREPARE, SELECT));
                while (sent++ < 600) {
                    byte[] original = sound.get(random.nextInt(sound.size()));
                    byte[] damaged = Packets.damaged(original, random);
                    if (damaged.length > 0) {
                        damaged[0] = original[0];
                    }
                    assertThat(client.ask(damaged).stream().map(RawClient::errorCode))
                            .as(HexFormat.of().formatHex(damaged))
                            .doesNotContain(INTERNAL_ERROR);
                }
            } catch (RawClient.Closed closed) {
                assertThat(closed.lastError).isEqualTo(MALFORMED);
            }
        }
    }

    private static byte[] execute(int flags) {
        return command(CommandCode.EXECUTE, out -> {
            out.int4(1).int1(flags).int4(1).int1(0).int1(1).int2(FieldType.LONG).int2(FieldType.STRING);
            out.int4(1).varBytes(Text.utf8("2"));
        });
    }

    private static void assertError(byte[] packet, int code, String words) {
        assertThat(errorCode(packet)).isEqualTo(code);
        assertThat(ErrorPacket.decode(packet, ClientCharset.UTF8).getMessage()).contains(words);
    }
}
