package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class ExplainCommandTest {
    @Test
    void showsPlansAndChangesNothing() throws SQLException {
        try (TestDatabase database = TestDatabase.create("tables: {orders: {shard-key: id}}")) {
            explain(database, "SELECT 1").failedWith("has no sharded database");
            try (ShardRouterDataSource shop = ShardRouterDataSource.open(database.settings());
                    Connection connection = shop.getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE TABLE orders (id INT PRIMARY KEY)");
                statement.execute("INSERT INTO orders VALUES (1)");

                assertThat(explain(database, "explain DELETE FROM orders WHERE id = 1;")
                                .succeeded())
                        .contains("TIER", "route");
                assertThat(Run.of("explain", "SELECT * FROM orders", "--json", "--config", database.configFile())
                                .json("plan"))
                        .first()
                        .asString()
                        .contains("scatter");
                explain(database, "SELECT 1; DELETE FROM orders").failedWith("one statement");
                explain(database, "EXPLAIN /* really */ analyze SELECT * FROM orders")
                        .failedWith("would run");
                explain(database, "SELECT * FROM missing").failedWith(database.name() + ".missing");

                assertThat(statement
                                .executeQuery("SELECT * FROM orders WHERE id = 1")
                                .next())
                        .isTrue();
            }
        }
    }

    private static Run explain(TestDatabase database, String sql) {
        return Run.of("explain", sql, "--config", database.configFile());
    }
}
