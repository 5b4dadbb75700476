package io.shardrouter.proxy.frontend;

import static io.shardrouter.proxy.frontend.Jdbc.errorCode;
import static io.shardrouter.proxy.frontend.Jdbc.run;
import static io.shardrouter.proxy.frontend.Jdbc.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.testing.Load;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many clients on two connections to each server. */
@Timeout(300)
class SharingTest {
    private static final int CLIENTS = 12;
    private static final int ROWS = 16;

    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("tables: {items: {shard-key: id}}\npool: {max-size: 2, borrow-timeout: 120s}");
        try (Connection connection = proxy.connect()) {
            run(
                    connection,
                    "CREATE TABLE items (id INT PRIMARY KEY, n INT)",
                    "INSERT INTO items" + Jdbc.values(ROWS, "(#, 0)"));
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @Test
    void eachClientSeesOnlyItsOwnState() throws Exception {
        List<Callable<Integer>> clients = IntStream.range(0, CLIENTS)
                .<Callable<Integer>>mapToObj(i -> () -> converse(i))
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        int committed = 0;
        try {
            for (Future<Integer> client : threads.invokeAll(clients)) {
                committed += client.get();
            }
        } finally {
            threads.shutdownNow();
        }
        try (Connection connection = proxy.connect()) {
            assertThat(value(connection, "SELECT SUM(n) FROM items")).isEqualTo(Integer.toString(committed));
        }
    }

    /** More of them wait than the proxy has threads to share. */
    @Test
    @Tag("soak")
    void aCrowdOfTransactionsAcrossReplicaSetsGetsThrough() throws Exception {
        int crowd = 300;
        try (TestProxy crowded = proxy.another("pool: {max-size: 8, borrow-timeout: 60s}");
                Connection owner = crowded.connect()) {
            run(
                    owner,
                    "INSERT INTO items SELECT 1000 + n, 0 FROM (WITH RECURSIVE s (n) AS"
                            + " (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < " + (2 * crowd - 1)
                            + ") SELECT n FROM s) s");
            List<Connection> connections = new ArrayList<>();
            for (int i = 0; i < crowd; i++) {
                connections.add(crowded.connect());
            }
            String raise = "UPDATE items SET n = n + 1 WHERE id = ";
            Load load = new Load(
                    crowd,
                    (worker, random) -> run(
                            connections.get(worker),
                            "BEGIN",
                            raise + (1000 + 2 * worker),
                            raise + (1001 + 2 * worker),
                            "COMMIT"));
            try (load) {
                load.awaitSteps(4L * crowd);
            }
            for (Connection connection : connections) {
                connection.close();
            }
            assertThat(value(owner, "SELECT SUM(n) FROM items WHERE id >= 1000"))
                    .isEqualTo(Long.toString(2 * load.steps()));
            run(owner, "DELETE FROM items WHERE id >= 1000");
        }
    }

    /** They arrive a moment apart, and each waits long enough to look several times whether it was cancelled. */
    @Test
    void transactionsGetTheirTurnsInOrderOfArrival() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (TestProxy narrow = proxy.another("pool: {max-size: 1, borrow-timeout: 60s}");
                Connection holder = narrow.connect()) {
            String lock = "SELECT n FROM items WHERE id = 1 FOR UPDATE";
            run(holder, "BEGIN", lock);
            List<Integer> arrivals = IntStream.range(0, 6).boxed().toList();
            List<Integer> served = new CopyOnWriteArrayList<>();
            List<Future<Boolean>> clients = new ArrayList<>();
            for (int number : arrivals) {
                clients.add(threads.submit(() -> {
                    try (Connection client = narrow.connect()) {
                        run(client, "BEGIN", lock);
                        served.add(number);
                        run(client, "COMMIT");
                        return true;
                    }
                }));
                await().atMost(Duration.ofMinutes(1))
                        .during(Duration.ofMillis(150))
                        .until(() -> waitingFor(lock, holder) == clients.size());
            }
            run(holder, "COMMIT");
            for (Future<Boolean> client : clients) {
                client.get();
            }
            assertThat(served).isEqualTo(arrivals);
        } finally {
            threads.shutdownNow();
        }
    }

    private static int waitingFor(String statement, Connection asking) throws SQLException {
        int count = 0;
        try (Statement show = asking.createStatement();
                ResultSet processes = show.executeQuery("SHOW FULL PROCESSLIST")) {
            while (processes.next()) {
                count += statement.equals(processes.getString("Info")) ? 1 : 0;
            }
        }
        return count;
    }

