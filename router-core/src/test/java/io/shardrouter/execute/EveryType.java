package io.shardrouter.execute;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** The table {@code kinds}: a column of each type and family of collations, with values at their edges. */
final class EveryType {
    private static final String WORDS = "'';'a';'A';'a ';'a\\t';'ä';'ae';'ß';'ss';'b';' b';'Z'";

    /** Each line has a column's name, its type and its values. */
    private static final List<String[]> COLUMNS =
            """
            signed_big|BIGINT|-9223372036854775808;-10;-9;0;9;10;9223372036854775807
            unsigned_big|BIGINT UNSIGNED|0;9;9223372036854775808;18446744073709551615
            filled|INT(3) ZEROFILL|0;7;70;7000
            exact|DECIMAL(30, 10)|-10.5;-0.0000000001;0;0.5;9.99;10;99999999999999999999.9999999999
            single|FLOAT|-1.5;0;1.0000001;1.0000002;3e38
            fixed_double|DOUBLE(8, 2)|-0.01;0;0.1;10.25
            wide|DOUBLE|-1e300;-0.1;0;1e-300;0.1;0.30000000000000004;1e15
            bits|BIT(12)|0;1;48;255;256;4095
            yr|YEAR|0;1901;1999;2155
            day|DATE|'0001-01-01';'2024-02-29';'2024-03-01';'9999-12-31'
            clock|TIME(3)|'-838:59:59';'-10:00:00';'-00:00:00.5';'00:00:00';'09:00:00.001';'100:00:00'
            moment|DATETIME(6)|'1000-01-01';'2024-01-01 00:00:00.000001';'2024-01-01 00:00:00.1';'9999-12-31 23:59:59'
            instant|TIMESTAMP(2) NULL|'1970-01-03';'2001-09-09 01:46:39.99';'2001-09-09 01:46:40';'2038-01-01'
            choice|ENUM('z', 'é', 'a', '1')|'z';'é';'a';4
            choices|SET('z', 'm', 'a')|'';'z';'a';'z,a';'m,a'
            raw|VARBINARY(8)|'';X'00';X'0000';X'27';X'5C';X'7F';X'80';X'FF'
            padded_raw|BINARY(3)|'';'a';'a ';X'FF'
            large|BLOB|'';X'00';'a';X'FF'
            modern|VARCHAR(9)|%1$s;'🦊';'王'
            accents|VARCHAR(9) COLLATE utf8mb4_0900_as_cs|%1$s
            general|VARCHAR(9) COLLATE utf8mb4_general_ci|%1$s
            uca|CHAR(9) COLLATE utf8mb4_unicode_ci|%1$s
            bin|VARCHAR(9) COLLATE utf8mb4_bin|%1$s;'🦊'
            swedish|VARCHAR(9) CHARACTER SET latin1|%1$s
            german|VARCHAR(9) COLLATE latin1_german2_ci|%1$s
            three|VARCHAR(9) CHARACTER SET utf8mb3|%1$s
            sixteen|VARCHAR(9) CHARACTER SET utf16|%1$s
            story|TEXT|%1$s
            doc|JSON|'null';'1';'2.5';'"a"';'true';JSON_EXTRACT(JSON_ARRAY(1.50), '$[0]')
            """.formatted(WORDS).lines().map(line -> line.split("\\|", -1)).toList();

    private EveryType() {}

    static List<String> columns() {
        return COLUMNS.stream().map(column -> column[0]).toList();
    }

    static void load(Connection connection, int rows) throws SQLException {
        Random random = new Random(5);
        StringJoiner insert = new StringJoiner(", ", "INSERT INTO kinds VALUES ", "");
        for (int id = 1; id <= rows; id++) {
            StringJoiner row = new StringJoiner(", ", "(", ")").add(id + ", " + id % 5);
            for (String[] column : COLUMNS) {
                String[] values = (column[2] + ";NULL").split(";", -1);
                row.add(values[random.nextInt(values.length)]);
            }
            insert.add(row.toString());
        }
        try (Statement statement = connection.createStatement()) {
            statement.execute(COLUMNS.stream()
                    .map(column -> column[0] + " " + column[1])
                    .collect(Collectors.joining(", ", "CREATE TABLE kinds (id INT PRIMARY KEY, other INT, ", ")")));
            statement.execute(insert.toString());
        }
    }
}
