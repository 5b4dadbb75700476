package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportCommandTest {
    private static final String PASSWORD = "hunter2-of-the-source";

    @TempDir
    Path folder;

    @Test
    void anAccountWithTheDocumentedPrivilegesImportsAndItsPasswordAppearsNowhere() throws Exception {
        try (TestDatabase database = TestDatabase.create("{initial-shards: 2, tables: {notes: {shard-key: id}}}");
                Connection source = database.oracle()) {
            String name = database.name();
            Path config = database.configFile();
            Path passwordFile = Files.writeString(folder.resolve("password"), PASSWORD + "\n");
            String from = name + "@" + TestServers.oracle() + "/" + name;
            Object[] command = {"import", "--from", from, "--password-file", passwordFile, "--config", config};
            Jdbc.run(
                    source,
                    "CREATE TABLE notes (id INT PRIMARY KEY, weight FLOAT DEFAULT 0.1)",
                    "CREATE PROCEDURE idle() DO 1",
                    "CREATE USER " + name + " IDENTIFIED BY '" + PASSWORD + "'",
                    "GRANT SELECT ON " + name + ".* TO " + name);
            try {
                Run.of("import", "--from", from, "--config", config)
                        .failedWith("Cannot read the source", "Access denied");
                Run.of(command).failedWith("REPLICATION SLAVE ON *.*", "TRIGGER");
                grantAsDocumented(source, name);
                try (Child killed = Child.shardRouter(folder, command)) {
                    killed.awaitOutput("(import --finish --config)");
                    assertThat(killed.output()).contains("Sharded: notes by id").doesNotContain(PASSWORD);
                }
                Jdbc.run(source, "INSERT INTO notes (id) VALUES (1), (2), (3)");
                assertThat(Run.of("jobs", "--json", "--config", config).succeeded())
                        .contains("import " + TestServers.oracle() + "/" + name)
                        .doesNotContain(PASSWORD);

                Run resumed = Run.of(
                        Stream.concat(Stream.of(command), Stream.of("--finish")).toArray());
                assertThat(resumed.succeeded() + resumed.err())
                        .contains("Job 1 (import", "is done.")
                        .doesNotContain(PASSWORD);
                assertThat(Run.of(command).succeeded()).contains("done already");
                Run.of("cancel", 1, "--config", config).failedWith("cannot be cancelled");
            } finally {
                Jdbc.run(source, "DROP USER " + name);
            }
            try (ShardRouterDataSource router = ShardRouterDataSource.open(database.settings());
                    Connection routed = router.getConnection()) {
                assertThat(Jdbc.column(routed, "SELECT id FROM notes ORDER BY id"))
                        .containsExactly("1", "2", "3");
            }
        }
    }

    private static void grantAsDocumented(Connection source, String name) throws Exception {
        List<String> grants = Files.readAllLines(Path.of("../docs/import.md")).stream()
                .takeWhile(line -> !line.equals("## Going back"))
                .filter(line -> line.startsWith("GRANT "))
                .map(line -> line.replace("shop.", name + ".").replace("importer", name))
                .toList();
        assertThat(grants).isNotEmpty();
        Jdbc.run(source, grants.toArray(String[]::new));
    }

    @Test
    void aPasswordAmongTheArgumentsIsRefusedAndNotRepeated() {
        try (TestDatabase database = TestDatabase.create()) {
            String address = TestServers.oracle() + "/shop";
            for (List<String> arguments : List.of(
                    List.of("--from", "root:" + PASSWORD + "@" + address),
                    List.of("--from", "mysql://root:" + PASSWORD + "@" + address),
                    List.of("--from", "root@" + address + "?password=" + PASSWORD),
                    List.of("--from", "root@" + address, "--password=" + PASSWORD),
                    List.of("--from", "root@" + address, "--password", PASSWORD),
                    List.of("--from", "root@" + address, "-p" + PASSWORD))) {
                Run run =
                        Run.of(Stream.concat(Stream.of("import", "--config", database.configFile()), arguments.stream())
                                .toArray());
                run.failedWith("SHARD_ROUTER_SOURCE_PASSWORD");
                assertThat(run.err()).doesNotContain(PASSWORD);
            }
            Run.of("import", "--from", address, "--config", database.configFile())
                    .failedWith("USER@HOST:PORT/DATABASE");
            Run.of("import", "--config", database.configFile()).failedWith("--from or --shardingsphere");
        }
    }

    @Test
    void shardingSpheresTablesAreMerged() throws Exception {
        try (TestDatabase database = TestDatabase.create("initial-shards: 2");
                ShardedOrders layout = new ShardedOrders(database);
                Connection first = layout.connect(0);
                Connection second = layout.connect(1)) {
            fill(first, 0);
            fill(second, 1);
            Jdbc.run(second, "CREATE TABLE single (id INT PRIMARY KEY)", "INSERT INTO single VALUES (7)");
            Object[] command = {
                "import", "--shardingsphere", layout.writeRules(folder), "--finish", "--config", database.configFile()
            };

            Jdbc.run(second, "ALTER TABLE t_order_2 ADD extra INT", "RENAME TABLE t_order_3 TO moved");
            Jdbc.run(first, "CREATE TABLE moved (id INT PRIMARY KEY)", "CREATE VIEW part AS SELECT * FROM t_order_0");
            Run.of(command)
                    .failedWith(
                            "t_order_2 is not defined like",
                            "do not exist, such as " + layout.schema(1) + ".t_order_3",
                            "would become moved",
                            "view part cannot");
            Jdbc.run(second, "ALTER TABLE t_order_2 DROP extra", "RENAME TABLE moved TO t_order_3");
            Jdbc.run(first, "DROP TABLE moved", "DROP VIEW part");

            Run run = Run.of(command);
            assertThat(run.succeeded()).isEqualToNormalizingNewlines("""
                    shard-router:
                      tables:
                        t_country: {type: broadcast}
                        t_order: {shard-key: user_id}
                    """);
            assertThat(run.err()).contains("t_order.order_id becomes AUTO_INCREMENT", ".t_country differs from");
            try (ShardRouterDataSource router = ShardRouterDataSource.open(database.settings());
                    Connection routed = router.getConnection()) {
                layout.assertOrdersAreAllIn(routed);
                assertThat(Jdbc.column(routed, "SHOW TABLES")).containsExactly("single", "t_country", "t_order");
                assertThat(Jdbc.column(routed, "SELECT * FROM t_country")).containsExactly("c0");
                assertThat(Jdbc.column(routed, "SELECT * FROM single")).containsExactly("7");
                assertThat(Jdbc.number(routed, "SELECT COUNT(*) FROM t_order FORCE INDEX (receipt) WHERE user_id = 3"))
                        .isEqualTo(ShardedOrders.TABLES);
                Jdbc.run(routed, "INSERT INTO t_order (user_id) VALUES (1)");
                assertThat(Jdbc.number(routed, "SELECT LAST_INSERT_ID()")).isEqualTo((1L << 60) + 5 * 4 + 3 + 1);
            }
        }
    }

    /** Users 0 to 5 each get an order in each table. */
    private static void fill(Connection source, int number) throws SQLException {
        Jdbc.run(source, "INSERT INTO t_country VALUES ('c" + number + "')");
        for (int table = 0; table < ShardedOrders.TABLES; table++) {
            Jdbc.run(source, """
                    CREATE TABLE t_order_%d (order_id BIGINT PRIMARY KEY, user_id INT NOT NULL CHECK (user_id >= 0),
                      receipt CHAR(36), UNIQUE KEY receipt_t_order_%1$d (receipt, user_id))""".formatted(table));
            for (int user = number; user < 6; user += 2) {
                long id = (1L << 60) + 4L * user + table;
                Jdbc.run(source, "INSERT INTO t_order_%d VALUES (%d, %d, UUID())".formatted(table, id, user));
            }
        }
    }
}
