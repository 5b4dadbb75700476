package io.shardrouter.jdbc;

import static io.shardrouter.jdbc.Twins.attempt;
import static io.shardrouter.jdbc.Twins.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.NClob;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every column type through every getter, and every Java type through every setter, against Connector/J. */
class TypesTest {
    private static final String AWKWARD = "it's \"x\" \\ \\' ? ; -- \0 \n \032 é 王 🦊";
    private static final byte[] BYTES = {0, '\'', '\\', '"', -1, -128, 26, 127};
    private static final LocalDateTime MOMENT = LocalDateTime.of(2024, 2, 29, 23, 59, 58, 123_456_000);

    @RegisterExtension
    static final Twins TWINS = new Twins(
            "tables: {typed: {shard-key: id}, lobs: {shard-key: id}}",
            """
            CREATE TABLE typed (id INT PRIMARY KEY, flag BOOLEAN, i1 TINYINT, u1 TINYINT UNSIGNED, i2 SMALLINT,
              u3 MEDIUMINT UNSIGNED, u4 INT UNSIGNED, i8 BIGINT, u8 BIGINT UNSIGNED, zero INT(5) ZEROFILL, f FLOAT,
              d DOUBLE, fixed DOUBLE(8, 3), money DECIMAL(65, 30), whole DECIMAL(5) UNSIGNED, bit1 BIT, bits BIT(64),
              day DATE, clock TIME(6), moment DATETIME(6), stamp TIMESTAMP(3) NULL, yr YEAR, c CHAR(5), v VARCHAR(40),
              latin VARCHAR(10) CHARACTER SET latin1, exact VARCHAR(10) COLLATE utf8mb4_bin, t TEXT, lt LONGTEXT,
              b BINARY(4), vb VARBINARY(10), tb TINYBLOB, lb LONGBLOB, e ENUM('a', 'b'), s SET('a', 'b'), j JSON,
              g GEOMETRY)""",
            """
            INSERT INTO typed VALUES (1, 1, -128, 255, -32768, 16777215, 4294967295, -9223372036854775808,
              18446744073709551615, 42, 1.1, -1.7976931348623157e308, 12.5, -1.000000000000000000000000000001, 99999, 1,
              0xFFFFFFFFFFFFFFFF, '9999-12-31', '-838:59:59', '2024-02-29 23:59:58.123456', '2038-01-18 03:14:07.999',
              2155, 'ab', '王芳 🦊', 'é€', 'Ab', '<a>1</a>', '12', 0x00FF, 0x5C27, '', 0x80, 'b', 'a,b',
              '{"k": [1, "é"]}', ST_GeomFromText('POINT(1 2)')),
              (2, 0, 1, 0, 2, 3, 4, 5, 6, 0, 0, 1e-300, 0, 0, 0, 0, 1, '1000-01-01', '10:11:12.5', '1970-01-01', '2001-01-01',
              1901, '', '2020-01-02', 'true', '1.5', '', 'y', '1', '12:00:00', 'x', '', 'a', '', 'null', NULL)""",
            "INSERT INTO typed (id) VALUES (3), (4), (5), (6)",
            "CREATE TABLE lobs (id INT PRIMARY KEY, words LONGTEXT, data LONGBLOB)");

