package io.shardrouter.ddl;

import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobHistory;
import io.shardrouter.operate.Overview;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code DROP TABLE} and {@code TRUNCATE} of tables with rows, and their undo. */
class KeptRowsTest {
    private static final String ITEMS = "SELECT CONCAT_WS(' ', id, k, code, owner, fired) FROM items ORDER BY id";

    private static TestDatabase database;
    private static Front front;
    private static Resharder jobs;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
    initial-shards: 2
    tables: {owners: {shard-key: id}, items: {shard-key: k}, rates: {type: broadcast}}
    """);
        front = Front.library(database.settings(), new SimpleMeterRegistry());
        jobs = new Resharder(front.router());
    }

    @AfterAll
    static void stop() {
        front.close();
        database.close();
    }

    @AfterEach
    void dropTables() throws SQLException {
        front.run("DROP TABLE IF EXISTS items, owners, rates, child, plain");
    }

    private static void createItems() throws SQLException {
        front.run(
                "CREATE TABLE owners (id INT PRIMARY KEY)",
                """
    CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, k INT, code CHAR(3) UNIQUE, owner INT, fired INT DEFAULT 0,
      CONSTRAINT near FOREIGN KEY (k) REFERENCES owners (id) ON DELETE CASCADE,
      CONSTRAINT far FOREIGN KEY (owner) REFERENCES owners (id), CHECK (fired >= 0))""",
                "CREATE TRIGGER counted BEFORE INSERT ON items FOR EACH ROW SET NEW.fired = NEW.fired + 1",
                "INSERT INTO owners VALUES (1), (2), (3), (4), (5), (6)",
                "INSERT INTO items (k, code, owner) VALUES (1, 'a', 2), (2, 'b', 3), (3, 'c', 4), (4, 'd', 5), (5, 'e', 1)");
    }

    @Test
    void droppedTablesComeBackWithAllThatTheyHad() throws SQLException {
        createItems();
        List<String> rows = all(ITEMS);
        CreateText definition = definition("items");
        failsWith(3730, "DROP TABLE owners");
        failsWith(1051, "DROP TABLE items, nowhere");
        failsWith(1701, "TRUNCATE owners");
        try (Connection connection = front.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("DROP TABLE IF EXISTS owners, nowhere, items");
            assertThat(statement.getWarnings().getErrorCode()).isEqualTo(1051);
        }
        Job drop = last();
        failsWith(1146, "SELECT * FROM items");

        front.run("CREATE TABLE owners (id INT PRIMARY KEY)");
        assertThatThrownBy(() -> undo(drop)).hasMessageContaining("the name owners is taken");
        front.run("DROP TABLE owners");
        assertThat(last().id()).isEqualTo(drop.id());

        assertThat(undo(drop).undoes()).isEqualTo(drop.id());
        assertThat(all(ITEMS)).isEqualTo(rows);
        assertThat(definition("items")).isEqualTo(definition);
        assertItemsKeepTheirPromises();
    }

    @Test
    @Tag("soak")
    void truncatedRowsComeBackBesideNewerOnesUnlessTheyCollide() throws SQLException {
        createItems();
        List<String> rows = new ArrayList<>(all(ITEMS));
        front.run("TRUNCATE items");
        Job truncate = last();
        front.run("INSERT INTO items (k, code, owner) VALUES (6, 'a', 6)");
        assertThat(all(ITEMS)).containsExactly("1 6 a 6 1");

        assertThatThrownBy(() -> undo(truncate)).hasMessageContainingAll("Duplicate entry", "ids begin again");
        assertThat(all(ITEMS)).containsExactly("1 6 a 6 1");

        front.run("UPDATE items SET id = 5000, code = 'f'");
        undo(truncate);
        rows.add("5000 6 f 6 1");
        assertThat(all(ITEMS)).isEqualTo(rows);
        assertItemsKeepTheirPromises();
    }

    @Test
    @Tag("soak")
    void rowsComeBackAfterASplitUnlessTheirParentsAreGone() throws SQLException {
        createItems();
        List<String> rows = all(ITEMS);
        front.run("DROP TABLE items");
        Job drop = last();
        front.run("DELETE FROM owners WHERE id = 3");
        assertThatThrownBy(() -> undo(drop)).hasMessageContaining("parent has been deleted");
        split();
        assertThatThrownBy(() -> undo(drop)).hasMessageContaining("parent has been deleted");
        front.run("INSERT INTO owners VALUES (3)");
        Job restore = undo(drop);
        assertThat(all(ITEMS)).isEqualTo(rows);

        Job again = undo(restore);
        failsWith(1146, "SELECT * FROM items");
        undo(again);
        front.run("TRUNCATE items");
        Job truncate = last();
        split();
        undo(truncate);
        assertThat(all(ITEMS)).isEqualTo(rows);
        assertItemsKeepTheirPromises();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "rates"})
    @Tag("soak")
    void unshardedTablesComeBackToo(String table) throws SQLException {
        String rows = "SELECT CONCAT(id, v) FROM " + table + " ORDER BY id";
        front.run(
                "CREATE TABLE " + table + " (id INT PRIMARY KEY, v CHAR(1))",
                "CREATE TABLE child (id INT PRIMARY KEY, CONSTRAINT up FOREIGN KEY (id) REFERENCES " + table + " (id))",
                "INSERT INTO " + table + " VALUES (1, 'a'), (2, 'b')");
        CreateText child = definition("child");
        unchecked("TRUNCATE " + table);
        Job truncate = last();
        front.run("INSERT INTO " + table + " VALUES (2, 'b')");
        assertThatThrownBy(() -> undo(truncate)).hasMessageContaining("Duplicate entry '2'");
        front.run("UPDATE " + table + " SET id = 3");
        undo(truncate);
        assertThat(all(rows)).containsExactly("1a", "2b", "3b");

        unchecked("DROP TABLE " + table);
        assertThat(definition("child")).isEqualTo(child);
        undo(last());
        assertThat(all(rows)).containsExactly("1a", "2b", "3b");
        front.run("INSERT INTO child VALUES (3)");
        failsWith(1452, "INSERT INTO child VALUES (4)");
    }

    @Test
    @Tag("soak")
    void whatIsKeptIsBoundedShownAndDropped() throws SQLException {
        front.run("CREATE TABLE plain (id INT PRIMARY KEY)");
        List<Long> ids = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            front.run("INSERT INTO plain VALUES (1)", "TRUNCATE plain");
            ids.add(last().id());
        }
        assertThat(jobs.list())
                .filteredOn(job -> ids.contains(job.id()) && !JobHistory.isExpired(job))
                .hasSize(3);
        assertThat(Overview.read(database.settings(), front.router().topology())
                        .replicaSets()
                        .get(0)
                        .keptBytes())
                .isPositive();

        String schemas = "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = '%s__o%s_home'";
        try (Connection home = TestServers.connect(TestServers.one(), database.name())) {
            await().untilAsserted(() -> {
                front.router().catalog().dropRetiredShards();
                assertThat(number(home, schemas.formatted(database.name(), ids.get(0))))
                        .isZero();
            });
            assertThat(number(home, schemas.formatted(database.name(), ids.get(1))))
                    .isOne();
        }
        assertThatThrownBy(() -> undo(jobs.get(ids.get(0)))).hasMessageContaining("pushed its rows out");
    }

    private static void assertItemsKeepTheirPromises() throws SQLException {
        long highest = front.number("SELECT MAX(id) FROM items");
        failsWith(1062, "INSERT INTO items (k, code) VALUES (6, 'b')");
        failsWith(1452, "INSERT INTO items (k) VALUES (77)");
        failsWith(1452, "INSERT INTO items (k, owner) VALUES (1, 77)");
        front.run("INSERT INTO items (k, code) VALUES (1, 'new')");
        assertThat(front.number("SELECT id * fired FROM items WHERE code = 'new'"))
                .isGreaterThan(highest);
        assertThat(Overview.read(database.settings(), front.router().topology()).globalIndexes())
                .filteredOn(index -> index.index().equals("code"))
                .extracting(Overview.IndexLine::state)
                .containsExactly("public");
    }

    private static void split() throws SQLException {
        String first =
                front.router().catalog().reload().shards().shards().get(0).name();
        jobs.run(
                jobs.submit(ReshardRequest.split(first).to(List.of("one", "two")))
                        .id(),
                jobs.pace(),
                job -> {});
    }

    private static Job undo(Job job) throws SQLException {
        return front.router().schemaChanges().tableJobs().undoStatement(job, jobs.pace(), progress -> {});
    }

    private static Job last() throws SQLException {
        List<Job> all = jobs.list();
        return all.get(all.size() - 1);
    }

    private static void unchecked(String sql) throws SQLException {
        try (Connection connection = front.connect()) {
            run(connection, "SET foreign_key_checks = 0", sql, "SET foreign_key_checks = 1");
        }
    }

    private static void failsWith(int code, String sql) {
        assertThatThrownBy(() -> front.run(sql))
                .isInstanceOfSatisfying(
                        SQLException.class,
                        error -> assertThat(error.getErrorCode())
                                .as(error.getMessage())
                                .isEqualTo(code));
    }

    private static CreateText definition(String table) throws SQLException {
        try (Connection connection = front.connect()) {
            return CreateText.of(Sql.list(connection, "SHOW CREATE TABLE " + table, row -> row.getString(2))
                    .get(0));
        }
    }

    private static List<String> all(String sql) throws SQLException {
        try (Connection connection = front.connect()) {
            return Sql.strings(connection, sql);
        }
    }
}
