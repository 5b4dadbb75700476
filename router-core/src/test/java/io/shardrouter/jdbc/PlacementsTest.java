package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.ddl.TableJobs;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.Placement;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rules follow DDL, and the tables stay as in one MySQL. */
class PlacementsTest {
    @RegisterExtension
    static final Twins TWINS = new Twins("""
            unlisted-tables: sharded
            initial-shards: 2
            tables: {listed: {shard-key: k}}
            """);

    /**
     * In the cases, {@code RULES} lists the shard keys that differ from the settings, and compares all tables. {@code PLACE}
     * and {@code UNDO} run those jobs; what follows {@code UNDO}, {@code KEEP} or {@code RESTORED} has one MySQL do the like.
     */
    @TestFactory
    Stream<DynamicTest> cases() {
        return cases(false);
    }

    @Tag("soak")
    @TestFactory
    Stream<DynamicTest> slowCases() {
        return cases(true);
    }

    private static Stream<DynamicTest> cases(boolean slow) {
        return Stream.of("placements.sql", "copies.sql")
                .flatMap(file -> SqlCases.read("/io/shardrouter/ddl/" + file).stream())
                .filter(each -> each.name().startsWith("slow-") == slow)
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> compare(each)));
    }

    private static void compare(SqlCases.Case each) throws SQLException {
        try (Connection routed = TWINS.routed();
                Connection plain = TWINS.plain()) {
            for (String statement : each.statements()) {
                String[] words = (statement + " ").split(" ", 2);
                String rest = words[1].strip();
                switch (words[0]) {
                    case "RULES" -> compareTables(routed, plain, rest);
                    case "PLACE" -> place(rest.split(" "));
                    case "UNDO" -> undo(plain, rest);
                    case "KEEP" -> Twins.run(plain, "CREATE TEMPORARY TABLE kept SELECT * FROM " + rest);
                    case "RESTORED" -> Twins.run(plain, rest);
                    default -> SqlCases.assertSame(routed, plain, statement, SqlCases.Mode.TEXT);
                }
            }
        } finally {
            TWINS.onBoth("DROP TABLE IF EXISTS a, b, c, d, listed");
        }
    }

    private static void compareTables(Connection routed, Connection plain, String rules) throws SQLException {
        assertThat(rules()).isEqualTo(rules);
        for (String table : Sql.strings(plain, "SHOW TABLES")) {
            SqlCases.assertSame(routed, plain, "SELECT * FROM " + table, SqlCases.Mode.TEXT);
            assertThat(definition(routed, table)).isEqualTo(definition(plain, table));
            assertThat(Sql.list(routed, "CHECK TABLE " + table, row -> row.getString(4)))
                    .last()
                    .isEqualTo("OK");
        }
    }

    private static String definition(Connection connection, String table) throws SQLException {
        return TableReader.withoutCounter(
                Twins.rows(connection, "SHOW CREATE TABLE " + table).get(0).get(1));
    }

    /** Each command's router starts with the settings that the table was first placed by. */
    private static void place(String... words) throws SQLException {
        try (Router router = Router.open(TWINS.database().settings(), null)) {
            TableJobs jobs = router.schemaChanges().tableJobs();
            Job job = jobs.submitPlace(words[0], Placement.valueOf(words[1]), words.length > 2 ? words[2] : null)
                    .orElseThrow();
            jobs.run(job.id(), CopySpec.Options.DEFAULT, progress -> {});
        }
    }

    private static void undo(Connection plain, String alike) throws SQLException {
        try (Router router = Router.open(TWINS.database().settings(), null)) {
            TableJobs jobs = router.schemaChanges().tableJobs();
            Job last = JobStore.list(router.settings(), router.topology()).stream()
                    .filter(job -> job.phase() == Job.Phase.DONE)
                    .reduce((earlier, later) -> later)
                    .orElseThrow();
            jobs.run(jobs.submitUndo(last).id(), CopySpec.Options.DEFAULT, progress -> {});
        } catch (TableJobs.Rejected e) {
            assertThat("FAILS " + e.getErrorCode()).as(e.getMessage()).isEqualTo(alike);
            return;
        }
        if (!alike.isEmpty()) {
            Twins.run(plain, alike);
        }
    }

    private static String rules() throws SQLException {
        try (Connection home =
                TestServers.connect(TestServers.one(), TWINS.database().name() + "__catalog")) {
            return String.join(
                    " ",
                    Sql.strings(
                            home,
                            "SELECT CONCAT(table_name, ':', key_column) FROM table_rules WHERE derived OR key_column NOT IN ('k', '') ORDER BY 1"));
        }
    }

    /** Every row says which table it is in, and the two tables have different shard keys. */
    @Test
    void nobodySeesHalfASwap() throws Exception {
        ExecutorService clients = Executors.newCachedThreadPool();
        AtomicBoolean swapping = new AtomicBoolean(true);
        try (ShardRouterDataSource other = TWINS.open("{}");
                Connection routed = TWINS.routed()) {
            Twins.run(
                    routed,
                    "CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL, side INT DEFAULT 1)",
                    "CREATE TABLE b (id INT AUTO_INCREMENT UNIQUE, k INT PRIMARY KEY, side INT DEFAULT 2)",
                    "INSERT INTO a (k) VALUES (1), (2), (3), (4)",
                    "INSERT INTO b (k) VALUES (1), (2), (3), (4)");
            Future<Integer> reader = clients.submit(() -> {
                int reads = 0;
                try (Connection connection = other.getConnection()) {
                    for (; swapping.get(); reads++) {
                        assertThat(Twins.value(connection, "SELECT MAX(side) - MIN(side) FROM a"))
                                .isEqualTo("0");
                    }
                }
                return reads;
            });
            Future<Integer> writer = clients.submit(() -> {
                int k = 4;
                try (Connection connection = other.getConnection()) {
                    while (swapping.get()) {
                        Twins.run(connection, "INSERT INTO a (k) VALUES (" + ++k + ")");
                    }
                }
                return k;
            });
            for (int i = 0; i < 2; i++) {
                Twins.run(routed, "RENAME TABLE a TO c, b TO a, c TO b");
            }
            swapping.set(false);
            assertThat(reader.get()).isPositive();
            int written = writer.get() + 4;
            for (String table : List.of("a", "b")) {
                for (List<String> row : Twins.rows(routed, "SELECT id, k FROM " + table)) {
                    String byKey =
                            "SELECT COUNT(*) FROM %s WHERE id = %s AND k = %s".formatted(table, row.get(0), row.get(1));
                    written -= Integer.parseInt(Twins.value(routed, byKey));
                }
            }
            assertThat(written).as("rows that their keys do not find").isZero();
        } finally {
            swapping.set(false);
            clients.shutdown();
            TWINS.onBoth("DROP TABLE IF EXISTS a, b");
        }
    }
}