    private interface Setter {
        void set(PreparedStatement statement) throws Exception;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM typed WHERE id = 1",
                "SELECT * FROM typed t WHERE id IN (1, 2, 3, 4, 5, 6) ORDER BY id",
                "SELECT NULL, 1.50, 2e0 AS two, 'é', X'00', i1 + 1, DATE(moment), j->'$.k' FROM typed WHERE id = 1",
                "SELECT COUNT(*), SUM(i1), MAX(v), MIN(money) FROM typed"
            })
    void readsAsConnectorJDoes(String sql) throws Exception {
        TWINS.assertSame(connection -> {
            Map<String, Object> seen = new TreeMap<>();
            try (Statement statement = connection.createStatement();
                    ResultSet result = statement.executeQuery(sql)) {
                ResultSetMetaData columns = result.getMetaData();
                callForEachColumn(ResultSetMetaData.class, columns, columns, "", seen);
                while (result.next()) {
                    callForEachColumn(ResultSet.class, result, columns, " row " + result.getRow(), seen);
                    readAsJavaTime(result, seen);
                }
            }
            // Text always arrives in utf8mb4, whatever the column's character set and collation.
            seen.keySet().removeIf(call -> call.matches("isCaseSensitive .*|(?!getString|getObject).* latin row .*"));
            assertThat(seen).hasSizeGreaterThan(100);
            return seen;
        });
    }

    @Test
    void writesAsConnectorJDoes() throws Exception {
        TWINS.assertSame(connection -> {
            Map<String, Object> seen = new TreeMap<>();
            try (PreparedStatement statement = connection.prepareStatement("SELECT ? AS v FROM typed WHERE id = 1")) {
                for (Map.Entry<String, Setter> setter : setters().entrySet()) {
                    seen.put(setter.getKey(), attempt(() -> {
                        setter.getValue().set(statement);
                        try (ResultSet result = statement.executeQuery()) {
                            result.next();
                            return List.of(
                                    result.getMetaData().getColumnTypeName(1), attempt(() -> result.getBytes(1)));
                        }
                    }));
                }
            }
            return seen;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "ANSI,NO_BACKSLASH_ESCAPES"})
    void textStaysTextInEverySqlMode(String mode) throws Exception {
        List<Setter> setters = new ArrayList<>(textSetters().values());
        for (JDBCType type : List.of(JDBCType.CHAR, JDBCType.NVARCHAR, JDBCType.CLOB, JDBCType.NCLOB, JDBCType.BLOB)) {
            setters.add(statement -> statement.setObject(1, AWKWARD, type));
        }
        try (Connection connection = TWINS.routed();
                PreparedStatement statement = connection.prepareStatement("SELECT ? FROM typed WHERE id = 1")) {
            run(connection, "SET sql_mode = '" + mode + "'");
            for (Setter setter : setters) {
                setter.set(statement);
                try (ResultSet result = statement.executeQuery()) {
                    result.next();
                    assertThat(new String(result.getBytes(1), UTF_8)).isEqualTo(AWKWARD);
                }
            }
        }
    }

    @Test
    void carriesValuesLargerThanAPacket() throws Exception {
        byte[] data = new byte[9 << 20];
        new Random(5).nextBytes(data);
        try (Connection connection = TWINS.routed();
                PreparedStatement insert = connection.prepareStatement("INSERT INTO lobs VALUES (1, ?, ?)");
                Statement select = connection.createStatement()) {
            insert.setCharacterStream(1, new StringReader(AWKWARD));
            insert.setBinaryStream(2, new ByteArrayInputStream(data));
            insert.executeUpdate();
            ResultSet result = select.executeQuery("SELECT CONCAT(data, data), words FROM lobs WHERE id = 1");
            result.next();
            assertThat(Arrays.equals(result.getBlob(1).getBytes(data.length + 1L, data.length), data))
                    .isTrue();
            assertThat(attempt(() -> result.getClob(2))).isEqualTo(AWKWARD);
        }
    }

    @Test
    void followsTheDriversConversionOptions() throws Exception {
        String options = "{connectionTimeZone: 'Asia/Tokyo', tinyInt1isBit: 'false', yearIsDateType: 'false'}";
        try (ShardRouterDataSource router = TWINS.open("{driver: " + options + "}");
                Connection routed = router.getConnection();
                Connection plain = TWINS.plain(Map.of(
                        "connectionTimeZone", "Asia/Tokyo", "tinyInt1isBit", "false", "yearIsDateType", "false"))) {
            Twins.assertSame(routed, plain, connection -> {
                try (PreparedStatement statement =
                        connection.prepareStatement("SELECT flag, yr, moment, ? FROM typed WHERE id = 1")) {
                    statement.setObject(1, Instant.EPOCH);
                    ResultSet row = statement.executeQuery();
                    row.next();
                    return List.of(row.getObject(1), row.getObject(2), row.getTimestamp(3), row.getString(4));
                }
            });
        }
    }

    private static <T> void callForEachColumn(
            Class<T> type, T target, ResultSetMetaData columns, String row, Map<String, Object> seen) throws Exception {
        for (Method method : type.getMethods()) {
            if (method.getName().matches("(get|is)(?!Array|Ref|RowId).*")
                    && Arrays.equals(method.getParameterTypes(), new Class<?>[] {int.class})) {
                for (int i = 1; i <= columns.getColumnCount(); i++) {
                    int column = i;
                    seen.put(
                            method.getName() + " " + columns.getColumnLabel(i) + row,
                            attempt(() -> method.invoke(target, column)));
                }
            }
        }
    }

    private static void readAsJavaTime(ResultSet result, Map<String, Object> seen) throws Exception {
        for (Class<?> type :
                List.of(LocalDate.class, LocalTime.class, LocalDateTime.class, OffsetDateTime.class, Duration.class)) {
            for (String label : List.of("DAY", "clock", "moment", "stamp", "missing")) {
                seen.put(type + " " + label + result.getRow(), attempt(() -> result.getObject(label, type)));
            }
        }
    }

    private static Map<String, Setter> textSetters() {
        Map<String, Setter> setters = new LinkedHashMap<>();
        setters.put("string", statement -> statement.setString(1, AWKWARD));
        setters.put("national string", statement -> statement.setNString(1, AWKWARD));
        setters.put("string object", statement -> statement.setObject(1, AWKWARD));
        setters.put("reader", statement -> statement.setCharacterStream(1, new StringReader(AWKWARD)));
        setters.put("national reader", statement -> statement.setNCharacterStream(1, new StringReader(AWKWARD)));
        setters.put("text as bytes", statement -> statement.setBytes(1, AWKWARD.getBytes(UTF_8)));
        setters.put("clob", statement -> {
            Clob clob = statement.getConnection().createClob();
            clob.setString(1, AWKWARD);
            statement.setClob(1, clob);
        });
        setters.put("national clob", statement -> {
            NClob clob = statement.getConnection().createNClob();
            clob.setString(1, AWKWARD);
            statement.setNClob(1, clob);
        });
        setters.put("xml", statement -> {
            SQLXML xml = statement.getConnection().createSQLXML();
            xml.setString(AWKWARD);
            statement.setSQLXML(1, xml);
        });
        return setters;
    }

    private static Map<String, Setter> setters() {
        Calendar tokyo = Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo"));
        Timestamp timestamp = Timestamp.valueOf(MOMENT);
        Map<String, Setter> setters = textSetters();
        setters.put("null", statement -> statement.setNull(1, Types.DATE));
        setters.put("null string", statement -> statement.setString(1, null));
        setters.put("null bytes", statement -> statement.setBytes(1, null));
        setters.put("null date", statement -> statement.setDate(1, null));
        setters.put("null object", statement -> statement.setObject(1, null));
        setters.put("null stream", statement -> statement.setBinaryStream(1, null));
        setters.put("half a surrogate pair", statement -> statement.setString(1, "a" + (char) 0xDC27 + "b"));
        setters.put("boolean", statement -> statement.setBoolean(1, true));
        setters.put("byte", statement -> statement.setByte(1, Byte.MIN_VALUE));
        setters.put("long", statement -> statement.setLong(1, Long.MIN_VALUE));
        setters.put("float", statement -> statement.setFloat(1, 1.1e20f));
        setters.put("double", statement -> statement.setDouble(1, Double.MIN_NORMAL));
        setters.put("not a number", statement -> statement.setDouble(1, Double.NaN));
        setters.put("decimal", statement -> statement.setBigDecimal(1, new BigDecimal("1E+20")));
        setters.put("bytes", statement -> statement.setBytes(1, BYTES));
        setters.put("no bytes", statement -> statement.setBytes(1, new byte[0]));
        setters.put("part of a stream", statement -> statement.setBinaryStream(1, new ByteArrayInputStream(BYTES), 3));
        setters.put("ascii stream", statement -> statement.setAsciiStream(1, new ByteArrayInputStream(BYTES), 3L));
        setters.put("part of a reader", statement -> statement.setCharacterStream(1, new StringReader(AWKWARD), 4));
        setters.put("blob", statement -> {
            Blob blob = statement.getConnection().createBlob();
            blob.setBytes(1, BYTES);
            statement.setBlob(1, blob);
        });
        setters.put("date", statement -> statement.setDate(1, Date.valueOf(MOMENT.toLocalDate()), tokyo));
        setters.put("time", statement -> statement.setTime(1, Time.valueOf(MOMENT.toLocalTime()), tokyo));
        setters.put("timestamp", statement -> statement.setTimestamp(1, timestamp));
        setters.put("timestamp in a zone", statement -> statement.setTimestamp(1, timestamp, tokyo));
        OffsetDateTime offset = MOMENT.atOffset(ZoneOffset.ofHours(5));
        List<Object> objects = List.of(
                true,
                (short) 3,
                4,
                5L,
                1.5f,
                2.5,
                new BigDecimal("-1.50"),
                BigInteger.TWO.pow(64),
                "12",
                "x' y",
                BYTES,
                timestamp,
                MOMENT,
                MOMENT.toLocalDate(),
                MOMENT.toLocalTime(),
                offset,
                offset.toInstant(),
                offset.toOffsetTime(),
                offset.toZonedDateTime(),
                Duration.ofHours(-30),
                new UUID(1, 2),
                'c');
        for (Object object : objects) {
            String name = object.getClass().getSimpleName() + " " + objects.indexOf(object);
            setters.put(name, statement -> statement.setObject(1, object));
            for (JDBCType type : List.of(JDBCType.VARCHAR, JDBCType.BIGINT, JDBCType.DECIMAL, JDBCType.TIMESTAMP)) {
                setters.put(name + " as " + type, statement -> statement.setObject(1, object, type));
            }
        }
        return setters;
    }
}