    @Test
    void aFailedSetChangesNothing() throws SQLException {
        try (Connection connection = proxy.connect()) {
            run(connection, "SET time_zone = '+03:00'");
            assertThat(errorCode(() -> run(connection, "SET time_zone = '+04:00', sql_mode = 'nonsense'")))
                    .isEqualTo(1231);
            assertThat(value(connection, "SELECT @@time_zone FROM items WHERE id = 1"))
                    .isEqualTo("+03:00");
        }
    }

    @Test
    void checksThatOneClientTurnsOffStayOnForTheNext() throws SQLException {
        String checks = "SELECT CONCAT(@@foreign_key_checks, @@unique_checks) FROM items WHERE id = 1";
        try (TestProxy narrow = proxy.another("pool: {max-size: 1}");
                Connection first = narrow.connect();
                Connection next = narrow.connect()) {
            run(first, "SET foreign_key_checks = 0, unique_checks = 0");
            assertThat(value(first, checks)).isEqualTo("00");
            assertThat(value(next, checks)).isEqualTo("11");
        }
    }

    @Test
    void aClientOutlivesThePooledConnections() throws SQLException {
        try (Connection connection = proxy.connect("useServerPrepStmts=true");
                PreparedStatement select = connection.prepareStatement("SELECT @mine FROM items WHERE id = ?");
                Connection root = TestServers.connect(TestServers.one())) {
            run(connection, "SET @mine = 'kept'");
            String pooled = """
                    SELECT id FROM information_schema.processlist JOIN performance_schema.session_connect_attrs
                    ON processlist_id = id WHERE db = '%s' AND attr_name = 'program_name'""".formatted(proxy.database().name());
            for (int id = 1; id <= ROWS; id++) {
                assertThat(first(select, id)).isEqualTo("kept");
                if (id % 8 == 4) {
                    List<String> threads = Jdbc.column(root, pooled);
                    assertThat(threads).isNotEmpty();
                    run(root, threads.stream().map(thread -> "KILL " + thread).toArray(String[]::new));
                }
            }
        }
    }

    /** Even clients set nothing. Returns the number of increments that it committed. */
    private static int converse(int client) throws SQLException {
        Random random = new Random(client);
        String state =
                "CONCAT_WS(' ', @mine, NULLIF(@@time_zone, @@GLOBAL.time_zone), 1 / 3, CONVERT('é' USING utf8mb4))";
        String expected = "0.3333 é";
        int committed = 0;
        try (Connection connection = proxy.connect("useServerPrepStmts=true&forceConnectionTimeZoneToSession=false"
                        + (client % 3 == 0 ? "&characterEncoding=ISO-8859-1" : "")
                        + (client % 4 == 0 ? "&useAffectedRows=true" : ""));
                PreparedStatement routed =
                        connection.prepareStatement("SELECT " + state + " FROM items WHERE id = ?")) {
            for (int step = 0; step < 40; step++) {
                int id = 1 + random.nextInt(ROWS);
                if (client % 2 == 1 && step % 10 == 0) {
                    int digits = 1 + random.nextInt(9);
                    run(
                            connection,
                            "SET @mine = 'client %d', time_zone = '+0%d:00', div_precision_increment = %d"
                                    .formatted(client, digits, digits));
                    expected = "client %d +0%d:00 0.%s é".formatted(client, digits, "3".repeat(digits));
                }
                switch (random.nextInt(4)) {
                    case 0 -> assertThat(first(routed, id)).isEqualTo(expected);
                    case 1 ->
                        assertThat(value(connection, "SELECT " + state + " FROM items WHERE id = " + id))
                                .isEqualTo(expected);
                    case 2 ->
                        assertThat(Jdbc.column(connection, "SELECT " + state + " FROM items"))
                                .hasSize(ROWS)
                                .containsOnly(expected);
                    default -> {
                        boolean commit = random.nextBoolean();
                        run(
                                connection,
                                "BEGIN",
                                "UPDATE items SET n = n + 1 WHERE id = " + id,
                                commit ? "COMMIT" : "ROLLBACK");
                        committed += commit ? 1 : 0;
                    }
                }
            }
        }
        return committed;
    }

    private static String first(PreparedStatement select, int id) throws SQLException {
        select.setInt(1, id);
        try (ResultSet rows = select.executeQuery()) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }
}
