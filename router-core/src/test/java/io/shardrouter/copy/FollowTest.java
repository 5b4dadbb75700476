package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever changes a source is understood, or copied again, or stops the job. */
class FollowTest {
    private static final String PLAIN = "t (id INT PRIMARY KEY, k INT, v INT, doc JSON)";
    private static final String[] FAMILY = {
        "parent (k INT PRIMARY KEY, code INT UNIQUE, v INT)",
        """
        child (k INT, id INT, v INT, PRIMARY KEY (k, id),
          FOREIGN KEY (k) REFERENCES parent (k) ON DELETE CASCADE ON UPDATE CASCADE)""",
        "kinds (id INT PRIMARY KEY)",
        """
        grandchild (id INT PRIMARY KEY, k INT, child INT, kind INT,
          FOREIGN KEY (k, child) REFERENCES child (k, id) ON DELETE CASCADE ON UPDATE CASCADE,
          FOREIGN KEY (kind) REFERENCES kinds (id) ON DELETE SET NULL ON UPDATE CASCADE)""",
        "tree (id INT PRIMARY KEY, above INT, FOREIGN KEY (above) REFERENCES tree (id) ON DELETE CASCADE)"
    };
    /** Duplicates, missing parents and deadlocks. */
    private static final Set<Integer> EXPECTED_ERRORS = Set.of(1062, 1452, 1213, 1761, 1762, 1451);

    private static Rig plain() throws SQLException {
        Rig rig = Rig.split(PLAIN);
        rig.run(Rig.fill("t", 200, "n, n, 0, JSON_OBJECT('a', REPEAT('x', 50), 'n', 1)"));
        return rig;
    }

    private static Rig family() throws SQLException {
        Rig rig = Rig.split(FAMILY);
        rig.run(
                Rig.fill("parent", 40, "n, n, 0"),
                Rig.fill("child", 120, "1 + n % 40, n % 3, 0"),
                Rig.fill("kinds", 5, "n"),
                Rig.fill("grandchild", 240, "n, 1 + n % 40, n % 3, 1 + n % 5"),
                Rig.fill("tree", 63, "n, NULLIF(n DIV 2, 0)"));
        return rig;
    }

    @Test
    void everyWayOfLoggingRowsYieldsKeys() throws Exception {
        try (Rig rig = plain()) {
            LiveCopy migration = rig.verified();
            int n = 0;
            for (String setting : List.of(
                    "binlog_row_image = FULL",
                    "binlog_row_image = MINIMAL",
                    "binlog_row_image = NOBLOB",
                    "binlog_row_value_options = PARTIAL_JSON",
                    "binlog_rows_query_log_events = ON",
                    "binlog_transaction_compression = ON")) {
                n++;
                rig.run(
                        "SET " + setting,
                        "UPDATE t SET doc = JSON_REPLACE(doc, '$.n', 7), v = v + 1 WHERE id % 7 = " + n,
                        "UPDATE t SET id = id + 1000, k = k + 1 WHERE id = " + n,
                        "BEGIN",
                        "DELETE FROM t WHERE id = 10 + " + n,
                        "SAVEPOINT s",
                        "INSERT INTO t (id, k) VALUES (500 + %d, NULL)".formatted(n),
                        "COMMIT",
                        "ANALYZE TABLE t");
                rig.assertFollowed(migration);
            }
        }
    }

    @Test
    void anXaBranchCountsFromItsCommit() throws Exception {
        try (Rig rig = plain()) {
            LiveCopy migration = rig.verified();
            prepare(rig, "a", "UPDATE t SET v = 1 WHERE id < 50");
            prepare(rig, "b", "DELETE FROM t WHERE id > 150");
            boolean caughtUp = migration.applyLastChanges(Rig.LONG);
            rig.run("XA COMMIT " + xid(rig, "a"), "XA ROLLBACK " + xid(rig, "b"));
            assertThat(caughtUp).isTrue();
            for (String nothing : List.of("SELECT * FROM t", "UPDATE t SET v = v", "DO 0")) {
                prepare(rig, "empty", nothing);
                rig.run("XA COMMIT " + xid(rig, "empty"));
            }
            String c = xid(rig, "c");
            rig.run("XA START " + c, "DELETE FROM t WHERE id = 99", "XA END " + c, "XA COMMIT " + c + " ONE PHASE");
            rig.assertFollowed(migration);
        }
    }

