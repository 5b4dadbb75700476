package io.shardrouter.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.Jdbc;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every type arrives bit for bit, by the copy and by the follower, as a value and as a part of the key. */
class ValuesTest {
    private static final String ANYTHING_GOES =
            "SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+05:45'";

    /** A type, and four values of it. */
    private static final Map<String, List<String>> KEY_TYPES = types("""
            TINYINT | -128 | 0 | 127 | -1
            SMALLINT UNSIGNED | 0 | 65535 | 32768 | 1
            MEDIUMINT | -8388608 | 8388607 | -1 | 0
            INT(8) UNSIGNED ZEROFILL | 4294967295 | 0 | 42 | 2147483648
            BIGINT UNSIGNED | 18446744073709551615 | 18446744073709551614 | 9223372036854775808 | 0
            DECIMAL(30,11) | -1234567890123456789.00000000001 | 0 | 0.1 | 9999999999999999999.99999999999
            DECIMAL(4,0) | -9999 | 0 | 1 | -1
            FLOAT | 1.0000001 | 1.0000002 | -3.4e38 | 1e-45
            DOUBLE | 0.1e0 + 0.2e0 | 0.3e0 | 1.7976931348623157e308 | -5e-324
            BIT(11) | 0 | 2047 | 256 | 39
            YEAR | 0 | 1901 | 2155 | 2000
            DATE | '0000-00-00' | '2023-02-31' | '9999-12-31' | '2024-00-00'
            TIME | '-838:59:59' | '-00:00:01' | 0 | '838:59:59'
            TIME(1) | '-00:00:00.1' | '-01:02:03.9' | '00:00:00.1' | '-01:02:03'
            TIME(4) | '-00:00:00.0001' | '-100:02:03.9999' | '00:00:01.5' | 0
            TIME(6) | '-00:00:00.000001' | '-838:59:58.999999' | '12:00:00.5' | 0
            DATETIME(3) | 0 | '2023-02-31 23:59:59.999' | '1000-01-01' | '9999-12-31 23:59:59.001'
            TIMESTAMP(6) | 0 | '1970-01-01 05:45:01' | '2024-10-27 02:30:00.000001' | '2038-01-19 08:59:07.999999'
            ENUM('z','2','1') | 'z' | '1' | '2' | 'none of them'
            SET('b','a','1') | '' | 'a,b' | '1' | 'b'
            BINARY(4) | X'00' | X'61' | X'6100ff00' | X'275c'
            VARBINARY(300) | '' | X'00' | X'0000' | REPEAT(X'27ff', 150)
            CHAR(70) | '' | 'José ' | '😀''' | 'Z'
            VARCHAR(9) CHARACTER SET latin1 | _latin1 X'81e9' | 'a ' | 'B' | _latin1 X'5c'
            VARCHAR(9) CHARACTER SET sjis | _sjis X'955c' | 'a' | '''' | ''
            VARCHAR(9) CHARACTER SET utf16 | '😀' | 'a' | '''' | ''
            VARCHAR(9) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin | 'é' | 'a' | 'A' | ''
            """);

    private static final Map<String, List<String>> OTHER_TYPES = types("""
            DOUBLE(20,3) | 1.0005 | -0.001 | NULL | 1e16
            FLOAT(7,2) | 0.1 | -0e0 | NULL | 99999.99
            DOUBLE | -0e0 | 1e15 | 123456789012345678e0 | NULL
            BIT(64) | 18446744073709551615 | 0 | NULL | 9223372036854775808
            TINYTEXT CHARACTER SET latin1 | 'NULL' | NULL | '' | _latin1 X'000a0d1a5c4e0927'
            LONGBLOB | UNHEX(SHA2('a', 512)) | '' | NULL | X'5c'
            GEOMETRY | ST_GeomFromText('POINT(1.1 2)', 4326) | NULL | ST_GeomFromText('GEOMETRYCOLLECTION EMPTY') | POINT(1e-300, 2)
            JSON | '{"a": [1, 2.0, "it''s 😀", null, true], "": {}}' | 'null' | NULL | '[5000000000, 18446744073709551615, -0.0]'
            """);

    private static Map<String, List<String>> types(String lines) {
        Map<String, List<String>> types = new LinkedHashMap<>();
        for (String line : lines.lines().toList()) {
            List<String> cells = List.of(line.split(" \\| ", -1));
            types.put(cells.get(0), cells.subList(1, cells.size()));
        }
        return types;
    }

