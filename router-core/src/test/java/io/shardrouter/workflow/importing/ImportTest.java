package io.shardrouter.workflow.importing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobCancelled;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.TestServers;
import io.shardrouter.workflow.importing.ImportListener.Step;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ImportTest {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final String NOTES = "notes: {shard-key: id}";
    private static final String[] TWO_NOTES = {
        "CREATE TABLE notes (id INT PRIMARY KEY, body TEXT)", "INSERT INTO notes VALUES (1, 'one'), (2, 'two')"
    };
    private static final String SHOP_RULES =
            "customers: {shard-key: name}, orders: {shard-key: customer}, countries: {type: broadcast},"
                    + " parcels: {shard-key: id, global-indexes: [by_order]}, scans: {shard-key: id}";
    private static final String[] SHOP = """
            CREATE TABLE countries (id INT PRIMARY KEY AUTO_INCREMENT, name TEXT) AUTO_INCREMENT = 70
            CREATE TABLE customers (name VARCHAR(20) PRIMARY KEY, country INT, mood ENUM('ok', '😀'), \
            weight FLOAT DEFAULT 1.2345678, FOREIGN KEY (country) REFERENCES countries (id))
            CREATE TABLE orders (id BIGINT PRIMARY KEY AUTO_INCREMENT, customer VARCHAR(20) NOT NULL, total INT \
            CHECK (total >= 0), FOREIGN KEY (customer) REFERENCES customers (name) ON DELETE CASCADE)
            CREATE TABLE `log ?``s` (id INT PRIMARY KEY AUTO_INCREMENT, line TEXT)
            CREATE TABLE depots (id INT PRIMARY KEY)
            CREATE TABLE parcels (id INT PRIMARY KEY AUTO_INCREMENT, code CHAR(36) UNIQUE, order_id BIGINT, depot INT, KEY by_order (order_id), \
            FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE, FOREIGN KEY (depot) REFERENCES depots (id) ON DELETE SET NULL)
            CREATE TABLE scans (id INT PRIMARY KEY AUTO_INCREMENT, code CHAR(36), FOREIGN KEY (code) REFERENCES parcels (code) ON DELETE CASCADE)
            CREATE TABLE claims (id INT PRIMARY KEY AUTO_INCREMENT, scan INT, FOREIGN KEY (scan) REFERENCES scans (id) ON DELETE SET NULL)
            CREATE TABLE scratch (n INT)
            CREATE FUNCTION loud(words TEXT) RETURNS TEXT DETERMINISTIC RETURN CONCAT(words, '!')
            CREATE TRIGGER shout BEFORE INSERT ON `log ?``s` FOR EACH ROW SET NEW.line = loud(NEW.line)
            CREATE TRIGGER cheer BEFORE UPDATE ON customers FOR EACH ROW SET NEW.weight = OLD.weight + LENGTH(loud(''))
            CREATE PROCEDURE feed(who VARCHAR(20)) UPDATE customers SET mood = 'ok' WHERE name = who
            CREATE VIEW lines_ AS SELECT id, line FROM `log ?``s`
            CREATE VIEW a_count AS SELECT COUNT(*) n FROM lines_
            CREATE VIEW sent AS SELECT o.customer, p.code, c.mood = 'ok' AS glad FROM orders o JOIN parcels p ON p.order_id = o.id JOIN customers c ON c.name = o.customer
            CREATE PROCEDURE tidy() BEGIN DELETE FROM `log ?``s` WHERE id < 0; END
            CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy()
            INSERT INTO countries VALUES (1, 'here')
            INSERT INTO customers (name, country, mood) VALUES ('José', 1, '😀')
            INSERT INTO orders VALUES (5000000, 'José', 1)
            DELETE FROM orders
            INSERT INTO customers (name) VALUES ('gone')
            INSERT INTO orders VALUES (1, 'gone', 1), (2, 'gone', 1), (3, 'gone', 1)
            INSERT INTO parcels (code, order_id) SELECT CONCAT('p', a.id, b.id), a.id FROM orders a, orders b
            INSERT INTO scans (code) SELECT UPPER(code) FROM parcels ORDER BY id DESC
            INSERT INTO claims (scan) SELECT id FROM scans""".split("\n");

    @Test
    void aDatabaseUnderLoadArrivesWhole() throws Exception {
        try (ImportRig rig = new ImportRig(SHOP_RULES, SHOP);
                Connection routed = rig.router().getConnection()) {
            List<Connection> writers = List.of(rig.database.oracle(), rig.database.oracle());
            try (Load load = new Load(writers.size(), (worker, random) -> write(writers.get(worker), worker, random))) {
                load.awaitSteps(100);
                FutureTask<Job> running = follow(rig, "scratch");
                // It cascades through three sharded tables into home, and the binlog shows one row.
                Jdbc.run(rig.source, "DELETE FROM customers WHERE name = 'gone'");
                load.awaitSteps(100);
                assertThat(rig.lastJob().phase()).isEqualTo(Job.Phase.FOLLOWING);
                assertThat(Jdbc.column(routed, "SHOW TABLES")).isEmpty();
                assertThat(rig.sourceIsReadOnly()).isFalse();
                assertThat(rig.importer.finishRunning(job -> {}).phase()).isEqualTo(Job.Phase.DONE);
                running.get(1, TimeUnit.MINUTES);
            }
            assertThat(Jdbc.error(rig.source, "DELETE FROM orders").getErrorCode())
                    .isEqualTo(ErrorCode.SCHEMA_READ_ONLY.number());
            for (String table : List.of(
                    "customers",
                    "orders",
                    "countries",
                    "parcels",
                    "scans",
                    "claims",
                    "`log ?``s`",
                    "a_count",
                    "sent")) {
                String query = "SELECT * FROM " + table;
                assertThat(Checksums.of(routed, query)).as(table).isEqualTo(Checksums.of(rig.source, query));
            }
            assertThat(Jdbc.column(routed, "SELECT mood FROM customers WHERE name = 'JOSE'"))
                    .containsExactly("😀");
            assertThat(rig.importer.buildIndexes(List.of("parcels", "scans"))).isEmpty();
            assertWritesGoOn(rig, routed);
            assertKeysHold(rig, routed);
            assertThat(rig.stagingSchemas()).isEmpty();
            assertThat(rig.importer.findDone(rig.request("scratch"))).isPresent();
            assertThat(rig.importer.findDone(rig.request())).isEmpty();
            assertThatThrownBy(rig::cancel).hasMessageContaining("cannot be cancelled");
        }
    }

    /** Each worker keeps to customers of its own, so the only error is the fence's. */
    private static void write(Connection source, int worker, Random random) throws SQLException {
        String name = "'c" + worker + "-" + random.nextInt(30) + "'";
        try {
            Jdbc.run(
                    source,
                    switch (random.nextInt(14)) {
                        case 0 -> "DELETE FROM customers WHERE name = " + name;
                        case 1 -> "INSERT INTO `log ?``s` (line) VALUES (" + name + ")";
                        case 2 -> "INSERT INTO countries (name) VALUES (" + name + ")";
                        case 3 -> "UPDATE orders SET total = total + 1 WHERE customer = " + name;
                        case 4, 5 -> "INSERT IGNORE INTO customers (name, country) VALUES (" + name + ", 1)";
                        case 6, 7 ->
                            "INSERT IGNORE INTO parcels (code, order_id, depot) SELECT UUID(), id, (SELECT MAX(id) FROM depots) FROM orders WHERE customer = "
                                    + name + " LIMIT 2";
                        case 8, 9 ->
                            "INSERT IGNORE INTO scans (code) SELECT UPPER(code) FROM parcels ORDER BY id DESC LIMIT 2";
                        case 10 -> "INSERT IGNORE INTO claims (scan) SELECT MAX(id) FROM scans";
                        case 11 -> "REPLACE INTO depots VALUES (" + worker + ")";
                        default -> "INSERT IGNORE INTO orders (customer, total) VALUES (" + name + ", 1)";
                    });
        } catch (SQLException e) {
            if (!ErrorCode.SCHEMA_READ_ONLY.is(e) && !ErrorCode.DEADLOCK.is(e)) {
                throw e;
            }
        }
    }

    private static void assertKeysHold(ImportRig rig, Connection routed) throws SQLException {
        assertThat(Objects.requireNonNull(rig.router()
                                .unwrap(Router.class)
                                .catalog()
                                .reload()
                                .schema()
                                .loadTable("parcels"))
                        .globalKeys())
                .filteredOn(key -> key.publicIndex() != null)
                .extracting(GlobalKey::name)
                .containsExactlyInAnyOrder("code", "by_order");
        Jdbc.run(routed, "INSERT INTO parcels (code) VALUES ('mine')", "INSERT INTO scans (code) VALUES ('mine')");
        assertThat(Jdbc.error(routed, "INSERT INTO parcels (code) VALUES ('MINE')")
                        .getErrorCode())
                .isEqualTo(1062);
        assertThat(Jdbc.error(routed, "INSERT INTO scans (code) VALUES ('none')")
                        .getErrorCode())
                .isEqualTo(1452);
        Jdbc.run(routed, "DELETE FROM parcels");
        assertThat(Jdbc.number(routed, "SELECT (SELECT COUNT(*) FROM scans) + COUNT(scan) FROM claims"))
                .isZero();
    }

    private static void assertWritesGoOn(ImportRig rig, Connection routed) throws SQLException {
        Jdbc.run(routed, "INSERT INTO customers (name, country) VALUES ('new', 1)", "CALL tidy()");
        Jdbc.run(routed, "INSERT INTO orders (customer) VALUES ('new')");
        assertThat(Jdbc.number(routed, "SELECT LAST_INSERT_ID()"))
                .isGreaterThan(Jdbc.number(rig.source, "SELECT GREATEST(IFNULL(MAX(id), 0), 5000000) FROM orders"));
        Jdbc.run(routed, "INSERT INTO countries (name) VALUES ('new')");
        assertThat(Jdbc.number(routed, "SELECT LAST_INSERT_ID()"))
                .isGreaterThan(Jdbc.number(rig.source, "SELECT MAX(id) FROM countries"));
        Jdbc.run(routed, "INSERT INTO `log ?``s` (line) VALUES ('new')");
        assertThat(Jdbc.column(routed, "SELECT line FROM lines_ ORDER BY id DESC LIMIT 1"))
                .containsExactly("new!");
        String weight = "SELECT CAST(weight AS DOUBLE) FROM customers WHERE name = ";
        assertThat(Jdbc.column(routed, weight + "'new'")).isEqualTo(Jdbc.column(rig.source, weight + "'José'"));
        Jdbc.run(routed, "DELETE FROM customers WHERE name = 'new'");
        assertThat(Jdbc.number(routed, "SELECT COUNT(*) FROM orders WHERE customer = 'new'"))
                .isZero();
        assertThat(Jdbc.column(routed, "SHOW EVENTS")).hasSize(1);
        Jdbc.run(routed, "CALL feed('Jose')");
        assertThat(Jdbc.column(routed, "SELECT CONCAT(mood, FLOOR(weight)) FROM customers WHERE name = 'José'"))
                .containsExactly("ok2");
    }

    @Test
    void everyProblemIsNamedBeforeAnythingIsCopied() throws Exception {
        String rules =
                "users: {shard-key: id}, posts: {shard-key: id}, prices: {shard-key: amount}, tags: {shard-key: gone}";
        try (ImportRig rig = new ImportRig(rules, """
                        CREATE TABLE users (id INT PRIMARY KEY, phone CHAR(9) UNIQUE, tags JSON, UNIQUE tagged ((CAST(tags AS SIGNED ARRAY))))
                        CREATE TABLE posts (id INT PRIMARY KEY, author INT, FOREIGN KEY (author) REFERENCES users (id))
                        CREATE TABLE likes (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES posts (id))
                CREATE PROCEDURE like_it() INSERT INTO likes VALUES (1)
                CREATE TABLE prices (amount DOUBLE PRIMARY KEY)
                        CREATE TABLE tags (id INT PRIMARY KEY)
                        CREATE TABLE heap (n INT) ENGINE = MyISAM
                        CREATE TABLE parent (id INT PRIMARY KEY)
                        CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id))
                        CREATE TABLE twin (id INT PRIMARY KEY)
                        CREATE TABLE checked (id INT PRIMARY KEY, CONSTRAINT positive CHECK (id > 0))
                        CREATE VIEW everyone AS SELECT * FROM users
                        CREATE VIEW anyone AS SELECT * FROM everyone
                        CREATE VIEW parents AS SELECT * FROM parent
                        CREATE TRIGGER greet BEFORE INSERT ON users FOR EACH ROW SET NEW.phone = ''
                        CREATE PROCEDURE forget() DELETE FROM posts
                        CREATE FUNCTION how_many() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM users)
                        CREATE EVENT sweep ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM posts""".split("\n"));
                Connection home = TestServers.connect(TestServers.one(), rig.database.name())) {
            Jdbc.run(home, "CREATE TABLE twin (id INT, CONSTRAINT positive CHECK (id > 0))");
            List<String> expected = List.of(
                    "multi-valued key tagged on users",
                    "procedure like_it cannot",
                    "amount of prices cannot be of type double",
                    "tags must have its shard key",
                    "heap has no primary key",
                    "heap uses the engine MyISAM",
                    "leads to parent, which is not imported",
                    "table twin is here already",
                    "constraint positive",
                    "no typo to skip",
                    "view parents cannot",
                    "trigger greet cannot",
                    "procedure forget cannot",
                    "function how_many cannot",
                    "event sweep cannot");
            assertThat(rig.importer.survey(rig.request("parent", "typo")).problems())
                    .hasSameSizeAs(expected);
            assertThatThrownBy(() -> rig.run(true, step -> {}, "parent", "typo"))
                    .hasMessageContainingAll(expected.toArray(String[]::new));
            assertThat(rig.stagingSchemas()).isEmpty();
            assertThat(Jdbc.column(home, "SELECT table_name FROM " + rig.database.name() + "__catalog.table_rules"))
                    .isEmpty();
        }
    }

    @Test
    void itResumesAfterEveryStep() throws Exception {
        try (ImportRig rig = new ImportRig(NOTES, TWO_NOTES)) {
            for (Step last : Step.values()) {
                assertThatThrownBy(() -> rig.run(true, dieAt(last))).hasMessage("died");
                boolean committed = last.compareTo(Step.COMMITTED) >= 0;
                assertThat(rig.sourceIsReadOnly()).as("after %s", last).isEqualTo(committed);
                if (committed) {
                    assertThatThrownBy(rig::cancel).hasMessageContaining("Run its command again");
                } else {
                    Jdbc.run(rig.source, "INSERT INTO notes SELECT MAX(id) + 1, '" + last + "' FROM notes");
                }
            }
            assertThat(rig.run(false, step -> {}).id()).isEqualTo(1);
            try (Connection routed = rig.router().getConnection()) {
                assertThat(Jdbc.column(routed, "SELECT body FROM notes"))
                        .containsExactlyInAnyOrder("one", "two", "STAGED", "FOLLOWING", "FENCED");
            }
        }
    }

    @Test
    void anOpenTransactionOnlyPutsTheFinishOff() throws Exception {
        try (ImportRig rig = new ImportRig(NOTES, TWO_NOTES);
                Connection slow = rig.database.oracle()) {
            Jdbc.run(slow, "BEGIN", "INSERT INTO notes VALUES (3, 'late')");
            FutureTask<Job> running = new FutureTask<>(() -> rig.run(true, step -> {}));
            new Thread(running).start();
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .until(() -> running.isDone()
                            || String.valueOf(rig.lastJob().progress().note()).contains("stayed open"));
            Jdbc.run(slow, "COMMIT");
            running.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            try (Connection routed = rig.router().getConnection()) {
                assertThat(Jdbc.column(routed, "SELECT body FROM notes"))
                        .containsExactlyInAnyOrder("one", "two", "late");
            }
        }
    }

    @Test
    void cancelUndoesItWhereverItIs() throws Exception {
        try (ImportRig rig = new ImportRig(NOTES, TWO_NOTES);
                Connection routed = rig.router().getConnection();
                Connection home = TestServers.connect(TestServers.one(), rig.database.name() + "__catalog")) {
            FutureTask<Job> running = follow(rig);
            assertThat(Jdbc.error(routed, TWO_NOTES[0]).getMessage()).contains("must wait for job 1");
            ImportRequest elsewhere = new ImportRequest(
                    rig.request().login(),
                    List.of(new Origin(TestServers.one(), rig.database.name())),
                    Map.of(),
                    Set.of());
            assertThat(rig.importer.survey(elsewhere).problems())
                    .anyMatch(problem -> problem.contains("An import runs alone"));
            assertThat(rig.cancel().phase()).isEqualTo(Job.Phase.CANCELLED);
            assertThatThrownBy(() -> running.get(1, TimeUnit.MINUTES)).hasCauseInstanceOf(JobCancelled.class);

            assertThatThrownBy(() -> rig.run(true, dieAt(Step.STAGED))).hasMessage("died");
            Jdbc.run(rig.source, "ALTER TABLE notes ADD extra INT");
            assertThatThrownBy(() -> rig.run(true, step -> {})).hasMessageContaining("not as when the import began");
            assertThatThrownBy(() -> rig.importer.finishRunning(job -> {}))
                    .hasMessageContaining("No process is running");

            // What a runner leaves when it is killed behind the fence.
            String fence = "INSERT INTO job_values VALUES (2, 'fence %s %d %s', '')";
            Jdbc.run(
                    home,
                    fence.formatted(
                            TestServers.oracle().host(), TestServers.oracle().port(), rig.database.name()));
            Jdbc.run(rig.source, "ALTER SCHEMA " + rig.database.name() + " READ ONLY = 1");
            rig.cancel();
            assertThat(rig.sourceIsReadOnly()).isFalse();
            assertThat(rig.stagingSchemas()).isEmpty();
            assertThat(Jdbc.column(routed, "SHOW TABLES")).isEmpty();
        }
    }

    @Test
    void aCancelBehindTheFenceWinsOverTheCommit() throws Exception {
        try (ImportRig rig = new ImportRig(NOTES, TWO_NOTES)) {
            // A router that brings a new rule could not start while the import has the catalog's lock.
            rig.router();
            FutureTask<Job> cancelling = new FutureTask<>(rig::cancel);
            Consumer<Step> cancelWhenFenced = step -> {
                if (step == Step.FENCED) {
                    new Thread(cancelling).start();
                    await().atMost(PATIENCE).until(() -> !rig.lastJob().isOpen());
                }
            };
            assertThatThrownBy(() -> rig.run(true, cancelWhenFenced)).isInstanceOf(JobCancelled.class);
            cancelling.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            assertThat(rig.sourceIsReadOnly()).isFalse();
            assertThat(rig.stagingSchemas()).isEmpty();
        }
    }

    /** Starts an import, and waits until it follows. */
    private static FutureTask<Job> follow(ImportRig rig, String... skipped) throws Exception {
        CompletableFuture<Step> following = new CompletableFuture<>();
        Consumer<Step> signal = step -> {
            if (step == Step.FOLLOWING) {
                following.complete(step);
            }
        };
        FutureTask<Job> running = new FutureTask<>(() -> rig.run(false, signal, skipped));
        new Thread(running).start();
        await().atMost(PATIENCE).until(() -> following.isDone() || running.isDone());
        if (running.isDone()) {
            throw new AssertionError("It ended by itself: " + running.get());
        }
        return running;
    }

    private static Consumer<Step> dieAt(Step last) {
        return step -> {
            if (step == last) {
                throw new IllegalStateException("died");
            }
        };
    }
}
