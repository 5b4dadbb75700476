package io.shardrouter.differential;

import io.shardrouter.differential.Type.Equality;
import io.shardrouter.differential.Type.Family;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Every type of column, each with few enough values that ties and matches are common. */
final class Types {
    private static final String SMALL = "0|1|2|3|4|5|6|7|";
    private static final String LATIN =
            "'a'|'A'|'á'|'a '|'a\\t'|'ab'|'b'|'B'|''|' '|'ss'|'ß'|'José'|'JOSE'|'7'|'07'|'z'|'o''k'|'c\\\\d'|'%'";
    private static final String UNICODE = LATIN + "|'王'|'🦊'";
    private static final String BYTES =
            "x'61'|x'41'|x'6100'|x'6120'|x'00'|x''|x'ff'|x'c328'|x'27'|x'5c'|x'80ff00'|x'61626364'";
    private static final String MOMENTS =
            "'2024-02-29 00:00:00'|'2024-02-29 23:59:59'|'2024-03-01 12:00:00'|'1999-12-31 23:00:01'|'2037-01-01 06:30:00'";

    static final Type INT = of("INT", Family.INTEGER, true, SMALL + "8|9|-1|-2");
    static final Type NUMBER = INT.computed();
    static final Type UNSIGNED = of("", Family.INTEGER, false, SMALL + "255");
    static final Type DECIMAL = of("", Family.DECIMAL, true, "0|1|2.5|4|10|-1.5|30");
    static final Type DOUBLE = of("", Family.APPROXIMATE, false, "0|0.5|1|2e0|-1");
    static final Type TEXT = new Type("", Family.TEXT, Equality.LOOSE, false, split(LATIN));
    static final Type BINARY = of("", Family.BINARY, false, BYTES);
    static final Type DATE =
            of("DATE", Family.DATETIME, false, "'2024-02-29'|'2024-03-01'|'1999-12-31'|'1000-01-01'|'9000-12-31'");
    static final Type JSON = of("JSON", Family.JSON, false, """
            '{"n": 1, "s": "a"}'|'{"n": 2, "s": "é", "list": [1, 2, 2]}'|'{"n": 1.0, "list": []}'|'[1, "x", null]'|\
            'null'|'"a"'|'18446744073709551615'|'{"s": "A", "list": [3], "n": 1e-7}'|'true'""");

    static final List<String> COLLATIONS = List.of(
            "utf8mb4_0900_ai_ci",
            "utf8mb4_0900_ai_ci",
            "utf8mb4_0900_as_cs",
            "utf8mb4_0900_bin",
            "utf8mb4_bin",
            "utf8mb4_general_ci",
            "utf8mb4_unicode_ci",
            "latin1_swedish_ci",
            "latin1_bin",
            "utf8mb3_general_ci");

    private static final List<Type> INTEGER_KEYS = List.of(
            INT,
            of(
                    "BIGINT",
                    Family.INTEGER,
                    false,
                    SMALL + "-1|9007199254740992|9007199254740993|9223372036854775807|-9223372036854775808"),
            of("BIGINT UNSIGNED", Family.INTEGER, false, SMALL + "9223372036854775808|18446744073709551615"),
            of("INT UNSIGNED", Family.INTEGER, false, SMALL + "10|4294967295"),
            of("SMALLINT", Family.INTEGER, true, SMALL + "-32768|32767"),
            of("TINYINT", Family.INTEGER, true, SMALL + "-128|127"));

    private static final List<Type> BINARY_KEYS = List.of(
            of("VARBINARY(8)", Family.BINARY, false, BYTES),
            of("BINARY(4)", Family.BINARY, false, BYTES + "|x'61000000'|x'00000000'|x'ff000000'"),
            new Type(
                    "BINARY(16)",
                    Family.BINARY,
                    Equality.EXACT,
                    false,
                    uuids().flatMap(uuid ->
                                    Stream.of("x'" + uuid.replace("-", "") + "'", "UUID_TO_BIN('" + uuid + "')"))
                            .toList()),
            new Type(
                    "CHAR(36)",
                    Family.TEXT,
                    Equality.LOOSE,
                    false,
                    uuids().flatMap(uuid -> Stream.of("'" + uuid + "'", "'" + uuid.replace('c', 'C') + "'"))
                            .toList()));

