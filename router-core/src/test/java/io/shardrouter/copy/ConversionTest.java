package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A quiet table comes out of a job as it comes out of MySQL's own {@code ALTER TABLE}, or with the same error. */
class ConversionTest {
    private static final List<String> TYPES = List.of(
            "TINYINT",
            "INT UNSIGNED",
            "BIGINT",
            "INT(5) ZEROFILL",
            "DECIMAL(6,2)",
            "DECIMAL(30,8)",
            "FLOAT",
            "DOUBLE",
            "FLOAT(7,2)",
            "BIT(1)",
            "BIT(20)",
            "YEAR",
            "DATE",
            "TIME(3)",
            "DATETIME",
            "DATETIME(6)",
            "TIMESTAMP(2)",
            "CHAR(4)",
            "VARCHAR(3)",
            "VARCHAR(40)",
            "VARCHAR(40) CHARACTER SET latin1",
            "VARCHAR(40) CHARACTER SET utf16",
            "TINYTEXT CHARACTER SET utf8mb3",
            "BINARY(4)",
            "VARBINARY(40)",
            "BLOB",
            "ENUM('b','1','a','2020-02-03')",
            "ENUM('a','😀','😁','b')",
            "SET('a','b','1')",
            "SET('b','😀','a')",
            "JSON",
            "GEOMETRY");

    private static final List<String> VALUES = List.of(
            "NULL",
            "0",
            "1",
            "2",
            "-1",
            "127",
            "300",
            "2.5",
            "-0.004",
            "1234.5678",
            "1.2345678e10",
            "20200203",
            "18446744073709551615",
            "''",
            "'a'",
            "'b,a'",
            "'ab   '",
            "'é'",
            "'😁'",
            "'12abc'",
            "X'FF00'",
            "'0000-00-00'",
            "'2020-02-03'",
            "'2020-02-30'",
            "'2020-02-03 23:59:59.996'",
            "'1970-01-01 01:00:00'",
            "'12:34:56.789'",
            "'{\"a\": 1.50}'",
            "'\"a\"'",
            "POINT(1, 2)");

    private static final String ROWS =
            Rig.fill("t", 60, "n - 1, n, CONCAT('é', n), FROM_UNIXTIME(1600000000 + n * 7000), n / 8");
    private static final String PLAIN =
            "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, k INT, s VARCHAR(9) CHARSET latin1, at TIMESTAMP NULL, d DECIMAL(6,3))";

    private final TableRig rig;

