package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tables without a primary key arrive with each row as often as their sources have it. */
class KeylessTest {
    /** Each takes two numbers and a text. Those without {@code k} are broadcast. */
    private static final List<String> SHAPES = List.of(
            "heap (k INT, n INT, s VARCHAR(9))",
            "indexed (k INT, n INT, s VARCHAR(9), KEY (n, s))",
            "nullable (k INT, n INT, s VARCHAR(9), UNIQUE (k, n))",
            "strict (k INT, n INT NOT NULL DEFAULT 0 UNIQUE, s TEXT)",
            "everywhere (m INT, n INT, s CHAR(9), KEY (s))",
            "nameless (m DOUBLE, n DOUBLE UNIQUE, s TEXT)");

    private static final String FEW_VALUES = "NULLIF(n % 7, 0), NULLIF(n % 11, 0), ELT(n % 5, 'a', 'A', 'á ', 'b')";

    private static Rig filled(int rows) throws SQLException {
        Rig rig = Rig.split(SHAPES.toArray(String[]::new));
        for (var table : rig.tables) {
            rig.run(Rig.fill(table.name(), rows, FEW_VALUES).replace(" INTO ", " IGNORE INTO "));
        }
        return rig;
    }

    @Test
    @Tag("soak")
    void randomWritesDuringEveryPhaseEndInTheSameRows() throws Exception {
        try (Rig rig = filled(500)) {
            List<Connection> writers = List.of(rig.source(), rig.source());
            Jdbc.run(writers.get(0), "SET binlog_row_image = MINIMAL");
            LiveCopy migration;
            try (Load load = new Load(2, (worker, random) -> writeAtRandom(rig, writers.get(worker), random))) {
                migration = rig.verified();
                for (int round = 0; round < 4; round++) {
                    load.awaitSteps(150);
                    assertThat(migration.applyLastChanges(Rig.LONG)).isTrue();
                }
            }
            rig.assertFollowed(migration);
        }
    }

    private static void writeAtRandom(Rig rig, Connection connection, Random random) throws SQLException {
        List<String> writes = List.of(
                "INSERT IGNORE INTO %1$s VALUES (%2$s, %3$s, 'a'), (%2$s, %3$s, 'a')",
                "INSERT IGNORE INTO %1$s (n) VALUES (%2$s)",
                "UPDATE IGNORE %1$s SET n = %2$s WHERE n <=> %3$s LIMIT 2",
                "UPDATE IGNORE %1$s SET %4$s = %2$s WHERE %4$s <=> %3$s LIMIT 1",
                "UPDATE %1$s SET s = IF(s = BINARY 'a', 'A', 'a') WHERE n <=> %2$s LIMIT 3",
                "DELETE FROM %1$s WHERE n <=> %2$s LIMIT 1");
        var table = rig.tables.get(random.nextInt(rig.tables.size()));
        String write = writes.get(random.nextInt(writes.size()))
                .formatted(
                        table,
                        anyValue(random),
                        anyValue(random),
                        table.columns().get(0).name());
        try {
            Jdbc.run(connection, write);
        } catch (SQLException e) {
            if (!ErrorCode.DEADLOCK.is(e)) {
                throw e;
            }
        }
    }

    private static String anyValue(Random random) {
        return "NULLIF(" + random.nextInt(14) + ", 0)";
    }

    /** The groups of a heap do not fit into the memory that a comparison has here. */
    @Test
    void aComparisonFindsMissingExtraAndMisplacedCopiesOfARow() throws Exception {
        try (Rig rig = filled(1200)) {
            LiveCopy first = rig.open(Rig.SMALL_CHUNKS);
            first.copy();
            rig.assertSame();
            first.verify();
            assertThat(first.progress().repairedRows()).isZero();
            first.close();

            Connection target = rig.on(rig.targets.get(0));
            for (var table : rig.tables) {
                Jdbc.run(
                        target,
                        "DELETE FROM %s WHERE n = 3 LIMIT 2".formatted(table),
                        "INSERT IGNORE INTO %1$s SELECT * FROM %1$s WHERE n IS NULL OR n = 4 LIMIT 6".formatted(table),
                        "UPDATE %s SET s = 'B' WHERE s = 'b' LIMIT 4".formatted(table));
            }
            String other = rig.targets.get(1).schema();
            int key = keyIn(rig.targets.get(1));
            Jdbc.run(rig.source(), "INSERT INTO heap VALUES (%d, 99, 'x')".formatted(key));
            Jdbc.run(target, "INSERT INTO heap VALUES (%d, 99, 'x')".formatted(key));
            rig.assertFollowed(rig.verified());
            assertThat(Jdbc.number(rig.source(), "SELECT COUNT(*) FROM " + other + ".heap WHERE n = 99"))
                    .isOne();
        }
    }

    @Test
    void cascadesReachRowsWithoutAKey() throws Exception {
        try (Rig rig = Rig.split("kinds (id INT UNIQUE, name TEXT)", "parent (k INT PRIMARY KEY)", """
                child (k INT NOT NULL, kind INT, v INT,
                  FOREIGN KEY (k) REFERENCES parent (k) ON DELETE CASCADE ON UPDATE CASCADE,
                  FOREIGN KEY (kind) REFERENCES kinds (id) ON DELETE SET NULL ON UPDATE CASCADE)""")) {
            rig.run(
                    Rig.fill("kinds", 5, "n, 'x'"),
                    Rig.fill("parent", 10, "n"),
                    Rig.fill("child", 300, "1 + n % 10, 1 + n % 4, n % 3"));
            LiveCopy migration = rig.verified();
            for (String writes : List.of(
                    "DELETE FROM parent WHERE k < 3; UPDATE parent SET k = k + 100 WHERE k < 6",
                    "DELETE FROM kinds WHERE id = 1; UPDATE kinds SET id = NULLIF(id + 10, 12) WHERE id < 4",
                    "BEGIN; INSERT INTO child VALUES (9, 5, 7); DELETE FROM kinds WHERE id = 5; COMMIT")) {
                rig.run(writes.split(";", -1));
                rig.assertFollowed(migration);
            }
        }
    }

    @Test
    void aMergeKeepsEqualRowsOfBothSourcesAndStopsAtATrueDuplicate() throws Exception {
        try (Rig rig = Rig.merge("t (k INT, v INT, email INT UNIQUE)", "loose (k INT, v INT, KEY (v))")) {
            for (var shard : rig.sources) {
                Jdbc.run(
                        rig.on(shard),
                        Rig.fill("t", 50, keyIn(shard) + ", NULL, NULL"),
                        Rig.fill("loose", 200, keyIn(shard) + ", NULLIF(n % 9, 0)"));
            }
            LiveCopy migration = rig.verified();
            rig.run("DELETE FROM loose LIMIT 5", "UPDATE t SET email = 1 LIMIT 1");
            rig.assertFollowed(migration);
            Jdbc.run(rig.on(rig.sources.get(1)), "UPDATE t SET email = 1 LIMIT 1");
            Rig.assertStops(() -> migration.catchUp(Rig.LONG), Reason.NEEDS_REPAIR, "Two rows of t");
        }
    }

    private static int keyIn(Shard shard) {
        return IntStream.iterate(0, key -> key + 1)
                .filter(key -> shard.range().contains(KeyHash.ofInteger(key)))
                .findFirst()
                .orElseThrow();
    }
}
