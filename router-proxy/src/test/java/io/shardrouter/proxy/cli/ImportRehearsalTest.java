package io.shardrouter.proxy.cli;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ImportRehearsalTest {
    private static final String SECRET = "ann@example.com";

    private static final String[] SHOP = """
            CREATE TABLE users (id INT PRIMARY KEY, mail VARCHAR(40), kind VARCHAR(5), score DOUBLE)
            CREATE TABLE hits (id INT PRIMARY KEY AUTO_INCREMENT, line VARCHAR(9))
            CREATE TABLE drifted (id INT PRIMARY KEY, n INT)
            CREATE TABLE left_behind (id INT PRIMARY KEY)
            CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n
            CREATE FUNCTION hit() RETURNS INT DETERMINISTIC BEGIN INSERT INTO hits (line) VALUES ('f'); RETURN 1; END
            CREATE VIEW kinds AS SELECT kind, COUNT(*) n FROM users GROUP BY kind
            CREATE TRIGGER shout BEFORE INSERT ON hits FOR EACH ROW SET NEW.line = CONCAT(NEW.line, '!')
            INSERT INTO users WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 60) \
            SELECT i, CONCAT('u', i), ELT(1 + i % 3, 'a', 'A', 'b'), 1 / i FROM n
            INSERT INTO drifted VALUES (1, 1)""".split("\n");

    /** What must become of each. Whether it is slower is left open. */
    private static final Map<String, String> READS = Map.ofEntries(
            entry("SELECT id FROM users WHERE mail = '" + SECRET + "'", "same"),
            entry("SELECT kind, id FROM users ORDER BY kind LIMIT 7", "same"),
            entry("SELECT mail FROM users LIMIT 3", "same"),
            entry("SELECT SUM(score), NOW(6), twice(MAX(id)) FROM users", "same"),
            entry("SELECT * FROM kinds", "same"),
            entry("SELECT id, RAND() FROM users", "undecided"),
            entry("SELECT n FROM drifted", "differs"),
            entry("SELECT id FROM left_behind WHERE id <> '" + SECRET + "'", "refused"),
            entry("SELECT score FROM users FOR UPDATE", "skipped"),
            entry("SELECT hit()", "skipped"));

    @Test
    void readsAreComparedAndTheSourceIsKeptForAQuickWayBack() throws Exception {
        try (TestDatabase database = TestDatabase.create("{initial-shards: 2, tables: {users: {shard-key: id}}}");
                Connection source = database.oracle()) {
            String name = database.name();
            Path config = database.configFile();
            Jdbc.run(source, SHOP);
            Jdbc.run(source, "CREATE USER " + name);
            FutureTask<Run> importing = new FutureTask<>(() -> Run.of(
                    "import",
                    "--from",
                    name + "@" + TestServers.oracle() + "/" + name,
                    "--skip=left_behind",
                    "--keep-source",
                    "--config",
                    config));
            Thread runner = new Thread(importing);
            try (ShardRouterDataSource router = ShardRouterDataSource.open(database.settings());
                    Connection routed = router.getConnection()) {
                grantAsDocumented(source, name);
                runner.start();
                awaitFollowing(config, importing, 1);
                Run early = Run.of("import", "--compare", "--config", config);
                assertThat(early.exitCode()).as(early.out() + early.err()).isEqualTo(4);
                assertThat(early.out()).contains("has no samples");

                assertReadsAreJudged(database, source);

                Run.of("import", "--finish", "--config", config).succeeded();
                awaitFollowing(config, importing, 2);
                Jdbc.run(routed, "CREATE INDEX by_mail ON users (mail)", "CREATE TABLE newer (id INT PRIMARY KEY)");
                Jdbc.run(routed, "INSERT INTO hits (line) VALUES ('new')", "UPDATE users SET mail = 'new'");
                await().until(() -> Jdbc.number(source, "SELECT COUNT(*) FROM users WHERE mail = 'new'") == 60);
                assertThat(Jdbc.error(source, "DELETE FROM users").getErrorCode())
                        .isEqualTo(3989);

                Run undo = Run.of("undo", 1, "--config", config);
                assertThat(undo.succeeded()).contains("Job 2 has undone job 1");
                assertThat(undo.err()).contains("stay here", "newer");
                importing.get(1, TimeUnit.MINUTES).succeeded();
                assertThat(Jdbc.column(source, "SELECT line FROM hits WHERE line LIKE 'new%'"))
                        .containsExactly("new!");
                Jdbc.run(source, "DELETE FROM users");
                assertThat(Jdbc.error(routed, "DELETE FROM users").getErrorCode())
                        .isEqualTo(3989);
                Run.of("split", "s1", "--config", config).failedWith("read-only");
            } finally {
                runner.interrupt();
                runner.join();
                Jdbc.run(source, "DROP USER " + name);
            }
        }
    }

    private static void assertReadsAreJudged(TestDatabase database, Connection source) throws Exception {
        try (Connection home = TestServers.connect(TestServers.one());
                Connection preparing = database.oracle();
                Connection writing = database.oracle();
                Load load =
                        new Load(1, (worker, random) -> Jdbc.run(writing, "INSERT INTO hits (line) VALUES ('w')"))) {
            Jdbc.run(home, "UPDATE " + database.name() + "__i1_1_h.drifted SET n = 2");
            Jdbc.run(source, READS.keySet().toArray(String[]::new));
            Jdbc.run(
                    source,
                    "SELECT COUNT(*) FROM hits",
                    "SELECT kind FROM users WHERE id IN (" + "1234, ".repeat(400) + "5)");
            Jdbc.run(preparing, "PREPARE p FROM 'SELECT score FROM users u WHERE u.mail = ? LIMIT ?'");
            Jdbc.run(preparing, "SET @mail = 'u1', @rows = 1", "EXECUTE p USING @mail, @rows");
            load.awaitSteps(1);

            Run run = Run.of("import", "--compare", "--json", "--config", database.configFile());

            assertThat(run.exitCode()).as(run.out() + run.err()).isEqualTo(3);
            assertThat(run.out()).doesNotContain(SECRET);
            Map<String, Map<String, Object>> found = new Run(0, run.out(), "")
                    .json("statements").stream()
                            .collect(Collectors.toMap(
                                    finding -> plain((String) finding.get("sql")), finding -> finding, (a, b) -> a));
            READS.forEach((read, verdict) -> assertThat(found.get(plain(read)))
                    .as(read + run.out())
                    .extractingByKey("verdict")
                    .isIn(verdict, verdict.matches("same|undecided") ? "slower" : verdict));
            assertThat(found.values())
                    .as(run.out())
                    .filteredOn(finding -> Boolean.TRUE.equals(finding.get("madeUpValues")))
                    .hasSize(2)
                    .allMatch(finding -> finding.get("verdict").toString().matches("same|slower"));
            assertThat(run.err()).contains("1 refused, 1 differ");
            assertThat(run.out()).doesNotContain("The answers differ");
            assertThat(Jdbc.number(source, "SELECT COUNT(*) FROM hits WHERE line = 'f!'"))
                    .isOne();
        }
    }

    /** Its words alone. */
    private static String plain(String sql) {
        return sql.replaceAll("'.*'|[^a-zA-Z]", "").toLowerCase(Locale.ROOT);
    }

    private static void awaitFollowing(Path config, FutureTask<Run> importing, int job) {
        await().atMost(Duration.ofMinutes(2)).until(() -> {
            assertThat(importing.isDone() ? importing.get().err() : null).isNull();
            List<Map<String, Object>> jobs =
                    Run.of("jobs", "--json", "--config", config).json("jobs");
            return jobs.size() == job && "following".equals(jobs.get(job - 1).get("phase"));
        });
    }

    private static void grantAsDocumented(Connection source, String name) throws Exception {
        for (String line : Files.readAllLines(Path.of("../docs/import.md"))) {
            if (line.startsWith("GRANT ")) {
                Jdbc.run(source, line.replace("shop", name).replace("importer", name));
            }
        }
        // The trigger is root's, and the server trusts no other creator.
        Jdbc.run(source, "GRANT SYSTEM_USER, SUPER ON *.* TO " + name);
    }
}