    ConversionTest() throws SQLException {
        rig = new TableRig();
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @Test
    void randomPairsOfTypes() throws Exception {
        compareTypes(new Random(1), 3);
    }

    @Test
    @Tag("soak")
    void manyPairsOfTypes() throws Exception {
        compareTypes(new Random(Long.getLong("seed", 2)), 60);
    }

    /** A lenient mode takes many pairs at once. A strict one stops at the first value that does not fit, so it gets few. */
    private void compareTypes(Random random, int rounds) throws SQLException {
        rig.options = CopySpec.Options.DEFAULT.withThreads(1);
        for (int round = 0; round < rounds; round++) {
            rig.destination = round % 3 == 2 ? TableRig.Layout.BROADCAST : null;
            rig.settings = TableRig.LENIENT;
            List<String> lenient = TYPES.subList(0, TYPES.indexOf("JSON"));
            assertThat(compareTypes(random, 30, lenient, VALUES)).hasSameSizeAs(VALUES);
            rig.settings = TableRig.STRICT;
            compareTypes(random, 1, TYPES, List.of(any(random, VALUES), any(random, VALUES)));
        }
    }

    private List<String> compareTypes(Random random, int columns, List<String> newTypes, List<String> values)
            throws SQLException {
        List<String> old =
                Stream.generate(() -> any(random, TYPES)).limit(columns).toList();
        rig.create(IntStream.range(0, columns)
                .mapToObj(i -> "c%d %s NULL".formatted(i, old.get(i)))
                .collect(Collectors.joining(", ", "CREATE TABLE t (id INT PRIMARY KEY, ", ")")));
        StringJoiner rows = new StringJoiner(", ", "INSERT IGNORE INTO t VALUES ", "");
        for (int id = 0; id < values.size(); id++) {
            String value = values.get(id);
            rows.add(old.stream()
                    .map(type -> storable(type, value))
                    .collect(Collectors.joining(", ", "(" + id + ", ", ")")));
        }
        Jdbc.run(rig.on(rig.sources().get(0)), rows.toString());
        return rig.assertAltersAsMySql(IntStream.range(0, columns)
                .mapToObj(i -> "MODIFY c%d %s %s COMMENT %s"
                        .formatted(
                                i,
                                any(random, newTypes),
                                random.nextInt(4) == 0 ? "NOT NULL" : "NULL",
                                Quote.text("was " + old.get(i).replaceAll("\\(.*'.*", ""))))
                .collect(Collectors.joining(", ")));
    }

    private static String storable(String type, String value) {
        if (type.equals("GEOMETRY")) {
            return value.startsWith("POINT") ? value : "NULL";
        }
        return type.equals("JSON")
                ? "IF(JSON_VALID(CONVERT(%1$s USING utf8mb4)), CONVERT(%1$s USING utf8mb4), NULL)"
                        .formatted(value.matches("X'.*|POINT.*") ? "NULL" : value)
                : value;
    }

    private static String any(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Test
    void addedRenamedAndDroppedColumns() throws Exception {
        rig.renamedFrom = Map.of("number", "id", "d", "s", "s", "d");
        String change = """
                RENAME COLUMN id TO number, CHANGE s d VARCHAR(9) CHARSET utf8mb4, CHANGE d s DECIMAL(5,1), ADD i INT NOT NULL FIRST,
                ADD e ENUM('😀','y') NOT NULL, ADD j JSON NOT NULL, ADD f FLOAT DEFAULT 1.2345678, ADD twice INT DEFAULT (k * 2),
                ADD now DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3), ADD day DATE AS (DATE(at)) STORED, ADD CHECK (k > 0), ADD b BLOB NOT NULL""";
        assertThat(rig.create(PLAIN, ROWS).assertAltersAsMySql(change)).hasSize(60);
        rig.destination = TableRig.Layout.SHARDED;
        assertThat(rig.create(PLAIN, ROWS).assertAltersAsMySql(change)).hasSize(60);
        rig.assertPlaced();
    }

    @Test
    void rowsThatDoNotFit() throws Exception {
        String odd = "INSERT INTO t VALUES (500, NULL, 'é7', NULL, 0)";
        Map<String, Integer> errors = Map.of(
                "MODIFY id TINYINT", 1264,
                "MODIFY k INT NOT NULL", 1138,
                "MODIFY k BIGINT NOT NULL", 1265,
                "MODIFY s VARCHAR(9) CHARSET ascii", 1366,
                "ADD UNIQUE (s)", 1062,
                "ADD CONSTRAINT small CHECK (d > 0)", 3819,
                "ADD born DATE NOT NULL", 1292,
                "PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (100))", 1526);
        for (Map.Entry<String, Integer> error : errors.entrySet()) {
            assertThat(rig.create(PLAIN, ROWS, odd).assertAltersAsMySql(error.getKey()))
                    .singleElement()
                    .asString()
                    .startsWith("error " + error.getValue());
        }
    }

    @Test
    void zeroDatesStopOnlyAChangeThatMySqlWouldCopy() throws Exception {
        String[] table = {
            "CREATE TABLE t (id INT PRIMARY KEY, day DATE)", "INSERT INTO t VALUES (1, '0000-00-00'), (2, '2020-02-30')"
        };
        assertThat(rig.create(table).assertAltersAsMySql("ADD KEY (day)")).hasSize(2);
        assertThat(rig.create(table).assertAltersAsMySql("MODIFY id BIGINT").get(0))
                .startsWith("error 1292");
    }

    @Test
    void aNewAutoIncrementColumnCountsInMySqlsOrder() throws Exception {
        String heap = "CREATE TABLE t (a INT, b INT, KEY (a))";
        assertThat(rig.create(heap, Rig.fill("t", 700, "n * 7 % 13, n % 5"))
                        .assertAltersAsMySql("ADD id INT AUTO_INCREMENT PRIMARY KEY, MODIFY b BIGINT"))
                .hasSize(700);
        String keyed = "CREATE TABLE t (k INT PRIMARY KEY, n INT)";
        String rows = Rig.fill("t", 300, "n * 7 % 307, NULL");
        rig.layout = TableRig.Layout.BROADCAST;
        assertThat(rig.create(keyed, rows)
                        .assertAltersAsMySql("MODIFY n INT AUTO_INCREMENT UNIQUE, AUTO_INCREMENT = 50"))
                .hasSize(300);
        rig.layout = TableRig.Layout.SHARDED;
        assertThat(rig.create(keyed, rows)
                        .prepare("ADD id INT AUTO_INCREMENT UNIQUE")
                        .outcome())
                .hasSize(300);
        assertThat(rig.query("SELECT id FROM t"))
                .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, 300)
                        .mapToObj(Integer::toString)
                        .toList());
    }

