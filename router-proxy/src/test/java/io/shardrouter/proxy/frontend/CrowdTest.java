package io.shardrouter.proxy.frontend;

import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.local.LocalServer;
import io.shardrouter.mysql.Capacity;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Turn;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Patience;
import io.shardrouter.topology.ReplicaSetState;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Clients that hold on to connections, and the statements of others meanwhile. */
@Timeout(120)
class CrowdTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MAX_CONNECTIONS = 90;
    private static final String COUNT = "SELECT COUNT(*) FROM items";
    private static final String GATHER = "SELECT COUNT(*) FROM items a JOIN items b ON a.n = b.n";
    private static final String[] ITEMS = {
        "CREATE TABLE items (id INT PRIMARY KEY, n INT)", "INSERT INTO items" + Jdbc.values(16, "(#, #)")
    };

    private static final PrivateServers SERVERS = new PrivateServers();
    private static LocalServer small;
    private static TestProxy shared;

    private final List<AutoCloseable> held = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @BeforeAll
    static void start() throws SQLException {
        small = SERVERS.start("max-connections=" + MAX_CONNECTIONS);
        try (Front front = Front.library(onSmall(), new SimpleMeterRegistry())) {
            front.run(ITEMS);
        }
        shared = TestProxy.start("tables: {items: {shard-key: id}}");
        try (Connection connection = shared.connect()) {
            run(connection, ITEMS);
        }
    }

    @AfterAll
    static void stop() {
        shared.close();
        SERVERS.close();
    }

    @AfterEach
    void letGo() throws Exception {
        while (!held.isEmpty()) {
            held.remove(held.size() - 1).close();
        }
        threads.shutdownNow();
    }

    /** The library gets its connections only because the proxy gives its idle ones back. */
    @Test
    @Tag("soak")
    void transactionsTakeWhatTheServerLeavesAndStarveNobody() throws Exception {
        Front proxy = hold(new ProxyFront(onSmall(), new SimpleMeterRegistry()));
        Front library = hold(Front.library(onSmall(), new SimpleMeterRegistry()));
        for (Front front : List.of(proxy, library)) {
            Capacity capacity = front.router().topology().capacity(PrivateServers.serverOf(small));
            if (front.equals(proxy)) {
                // Its last look at the server may be from before the library's router had opened its own connections.
                try (Connection administrator = small.connect()) {
                    await().atMost(PATIENCE)
                            .until(
                                    () -> capacity.ceiling() - capacity.open() + 4
                                            <= MAX_CONNECTIONS
                                                    - Integer.parseInt(
                                                            Sql.string(
                                                                    administrator,
                                                                    "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'root'")));
                }
            }
            CountDownLatch end = new CountDownLatch(1);
            AtomicInteger begun = new AtomicInteger();
            List<Future<Boolean>> clients = new ArrayList<>();
            for (int i = 0; i < MAX_CONNECTIONS; i++) {
                String keep = List.of(COUNT, COUNT + " WHERE id = 1", "DO GET_LOCK('%d', 0)".formatted(i))
                        .get(i % 3);
                clients.add(threads.submit(() -> {
                    try (Connection client = front.connect()) {
                        run(client, "SET autocommit = 0", keep);
                        begun.incrementAndGet();
                        end.await();
                        run(client, "COMMIT", "DO RELEASE_ALL_LOCKS()");
                        return true;
                    }
                }));
            }
            await().atMost(PATIENCE)
                    .until(() -> begun.get() > 54 && begun.get() + capacity.waiting(Turn.KEEP) == MAX_CONNECTIONS);
            assertThat(capacity.waiting(Turn.KEEP)).isPositive();
            assertThat(front.number(COUNT)).isEqualTo(16);
            assertThat(front.number(GATHER)).isEqualTo(16);
            String administration = "DO 'an administrator finds room'";
            if (front.equals(library)) {
                // The proxy's idle connections fill the room until it has sampled the server a few times.
                await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> small.execute(administration));
            } else {
                small.execute(administration);
            }
            end.countDown();
            for (Future<Boolean> client : clients) {
                client.get();
            }
        }
    }

    @Test
    void aStatementWaitsWhileOthersHaveFilledTheServer() throws Exception {
        List<Front> fronts = List.of(
                hold(new ProxyFront(onSmall(), new SimpleMeterRegistry())),
                hold(Front.library(onSmall(), new SimpleMeterRegistry())));
        List<Connection> clients = new ArrayList<>();
        for (Front front : fronts) {
            assertThat(front.number(COUNT + " WHERE id = 1")).isOne();
            for (int i = 0; i < 4; i++) {
                clients.add(hold(front.connect()));
            }
        }
        Connection administrator = hold(small.connect());
        long refusals = refusals(administrator);
        run(administrator, "SET GLOBAL max_connections = 1");
        List<Future<Long>> answers = new ArrayList<>();
        try {
            clients.forEach(client ->
                    answers.add(threads.submit(() -> number(client, COUNT + " WHERE id = 1 AND NOT SLEEP(0.1)"))));
            await().atMost(PATIENCE).until(() -> refusals(administrator) > refusals + 1);
        } finally {
            run(administrator, "SET GLOBAL max_connections = " + MAX_CONNECTIONS);
        }
        for (Future<Long> answer : answers) {
            assertThat(answer.get()).isOne();
        }
    }

    @Test
    void clientsThatStopReadingBlockNobody() throws Exception {
        TestProxy narrow = hold(shared.another("pool: {max-size: 4, borrow-timeout: 1m}"));
        for (int i = 0; i < 8; i++) {
            hold(RawClient.loggedIn(narrow)).send(RawClient.query(endless(i % 2 == 0 ? "" : " WHERE id = " + i)));
        }
        Capacity home = narrow.router().topology().capacity(TestServers.one());
        await().atMost(PATIENCE).until(() -> home.stuck().links() > 0);
        try (Connection other = narrow.connect()) {
            assertThat(number(other, GATHER)).isEqualTo(16);
        }
    }

    @Test
    @Tag("soak")
    void aClientThatStopsReadingIsDroppedAfterItsWriteTimeout() throws Exception {
        RawClient client = hold(RawClient.loggedIn(shared));
        client.ask(RawClient.query("SET net_write_timeout = 1"));
        client.send(RawClient.query(endless(" WHERE id = 1")));
        await().atMost(Duration.ofSeconds(45)).until(() -> shared.server().clientCount() == 0);
    }

    /** There are more of them than connections to the healthy set, and than threads that start at once. */
    @Test
    void statementsThatWaitForAFrozenSetLeaveTheOthersAlone() throws Exception {
        TcpRelay relay = hold(new TcpRelay(TestServers.two()));
        TestProxy narrow = hold(through(relay, "10m"));
        Connection other = hold(narrow.connect());
        List<RawClient> clients = new ArrayList<>();
        for (int i = 0; i < 250; i++) {
            clients.add(hold(RawClient.loggedIn(narrow)));
        }
        run(other, COUNT, "CREATE TABLE at_home (id INT PRIMARY KEY)");
        relay.freeze();
        try {
            for (RawClient client : clients) {
                client.send(RawClient.query(COUNT));
            }
            await().atMost(PATIENCE)
                    .until(() -> narrow.router().topology().set("two").primary() == null);
            run(other, "BEGIN", "INSERT INTO at_home VALUES (1)", "COMMIT");
            assertThat(number(other, "SELECT COUNT(*) FROM at_home")).isOne();
        } finally {
            relay.heal();
        }
    }

    @Test
    @Tag("soak")
    void aStatementWaitsForAPrimaryOnlyOnce() throws Exception {
        TcpRelay relay = hold(new TcpRelay(TestServers.two()));
        ReplicaSetState two = hold(through(relay, "500ms")).router().topology().set("two");
        await().atMost(PATIENCE).until(() -> two.primary() != null);
        relay.cut();
        two.probeSoon();
        await().atMost(PATIENCE).until(() -> two.primary() == null);
        Patience statement = new Patience();
        statement.renew();
        AtomicInteger looks = new AtomicInteger();
        for (int wait = 0; wait < 2; wait++) {
            looks.set(0);
            SQLException error = catchThrowableOfType(
                    SQLException.class,
                    () -> statement.during(() -> two.awaitPrimary(() -> looks.incrementAndGet() < 0)));
            assertThat(error.getErrorCode()).isEqualTo(ErrorCode.UNREACHABLE.number());
        }
        assertThat(looks).as("looks whether the second wait was cancelled").hasValueLessThanOrEqualTo(2);
    }

    private static TestProxy through(TcpRelay relay, String primaryWait) throws SQLException {
        return shared.another("""
                pool: {max-size: 8, borrow-timeout: 1m}
                writes: {primary-wait: %s}
                replica-sets: {two: {servers: [{address: "%s"}]}}
                """.formatted(primaryWait, relay.address()));
    }

    /** A result that no socket's buffers hold. */
    private static String endless(String where) {
        String many = "SELECT REPEAT('x', 100000) FROM items, JSON_TABLE('[%s0]', '$[*]' COLUMNS (i FOR ORDINALITY)) j";
        return many.formatted("0,".repeat(where.isEmpty() ? 12 : 200)) + where;
    }

    private static long refusals(Connection direct) throws SQLException {
        return number(
                direct,
                "SELECT variable_value FROM performance_schema.global_status"
                        + " WHERE variable_name = 'Connection_errors_max_connections'");
    }

    private static Settings onSmall() {
        return Configs.of("""
                database: crowd
                tables: {items: {shard-key: id}}
                pool: {borrow-timeout: 1m}
                replica-sets: {one: {servers: [{address: "%s"}]}}
                """.formatted(small.address()));
    }

    private <T extends AutoCloseable> T hold(T resource) {
        held.add(resource);
        return resource;
    }
}