    /** Three types share a key, which has every mix of their values. */
    @ParameterizedTest
    @ValueSource(strings = {", PRIMARY KEY (a, b DESC, c)", ", KEY (a, b, c)", ""})
    @Tag("soak")
    void everyTypeCanBePartOfTheKey(String index) throws Exception {
        List<String> types = new ArrayList<>(KEY_TYPES.keySet());
        List<String> definitions = new ArrayList<>();
        List<String> inserts = new ArrayList<>();
        for (int i = 0; i < types.size(); i += 3) {
            List<String> three = types.subList(i, i + 3);
            definitions.add(
                    "t%d (k INT, a %s, b %s, c %s%s)".formatted(i, three.get(0), three.get(1), three.get(2), index));
            StringJoiner rows = new StringJoiner(", ", "INSERT INTO t" + i + " VALUES ", "");
            for (int n = 0; n < 64; n++) {
                rows.add("(%d, %s, %s, %s)"
                        .formatted(
                                n,
                                KEY_TYPES.get(three.get(0)).get(n % 4),
                                KEY_TYPES.get(three.get(1)).get(n / 4 % 4),
                                KEY_TYPES.get(three.get(2)).get(n / 16)));
            }
            inserts.add(rows.toString());
        }
        try (Rig rig = Rig.split(definitions.toArray(String[]::new))) {
            Connection source = rig.source();
            Jdbc.run(source, ANYTHING_GOES);
            Jdbc.run(source, inserts.toArray(String[]::new));
            LiveCopy migration = rig.open(Paces.withChunkBytes(Rig.SMALL_CHUNKS, 300));
            migration.copy();
            rig.assertSame();
            migration.verify();
            assertThat(migration.progress().repairedRows()).isZero();
            for (var table : rig.tables) {
                Jdbc.run(source, "UPDATE " + table + " SET k = k + 100");
            }
            rig.assertFollowed(migration);
        }
    }

