package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.testing.TestServers;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Values of every type and size, through two drivers and both protocols. */
class DriversTest {
    private static final String KINDS = """
            CREATE TABLE kinds (id BIGINT UNSIGNED PRIMARY KEY, tiny TINYINT, medium MEDIUMINT UNSIGNED,
              padded INT(5) ZEROFILL, exact DECIMAL(30, 10), single FLOAT, wide DOUBLE, day DATE, moment DATETIME(6),
              stamp TIMESTAMP(3) NULL, span TIME(6), year YEAR, name VARCHAR(30), bytes BLOB, doc JSON, bits BIT(9),
              size ENUM('s', 'm'))""";
    private static final String MARKERS = "(" + "?, ".repeat(16) + "?)";

    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("tables: {kinds: {shard-key: id}, files: {shard-key: id}, events: {shard-key: id}}");
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            Jdbc.run(plain, KINDS);
            Jdbc.run(
                    routed,
                    KINDS,
                    "CREATE TABLE files (id INT PRIMARY KEY, body LONGBLOB)",
                    "CREATE TABLE events (id INT AUTO_INCREMENT PRIMARY KEY, note VARCHAR(200))");
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @ParameterizedTest
    @CsvSource({
        "mysql, useServerPrepStmts=false",
        "mysql, useServerPrepStmts=true",
        "mysql, useCursorFetch=true&defaultFetchSize=2",
        "mysql, useServerPrepStmts=true&characterEncoding=ISO-8859-1",
        "mariadb, useServerPrepStmts=false",
        "mariadb, useServerPrepStmts=true"
    })
    void everyTypeIsStoredAndReadAsByMysql(String driver, String options) throws SQLException {
        String oracle = "jdbc:%s://%s/%s?user=root&%s"
                .formatted(driver, TestServers.oracle(), proxy.database().name(), options);
        try (Connection routed = driver.equals("mysql") ? proxy.connect(options) : proxy.connectMariaDb(options);
                Connection plain = DriverManager.getConnection(oracle)) {
            assertThat(storeAndRead(routed)).hasSize(3 + 7).isEqualTo(storeAndRead(plain));
        }
    }

