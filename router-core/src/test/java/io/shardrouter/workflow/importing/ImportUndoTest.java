package io.shardrouter.workflow.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.job.Job;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.workflow.importing.ImportListener.Step;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("soak")
class ImportUndoTest {
    private static final String RULES =
            "customers: {shard-key: id}, orders: {shard-key: customer}, countries: {type: broadcast}";

    private static final String[] SHOP = """
            CREATE TABLE countries (id INT PRIMARY KEY, name VARCHAR(5))
            CREATE TABLE customers (id INT PRIMARY KEY, country INT, mail VARCHAR(20) UNIQUE, visits INT DEFAULT 0, \
            FOREIGN KEY (country) REFERENCES countries (id) ON DELETE SET NULL)
            CREATE TABLE orders (id BIGINT PRIMARY KEY AUTO_INCREMENT, customer INT NOT NULL, total INT, \
            FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)
            CREATE TABLE log (id INT PRIMARY KEY AUTO_INCREMENT, line VARCHAR(20))
            CREATE TABLE scratch (n INT)
            INSERT INTO countries VALUES (1, 'here'), (2, 'there')
            INSERT INTO customers (id, country, mail) VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 2, 'c'), (4, 1, 'd')
            INSERT INTO orders (customer, total) SELECT id, 1 FROM customers
            CREATE TRIGGER z_first BEFORE INSERT ON log FOR EACH ROW SET NEW.line = CONCAT(NEW.line, '!')
            CREATE TRIGGER a_second BEFORE INSERT ON log FOR EACH ROW SET NEW.line = CONCAT(NEW.line, '\\\\?')
            CREATE TRIGGER count_it AFTER INSERT ON orders FOR EACH ROW UPDATE customers SET visits = visits + 1 \
            WHERE id = NEW.customer""".split("\n");

    private static final String TRIGGERS = "SELECT CONCAT_WS(' ', trigger_name, action_order, definer, sql_mode,"
            + " action_statement) FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY 1";

    /** Stands for the runner's death. */
    private static final class Died extends Error {
        private static final long serialVersionUID = 1L;
    }

    @Test
    void theSourceGetsEveryWriteAndOnlyOneSideTakesAny() throws Exception {
        try (ImportRig rig = new ImportRig(RULES, SHOP);
                Connection routed = rig.router().getConnection()) {
            List<String> triggers = Jdbc.column(rig.source, TRIGGERS);
            Job imported = rig.run(true, step -> {}, "scratch");
            ImportUndo undo = rig.importer.undo(imported.id());
            Jdbc.run(
                    routed,
                    "INSERT INTO log (line) VALUES ('once')",
                    "INSERT INTO orders (customer, total) VALUES (1, 5), (3, 6)",
                    "INSERT INTO orders VALUES (900000, 1, 7)",
                    "DELETE FROM orders WHERE id = 900000",
                    "DELETE FROM customers WHERE id = 2",
                    "UPDATE customers SET mail = NULL WHERE id = 1",
                    "UPDATE customers SET mail = 'a' WHERE id = 4",
                    "UPDATE customers SET mail = 'd' WHERE id = 1",
                    "CREATE TABLE newer (id INT PRIMARY KEY)",
                    "ALTER TABLE log MODIFY line VARCHAR(40), ADD extra INT",
                    "INSERT INTO log (line) VALUES (REPEAT('x', 30))");
            assertThatThrownBy(() -> run(rig, undo, step -> {}))
                    .hasMessageContainingAll("has no column extra", "log.line no longer fit");
            assertThat(rig.lastJob().kind()).isNotEqualTo(Job.Kind.RETURN);
            Jdbc.run(routed, "ALTER TABLE log DROP extra", "DELETE FROM log WHERE line LIKE 'x%'");

            List<Connection> old = List.of(rig.database.oracle(), rig.database.oracle(), rig.database.oracle());
            List<String> attempts = List.of(
                    "INSERT INTO scratch VALUES (1)", "UPDATE countries SET name = 'stale'", "DELETE FROM orders");
            try (Load knocking =
                    new Load(old.size(), (worker, random) -> assertClosed(old.get(worker), attempts.get(worker)))) {
                knocking.awaitSteps(10);
                assertThatThrownBy(() -> run(rig, undo, dieAt(Step.STAGED))).isInstanceOf(Died.class);
                Jdbc.run(routed, "INSERT INTO log (line) VALUES ('later')");
                assertThatThrownBy(() -> run(rig, undo, step -> {
                            if (step == Step.FOLLOWING) {
                                change(routed, "DELETE FROM countries WHERE id = 2");
                                change(rig.source, "TRUNCATE log");
                            }
                            dieAt(Step.COMMITTED).accept(step);
                        }))
                        .isInstanceOf(Died.class);
                assertClosed(routed, "INSERT INTO log (line) VALUES ('late')");
            }
            List<String> notes = run(rig, undo, step -> {});

            assertThat(rig.lastJob().phase()).isEqualTo(Job.Phase.DONE);
            for (String table : List.of("countries", "customers", "orders", "log")) {
                String query = "SELECT * FROM " + table;
                assertThat(Checksums.of(rig.source, query)).as(table).isEqualTo(Checksums.of(routed, query));
                assertClosed(routed, "DELETE FROM " + table);
            }
            assertClosed(routed, "ALTER TABLE orders MODIFY total BIGINT");
            assertThat(notes).singleElement().asString().contains("stay here", "newer");
            assertThat(Jdbc.column(rig.source, TRIGGERS)).isEqualTo(triggers);
            Jdbc.run(rig.source, "INSERT INTO orders (customer) VALUES (1)", "INSERT INTO log (line) VALUES ('')");
            assertThat(Jdbc.number(rig.source, "SELECT MAX(id) FROM orders")).isGreaterThan(900_000);
            assertThat(Jdbc.number(rig.source, "SELECT MAX(id) FROM log"))
                    .isGreaterThan(Jdbc.number(routed, "SELECT MAX(id) FROM log"));
            assertThatThrownBy(() -> rig.importer.findDone(rig.request("scratch")))
                    .hasMessageContaining("has undone");
        }
    }

    /** Returns its notes. */
    private static List<String> run(ImportRig rig, ImportUndo undo, Consumer<Step> atStep) throws SQLException {
        List<String> notes = new ArrayList<>();
        undo.run(rig.request().login(), rig.importer.pace(), true, new ImportListener() {
            @Override
            public void progress(Job job) {}

            @Override
            public void reached(Step step) {
                atStep.accept(step);
            }

            @Override
            public void note(String sentence) {
                notes.add(sentence);
            }
        });
        return notes;
    }

    private static Consumer<Step> dieAt(Step last) {
        return step -> {
            if (step == last) {
                throw new Died();
            }
        };
    }

    private static void change(Connection connection, String statement) {
        assertThatCode(() -> Jdbc.run(connection, statement)).doesNotThrowAnyException();
    }

    private static void assertClosed(Connection connection, String write) {
        assertThat(Jdbc.error(connection, write).getErrorCode())
                .as(write)
                .isIn(ErrorCode.SCHEMA_READ_ONLY.number(), ErrorCode.DEADLOCK.number());
    }
}
