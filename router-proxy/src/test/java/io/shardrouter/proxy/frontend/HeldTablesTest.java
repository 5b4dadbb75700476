package io.shardrouter.proxy.frontend;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Background;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Transactions that are open, through a proxy and a library, while their tables change. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HeldTablesTest {
    private TestDatabase database;
    private Front library;
    private Front proxy;

    @BeforeAll
    void start() throws SQLException {
        database = TestDatabase.create("tables: {items: {shard-key: id}}");
        library = Front.library(database.settings(), new SimpleMeterRegistry());
        library.run(
                "CREATE TABLE items (id INT PRIMARY KEY, n INT, spare INT)",
                "CREATE TABLE notes (id INT PRIMARY KEY, n INT)",
                "CREATE TABLE other (id INT PRIMARY KEY, n INT)",
                "CREATE VIEW item_list AS SELECT id, n FROM items",
                "INSERT INTO items (id, n) VALUES (1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (6, 1)",
                "INSERT INTO notes VALUES (1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (6, 1)",
                "INSERT INTO other VALUES (1, 0), (2, 0)");
        proxy = new ProxyFront(database.settings(), new SimpleMeterRegistry());
    }

    @AfterAll
    void stop() {
        proxy.close();
        library.close();
        database.close();
    }

    @Test
    void aTransactionThatHasUsedTheTableGoesOnAndTheChangeFollowsIt() throws Exception {
        try (Connection open = proxy.connect();
                Connection unrelated = proxy.connect();
                Connection preparing = proxy.connect();
                PreparedStatement prepared = preparing.prepareStatement("SELECT * FROM items WHERE id > ?")) {
            assertThat(labelsOf(prepared)).containsExactly("id", "n", "spare");
            run(unrelated, "BEGIN", "SELECT * FROM other WHERE id = 1");
            run(open, "BEGIN", "SELECT * FROM item_list WHERE id = 1");
            FutureTask<Boolean> change = new FutureTask<>(() -> {
                // Connector/J cannot follow a change in the number of columns, even on one MySQL.
                library.run("ALTER TABLE items DROP spare, ADD extra INT FIRST");
                return true;
            });
            Background.start("test", change);
            await().pollInterval(Duration.ofMillis(5))
                    .until(() ->
                            proxy.router().catalog().layout().schema().held().has("items"));
            // Behind a waiting metadata lock, MySQL would end it as a deadlock.
            run(open, "UPDATE items SET n = n", "SELECT * FROM items");
            assertThat(change).isNotDone();
            run(open, "COMMIT");
            change.get();
            assertThat(number(unrelated, "SELECT COUNT(*) FROM items")).isEqualTo(6);
            assertThat(labelsOf(prepared)).containsExactly("extra", "id", "n");
        }
    }

    @Test
    void aLockThatNoRouterKnowsOfEndsTheChangeWhenItsPatienceIsOver() throws SQLException {
        try (Connection direct = TestServers.connect(TestServers.one(), database.name());
                Connection admin = library.connect()) {
            run(direct, "BEGIN", "SELECT * FROM items");
            SQLException error = error(admin, "SET lock_wait_timeout = 1", "ALTER TABLE items ADD never INT");
            assertThat(error.getErrorCode()).isEqualTo(1205);
            assertThat(error.getMessage()).contains("a session that is no router's");
            assertThat(proxy.number("SELECT COUNT(*) FROM items")).isEqualTo(6);
        }
    }

    @Test
    void snapshotsThatAreOlderThanAnIndexAreTakenAnewOrFailTheirTransaction() throws SQLException {
        for (String table : List.of("items", "notes")) {
            String from = table + " FORCE INDEX (by_n)";
            checkOlderSnapshots(
                    () -> library.run("CREATE INDEX by_n ON " + table + " (n)"),
                    "SELECT id FROM " + from + " WHERE n = 1",
                    "UPDATE " + from + " SET n = 1 WHERE n = 1");
            library.run("DROP INDEX by_n ON " + table);
        }
    }

    @Test
    void soAreThoseThatAreOlderThanTheCopyOfATable() throws SQLException {
        checkOlderSnapshots(
                () -> library.run("ALTER TABLE items MODIFY n BIGINT"),
                "SELECT id FROM item_list",
                "UPDATE items SET n = 1 WHERE id = 1");
    }

    private static List<String> labelsOf(PreparedStatement query) throws SQLException {
        query.setInt(1, 0);
        try (ResultSet rows = query.executeQuery()) {
            List<String> labels = new ArrayList<>();
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                labels.add(rows.getMetaData().getColumnLabel(i));
            }
            return labels;
        }
    }

    private interface Change {
        void run() throws SQLException;
    }

    /** The read finds six rows. */
    private void checkOlderSnapshots(Change change, String read, String write) throws SQLException {
        List<Connection> all = new ArrayList<>();
        try {
            for (Front front : List.of(library, proxy)) {
                String unchanging = "SELECT n FROM other WHERE id = 1";
                begin(front, all, "BEGIN", unchanging);
                begin(front, all, "BEGIN", unchanging);
                begin(front, all, "BEGIN", "SELECT n FROM other WHERE id = 2");
                begin(front, all, "BEGIN", unchanging, "INSERT INTO other VALUES (" + (10 + all.size()) + ", 0)");
                begin(front, all, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
                begin(front, all, "BEGIN", "INSERT INTO other VALUES (" + (10 + all.size()) + ", 0)");
            }
            library.run("UPDATE other SET n = n + 1 WHERE id = 2");
            change.run();
            for (Iterator<Connection> next = all.iterator(); next.hasNext(); ) {
                assertThat(column(next.next(), read)).hasSize(6);
                run(next.next(), write, "ROLLBACK");
                for (String why : List.of("a row that it read has changed", "it has written", "it chose its moment")) {
                    assertThat(error(next.next(), read).getSQLState()).as(why).isEqualTo("40001");
                }
                Connection writer = next.next();
                run(writer, write);
                assertThat(column(writer, read)).hasSize(6);
                run(writer, "ROLLBACK");
            }
        } finally {
            for (Connection connection : all) {
                run(connection, "ROLLBACK");
                connection.close();
            }
        }
    }

    private static void begin(Front front, List<Connection> all, String... statements) throws SQLException {
        Connection connection = front.connect();
        all.add(connection);
        run(connection, statements);
    }
}