    /** The lengths make a command, and then a row, fill one packet exactly or spill into the next. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void valuesOverSixteenMegabytesPassBothWays(boolean prepared) throws SQLException {
        byte[] body = new byte[PacketWriter.MAX_LENGTH + 1000];
        Arrays.fill(body, (byte) 'x');
        body[body.length / 2] = 'y';
        try (Connection connection = proxy.connectMariaDb("useServerPrepStmts=" + prepared)) {
            update(connection, "REPLACE INTO files VALUES (?, ?)", 1, body);
            assertThat(Arrays.equals(bytes(connection, "SELECT body FROM files WHERE id = 1"), body))
                    .isTrue();
            assertThat(Arrays.equals(bytes(connection, "SELECT body FROM files WHERE id + 0 = 1"), body))
                    .isTrue();
            int filling = PacketWriter.MAX_LENGTH - (prepared ? 6 : 4);
            assertThat(bytes(connection, "SELECT LEFT(body, " + filling + ") FROM files WHERE id = 1").length)
                    .isEqualTo(filling);
        }
    }

    @Test
    void aStreamIsSentAheadInParts() throws SQLException {
        byte[] body = new byte[300_000];
        new Random(1).nextBytes(body);
        try (Connection connection = proxy.connect("useServerPrepStmts=true&blobSendChunkSize=20000");
                PreparedStatement insert = connection.prepareStatement("REPLACE INTO files VALUES (?, ?)")) {
            for (int id = 2; id <= 5; id++) {
                insert.setInt(1, id);
                insert.setBinaryStream(2, new ByteArrayInputStream(body));
                insert.execute();
                assertThat(bytes(connection, "SELECT body FROM files WHERE id = " + id))
                        .isEqualTo(body);
            }
        }
    }

    @Test
    void aLongCursorLeavesItsConnectionFreeBetweenFetches() throws SQLException {
        try (Connection connection = proxy.connect("useCursorFetch=true&defaultFetchSize=300")) {
            Jdbc.run(
                    connection, "DELETE FROM events", "INSERT INTO events" + Jdbc.values(2000, "(#, REPEAT('#', 40))"));
            try (PreparedStatement select = connection.prepareStatement("SELECT id, note FROM events ORDER BY id");
                    ResultSet rows = select.executeQuery()) {
                for (int id = 1; id <= 2000; id++) {
                    assertThat(rows.next()).isTrue();
                    assertThat(rows.getString(2)).isEqualTo(Integer.toString(id).repeat(40));
                    if (id % 500 == 0) {
                        Jdbc.run(connection, "DELETE FROM events WHERE id = " + (id + 1));
                    }
                }
                assertThat(rows.next()).isFalse();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "useServerPrepStmts=true",
                "rewriteBatchedStatements=true",
                "useServerPrepStmts=true&rewriteBatchedStatements=true"
            })
    void aBatchGetsItsGeneratedKeys(String options) throws SQLException {
        try (Connection connection = proxy.connect(options);
                PreparedStatement insert = connection.prepareStatement(
                        "INSERT INTO events (note) VALUES (?)", Statement.RETURN_GENERATED_KEYS)) {
            for (int i = 0; i < 10; i++) {
                insert.setString(1, "note " + i);
                insert.addBatch();
            }
            insert.executeBatch();
            ResultSet keys = insert.getGeneratedKeys();
            for (int i = 0; i < 10; i++) {
                assertThat(keys.next()).isTrue();
                assertThat(Jdbc.value(connection, "SELECT note FROM events WHERE id = " + keys.getLong(1)))
                        .isEqualTo("note " + i);
            }
        }
    }

    /** Rows go in alone, which forwards them, and together, which splits them; and they come out both ways too. */
    private static List<String> storeAndRead(Connection connection) throws SQLException {
        Jdbc.run(connection, "DELETE FROM kinds");
        BigInteger largest = BigInteger.TWO.pow(64).subtract(BigInteger.ONE);
        update(connection, "INSERT INTO kinds VALUES " + MARKERS, row(1).toArray());
        update(connection, "INSERT INTO kinds VALUES " + MARKERS, row(largest).toArray());
        update(connection, "INSERT INTO kinds (id, span, day) VALUES (?, '-838:59:59', '1000-01-01')", 2);
        Object[] four =
                List.of(3, 4, 5, 6).stream().flatMap(id -> row(id).stream()).toArray();
        update(connection, "INSERT INTO kinds VALUES " + (MARKERS + ", ").repeat(3) + MARKERS, four);
        List<String> read = new ArrayList<>();
        for (Object id : List.of(1, 2, largest)) {
            read.addAll(rows(connection, "SELECT * FROM kinds WHERE id = ?", id));
        }
        read.addAll(rows(connection, "SELECT * FROM kinds WHERE id > ? ORDER BY id", 0));
        return read;
    }

    private static List<Object> row(Object id) {
        LocalDateTime moment = LocalDateTime.of(2024, 2, 29, 13, 59, 58, 123_456_000);
        return List.of(
                id,
                -128,
                16_777_215,
                42,
                new BigDecimal("-12345678901234567890.0000000001"),
                1.2345678f,
                -2.2250738585072014E-308,
                LocalDate.of(9999, 12, 31),
                moment,
                moment,
                LocalTime.of(0, 0, 0, 5000),
                2155,
                "Zoë's \\ \"?\"",
                new byte[] {0, '\'', '\\', -1, -61},
                "{\"a\": [1, 2.5, \"é\"]}",
                257,
                "m");
    }

    private static void update(Connection connection, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = bind(connection, sql, values)) {
            statement.executeUpdate();
        }
    }

    private static List<String> rows(Connection connection, String sql, Object value) throws SQLException {
        try (PreparedStatement statement = bind(connection, sql, value);
                ResultSet rows = statement.executeQuery()) {
            List<String> all = new ArrayList<>();
            while (rows.next()) {
                Object[] row = new Object[rows.getMetaData().getColumnCount()];
                for (int i = 0; i < row.length; i++) {
                    String type = rows.getMetaData().getColumnTypeName(i + 1);
                    row[i] = new Object[] {type, type.equals("BLOB") ? rows.getBytes(i + 1) : rows.getString(i + 1)};
                }
                all.add(Arrays.deepToString(row));
            }
            return all;
        }
    }

    private static byte[] bytes(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = bind(connection, sql);
                ResultSet rows = statement.executeQuery()) {
            assertThat(rows.next()).isTrue();
            return rows.getBytes(1);
        }
    }

    private static PreparedStatement bind(Connection connection, String sql, Object... values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }
}
