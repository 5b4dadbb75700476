package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.attempt;
import static io.shardrouter.jdbc.Twins.run;
import static io.shardrouter.jdbc.Twins.table;
import static io.shardrouter.jdbc.Twins.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Server;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streaming, timeouts and cancels. */
class LongStatementTest {
    private static final int ROWS = 64;
    private static final String EVERY_SHARD = "SELECT id, SLEEP(600) FROM items";
    private static final String ONE_SHARD = EVERY_SHARD + " WHERE id = 1";
    /** 64 billion rows from each item, which no heap holds. */
    private static final String ENDLESS =
            "SELECT i.id FROM items i, digits a, digits b, digits c, digits d, digits e, digits f";

    private static final String VALUES =
            IntStream.rangeClosed(1, ROWS).mapToObj(id -> "(" + id + ")").collect(Collectors.joining(", "));

    @RegisterExtension
    static final Twins TWINS = new Twins(
            "tables: {items: {shard-key: id}, digits: {type: broadcast}}",
            "CREATE TABLE items (id INT PRIMARY KEY)",
            "CREATE TABLE digits (n INT PRIMARY KEY)",
            "INSERT INTO items VALUES " + VALUES,
            "INSERT INTO digits VALUES " + VALUES);

    @AfterEach
    void nothingKeepsRunning() {
        await().atMost(Duration.ofMinutes(1)).until(() -> running(TestServers.one()) + running(TestServers.two()) == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {ONE_SHARD, EVERY_SHARD})
    void aTimeoutStopsEveryShardAndSparesTheTransaction(String sql) throws Exception {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            run(connection, "DELETE FROM items WHERE id > 32");
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.executeQuery(sql)).isInstanceOf(SQLTimeoutException.class);
            assertThat(value(connection, "SELECT COUNT(*) FROM items")).isEqualTo("32");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {ONE_SHARD, EVERY_SHARD})
    void aCancelStopsEveryShard(String sql) throws Exception {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            Future<Object> outcome = start(statement, sql);
            statement.cancel();
            assertThat(outcome.get(1, TimeUnit.MINUTES).toString()).contains("MySQLStatementCancelledException");
            statement.cancel();
            assertThat(table(statement.executeQuery("SELECT id FROM items"))).hasSize(ROWS);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {ONE_SHARD, EVERY_SHARD})
    void anAbortStopsEveryShard(String sql) throws Exception {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            Future<Object> outcome = start(statement, sql);
            connection.abort(Runnable::run);
            assertThat(outcome.get(1, TimeUnit.MINUTES).toString()).contains("08S01");
            assertThat(connection.isClosed()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {ENDLESS + " WHERE i.id = 1", ENDLESS})
    void streamsAnEndlessResultUntilItIsClosed(String sql) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            try (ResultSet result = statement.executeQuery(sql)) {
                for (int i = 0; i < 10_000; i++) {
                    assertThat(result.next()).isTrue();
                }
            }
            assertThat(table(statement.executeQuery("SELECT id FROM items"))).hasSize(ROWS);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {ENDLESS + " WHERE i.id = 1", ENDLESS})
    void aCancelledStreamEndsInAnError(String sql) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet result = statement.executeQuery(sql);
            result.next();
            statement.cancel();
            assertThatThrownBy(() -> table(result))
                    .isInstanceOf(SQLException.class)
                    .hasMessageContaining("cancelled");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {ENDLESS + " WHERE i.id = 1", ENDLESS})
    void maxRowsStopsTheServers(String sql) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setMaxRows(3);
            assertThat(table(statement.executeQuery(sql))).hasSize(3);
        }
    }

    @Test
    void aCursorSurvivesOtherStatementsAndACommit() throws Exception {
        try (ShardRouterDataSource router = TWINS.open("{driver: {useCursorFetch: 'true'}}");
                Connection routed = router.getConnection();
                Connection plain = TWINS.plain(Map.of("useCursorFetch", "true"))) {
            Twins.assertSame(routed, plain, connection -> {
                connection.setAutoCommit(false);
                try (Statement statement = connection.createStatement()) {
                    statement.setFetchSize(10);
                    ResultSet cursor = statement.executeQuery("SELECT id, REPEAT('x', 50000) FROM items ORDER BY id");
                    cursor.next();
                    String count = value(connection, "SELECT COUNT(*) FROM items");
                    connection.commit();
                    return List.of(cursor.getInt(1), count, table(cursor).hashCode());
                }
            });
        }
    }

    /** A hash join would give no row before its end. The time limit ends what a failed test leaves running. */
    private static Connection connect() throws SQLException {
        Connection connection = TWINS.routed();
        run(connection, "SET optimizer_switch = 'block_nested_loop=off', max_execution_time = 120000");
        return connection;
    }

    private static Future<Object> start(Statement statement, String sql) {
        FutureTask<Object> outcome = new FutureTask<>(() -> attempt(() -> statement.executeQuery(sql)));
        new Thread(outcome).start();
        await().atMost(Duration.ofMinutes(1)).until(() -> running(TestServers.one()) + running(TestServers.two()) > 0);
        return outcome;
    }

    private static int running(Server server) throws SQLException {
        try (Connection connection = TestServers.connect(server)) {
            String sql =
                    "SELECT COUNT(*) FROM performance_schema.processlist WHERE db = '%s' AND info LIKE '%%items%%'";
            return Integer.parseInt(
                    value(connection, sql.formatted(TWINS.database().name())));
        }
    }
}
