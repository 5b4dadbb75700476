package io.shardrouter.proxy.frontend;

import java.util.Collections;

/** A table with a column of every type, and rows with their extremes. */
public final class EveryType {
    public static final String TABLE = """
            CREATE TABLE every_type (id INT PRIMARY KEY, tiny TINYINT, small SMALLINT UNSIGNED, medium MEDIUMINT,
            padded INT(5) ZEROFILL, big BIGINT, huge BIGINT UNSIGNED, exact DECIMAL(30, 10), single FLOAT, wide DOUBLE,
            bits BIT(9), day DATE, moment DATETIME(6), stamp TIMESTAMP(3) NULL, span TIME(6), year YEAR, fixed CHAR(4),
            name VARCHAR(30), western VARCHAR(9) CHARACTER SET latin1, story MEDIUMTEXT, code BINARY(3),
            raw VARBINARY(9), bytes BLOB, size ENUM('s', 'm'), tags SET('a', 'b'), doc JSON, place GEOMETRY)""";

    public static final String ROWS = """
            INSERT INTO every_type VALUES
            (1, -128, 0, -8388608, 0, -9223372036854775808, 0, -99999999999999999999.9999999999, -1.5e-30,
             -2.2250738585072014e-308, 0, '1000-01-01', '1000-01-01', '1971-01-01', '-838:59:59', 1901, '', '', '', '',
             '', '', '', 's', '', 'null', POINT(0, 0)),
            (2, 127, 65535, 8388607, 4294967295, 9223372036854775807, 18446744073709551615, 0.0000000001, 1.25e30,
             1.7976931348623157e308, 511, '9999-12-31', '9999-12-31 23:59:59.999999', '2037-12-31 01:02:03.456',
             '838:59:58.000001', 2155, 'abcd', 'Zoë''s \\\\ "?" 🙂', 'é€', REPEAT('long ', 14000), X'00FF27', X'5C00',
             X'0027C35CFF0A1A', 'm', 'a,b', '{"a": [1, 2.5, "é"]}', ST_GeomFromText('LINESTRING(0 0, 1.5 -2)')),
            (3, %s)""".formatted(String.join(", ", Collections.nCopies(26, "NULL")));

    private EveryType() {}
}