    private static final List<Type> OTHERS = List.of(
            of("MEDIUMINT", Family.INTEGER, true, SMALL + "-8388608"),
            of("TINYINT(1)", Family.INTEGER, true, "0|1|2"),
            of("DECIMAL(8, 2)", Family.DECIMAL, true, "0.00|1.00|2.00|2.50|-1.50|0.01|-0.01|10.00|9.99|999999.99"),
            of(
                    "DECIMAL(30, 10)",
                    Family.DECIMAL,
                    true,
                    "0.0000000000|1.0000000000|2.5000000000|-0.0000000001|12345678901234567890.0123456789"),
            of("DOUBLE", Family.APPROXIMATE, true, "0|1|2|0.5|-0.125|2.5e0|1024.25|-3"),
            of(
                    "DOUBLE",
                    Family.APPROXIMATE,
                    false,
                    "0|0.1e0|0.30000000000000004e0|0.3e0|1e100|-1e-100|1e15|123456789.12345678e0"),
            of("FLOAT", Family.APPROXIMATE, true, "0|1|0.5|0.1|-2.25|1234.5677|1234.5679"),
            of("BLOB", Family.BINARY, false, BYTES),
            DATE,
            of("DATETIME", Family.DATETIME, false, MOMENTS + "|'1000-01-01 00:00:00'"),
            of(
                    "DATETIME(6)",
                    Family.DATETIME,
                    false,
                    MOMENTS + "|'2024-02-29 23:59:59.999999'|'2024-02-29 00:00:00.000001'"),
            of("TIMESTAMP(3)", Family.DATETIME, false, MOMENTS + "|'2024-03-01 12:00:00.500'"),
            of(
                    "TIME(1)",
                    Family.TIME,
                    false,
                    "'00:00:00'|'-00:00:00.5'|'-10:00:00'|'-09:00:00'|'09:00:00'|'100:00:00'|'23:59:59.9'"),
            of("YEAR", Family.YEAR, false, "1901|1999|2024|2155|0"),
            of(
                    "ENUM('small', 'medium', 'large', 'x''l', '1')",
                    Family.ENUM,
                    false,
                    "'small'|'medium'|'large'|'x''l'|'1'"),
            of("SET('z', 'y', 'a')", Family.ENUM, false, "''|'z'|'a'|'z,a'|'y,a'|'y'"),
            of("BIT(1)", Family.BIT, false, "0|1"),
            of("BIT(12)", Family.BIT, false, "0|1|39|92|256|4095"),
            JSON,
            JSON,
            of("POINT", Family.GEOMETRY, false, "POINT(0, 0)|POINT(1.5, -2)|POINT(0.1, 1e10)"));

    private Types() {}

    static Type key(Dice dice, String collation) {
        return switch (dice.between(1, 5)) {
            case 1, 2 -> dice.pick(INTEGER_KEYS);
            case 3, 4 -> text(dice.pick("VARCHAR(12)", "VARCHAR(12)", "CHAR(6)"), collation);
            default -> dice.pick(BINARY_KEYS);
        };
    }

    static Type any(Dice dice, String collation) {
        if (dice.chance(70)) {
            return dice.pick(OTHERS);
        }
        String anyCollation = dice.chance(50) ? collation : dice.pick(COLLATIONS);
        return dice.chance(25) ? text("TEXT", anyCollation) : key(dice, anyCollation);
    }

    static Type text(String ddl, String collation) {
        Equality equality = collation.matches(".*0900_(bin|as_cs)")
                ? Equality.EXACT
                : collation.endsWith("_bin") ? Equality.PADDED : Equality.LOOSE;
        List<String> values = split(collation.startsWith("utf8mb4") ? UNICODE : LATIN);
        return new Type(ddl + " COLLATE " + collation, Family.TEXT, equality, false, values);
    }

    private static Type of(String ddl, Family family, boolean tame, String values) {
        return new Type(ddl, family, Equality.EXACT, tame, split(values));
    }

    private static List<String> split(String values) {
        return List.of(values.split("\\|"));
    }

    private static Stream<String> uuids() {
        return IntStream.range(0, 10).mapToObj(i -> "%08x-c0de-4000-8000-00000000000%d".formatted(i * 0x3c6ef372, i));
    }
}