    @Test
    void aBranchPreparedBeforeTheRunIsNotMissed() throws Exception {
        try (Rig rig = plain()) {
            prepare(rig, "a", "UPDATE t SET v = 1 WHERE id < 50");
            LiveCopy first = rig.verified();
            rig.run("XA COMMIT " + xid(rig, "a"));
            rig.assertComparesAgain(first);

            // This one the shared reader has seen, but before the second runner's watch.
            prepare(rig, "b", "UPDATE t SET v = 2 WHERE id < 50");
            assertThat(first.applyLastChanges(Rig.LONG)).isTrue();
            LiveCopy second = rig.verified();
            rig.run("XA COMMIT " + xid(rig, "b"));
            rig.assertComparesAgain(second);
        }
    }

    private static void prepare(Rig rig, String name, String write) throws SQLException {
        String xid = xid(rig, name);
        rig.run("XA START " + xid, write, "XA END " + xid, "XA PREPARE " + xid);
    }

    private static String xid(Rig rig, String name) {
        return "'" + rig.name + name + "'";
    }

    @Test
    void cascadesAreFollowedToAnyDepth() throws Exception {
        try (Rig rig = family()) {
            LiveCopy migration = rig.verified();
            for (String writes : List.of(
                    "DELETE FROM parent WHERE k < 4",
                    "UPDATE parent SET k = k + 100 WHERE k < 12",
                    "REPLACE INTO parent VALUES (20, 20, 0)",
                    "BEGIN; DELETE FROM parent WHERE k = 21; INSERT INTO parent VALUES (21, 21, 0);"
                            + " INSERT INTO child VALUES (21, 0, 0); COMMIT",
                    "DELETE FROM kinds WHERE id = 1; UPDATE kinds SET id = 9 WHERE id = 2",
                    "DELETE FROM tree WHERE id = 2",
                    "SET binlog_row_image = MINIMAL; DELETE FROM parent WHERE k = 30; UPDATE child SET v = 1")) {
                rig.run(writes.split(";", -1));
                rig.assertFollowed(migration);
            }
        }
    }

    @Test
    void randomWritesDuringEveryPhaseEndInTheSameRows() throws Exception {
        try (Rig rig = family()) {
            List<Connection> writers = List.of(rig.source(), rig.source());
            LiveCopy migration;
            try (Load load = new Load(2, (worker, random) -> writeAtRandom(writers.get(worker), random))) {
                migration = rig.verified(Paces.withChunkBytes(Rig.SMALL_CHUNKS, 200));
                for (int round = 0; round < 5; round++) {
                    load.awaitSteps(150);
                    assertThat(migration.applyLastChanges(Rig.LONG)).isTrue();
                }
            }
            rig.assertFollowed(migration);
        }
    }

    /** The unlogged insert stands for a parent that came and went between two reads, so that no target ever had it. */
    @ParameterizedTest
    @ValueSource(strings = {"DELETE FROM parent WHERE k = 50", "UPDATE parent SET k = 51 WHERE k = 50"})
    void aCascadeReachesARowWhoseParentTheTargetsNeverHad(String cascading) throws Exception {
        try (Rig rig = family()) {
            LiveCopy migration = rig.verified();
            rig.run(
                    "INSERT INTO parent VALUES (50, 50, 0)",
                    "SET sql_log_bin = 0",
                    "INSERT INTO child VALUES (50, 0, 0)",
                    "SET sql_log_bin = 1",
                    "INSERT INTO grandchild VALUES (999, 50, 0, NULL)");
            assertThat(migration.applyLastChanges(Rig.LONG)).isTrue();
            rig.run(cascading);
            rig.assertFollowed(migration);
        }
    }

