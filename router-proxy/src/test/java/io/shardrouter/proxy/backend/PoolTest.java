package io.shardrouter.proxy.backend;

import static io.shardrouter.mysql.SessionSettings.DEFAULT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.memory.MemoryBudget;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.LinkScenarios;
import io.shardrouter.mysql.Rows;
import io.shardrouter.proxy.wire.BoundParameters;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** A pool of one connection, so that every borrower gets what the last has left. */
@Timeout(120)
class PoolTest extends LinkScenarios {
    private static TestDatabase database;

    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final Transport transport = new Transport(2, allocator);
    private final Server server = TestServers.oracle();
    private Pools pools;

    @BeforeAll
    static void createDatabase() {
        database = TestDatabase.create("pool: {max-size: 1, borrow-timeout: 60s, connect-timeout: 60s}");
    }

    @AfterAll
    static void dropDatabase() {
        database.close();
    }

    @BeforeEach
    void open() {
        pools = pools(database.settings(), transport);
    }

    @AfterEach
    void close() {
        pools.close();
        transport.close();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Test
    void theNextBorrowerGetsTheConnectionWithoutItsSettings() throws SQLException {
        Link first =
                borrower().borrow(server, DEFAULT.with("time_zone", "'+05:00'").with("@`a`", "1"));
        String id = value(first, "SELECT CONNECTION_ID()");
        assertThat(value(first, "SELECT CONCAT(@@time_zone, @a)")).isEqualTo("+05:001");
        first.release();

        assertThat(value(borrow(), "SELECT CONCAT_WS(' ', CONNECTION_ID(), @@time_zone, @a)"))
                .isEqualTo(id + " +00:00");
        assertThat(errorCode(() -> first.execute("DO 1"))).isEqualTo(ErrorCode.CONNECTION_LOST.number());
    }

    @Test
    void aConnectionInATransactionIsNeverLentAgain() throws SQLException {
        Link first = borrow();
        String id = value(first, "SELECT CONNECTION_ID()");
        first.execute("BEGIN");
        first.release();

        assertThat(value(borrow(), "SELECT CONNECTION_ID()")).isNotEqualTo(id);
    }

    @Test
    void aBorrowerThatCountsFoundRowsGetsAConnectionThatDoes() throws SQLException {
        for (boolean found : new boolean[] {false, true, false}) {
            Link link = borrower().borrow(server, DEFAULT.withFoundRows(found));
            link.execute("CREATE TEMPORARY TABLE one AS SELECT 1 AS n");
            assertThat(link.execute("UPDATE one SET n = 1").affectedRows()).isEqualTo(found ? 1 : 0);
            link.release();
        }
    }

    @Test
    void aWaitEndsWithTheReleaseOrAnInterrupt() throws SQLException {
        Link held = borrow();
        assertThat(borrower().tryBorrow(server, DEFAULT)).isNull();
        Borrower impatient = borrower();
        CompletableFuture<Object> interrupted = new CompletableFuture<>();
        CompletableFuture<Object> served = new CompletableFuture<>();
        impatient.request(server, DEFAULT, interrupted::complete, error -> interrupted.complete(error.getErrorCode()));
        borrower().request(server, DEFAULT, served::complete, served::complete);

        impatient.interrupt();
        held.release();

        assertThat(interrupted.join()).isEqualTo(ErrorCode.INTERRUPTED.number());
        assertThat(served.join()).isInstanceOf(Link.class);
    }

    @Test
    void aWaitIsBounded() throws SQLException, IOException {
        pools.close();
        pools = pools(
                SettingsLoader.parse(
                        Files.readString(database.configFile()).replace("borrow-timeout: 60s", "borrow-timeout: 20ms")),
                transport);
        borrow();
        assertThat(errorCode(this::borrow)).isEqualTo(ErrorCode.TOO_MANY_CONNECTIONS.number());
    }

    @Test
    void aCancelNeverHitsTheNextStatement() throws SQLException {
        for (int i = 0; i < 30; i++) {
            Link link = borrow();
            assertThat(value(link, "SELECT SLEEP(0.002)"))
                    .as("1 if it was killed")
                    .isEqualTo("0");
            Rows racing = link.send("DO SLEEP(0.001)");
            link.cancel();
            racing.close();
            link.release();
        }
        // The pool lends its one connection only once the last kill is over, so none is left for the loops' end to cut
        // off.
        assertThat(value(borrow(), "SELECT SLEEP(0.002)")).isEqualTo("0");
    }

    @Test
    void moreStatementsThanTheCacheHoldsStillRun() throws SQLException {
        NettyLink link = borrow();
        for (int i = 0; i < 3 * StatementCache.MAX_STATEMENTS; i++) {
            int n = i % (StatementCache.MAX_STATEMENTS + 10);
            Rows rows = link.send(Request.prepared("SELECT " + n + " ".repeat(2500), BoundParameters.EMPTY, DEFAULT));
            assertThat(rows.toList().get(0)[0]).asString(UTF_8).isEqualTo(Integer.toString(n));
        }
    }

    @Test
    void aConnectionKeepsAStatementForEachOfManyShards() throws SQLException {
        NettyLink link = borrow();
        List<String> prepared = new ArrayList<>();
        for (int pass = 0; pass < 2; pass++) {
            for (int shard = 0; shard < 2 * StatementCache.MAX_STATEMENTS; shard++) {
                link.send(Request.prepared("SELECT " + shard, BoundParameters.EMPTY, DEFAULT))
                        .toList();
            }
            prepared.add(new String(
                    link.query("SHOW SESSION STATUS LIKE 'Com_stmt_prepare'")
                            .toList()
                            .get(0)[1],
                    UTF_8));
        }
        assertThat(prepared.get(1)).isEqualTo(prepared.get(0));
    }

    @Test
    void aServerThatIsDownIsNamed() {
        Server down = new Server("127.0.0.1", PrivateServers.freePort(), null);
        assertThat(assertThrows(SQLException.class, () -> borrower().borrow(down, DEFAULT))
                        .getMessage())
                .contains(down.address());
    }

    static Pools pools(Settings settings, Transport transport) {
        return new Pools(
                settings,
                "test",
                server -> new Capacity(server, settings.pool()),
                transport,
                new SimpleMeterRegistry());
    }

    static String value(Link link, String sql) throws SQLException {
        return new String(link.query(sql).toList().get(0)[0], UTF_8);
    }

    private Borrower borrower() {
        return pools.borrower(transport.nextLoop(), MemoryBudget.ofHeap().newAccount());
    }

    @Override
    protected NettyLink borrow() throws SQLException {
        return borrower().borrow(server, DEFAULT);
    }

    private static int errorCode(Executable failing) {
        return assertThrows(SQLException.class, failing).getErrorCode();
    }
}
