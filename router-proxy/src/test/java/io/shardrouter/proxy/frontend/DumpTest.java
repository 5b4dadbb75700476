package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.proxy.frontend.Tools.Target;
import io.shardrouter.testing.Load;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code mysqldump} of the proxy, and the {@code mysql} client restoring it there. */
class DumpTest {
    private static final String TABLES = "every_type, customers, orders, countries, notes";
    private static TestProxy proxy;
    private static List<String> checksums;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start(
                "tables: {every_type: {shard-key: id}, customers: {shard-key: id}, orders: {shard-key: customer}, files: {shard-key: id}, countries: {type: broadcast}}");
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            for (Connection connection : List.of(routed, plain)) {
                Jdbc.run(
                        connection,
                        EveryType.TABLE,
                        EveryType.ROWS,
                        "CREATE TABLE countries (id INT PRIMARY KEY, name VARCHAR(9))",
                        "CREATE TABLE customers (id INT AUTO_INCREMENT PRIMARY KEY, country INT, twice INT AS (country * 2), FOREIGN KEY (country) REFERENCES countries (id))",
                        "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT, FOREIGN KEY (customer) REFERENCES customers (id))",
                        "CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, note TEXT)",
                        "INSERT INTO countries" + Jdbc.values(3, "(#, 'c#')"),
                        "INSERT INTO customers (id, country)" + Jdbc.values(50, "(#, 1 + # % 3)"),
                        "INSERT INTO orders" + Jdbc.values(1500, "(#, 1 + # % 50)"),
                        "INSERT INTO notes (note)" + Jdbc.values(3, "('n#')"));
            }
            Jdbc.run(
                    routed,
                    "CREATE VIEW recent AS SELECT * FROM notes WHERE id > 1",
                    "CREATE TRIGGER shout BEFORE INSERT ON notes FOR EACH ROW SET NEW.note = UPPER(NEW.note)",
                    "CREATE PROCEDURE forget() BEGIN DELETE FROM notes; END");
            checksums = checksums(plain);
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--opt", "--single-transaction --routines --events --hex-blob --no-autocommit --databases"})
    @Tag("soak")
    void aDumpRestoresEveryRow(String options) throws Exception {
        String dump = dump(options);
        assertThat(dump).doesNotContain(proxy.database().name() + "__");

        try (Connection routed = proxy.connect()) {
            Jdbc.run(routed, "DELETE FROM orders", "UPDATE countries SET name = ''");
            assertThat(checksums(routed)).isNotEqualTo(checksums);
            Tools.mysql("mysql", Target.proxy(proxy), dump, "--binary-mode");
            assertThat(checksums(routed)).isEqualTo(checksums);
            assertThat(Jdbc.value(routed, "SELECT COUNT(*) FROM recent")).isEqualTo("2");
            assertThat(Jdbc.value(
                            routed,
                            "SELECT COUNT(*) FROM customers c JOIN countries n ON n.id = c.country AND n.name <> ''"))
                    .isEqualTo("50");

            Jdbc.run(routed, "BEGIN", "INSERT INTO orders (customer) VALUES (1)");
            assertThat(Long.parseLong(Jdbc.value(routed, "SELECT LAST_INSERT_ID()")))
                    .isGreaterThan(1500);
            Jdbc.run(routed, "ROLLBACK");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--opt", "--single-transaction"})
    void aDumpUnderLoadIsOfOneMomentAndFailsNoWriter(String option) throws Exception {
        try (TestProxy bank = TestProxy.start("tables: {payers: {shard-key: id}, payees: {shard-key: id}}");
                Connection setUp = bank.connect()) {
            for (String table : List.of("payers", "payees")) {
                Jdbc.run(
                        setUp,
                        "CREATE TABLE %s (id INT PRIMARY KEY, n INT)".formatted(table),
                        "INSERT INTO " + table + Jdbc.values(20, "(#, 0)"));
            }
            try (Load load = new Load(3, (worker, random) -> {
                try (Connection connection = bank.connect()) {
                    Jdbc.run(
                            connection,
                            "BEGIN",
                            "UPDATE payers SET n = n - 1 WHERE id = " + (1 + random.nextInt(20)),
                            "UPDATE payees SET n = n + 1 WHERE id = " + (1 + random.nextInt(20)),
                            "COMMIT");
                }
            })) {
                for (int i = 0; i < 2; i++) {
                    load.awaitSteps(10);
                    String dump = Tools.mysql("mysqldump", Target.proxy(bank), "", "--set-gtid-purged=OFF", option);
                    List<Integer> amounts = Pattern.compile("\\(\\d+,(-?\\d+)\\)")
                            .matcher(dump)
                            .results()
                            .map(row -> Integer.valueOf(row.group(1)))
                            .toList();
                    assertThat(amounts).hasSize(40);
                    assertThat(amounts.stream().mapToInt(n -> n).sum()).isZero();
                }
            }
        }
    }

    @Test
    @Tag("soak")
    void keysAcrossShardsAreDumpedAsWrittenAndHoldAfterARestore() throws Exception {
        String rules =
                "initial-shards: 2\ntables: {users: {shard-key: id, global-indexes: [by_team]}, posts: {shard-key: topic}, badges: {type: broadcast}}";
        try (TestProxy forum = TestProxy.start(rules);
                Connection routed = forum.connect();
                Connection plain = forum.database().oracle()) {
            for (Connection connection : List.of(routed, plain)) {
                Jdbc.run(
                        connection,
                        "CREATE TABLE teams (id INT PRIMARY KEY)",
                        "CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(9) UNIQUE, team INT, boss INT, KEY by_team (team),"
                                + " FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE, FOREIGN KEY (boss) REFERENCES users (id) ON DELETE SET NULL)",
                        "CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY, topic INT, author VARCHAR(9), FOREIGN KEY (author) REFERENCES users (email) ON DELETE CASCADE)",
                        "CREATE TABLE badges (id INT PRIMARY KEY, holder INT, FOREIGN KEY (holder) REFERENCES users (id) ON DELETE CASCADE)",
                        "CREATE TABLE audits (id INT PRIMARY KEY, post INT, FOREIGN KEY (post) REFERENCES posts (id))",
                        "INSERT INTO teams" + Jdbc.values(3, "(#)"),
                        "INSERT INTO users" + Jdbc.values(30, "(#, 'u#', 1 + # % 3, 1)"),
                        "INSERT INTO posts" + Jdbc.values(30, "(#, # % 7, 'u#')"),
                        "INSERT INTO badges" + Jdbc.values(5, "(#, #)"),
                        "INSERT INTO audits VALUES (1, 1)");
            }
            String[] options = {"--set-gtid-purged=OFF", "--skip-comments", "--order-by-primary"};
            String dump = Tools.mysql("mysqldump", Target.proxy(forum), "", options);
            String counter = "AUTO_INCREMENT=\\d+ ";
            assertThat(dump.replaceAll(counter, ""))
                    .isEqualTo(Tools.mysql("mysqldump", Target.oracle(forum), "", options)
                            .replaceAll(counter, ""));

            Tools.mysql("mysql", Target.proxy(forum), dump);

            String tables = "teams, users, posts, badges, audits";
            assertThat(Jdbc.column(routed, "CHECK TABLE " + tables)).hasSize(5);
            for (String change : List.of(
                    "INSERT INTO users VALUES (31, 'U7', 1, 1)",
                    "INSERT INTO posts VALUES (7, 100, 'u1')",
                    "INSERT INTO posts VALUES (31, 1, 'nobody')",
                    "DELETE FROM teams WHERE id = 2")) {
                assertThat(Jdbc.errorCode(() -> Jdbc.run(routed, change)))
                        .isEqualTo(Jdbc.errorCode(() -> Jdbc.run(plain, change)));
            }
            // With its checks on again, a restoring session's cascades and checks reach tables that it has not named.
            for (Connection connection : List.of(routed, plain)) {
                Jdbc.run(
                        connection,
                        "SET foreign_key_checks = 0, unique_checks = 0",
                        "LOCK TABLES teams WRITE, audits WRITE",
                        "SET foreign_key_checks = 1",
                        "DELETE FROM teams WHERE id = 3",
                        "INSERT INTO audits VALUES (2, 3)");
                assertThat(Jdbc.errorCode(() -> Jdbc.run(connection, "INSERT INTO audits VALUES (3, 2)")))
                        .isEqualTo(1452);
                Jdbc.run(connection, "UNLOCK TABLES");
            }
            assertThat(checksums(routed, tables)).isEqualTo(checksums(plain, tables));
            assertThat(Jdbc.column(routed, "CHECK TABLE " + tables)).hasSize(5);
        }
    }

    @Test
    void mysqlimportLoadsAFile(@TempDir Path folder) throws Exception {
        Path file = Files.write(folder.resolve("files.txt"), new byte[] {'1', '\t', (byte) 0xFF, '\n', '2', '\t', 'a'});
        try (Connection routed = proxy.connect()) {
            Jdbc.run(routed, "CREATE TABLE files (id INT PRIMARY KEY, body BLOB)");
            assertThat(Tools.mysql(
                            "mysqlimport",
                            Target.proxy(proxy),
                            "",
                            "--local",
                            proxy.database().name(),
                            file.toString()))
                    .contains("Records: 2");
            assertThat(Jdbc.column(routed, "SELECT HEX(body) FROM files ORDER BY id"))
                    .containsExactly("FF", "61");
            Jdbc.run(routed, "DROP TABLE files");
        }
    }

    private static String dump(String options) throws Exception {
        return Tools.mysql("mysqldump", Target.proxy(proxy), "", ("--set-gtid-purged=OFF " + options).split(" "));
    }

    private static List<String> checksums(Connection connection) throws SQLException {
        return checksums(connection, TABLES);
    }

    private static List<String> checksums(Connection connection, String tables) throws SQLException {
        List<String> sums = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("CHECKSUM TABLE " + tables)) {
            while (rows.next()) {
                sums.add(rows.getString(1) + " " + Objects.requireNonNull(rows.getString(2)));
            }
        }
        return sums;
    }
}