    private static void writeAtRandom(Connection connection, Random random) throws SQLException {
        List<String> writes = List.of(
                "INSERT INTO parent VALUES (%1$d, %2$d, 0)",
                "INSERT INTO child SELECT k, %2$d %% 3, 0 FROM parent WHERE k >= %1$d LIMIT 1",
                "INSERT INTO grandchild SELECT %2$d * 5 + id, k, id, NULL FROM child WHERE k >= %1$d LIMIT 1",
                "UPDATE parent SET code = %2$d WHERE k = %1$d",
                "UPDATE parent SET k = %2$d WHERE k = %1$d",
                "UPDATE child SET v = v + 1 WHERE k = %1$d",
                "UPDATE grandchild SET kind = 1 + %2$d %% 5 WHERE k = %1$d",
                "DELETE FROM parent WHERE k = %1$d AND %2$d < 20",
                "INSERT INTO tree VALUES (%1$d + 2, (%1$d + 2) DIV 2)",
                "DELETE FROM tree WHERE id = %1$d + 2 AND %2$d < 10");
        try {
            Jdbc.run(
                    connection,
                    writes.get(random.nextInt(writes.size())).formatted(random.nextInt(60), random.nextInt(60)));
        } catch (SQLException e) {
            if (!EXPECTED_ERRORS.contains(e.getErrorCode())) {
                throw e;
            }
        }
    }

    @Test
    void uniqueValuesMayPassFromRowToRow() throws Exception {
        try (Rig rig = Rig.split("t (id INT PRIMARY KEY, k INT, place INT, UNIQUE (k, (place + 1)))")) {
            rig.run(Rig.fill("t", 300, "n, n % 2, n"));
            LiveCopy migration = rig.verified(Paces.withChunkBytes(Rig.SMALL_CHUNKS, 500));
            rig.run("BEGIN", "UPDATE t SET place = -place", "UPDATE t SET place = 301 - id + 1", "COMMIT");
            rig.assertFollowed(migration);
        }
    }

    @Test
    void aMergeFollowsARowFromSourceToSourceAndStopsAtATrueDuplicate() throws Exception {
        try (Rig rig =
                Rig.merge("t (id INT PRIMARY KEY, k INT, email INT UNIQUE)", "everywhere (id INT PRIMARY KEY)")) {
            List<Connection> sources = new ArrayList<>();
            for (Shard source : rig.sources) {
                Connection connection = rig.on(source);
                sources.add(connection);
                String id = "2 * n + " + sources.size();
                Jdbc.run(
                        connection,
                        Rig.fill("t", 150, "%s, %d, %s".formatted(id, keyOn(source), id)),
                        "INSERT INTO everywhere VALUES (1), (2)");
            }
            LiveCopy migration = rig.verified();
            Jdbc.run(sources.get(1), "INSERT INTO t VALUES (3, %d, 3)".formatted(keyOn(rig.sources.get(1))));
            Jdbc.run(sources.get(0), "DELETE FROM t WHERE id = 3");
            rig.assertFollowed(migration);

            Jdbc.run(sources.get(0), "UPDATE t SET email = 300 WHERE id = 5");
            Rig.assertStops(() -> migration.catchUp(Rig.LONG), Reason.NEEDS_REPAIR, "Two rows of t", "'300'");
            Jdbc.run(sources.get(0), "UPDATE t SET email = 5, id = 300 WHERE id = 5");
            Rig.assertStops(rig::verified, Reason.NEEDS_REPAIR, "Two rows of t", "PRIMARY");
            Jdbc.run(sources.get(0), "DELETE FROM t WHERE id = 300");
            rig.assertFollowed(rig.verified());
        }
    }

    @Test
    void aKeyThatSeveralSourcesHaveKeepsAllItsRows() throws Exception {
        try (Rig rig = new Rig(
                List.of(TestServers.one()),
                List.of(TestServers.two()),
                3,
                3,
                "t (id VARCHAR(9) PRIMARY KEY, k INT, n INT)")) {
            List<Connection> sources = new ArrayList<>();
            for (Shard source : rig.sources) {
                sources.add(rig.on(source));
            }
            List<Connection> targets = new ArrayList<>();
            for (Shard target : rig.targets) {
                targets.add(rig.on(target));
            }
            String rows = "SELECT CONCAT_WS(' ', id, k, n) FROM t ORDER BY id";
            LiveCopy migration = rig.verified();
            assertThat(migration.catchUp(Rig.LONG)).isTrue();
            Random random = new Random(7);
            for (int round = 0; round < 40; round++) {
                for (int write = random.nextInt(6); write >= 0; write--) {
                    int source = random.nextInt(sources.size());
                    String id = "'%s%d'".formatted(random.nextInt(8) == 0 ? "A" : "a", random.nextInt(4));
                    Jdbc.run(
                            sources.get(source),
                            switch (random.nextInt(6)) {
                                case 0, 1 ->
                                    "INSERT IGNORE INTO t VALUES (%s, %d, 0)"
                                            .formatted(id, keyOn(rig.sources.get(source)));
                                case 2 -> "DELETE FROM t WHERE id = " + id;
                                case 3 -> "UPDATE IGNORE t SET id = %s ORDER BY n, id LIMIT 1".formatted(id);
                                default -> "UPDATE t SET n = n + 1 WHERE id = " + id;
                            });
                }
                assertThat(migration.applyLastChanges(Rig.LONG)).isTrue();
                for (int i = 0; i < sources.size(); i++) {
                    assertThat(Sql.strings(targets.get(i), rows))
                            .as("round %d", round)
                            .isEqualTo(Sql.strings(sources.get(i), rows));
                }
            }
        }
    }