    /** A table with JSON is copied by {@code INSERT}, and any other by {@code LOAD DATA}. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyValueSurvivesAndIsSteppedOverInTheBinlog(boolean withJson) throws Exception {
        List<Map.Entry<String, List<String>>> types = new ArrayList<>(KEY_TYPES.entrySet());
        types.addAll(OTHER_TYPES.entrySet());
        types.removeIf(type -> !withJson && type.getKey().equals("JSON"));
        StringBuilder definition = new StringBuilder("`tä'ble` (");
        for (int i = 0; i < types.size(); i++) {
            definition.append("`ç%d` %s, ".formatted(i, types.get(i).getKey()));
        }
        definition.append("""
                twice INT AS (`ç0` * 2) VIRTUAL, thrice INT AS (`ç0` * 3) STORED, hidden DOUBLE INVISIBLE DEFAULT (RAND()),
                touched TIMESTAMP(6) INVISIBLE DEFAULT NOW(6) ON UPDATE NOW(6), k INT AUTO_INCREMENT PRIMARY KEY,
                KEY ((`ç0` + 1)))""");
        StringJoiner insert = new StringJoiner(", ", "INSERT INTO `tä'ble` VALUES ", "");
        for (int n = 0; n < 4; n++) {
            StringJoiner row = new StringJoiner(", ", "(", ", DEFAULT, DEFAULT, " + n + ")");
            for (Map.Entry<String, List<String>> type : types) {
                row.add(type.getValue().get(n));
            }
            insert.add(row.toString());
        }
        try (Rig rig = Rig.split(definition.toString())) {
            rig.run(ANYTHING_GOES, insert.toString());
            LiveCopy migration = rig.open(Rig.SMALL_CHUNKS);
            migration.copy();
            rig.assertSame();
            migration.verify();
            rig.run(ANYTHING_GOES, "UPDATE `tä'ble` SET k = k + 10", insert.toString());
            rig.assertFollowed(migration);
        }
    }

    @Test
    void jsonKeepsTheTypeOfEachValue() throws Exception {
        List<String> values = List.of(
                "19.99",
                "1.50",
                "CAST(5 AS DECIMAL)",
                "19.99e0",
                "0.1e0 + 0.2e0",
                "1.2345678901234567e-200",
                "1e300",
                "5000000000",
                "CAST(5 AS UNSIGNED)",
                "-9223372036854775808",
                "DATE '2020-01-02'",
                "'2020-01-02'",
                "TIME '-10:00:00.5'",
                "TIMESTAMP '2020-01-02 03:04:05'",
                "X'00ff'",
                "'base64:type15:AQ=='",
                "TRUE",
                "NULL",
                "JSON_ARRAY()",
                "stamp",
                "bytes",
                "bits",
                "fixed",
                "'a\"\\\\'");
        try (Rig rig = Rig.split(
                "t (k INT PRIMARY KEY AUTO_INCREMENT, doc JSON)",
                "typed (stamp TIMESTAMP(3) PRIMARY KEY, bytes BLOB, bits BIT(9), fixed BINARY(3))")) {
            Connection source = rig.source();
            Jdbc.run(source, "INSERT INTO typed VALUES ('2021-01-01 01:02:03.5', REPEAT(X'ff27', 90), 257, 'a')");
            for (String value : values) {
                Jdbc.run(source, """
                        INSERT INTO t (doc) SELECT JSON_OBJECT('a"', JSON_ARRAY(JSON_ARRAY(%1$s), '2020-01-02', %1$s),
                          'z', JSON_OBJECT('n', 1), 'zz', %1$s) FROM typed
                        UNION ALL SELECT JSON_EXTRACT(JSON_ARRAY(%1$s), '$[0]') FROM typed""".formatted(value));
            }
            Jdbc.run(source, "INSERT INTO t (doc) VALUES (NULL), (CONCAT(REPEAT('[', 100), REPEAT(']', 100)))");
            LiveCopy migration = rig.open(Rig.SMALL_CHUNKS);
            migration.copy();
            String described = """
                    SELECT CONCAT_WS(' ', k, doc, JSON_TYPE(doc), JSON_TYPE(doc->'$.zz'), JSON_TYPE(doc->'$."a\\\\""[0][0]'),
                      JSON_TYPE(doc->'$."a\\\\""[1]')) FROM t""";
            List<String> copied = Jdbc.column(rig.on(rig.targets.get(0)), described);
            copied.addAll(Jdbc.column(rig.on(rig.targets.get(1)), described));
            assertThat(copied).containsExactlyInAnyOrderElementsOf(Jdbc.column(source, described));
            migration.verify();
            assertThat(migration.progress().repairedRows()).isZero();
        }
    }

    @Test
    void textKeysAreCutAndHashedByTheirCollation() throws Exception {
        try (Rig rig = Rig.split(
                "t (k VARCHAR(20) PRIMARY KEY, v INT)", "prefixed (k INT, body TEXT, PRIMARY KEY (body(12)))")) {
            String text = "CONCAT(ELT(1 + n % 5, 'a', 'B', 'É', '_', 'e'), n)";
            rig.run(
                    Rig.fill("t", 400, text + ", n"),
                    Rig.fill("prefixed", 90, "n, CONCAT(" + text + ", SPACE(30), n)"));
            LiveCopy migration = rig.verified(Paces.withChunkBytes(Rig.SMALL_CHUNKS, 1000));
            assertThat(migration.progress().repairedRows()).isZero();
            rig.run("UPDATE t SET k = UPPER(k)", "UPDATE prefixed SET body = CONCAT(body, '!') WHERE k % 2");
            rig.assertFollowed(migration);
        }
    }

    @Test
    void rowsMayBeLongerThanAPacket() throws Exception {
        try (Rig rig = Rig.split("t (k INT PRIMARY KEY, body LONGBLOB)")) {
            rig.run("INSERT INTO t VALUES (1, 'small'), (2, REPEAT(RANDOM_BYTES(1024), 17000))");
            LiveCopy migration = rig.verified();
            assertThat(migration.progress().repairedRows()).isZero();
            rig.run("UPDATE t SET k = 3 WHERE k = 2", "INSERT INTO t VALUES (4, REPEAT('''', 3000000))");
            rig.assertFollowed(migration);
        }
    }

    @Test
    void aGeneratedColumnThatComesOutDifferentlyStopsTheJob() throws Exception {
        try (Rig rig = Rig.split("t (k INT PRIMARY KEY, at TIMESTAMP, day DATE AS (DATE(at)) STORED)")) {
            rig.run(ANYTHING_GOES, "INSERT INTO t (k, at) VALUES (7, '2024-01-02 01:00:00')");
            Rig.assertStops(rig::verified, CopyStopped.Reason.NEEDS_REPAIR, "[7] of t", "time zone");
        }
    }
}
