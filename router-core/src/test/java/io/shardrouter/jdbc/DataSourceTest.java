package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.rows;
import static io.shardrouter.jdbc.Twins.run;
import static io.shardrouter.jdbc.Twins.table;
import static io.shardrouter.jdbc.Twins.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataSourceTest {
    @RegisterExtension
    static final Twins TWINS = new Twins(
            "tables: {items: {shard-key: id}}",
            "CREATE TABLE items (id INT PRIMARY KEY, size INT)",
            "CREATE TABLE notes (id INT PRIMARY KEY)",
            "INSERT INTO items VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0), (7, 0), (8, 0)");

    @AfterEach
    void closeTheDriversRouters() {
        ShardRouterDriver.closeRouters();
    }

    @Test
    void theDriverSharesOneRouterForEachFile() throws SQLException {
        String url = "jdbc:shard-router:" + TWINS.database().configFile();
        try (HikariDataSource pool = new HikariDataSource();
                Connection direct = DriverManager.getConnection(url)) {
            pool.setJdbcUrl(url);
            try (Connection pooled = pool.getConnection()) {
                assertThat(pooled.unwrap(ShardRouterDataSource.class))
                        .isSameAs(direct.unwrap(ShardRouterDataSource.class));
                assertThat(value(pooled, "SELECT COUNT(*) FROM items")).isEqualTo("8");
                assertThat(pooled.getMetaData().getURL()).isEqualTo(url);
            }
        }
        assertThatThrownBy(() -> DriverManager.getConnection(url, "other", "secret"))
                .hasMessageContaining("differs")
                .hasMessageNotContaining("secret");
    }

    @Test
    void theDriverNamesAMissingFile(@TempDir Path folder) {
        assertThatThrownBy(() -> DriverManager.getConnection("jdbc:shard-router:" + folder.resolve("missing.yml")))
                .isInstanceOf(SQLException.class)
                .hasMessageContaining("missing.yml");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {hikari: {maximum-pool-size: '3'}} | Use pool.max-size
            {hikari: {maxLifetme: '60000'}}    | maxLifetme
            {driver: {autoReconnect: 'true'}}  | pool.driver.autoReconnect cannot be set
            {driver: {socketTimeout: soon}}    | socketTimeout
            {driver: {tiny-int1-is-bit: '2'}}  | tinyInt1isBit
            """)
    void explainsAnOptionThatItCannotTake(String pool, String message) {
        assertThatThrownBy(() -> TWINS.open(pool).close())
                .isInstanceOf(SQLException.class)
                .hasMessageContaining(message);
    }

    @Test
    void borrowsOnlyWhileAStatementOrATransactionNeedsTo() throws Exception {
        try (ShardRouterDataSource router = TWINS.open("{max-size: 1, borrow-timeout: 200ms}");
                Connection first = router.getConnection();
                Connection second = router.getConnection();
                Statement statement = first.createStatement()) {
            ResultSet unread = statement.executeQuery("SELECT * FROM items");
            first.setAutoCommit(false);
            assertThat(rows(second, "SELECT * FROM notes")).isEmpty();
            assertThat(table(unread)).hasSize(8);
            run(first, "INSERT INTO notes VALUES (1)");
            assertThatThrownBy(() -> rows(second, "SELECT * FROM notes"))
                    .isInstanceOf(SQLTransientConnectionException.class)
                    .hasMessageContaining("pool.max-size");
            first.rollback();
            assertThat(rows(second, "SELECT * FROM notes")).isEmpty();
        }
    }

    @Test
    void manyThreadsShareAFewConnections() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(6);
        try (ShardRouterDataSource router = TWINS.open("{max-size: 2, borrow-timeout: 1m}")) {
            List<Callable<String>> readers = new ArrayList<>();
            for (int i = 0; i < 120; i++) {
                String own = "SET @own = " + i;
                readers.add(() -> {
                    try (Connection connection = router.getConnection()) {
                        run(connection, own);
                        return value(connection, "SELECT id + @own FROM items ORDER BY id");
                    }
                });
            }
            int expected = 1;
            for (Future<String> answer : threads.invokeAll(readers)) {
                assertThat(answer.get()).isEqualTo(Integer.toString(expected++));
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void closingLetsAnOpenTransactionCommit() throws Exception {
        ShardRouterDataSource router = TWINS.open("{borrow-timeout: 1m}");
        try (Connection busy = router.getConnection();
                Connection idle = router.getConnection();
                Connection other = TWINS.routed()) {
            busy.setAutoCommit(false);
            run(busy, "UPDATE items SET size = 1 WHERE id = 1");
            CompletableFuture<Void> closed =
                    CompletableFuture.runAsync(router::close, task -> new Thread(task).start());
            await().until(router::isClosing);
            assertThatThrownBy(router::getConnection).hasMessageContaining("closed");
            assertThatThrownBy(() -> run(idle, "DO 1")).hasMessageContaining("closed");
            run(busy, "UPDATE items SET size = 1");
            busy.commit();
            closed.get(1, TimeUnit.MINUTES);
            assertThat(idle.isClosed()).isTrue();
            assertThat(value(other, "SELECT SUM(size) FROM items")).isEqualTo("8");
        } finally {
            router.close();
        }
    }

    @Test
    void closingRollsBackWhatDoesNotEndInTime() throws Exception {
        ShardRouterDataSource router = TWINS.open("{borrow-timeout: 100ms}");
        try (Connection forgotten = router.getConnection();
                Connection other = TWINS.routed()) {
            forgotten.setAutoCommit(false);
            run(forgotten, "DELETE FROM items");
            router.close();
            assertThatThrownBy(forgotten::commit).hasMessageContaining("closed");
            assertThat(rows(other, "SELECT id FROM items FOR UPDATE")).hasSize(8);
        } finally {
            router.close();
        }
    }
}
