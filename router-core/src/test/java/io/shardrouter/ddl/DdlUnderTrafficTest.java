package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** One router changes a table while both write and read it. */
class DdlUnderTrafficTest {
    private static final int ROUNDS = 2;

    @Test
    void noRowIsMisplacedOrMisread() throws Exception {
        try (TestDatabase database = TestDatabase.create("tables: {live: {shard-key: k}}");
                ShardRouterDataSource changing = ShardRouterDataSource.open(database.settings());
                ShardRouterDataSource other = ShardRouterDataSource.open(database.settings());
                Connection admin = changing.getConnection()) {
            Sql.execute(admin, "CREATE TABLE live (id INT AUTO_INCREMENT PRIMARY KEY, k INT)");
            AtomicBoolean changed = new AtomicBoolean();
            AtomicInteger keys = new AtomicInteger();
            List<FutureTask<Boolean>> clients = new ArrayList<>();
            for (ShardRouterDataSource router : List.of(changing, other)) {
                FutureTask<Boolean> client = new FutureTask<>(() -> work(router, keys, changed), true);
                clients.add(client);
                Background.start("test", client);
            }
            try {
                for (int round = 0; round < ROUNDS; round++) {
                    Sql.execute(admin, "ALTER TABLE live ADD extra INT DEFAULT -1 FIRST");
                    Sql.execute(admin, "ALTER TABLE live AUTO_INCREMENT = 1");
                    Sql.execute(admin, "ALTER TABLE live DROP extra");
                }
                // It is copied, while inserts go on with their ids in hand.
                Sql.execute(admin, "ALTER TABLE live ADD extra INT");
                Sql.execute(admin, "ALTER TABLE live DROP extra, MODIFY k INT NOT NULL, AUTO_INCREMENT = 1");
            } finally {
                changed.set(true);
            }
            for (FutureTask<Boolean> client : clients) {
                client.get();
            }

            String rows = Integer.toString(keys.get());
            assertThat(Sql.string(admin, "SELECT COUNT(*) FROM live")).isEqualTo(rows);
            assertThat(Sql.string(admin, "SELECT COUNT(DISTINCT id) FROM live")).isEqualTo(rows);
        }
    }

    private static void work(ShardRouterDataSource router, AtomicInteger keys, AtomicBoolean changed) {
        try (Connection connection = router.getConnection()) {
            do {
                int key = keys.incrementAndGet();
                Sql.update(connection, "INSERT INTO live (k) VALUES (?)", key);
                assertThat(Sql.list(connection, "SELECT * FROM live WHERE k = ?", row -> row.getInt("k"), key))
                        .containsExactly(key);
                readAll(connection);
            } while (!changed.get());
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    /** No value may appear under another's label, and a transaction that reads before it writes must not be taken for a deadlock. */
    private static void readAll(Connection connection) throws SQLException {
        Sql.execute(connection, "BEGIN");
        assertThat(Sql.list(connection, "SELECT * FROM live", row -> row.getInt("id")))
                .doesNotHaveDuplicates()
                .allMatch(id -> id > 0);
        Sql.execute(connection, "UPDATE live SET id = id WHERE k = 0 AND id = 0");
        Sql.execute(connection, "COMMIT");
    }
}
