package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusCommandTest {
    private static TestDatabase database;

    @TempDir
    Path folder;

    @BeforeAll
    static void createShards() throws SQLException {
        database = TestDatabase.create();
        try (Topology topology = new Topology(database.settings())) {
            Catalog.open(database.settings(), topology).close();
        }
    }

    @AfterAll
    static void dropShards() {
        database.close();
    }

    @Test
    void listsShardsAndServers() {
        String name = database.name();
        assertThat(shards(database.configFile()))
                .extracting("name", "range", "replicaSet", "schema")
                .containsExactly(
                        tuple("s1", "0000000000000000-3fffffffffffffff", "one", name + "__s1"),
                        tuple("s2", "4000000000000000-7fffffffffffffff", "one", name + "__s2"),
                        tuple("s3", "8000000000000000-bfffffffffffffff", "two", name + "__s3"),
                        tuple("s4", "c000000000000000-ffffffffffffffff", "two", name + "__s4"));
        assertThat(Run.of("status", "--config", database.configFile()).succeeded())
                .contains("SHARD", "OF 250GB", "HIT RATE", TestServers.two().address(), "primary")
                .containsPattern("WITHOUT LOSS\\s+one +none +no");
    }

    @Test
    void aSizeFollowsALoadAtOnce() throws SQLException {
        try (Connection shard = TestServers.connect(TestServers.two(), database.name() + "__s3");
                Statement statement = shard.createStatement()) {
            statement.execute("CREATE TABLE big (id INT PRIMARY KEY, body LONGBLOB)");
            assertThat((int) shards(database.configFile()).get(2).get("bytes")).isBetween(1, 1_000_000);
            statement.execute("INSERT INTO big VALUES (1, REPEAT('x', 3000000))");
        }
        List<Map<String, Object>> shards = shards(database.configFile());
        assertThat((int) shards.get(2).get("bytes")).isBetween(2_000_000, 5_000_000);
        assertThat(shards.get(3)).containsEntry("bytes", 0);
    }

    @Test
    void aGlobalIndexCountsWithItsTableAndKeepsItsNameHidden() throws SQLException {
        try (TestDatabase keyed = TestDatabase.create("{initial-shards: 1, tables: {users: {shard-key: id}}}");
                ShardRouterDataSource router = ShardRouterDataSource.open(keyed.settings());
                Connection client = router.getConnection();
                Connection shard = TestServers.connect(TestServers.one(), keyed.name() + "__s1")) {
            Jdbc.run(client, "CREATE TABLE users (id INT PRIMARY KEY, email CHAR(9) UNIQUE)");
            String hidden = Jdbc.column(shard, "SHOW TABLES LIKE '~%'").get(0);

            Run json = Run.of("status", "--json", "--config", keyed.configFile());
            List<Map<String, Object>> indexes = json.json("globalIndexes");
            List<Map<String, Object>> shards = json.json("shards");

            assertThat(indexes)
                    .containsExactly(Map.of("table", "users", "index", "email", "state", "public", "bytes", 16_384));
            assertThat(shards.get(0)).containsEntry("bytes", 3 * 16_384);
            assertThat(shards.get(0).get("tables").toString())
                    .contains("name=users, bytes=" + 3 * 16_384)
                    .doesNotContain(hidden);
            assertThat(Run.of("status", "--tables", "--config", keyed.configFile())
                            .succeeded())
                    .containsPattern("users +email +public +16KB")
                    .doesNotContain(hidden);

            assertThat(Jdbc.column(
                            client, "SELECT table_name FROM information_schema.tables WHERE table_name LIKE '~%'"))
                    .isEmpty();
            for (String table : List.of(Quote.name(hidden), Quote.name(keyed.name() + "__s1", hidden))) {
                for (String sql :
                        List.of("SELECT * FROM users, %s", "DELETE FROM %s", "DROP TABLE %s", "SHOW CREATE TABLE %s")) {
                    assertThat(Jdbc.error(client, sql.formatted(table)).getSQLState())
                            .startsWith("42");
                }
            }
        }
    }

    @Test
    void aReplicaSetThatIsDownHasNoSizesAndIsNamed() throws IOException {
        String nowhere = "127.0.0.1:" + PrivateServers.freePorts(1);
        Path config = changed(TestServers.two().address(), nowhere);
        assertThat(shards(config))
                .extracting(shard -> shard.get("bytes") != null)
                .containsExactly(true, true, false, false);
        assertThat(Run.of("status", "--config", config).succeeded()).contains("down", nowhere + " failed");
        Run.of("status", "--config", changed(TestServers.one().address(), nowhere))
                .failedWith("holds the catalog", nowhere);
    }

    @Test
    void aMisspeltDatabaseIsNotCreated() throws IOException {
        Path config = changed(database.name(), database.name() + "x");
        for (int i = 0; i < 2; i++) {
            Run.of("status", "--config", config).failedWith("has no sharded database", "serve");
        }
    }

    @Test
    void badSettingsNameTheFileTheKeyAndTheFix() throws IOException {
        Path config = changed("initial-shards", "inital-shards");
        Run.of("status", "--config", config)
                .failedWith(config.toString(), "inital-shards (line", "Did you mean initial-shards?");
        Run.of("status", "--config", folder.resolve("absent.yml")).failedWith("absent.yml", "no such file");
    }

    private Path changed(String from, String to) throws IOException {
        return Files.writeString(
                folder.resolve("changed.yml"),
                Files.readString(database.configFile()).replace(from, to));
    }

    private static List<Map<String, Object>> shards(Path config) {
        return Run.of("status", "--json", "--config", config).json("shards");
    }
}
