package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardrouter.schema.Location;
import io.shardrouter.testing.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job on one table keeps up with writes, and with the cascades of tables that it does not copy. */
class TableChangeTest {
    private static final String TABLE =
            "CREATE TABLE t (name VARCHAR(9) COLLATE utf8mb4_bin, k INT, u INT, d DECIMAL(8,3), PRIMARY KEY (k, name), UNIQUE (k, u))";
    private static final String ROWS = Rig.fill("t", 400, "CONCAT(IF(n % 3, 'a', 'B'), n), n % 10, n, n / 7");

    private final TableRig rig;

    TableChangeTest() throws SQLException {
        rig = new TableRig();
        rig.layout = TableRig.Layout.SHARDED;
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MODIFY d DECIMAL(8,1), MODIFY u BIGINT, MODIFY name VARCHAR(12) COLLATE utf8mb4_0900_ai_ci |
            DROP PRIMARY KEY, DROP name, DROP KEY k                                                     |
            MODIFY k VARCHAR(5), MODIFY d INT                                                           | SHARDED
            ''                                                                                          | HOME
            """)
    void randomWritesDuringEveryPhase(String change, TableRig.@Nullable Layout destination) throws Exception {
        rig.destination = destination;
        rig.create(TABLE, ROWS).prepare(change);
        LiveCopy copy = rig.open();
        List<Connection> writers = List.of(
                rig.connectTo(rig.sources().get(0)), rig.connectTo(rig.sources().get(1)));
        Random random = new Random(Long.getLong("seed", 1));
        for (CopyRun.Action phase :
                List.<CopyRun.Action>of(copy::copy, copy::verify, () -> copy.applyLastChanges(Rig.LONG))) {
            Future<?> writes = Rig.inBackground(() -> {
                for (int i = 0; i < 100; i++) {
                    writeAtRandom(writers.get(i % 2), i % 2, random);
                }
            });
            phase.run();
            Rig.join(writes);
        }
        assertThat(rig.finish(copy)).hasSizeGreaterThan(100).isEqualTo(rig.oracle());
        if (destination == TableRig.Layout.SHARDED) {
            rig.assertPlaced();
        }
    }

    /** Unique values keep moving between rows. */
    private static void writeAtRandom(Connection connection, int shard, Random random) throws SQLException {
        List<String> writes = List.of(
                "INSERT IGNORE INTO t VALUES ('c%2$d', %1$d, %3$d, %2$d / 7)",
                "UPDATE IGNORE t SET u = %3$d WHERE k = %1$d AND u >= %2$d LIMIT 1",
                "UPDATE IGNORE t SET name = 'd%3$d' WHERE k = %1$d AND u >= %2$d LIMIT 1",
                "UPDATE t SET d = d + 0.04 WHERE k = %1$d AND u >= %2$d LIMIT 3",
                "DELETE FROM t WHERE k = %1$d AND u = %2$d");
        Jdbc.run(
                connection,
                writes.get(random.nextInt(writes.size()))
                        .formatted(2 * random.nextInt(5) + shard, random.nextInt(400), random.nextInt(400)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MODIFY u SMALLINT                                  | ('x', 2, 40000, 1) | 1264: Out of range value for column 'u'
            MODIFY name VARCHAR(9) COLLATE utf8mb4_0900_ai_ci  | ('A2', 2, 900, 1)  | 1062: Duplicate entry '2-a2' for key 't.PRIMARY'
            MODIFY d DECIMAL(8,2), ADD UNIQUE across (d)       | ('x', 2, 900, 0.141) | 1062: Duplicate entry '0.14' for key 't.across'
            """)
    void aRowThatIsWrittenMeanwhileAndDoesNotFit(String change, String row, String error) throws Exception {
        LiveCopy copy = rig.create(TABLE, ROWS).prepare(change).verified();
        Jdbc.run(rig.on(rig.sources().get(0)), "INSERT INTO t VALUES " + row);
        CopyStopped stop = catchThrowableOfType(CopyStopped.class, () -> copy.applyLastChanges(Rig.LONG));
        assertThat(TableRig.misfit(Objects.requireNonNull(stop))).containsExactly("error " + error);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"MODIFY v BIGINT, MODIFY id DECIMAL(9,1) |", "'' | HOME"})
    void cascadesFromAncestorsOutsideTheJob(String change, TableRig.@Nullable Layout destination) throws Exception {
        rig.destination = destination;
        rig.create(
                "CREATE TABLE kinds (id INT PRIMARY KEY)",
                "CREATE TABLE grand (id INT PRIMARY KEY)",
                "CREATE TABLE parent (id INT PRIMARY KEY, grand INT, note TEXT, FOREIGN KEY (grand) REFERENCES grand (id) ON DELETE CASCADE)",
                """
                CREATE TABLE t (id INT PRIMARY KEY, k INT, parent INT, kind INT, v INT,
                  FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE,
                  FOREIGN KEY (kind) REFERENCES kinds (id) ON DELETE SET NULL)""",
                Rig.fill("kinds", 3, "n"),
                Rig.fill("grand", 5, "n"),
                Rig.fill("parent", 20, "n, 1 + n % 5, 'x'"),
                Rig.fill("t", 200, "n, n DIV 3, 1 + n % 20, 1 + n % 3, n"));
        LiveCopy copy = rig.prepare(change).verified();
        for (Location source : rig.sources()) {
            Jdbc.run(
                    rig.on(source),
                    "DELETE FROM grand WHERE id = 1",
                    "DELETE FROM kinds WHERE id = 2",
                    "UPDATE parent SET id = 77 WHERE id = 2");
        }
        Jdbc.run(
                rig.on(rig.sources().get(0)),
                "INSERT INTO parent VALUES (50, 4, 'x')",
                "INSERT INTO t VALUES (900, 0, 50, 1, 1)");
        assertThat(copy.applyLastChanges(Rig.LONG)).isTrue();

        // A run cannot read the binlog of an ancestor whose columns have moved, but the next one can.
        Connection first = rig.on(rig.sources().get(0));
        Jdbc.run(first, "ALTER TABLE parent DROP note");
        assertThat(copy.catchUp(Rig.LONG)).isTrue();
        for (Location source : rig.sources()) {
            Jdbc.run(rig.on(source), "ALTER TABLE parent ADD early INT FIRST");
        }
        Rig.assertStops(() -> copy.catchUp(Rig.LONG), CopyStopped.Reason.UNAVAILABLE, "has been altered");
        LiveCopy next = rig.verified();
        Jdbc.run(rig.on(rig.sources().get(0)), "DELETE FROM grand WHERE id = 4");
        assertThat(rig.finish(next)).hasSizeBetween(100, 150).isEqualTo(rig.oracle());
    }

    @Test
    void cascadesWithinTheTableWhoseKeyIsRenamedAndConverted() throws Exception {
        rig.layout = TableRig.Layout.HOME;
        rig.renamedFrom = Map.of("node", "id");
        rig.create(
                "CREATE TABLE t (id INT PRIMARY KEY, above INT, KEY up (above), CONSTRAINT up FOREIGN KEY (above) REFERENCES t (id) ON DELETE CASCADE)",
                Rig.fill("t", 63, "n, NULLIF(n DIV 2, 0)"));
        LiveCopy copy =
                rig.prepare("CHANGE id node CHAR(3), MODIFY above CHAR(3)").verified();
        Jdbc.run(rig.on(rig.sources().get(0)), "DELETE FROM t WHERE id = 2");
        List<String> rows = rig.finish(copy);
        Jdbc.run(rig.on(rig.sources().get(0)), "ALTER TABLE t DROP FOREIGN KEY up");
        assertThat(rows).hasSize(32).isEqualTo(rig.oracle());
    }

    @Test
    void ddlOnOtherTablesRaisesNoDoubtAndLockedTablesAreLeftAlone() throws Exception {
        LiveCopy copy = rig.create(TABLE, ROWS).prepare("MODIFY d DOUBLE").verified();
        Connection source = rig.on(rig.sources().get(0));
        Jdbc.run(
                source,
                "CREATE TABLE other (t INT, u INT, FOREIGN KEY (t, u) REFERENCES t (k, u))",
                "ALTER TABLE other ADD KEY again (u, t)",
                "CREATE TABLE third SELECT * FROM t",
                "DROP TABLE other, third",
                "LOCK TABLES t WRITE, " + rig.targets().get(0).schema() + ".t AS shadow WRITE");
        assertThat(copy.applyLastChanges(Rig.LONG)).isTrue();
        Jdbc.run(source, "UNLOCK TABLES", "TRUNCATE t");
        assertThat(copy.applyLastChanges(Rig.LONG)).isFalse();
        assertThat(copy.catchUp(Rig.LONG)).isTrue();
        assertThat(rig.finish(copy)).hasSize(200).isEqualTo(rig.oracle());
    }

    @Test
    void eachPairKeepsItsCheckpointWhenTheOthersChange() throws Exception {
        rig.create(TABLE, ROWS).prepare("MODIFY name VARCHAR(9) CHARSET latin1");
        long bytes;
        try (LiveCopy first =
                rig.open(rig.sources().subList(1, 2), rig.targets().subList(1, 2))) {
            first.copy();
            bytes = first.progress().copiedBytes();
        }
        LiveCopy copy = rig.open();
        assertThat(copy.progress().copiedBytes()).isPositive().isEqualTo(bytes);
        copy.copy();
        Jdbc.run(rig.on(rig.targets().get(1)), "UPDATE t SET d = 0 WHERE u = 1", "UPDATE t SET name = 'z' WHERE u = 3");
        copy.verify();
        assertThat(copy.progress().repairedRows()).isEqualTo(2);
        assertThat(rig.finish(copy)).isEqualTo(rig.oracle());
    }

    @Test
    void theCopiesOfABroadcastRowGetTheSameRandomDefault() throws Exception {
        rig.layout = TableRig.Layout.BROADCAST;
        rig.create(TABLE, ROWS).prepare("ADD token CHAR(36)");
        for (Location target : rig.targets()) {
            Jdbc.run(rig.on(target), "ALTER TABLE t MODIFY token CHAR(36) NOT NULL DEFAULT (UUID())");
        }
        LiveCopy copy = rig.open();
        copy.copy();
        Jdbc.run(rig.on(rig.targets().get(1)), "UPDATE t SET token = 'lost commit' WHERE u = 5");
        copy.verify();
        assertThat(rig.finish(copy)).hasSize(400);
        assertThat(Set.copyOf(rig.query("SELECT token FROM t"))).hasSize(400);
    }
}
