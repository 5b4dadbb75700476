package io.shardrouter.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Callback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;

/** Two routers stand for two instances of an application. */
class FlywayTest {
    private static TestDatabase database;
    private static ShardRouterDataSource first;
    private static ShardRouterDataSource second;

    private final JdbcTemplate jdbc = new JdbcTemplate(first);

    @TempDir
    Path migrations;

    @BeforeAll
    static void open() throws SQLException {
        database = TestDatabase.create("tables: {visits: {shard-key: id}, pages: {type: broadcast}}");
        first = ShardRouterDataSource.open(database.settings());
        second = ShardRouterDataSource.open(database.settings());
    }

    @AfterAll
    static void close() {
        first.close();
        second.close();
        database.close();
    }

    @BeforeEach
    void cleanAndWriteMigrations() throws IOException {
        flyway(first).clean();
        assertThat(jdbc.queryForList("SHOW TABLES")).isEmpty();
        Files.writeString(migrations.resolve("V1__tables.sql"), """
                CREATE TABLE pages (id INT PRIMARY KEY);
                CREATE TABLE visits (id INT AUTO_INCREMENT PRIMARY KEY, page INT, FOREIGN KEY (page) REFERENCES pages (id));
                """);
        Files.writeString(migrations.resolve("V2__rows.sql"), """
                SET @page = 1;
                INSERT INTO pages VALUES (@page);
                INSERT INTO visits (page) VALUES (1), (1), (1), (1), (1), (1), (1), (1);
                """);
    }

    @Test
    void twoInstancesAtOnceApplyEachMigrationOnceAndLaterRunsNone() {
        CompletableFuture<Integer> other = CompletableFuture.supplyAsync(
                () -> flyway(second, new UntilTheOtherWaits()).migrate().migrationsExecuted);
        int applied = flyway(first, new UntilTheOtherWaits()).migrate().migrationsExecuted;
        assertThat(applied + other.join()).isEqualTo(2);

        assertThat(flyway(second).migrate().migrationsExecuted).isZero();
        assertThat(jdbc.queryForList("SELECT version FROM flyway_schema_history WHERE success", String.class))
                .containsExactlyInAnyOrder("1", "2");
        assertThat(visits()).isEqualTo(8);
    }

    @Test
    void aFailedMigrationIsRolledBackAndCanBeRepaired() throws IOException {
        Path third = migrations.resolve("V3__more.sql");
        Files.writeString(third, "DELETE FROM visits; INSERT INTO visits (page) VALUES (2);");
        assertThatThrownBy(flyway(first)::migrate)
                .isInstanceOf(FlywayException.class)
                .hasMessageContaining("1452");
        assertThat(visits()).isEqualTo(8);

        Files.writeString(third, "INSERT INTO visits (page) VALUES (1);");
        flyway(first).repair();
        assertThat(flyway(first).migrate().migrationsExecuted).isOne();
        assertThat(visits()).isEqualTo(9);
    }

    private int visits() {
        return jdbc.queryForObject("SELECT COUNT(*) FROM visits", Integer.class);
    }

    private Flyway flyway(DataSource dataSource, Callback... callbacks) {
        return Flyway.configure()
                .dataSource(dataSource)
                .locations("filesystem:" + migrations)
                .cleanDisabled(false)
                .callbacks(callbacks)
                .load();
    }

    /** Holds the first migration back until the other instance waits for Flyway's lock, so that they surely overlap. */
    private static final class UntilTheOtherWaits extends BaseCallback {
        @Override
        public void handle(Event event, Context context) {
            if (event == Event.BEFORE_EACH_MIGRATE
                    && context.getMigrationInfo().getVersion().getVersion().equals("1")) {
                await().atMost(Duration.ofMinutes(1)).until(UntilTheOtherWaits::someoneWaits);
            }
        }

        private static boolean someoneWaits() throws SQLException {
            String waiting =
                    "SELECT COUNT(*) FROM performance_schema.processlist WHERE state = 'User lock' AND db = '%s'";
            try (Connection home = TestServers.connect(TestServers.one())) {
                return Jdbc.number(home, waiting.formatted(database.name())) > 0;
            }
        }
    }
}
