package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SuggestCommandTest {
    @TempDir
    Path folder;

    @Test
    void itsSettingsPassTheImportsCheck() throws Exception {
        try (TestDatabase database = TestDatabase.create();
                Connection source = database.oracle()) {
            // Prepared statements are recorded even where other tests have filled the server's table of digests.
            Jdbc.run(
                    source,
                    "CREATE TABLE countries (code CHAR(2) PRIMARY KEY)",
                    "CREATE TABLE customers (id INT PRIMARY KEY, country CHAR(2), FOREIGN KEY (country) REFERENCES countries (code))",
                    "CREATE TABLE `orders: #1` (id INT PRIMARY KEY, customer_id INT NOT NULL, note TEXT)",
                    "CREATE VIEW own_orders AS SELECT id, customer_id FROM `orders: #1`",
                    "INSERT INTO `orders: #1` WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200) SELECT n, IF(n % 2, 42, 100 + n), '' FROM s",
                    "CREATE TABLE tags (id INT PRIMARY KEY)",
                    "CREATE TABLE trail (id INT PRIMARY KEY)",
                    "CREATE TRIGGER noted AFTER INSERT ON trail FOR EACH ROW INSERT INTO tags VALUES (NEW.id)",
                    "PREPARE own FROM 'SELECT * FROM own_orders WHERE customer_id = 7'",
                    "PREPARE search FROM 'SELECT id FROM `orders: #1` WHERE note = \"secret\"'",
                    "EXECUTE own",
                    "EXECUTE own",
                    "EXECUTE own",
                    "EXECUTE search");
            String from = "root@" + TestServers.oracle() + "/" + database.name();

            String yaml = Run.of("suggest", "--from", from).succeeded();

            assertThat(yaml)
                    .contains(
                            "customers: {shard-key: id}",
                            "'orders: #1': {shard-key: customer_id}",
                            "countries: {type: broadcast}",
                            "75% of the workload would stay on one shard",
                            "WHERE note = ?",
                            "trigger noted",
                            "50% of the rows have customer_id 42")
                    .doesNotContain("secret");
            assertThat(Run.of("suggest", "--from", from, "--json", "--config", database.configFile())
                            .json("tables"))
                    .extracting(table -> table.get("placement"))
                    .containsExactly("broadcast", "sharded", "sharded", "home", "home");
            assertThat(Run.of("import", "--check", "--from", from, "--config", database.configFile())
                            .err())
                    .contains("suggest --from");
            Path config = Files.writeString(
                    folder.resolve("settings.yml"),
                    yaml
                            + "  database: %s\n  username: root\n  replica-sets: {one: {servers: ['%s']}}\n"
                                    .formatted(
                                            database.name(),
                                            database.settings()
                                                    .replicaSets()
                                                    .get(0)
                                                    .servers()
                                                    .get(0)));
            Run check = Run.of("import", "--check", "--from", from, "--config", config);
            assertThat(check.succeeded() + check.err())
                    .contains("Nothing stands in the way")
                    .doesNotContain("suggest --from");
            Run.of("suggest", "--from", from + "_absent").failedWith("no such database");
        }
    }
}
