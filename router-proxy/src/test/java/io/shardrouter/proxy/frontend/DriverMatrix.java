package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.proxy.frontend.Tools.Target;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each driver reads every type and writes it back, through the proxy and on one MySQL. It needs other languages, so only
 * {@code src/test/drivers/run} runs it.
 */
class DriverMatrix {
    /** Forwarded, merged and gathered. Each is run with the value 2. */
    private static final List<String> QUERIES = List.of(
            "SELECT * FROM every_type WHERE id = ?",
            "SELECT * FROM every_type WHERE id > ? - 2 ORDER BY id",
            "SELECT a.* FROM every_type a JOIN every_type b ON a.id <= b.id WHERE b.id = ? + 1 ORDER BY a.id");

    private static final Path DRIVERS = Path.of("target", "drivers");
    private static TestProxy proxy;

    /** Gives all that it has read. */
    private interface Client {
        String run(Target target) throws Exception;
    }

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("tables: {every_type: {shard-key: id}, numbered: {shard-key: id}}");
        onBoth(EveryType.TABLE, EveryType.ROWS, "CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY, note TEXT)");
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
        "mysql, rewriteBatchedStatements=true",
        "mysql, useServerPrepStmts=true&rewriteBatchedStatements=true",
        "mariadb, useServerPrepStmts=false",
        "mariadb, useServerPrepStmts=true"
    })
    void jdbc(String driver, String options) throws Exception {
        assertSame(target -> {
            String url = "jdbc:%s://127.0.0.1:%d/%s?yearIsDateType=false&%s"
                    .formatted(driver, target.port(), target.database(), options);
            try (Connection connection = DriverManager.getConnection(url, target.user(), target.password())) {
                return readAndCopy(connection);
            }
        });
    }

    @Test
    void mysqlClient() throws Exception {

        assertSame(target -> {
            String rows = Tools.mysql(
                    "mysqldump",
                    target,
                    "",
                    "--set-gtid-purged=OFF",
                    "--compact",
                    "--no-create-info",
                    "--skip-triggers",
                    "--skip-tz-utc",
                    "--ignore-table=" + target.database() + ".numbered");
            String script =
                    String.join(";\n", QUERIES).replace("?", "2") + ";\n" + "UPDATE every_type SET id = id + 10;\n"
                            + rows + "UPDATE every_type SET id = id + 20 WHERE id < 10;\n" + rows;
            return Tools.mysql("mysql", target, script, "--binary-mode", "--binary-as-hex");
        });
    }

    @Test
    void pyMysql() throws Exception {
        assertSame(program("python3", DRIVERS.resolve("client.py").toString()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "binary"})
    void nodeMysql2(String protocol) throws Exception {
        assertSame(program("node", DRIVERS.resolve("client.js").toString(), protocol));
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "binary"})
    void goSqlDriver(String protocol) throws Exception {
        assertSame(program(DRIVERS.resolve("client-go").toString(), protocol));
    }

    private static Client program(String... command) {
        return target -> Tools.run(List.of(command), target, String.join("\n", QUERIES));
    }

    /** A client leaves two copies of each row, with ids that are 10 and 20 higher. */
    private static void assertSame(Client client) throws Exception {
        onBoth("DELETE FROM every_type WHERE id > 3");
        String expected = shortened(client.run(Target.oracle(proxy)));
        assertThat(shortened(client.run(Target.proxy(proxy)))).isNotBlank().isEqualTo(expected);
        assertThat(stored(Target.proxy(proxy))).hasLineCount(9).isEqualTo(stored(Target.oracle(proxy)));
    }

    private static String stored(Target target) throws Exception {
        return shortened(Tools.mysql(
                "mysql", target, "SELECT * FROM every_type ORDER BY id", "--binary-as-hex", "--skip-column-names"));
    }

    /** Keeps a failure readable. */
    private static String shortened(String output) {
        return output.replace("long ".repeat(14_000), "(the long text)");
    }

    private static String readAndCopy(Connection connection) throws SQLException {
        List<Object[]> rows = List.of();
        StringBuilder read = new StringBuilder();
        for (String query : QUERIES) {
            rows = read(connection, query, read);
        }
        try (PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO every_type VALUES (?" + ", ?".repeat(rows.get(0).length - 1) + ")")) {
            for (Object[] row : rows) {
                bind(insert, row, 10).execute();
                bind(insert, row, 20).addBatch();
            }
            return read + Arrays.toString(insert.executeBatch());
        }
    }

    private static List<Object[]> read(Connection connection, String query, StringBuilder transcript)
            throws SQLException {
        List<Object[]> rows = new ArrayList<>();
        try (PreparedStatement select = connection.prepareStatement(query)) {
            select.setInt(1, 2);
            ResultSet result = select.executeQuery();
            while (result.next()) {
                Object[] row = new Object[result.getMetaData().getColumnCount()];
                for (int i = 0; i < row.length; i++) {
                    String type = result.getMetaData().getColumnTypeName(i + 1);
                    row[i] = switch (result.getMetaData().getColumnName(i + 1)) {
                        // As objects, some driver cannot write these back to MySQL itself.
                        case "span", "year", "doc" -> result.getString(i + 1);
                        case "bytes" -> result.getBytes(i + 1);
                        default -> result.getObject(i + 1);
                    };
                    transcript
                            .append(type)
                            .append(Arrays.deepToString(new Object[] {row[i]}))
                            .append('\n');
                }
                rows.add(row);
            }
        }
        return rows;
    }

    private static PreparedStatement bind(PreparedStatement insert, Object[] row, int offset) throws SQLException {
        insert.setInt(1, (Integer) row[0] + offset);
        for (int i = 1; i < row.length; i++) {
            insert.setObject(i + 1, row[i]);
        }
        return insert;
    }

    private static void onBoth(String... statements) throws SQLException {
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            Jdbc.run(routed, statements);
            Jdbc.run(plain, statements);
        }
    }
}
