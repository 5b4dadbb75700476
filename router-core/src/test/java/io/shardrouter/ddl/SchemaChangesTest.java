package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Schema;
import io.shardrouter.testing.Declared;
import io.shardrouter.testing.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** DDL beside one plain MySQL. */
class SchemaChangesTest {
    private static final List<String> SPREAD = List.of("countries", "customers", "orders", "spare");

    private static TestDatabase database;
    private static DdlRouter router;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 2
                tables:
                  countries: {type: broadcast}
                  customers: {shard-key: id}
                  orders: {shard-key: customer_id}
                  spare: {shard-key: customer_id}
                  child: {shard-key: id}
                  parent: {shard-key: id}
                  seen: {shard-key: id}
                  checked: {shard-key: id}
                """);
        router = new DdlRouter(database.settings());
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    @Test
    void everyKindEndsAsOnOneMysql() throws IOException, SQLException {
        Connection oracle = database.oracle();
        for (String line : script("accepted.sql", database)) {
            Declared declared = Declared.of(line);
            String sql = declared.sql();
            List<String> expected = outcome(() -> {
                DdlOutcome answer = declared.onMysql(() -> DdlOutcome.of(oracle, sql));
                return answer.warnings().stream()
                        .map(warning -> warning.code() + " " + warning.message())
                        .toList();
            });
            List<String> actual = outcome(() -> {
                router.ddl(sql);
                return router.warnings();
            });
            assertThat(actual).as(sql).isEqualTo(expected);
            for (String table : SPREAD) {
                assertThat(router.copiesOf(table))
                        .as("%s after %s", table, sql)
                        .containsOnly(DdlRouter.definition(oracle, database.name(), table));
            }
        }
        assertThat(router.unfinished()).isEmpty();
    }

    @Test
    void aDumpCreatesAChildBeforeItsParent() throws SQLException {
        SessionSettings dump =
                SessionSettings.DEFAULT.with("foreign_key_checks", "0").with("sql_mode", "'NO_AUTO_VALUE_ON_ZERO'");
        router.run(dump, "DROP TABLE IF EXISTS child");
        router.run(dump, """
                CREATE TABLE child (id INT PRIMARY KEY, day DATE DEFAULT '0000-00-00',
                  FOREIGN KEY (id) REFERENCES parent (id))""");
        router.run(dump, "CREATE TABLE parent (id INT PRIMARY KEY)");
        router.ddl("CREATE INDEX again ON parent (id DESC)");

        assertThat(router.table("parent").referencedBy())
                .extracting(ForeignKey::table)
                .containsExactly("child");
        assertThat(router.copiesOf("child")).allMatch(copy -> copy.contains("REFERENCES `parent`"));
    }

    @Test
    void anotherRouterUsesAChangeAsSoonAsItHasReturned() throws SQLException {
        try (DdlRouter other = new DdlRouter(database.settings())) {
            assertThat(other.find("seen")).isNull();
            router.ddl("CREATE TABLE seen (id INT PRIMARY KEY)");
            other.catalog().awaitCurrent();
            assertThat(other.table("seen").columns()).hasSize(1);

            Schema before = router.catalog().layout().schema();
            other.ddl("ALTER TABLE seen ADD x INT FIRST");
            assertThat(router.catalog().awaitCurrent().schema().version()).isGreaterThan(before.version());
            assertThat(router.table("seen").shardKey().position()).isEqualTo(1);
        }
    }

    @Test
    void maintenanceReportsEachTableOnceUnderItsOwnName() throws SQLException {
        router.ddl("CREATE TABLE checked (id INT PRIMARY KEY)");
        for (String verb : List.of("ANALYZE", "CHECK")) {
            try (Rows rows = router.run(SessionSettings.DEFAULT, verb + " TABLE checked")) {
                byte[][] row = Objects.requireNonNull(rows.next());
                assertThat(row[0]).asString().isEqualTo(database.name() + ".checked");
                assertThat(row[3]).asString().isEqualTo("OK");
                assertThat(rows.next()).isNull();
            }
        }
    }

    static List<String> outcome(Sql.Work<List<String>> statement) {
        try {
            return List.copyOf(statement.run());
        } catch (SQLException e) {
            return List.of("error %d %s %s".formatted(e.getErrorCode(), e.getSQLState(), e.getMessage()));
        }
    }

    static List<String> script(String name, TestDatabase database) throws IOException {
        try (InputStream in = Objects.requireNonNull(SchemaChangesTest.class.getResourceAsStream("/ddl/" + name))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .replace("{db}", database.name())
                    .lines()
                    .filter(line -> !Declared.of(line).sql().startsWith("--"))
                    .toList();
        }
    }
}