    private static int keyOn(Shard shard) {
        int key = 0;
        while (!shard.range().contains(KeyHash.ofInteger(key))) {
            key++;
        }
        return key;
    }

    @Test
    void whatYieldsNoKeysIsFoundByComparingAgain() throws Exception {
        try (Rig rig = plain()) {
            String source = rig.sources.get(0).schema();
            rig.run(
                    "USE " + rig.name,
                    "CREATE TABLE other (id INT PRIMARY KEY)",
                    "CREATE TABLE quiet (id INT PRIMARY KEY)",
                    "CREATE TRIGGER hop AFTER INSERT ON other FOR EACH ROW DELETE FROM %s.t WHERE id < 9"
                            .formatted(source));
            LiveCopy migration = rig.verified();
            String asStatement = "SET binlog_format = STATEMENT";
            rig.run(asStatement, "USE " + rig.name, "INSERT INTO quiet VALUES (1)", "DROP TABLE quiet");
            rig.assertFollowed(migration);
            rig.run(asStatement, "UPDATE t SET v = 5 WHERE id > 100");
            rig.assertComparesAgain(migration);
            rig.run(asStatement, "USE " + rig.name, "INSERT INTO other VALUES (1)");
            rig.assertComparesAgain(migration);
            rig.run("USE " + rig.name, "TRUNCATE " + source + ".t");
            rig.assertComparesAgain(migration);
        }
    }

    @Test
    void aChangedDefinitionStopsTheJobAndItsResumption() throws Exception {
        try (Rig rig = plain()) {
            for (List<String> change : List.of(
                    List.of("ALTER TABLE t ADD extra INT FIRST", "ALTER TABLE t DROP extra"),
                    List.of("CREATE INDEX i ON t (v)", "DROP INDEX i ON t"),
                    List.of("CREATE TABLE late (id INT PRIMARY KEY)", "DROP TABLE late"))) {
                LiveCopy migration = rig.verified();
                rig.run(change.get(0), "UPDATE t SET v = v + 1");
                Rig.assertStops(() -> migration.catchUp(Rig.LONG), Reason.NEEDS_REPAIR, "DDL");
                Rig.assertStops(rig::verified, Reason.NEEDS_REPAIR, "DDL");
                rig.run(change.get(1));
            }
            rig.assertFollowed(rig.verified());
        }
    }

    @Test
    void aBacklogBeyondItsMemoryWaitsInTheBinlog() throws Exception {
        try (Rig rig = Rig.split(PLAIN)) {
            LiveCopy migration = rig.verified(Paces.withBacklogBytes(CopySpec.Options.DEFAULT, 300_000));
            rig.run(Rig.fill("t", 12_000, "n, n, 0, NULL"));
            rig.assertFollowed(migration);

            // A prepared branch cannot be applied in parts.
            prepare(rig, "a", "DELETE FROM t WHERE id > 10");
            rig.run("XA COMMIT " + xid(rig, "a"));
            rig.assertComparesAgain(migration);
        }
    }

    @Test
    void theFenceIsNoDoubt() throws Exception {
        try (Rig rig = plain()) {
            LiveCopy migration = rig.verified();
            String fence = "ALTER SCHEMA " + rig.sources.get(0).schema() + " READ ONLY = ";
            rig.run("DELETE FROM t WHERE id < 5", fence + 1);
            try {
                rig.assertFollowed(migration);
            } finally {
                rig.run(fence + 0);
            }
        }
    }
}
