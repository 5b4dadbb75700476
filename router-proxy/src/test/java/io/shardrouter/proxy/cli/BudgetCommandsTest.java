package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.operate.Bulk;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class BudgetCommandsTest {
    private static final String SETTINGS = """
            initial-shards: 1
            tables: {bulk: {shard-key: owner}, log: {shard-key: owner}}
            budget: {max-size: 14MB}
            """;
    private static final String BULK = "CREATE TABLE bulk (owner INT, id INT, body BLOB, PRIMARY KEY (owner, id))";

    @Test
    void applyDoesWhatPlanSaysOnceAdviceIsTaken() throws SQLException {
        try (TestDatabase database = TestDatabase.create(SETTINGS)) {
            Path config = database.configFile();
            try (ShardRouterDataSource source = ShardRouterDataSource.open(database.settings());
                    Connection connection = source.getConnection()) {
                Jdbc.run(connection, BULK, "CREATE TABLE log (owner INT)");
                assertThat(Run.of("plan", "--config", config).succeeded()).contains("No job is due.", "no-replica one");
                Bulk.insert(connection, "bulk", "#, #, REPEAT('x', 13000)", 0, 900);
                assertThat(Run.of("plan", "--json", "--config", config).json("steps"))
                        .singleElement()
                        .satisfies(step -> assertThat(step)
                                .containsEntry("action", "split")
                                .containsEntry("shards", List.of("s1")));
                assertThat(Run.of("status", "--config", config).succeeded()).contains("Next: split s1 in 2");

                String stranger = database.name() + "__s1.stranger";
                onOne("CREATE TABLE " + stranger + " (id INT)");
                Run refused = Run.of("apply", "--config", config);
                assertThat(refused.exitCode()).isOne();
                assertThat(refused.err()).contains("Could not split s1", "stranger");
                onOne("DROP TABLE " + stranger);
                assertThat(Run.of("advise", "--config", config).succeeded())
                        .contains("no-primary-key: log", "Fix: ", "Replica set one:", "It has no replica");
                Jdbc.run(connection, "ALTER TABLE log ADD PRIMARY KEY (owner)");

                assertThat(Run.of("apply", "--config", config).succeeded())
                        .contains("Job 1 is done", "No other job is due.");
                assertThat(Jdbc.number(connection, "SELECT COUNT(*) FROM bulk WHERE id <> 4711"))
                        .isEqualTo(900);
            }
            assertThat(Run.of("apply", "--config", config).succeeded()).contains("No job is due.");
            assertThat(Run.of("advise", "--json", "--config", config).json("advice"))
                    .extracting("subject")
                    .contains("SELECT COUNT(*) FROM bulk WHERE id <> ?");
        }
    }

    private static void onOne(String sql) throws SQLException {
        try (Connection mysql = TestServers.connect(TestServers.one())) {
            Jdbc.run(mysql, sql);
        }
    }

    @Test
    void oneKeyThatIsTooBigIsNamedAndNotSplit() throws SQLException {
        try (TestDatabase database = TestDatabase.create(SETTINGS)) {
            try (ShardRouterDataSource source = ShardRouterDataSource.open(database.settings());
                    Connection connection = source.getConnection()) {
                Jdbc.run(connection, BULK);
                Bulk.insert(connection, "bulk", "4711, #, REPEAT('x', 13000)", 0, 900);
            }
            assertThat(Run.of("apply", "--config", database.configFile()).succeeded())
                    .contains("No job is due.", "key-too-big s1", "a key cannot be split");
            Run status = Run.of("status", "--json", "--config", database.configFile());
            assertThat(status.json("steps")).isEmpty();
            assertThat(status.json("notices")).extracting("kind").contains("key-too-big");
        }
    }
}