    @Test
    void aKeyThatChangesInATableThatCannotDropAColumnInAnInstant() throws Exception {
        String[] table = {
            "CREATE TABLE t (name VARCHAR(9) CHARSET latin1 PRIMARY KEY, n DECIMAL(5,1)) ROW_FORMAT = COMPRESSED",
            Rig.fill("t", 99, "CONCAT('é', n), n")
        };
        assertThat(rig.create(table).assertAltersAsMySql("CONVERT TO CHARACTER SET utf8mb4"))
                .hasSize(99);
        assertThat(rig.create(table).assertAltersAsMySql("MODIFY name BINARY(9)"))
                .hasSize(99);
    }

    @ParameterizedTest
    @Tag("soak")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (k INT PRIMARY KEY, v INT)                                        | 2 * n - 2, n            | MODIFY k INT AUTO_INCREMENT
            (k INT PRIMARY KEY, v INT)                                        | n * 2, n                | MODIFY k BIGINT AUTO_INCREMENT
            (k INT, at TIMESTAMP, v INT, PRIMARY KEY (at, k))                 | n, FROM_UNIXTIME(n * 999), n | MODIFY at DATETIME, MODIFY v CHAR(5)
            (k INT, at TIMESTAMP, v INT, PRIMARY KEY (at, k))                 | n, FROM_UNIXTIME(n * 999), n | ADD hour INT AS (HOUR(at)) STORED
            (k INT PRIMARY KEY, v INT) PARTITION BY KEY (k) PARTITIONS 3      | n, n                    | MODIFY k CHAR(5)
            (k VARCHAR(9) PRIMARY KEY, v TEXT, FULLTEXT (v))                  | n, MD5(n)               | MODIFY k VARCHAR(9) COLLATE utf8mb4_bin
            (k INT, v TEXT, PRIMARY KEY (v(5)))                               | n, MD5(n)               | MODIFY v TEXT CHARSET latin1
            (k INT PRIMARY KEY, v LONGBLOB)                                   | n, REPEAT(n, IF(n > 40, 9000, 1)) | MODIFY v LONGTEXT
            (k INT PRIMARY KEY, v POINT)                                      | n, POINT(n, n)          | MODIFY v POINT NOT NULL SRID 4326
            (k INT PRIMARY KEY, v INT, g INT AS (v * 9) STORED)               | n, n, DEFAULT           | MODIFY g TINYINT AS (v * 9) STORED
            (k INT PRIMARY KEY, v INT, g INT AS (v * 9) STORED)               | n, n, DEFAULT           | MODIFY g BIGINT, DROP v
            (k INT PRIMARY KEY, `a'b\\\\c` VARCHAR(9) DEFAULT '%s', `é 1` INT)  | n, n, n                 | MODIFY `é 1` ENUM('a\\\\b','it''s'), ADD `%d` TEXT NOT NULL
            (k INT PRIMARY KEY, v DECIMAL(5,2))                               | n, n + (n = 7) / 2        | DROP PRIMARY KEY, MODIFY v INT PRIMARY KEY
            (k INT PRIMARY KEY, v INT)                                        | n, n % 3                | DROP k
            (k DOUBLE, v TEXT)                                                | n % 3, 'x'              | MODIFY k INT
            """)
    void corners(String table, String row, String change) throws Exception {
        String fill = Rig.fill(row.endsWith("DEFAULT") ? "t (k, v)" : "t", 90, row.replace(", DEFAULT", ""));
        for (String settings :
                List.of(TableRig.STRICT, TableRig.LENIENT + ", sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'")) {
            rig.settings = settings;
            rig.destination = null;
            rig.create("CREATE TABLE t " + table, fill).assertAltersAsMySql(change);
            rig.destination = TableRig.Layout.HOME;
            rig.create("CREATE TABLE t " + table, fill).assertAltersAsMySql(change);
        }
    }

    @Test
    @Tag("soak")
    void undoGivesBackADroppedIdAndNumbersNewRowsAfterIt() throws Exception {
        rig.create(
                "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9) CHARSET latin1 NOT NULL UNIQUE, token CHAR(36) NOT NULL DEFAULT (UUID()))",
                "INSERT INTO t VALUES (5, 'é', 'five'), (9, 'a', 'nine')");
        rig.changeAndPrepareUndo("DROP id, DROP token, CONVERT TO CHARACTER SET utf8mb4");
        Jdbc.run(rig.on(rig.sources().get(0)), "INSERT INTO t VALUES ('b')");
        assertThat(rig.outcome()).hasSize(3);
        assertThat(rig.query("SELECT CONCAT_WS(' ', id, name, LENGTH(token)) FROM t"))
                .containsExactlyInAnyOrder("5 é 4", "9 a 4", "10 b 36");
    }

    @Test
    void undoRestoresWhatWasLostAndKeepsWhatWasWrittenSince() throws Exception {
        rig.settings = TableRig.LENIENT;
        rig.layout = TableRig.Layout.SHARDED;
        rig.create(
                "CREATE TABLE t (k INT PRIMARY KEY, price DECIMAL(6,3), name VARCHAR(9), at DATETIME, gone VARCHAR(9) DEFAULT 'new', n INT)",
                Rig.fill("t", 4, "n, n + 0.126, CONCAT('name', n), '2020-02-03', CONCAT('old', n), NULL"));
        rig.changeAndPrepareUndo(
                "MODIFY k BIGINT, MODIFY price DECIMAL(6,1), MODIFY name VARCHAR(2), MODIFY at CHAR(4), DROP gone, MODIFY n INT NOT NULL, ADD extra INT");
        Jdbc.run(
                rig.on(rig.sources().get(0)),
                "UPDATE t SET price = 7.5, n = 1 WHERE k = 2",
                "INSERT INTO t VALUES (6, 1, 'x', NULL, 0, 0)");
        LiveCopy copy = rig.verified();
        Jdbc.run(rig.on(rig.sources().get(1)), "UPDATE t SET name = 'yy' WHERE k = 1", "DELETE FROM t WHERE k = 3");
        rig.finish(copy);
        assertThat(rig.query("SELECT CONCAT_WS(' ', k, price, name, DATE(at), gone, n) FROM t"))
                .containsExactlyInAnyOrder(
                        "1 1.126 yy 2020-02-03 old1",
                        "2 7.500 name2 2020-02-03 old2 1",
                        "4 4.126 name4 2020-02-03 old4",
                        "6 1.000 x new 0");
    }
}
