package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.SettingsLoader;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One database behind the library and its twin on one plain MySQL, for a test class to treat alike. */
final class Twins implements BeforeAllCallback, AfterAllCallback {
    private final String settings;
    private final String[] setUp;
    private TestDatabase database;
    private ShardRouterDataSource router;

    interface Use {
        Object apply(Connection connection) throws Exception;
    }

    interface Attempt {
        Object get() throws Exception;
    }

    /** What frameworks tell errors apart by. */
    record Failed(Class<?> type, String sqlState, int code) {}

    Twins(String settings, String... setUp) {
        this.settings = settings;
        this.setUp = setUp;
    }

    @Override
    public void beforeAll(ExtensionContext context) throws SQLException {
        database = TestDatabase.create(settings);
        router = ShardRouterDataSource.open(database.settings());
        onBoth(setUp);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (router != null) {
            router.close();
        }
        database.close();
    }

    TestDatabase database() {
        return database;
    }

    ShardRouterDataSource router() {
        return router;
    }

    Connection routed() throws SQLException {
        return router.getConnection();
    }

    /** With the Connector/J options that the router has. */
    Connection plain() throws SQLException {
        return plain(database.settings().pool().driver());
    }

    Connection plain(Map<String, String> options) throws SQLException {
        StringBuilder url = new StringBuilder("jdbc:mysql://%s/%s?sslMode=DISABLED&allowPublicKeyRetrieval=true"
                .formatted(TestServers.oracle().address(), database.name()));
        options.forEach(
                (name, value) -> url.append('&').append(name).append('=').append(value));
        return DriverManager.getConnection(url.toString(), "root", "");
    }

    /** Another router on the same database, which the caller closes. */
    ShardRouterDataSource open(String pool) throws SQLException, IOException {
        String yaml = Files.readString(database.configFile());
        return ShardRouterDataSource.open(SettingsLoader.parse(yaml + "  pool: " + pool + "\n"));
    }

    void onBoth(String... statements) throws SQLException {
        try (Connection routed = routed();
                Connection plain = plain()) {
            run(routed, statements);
            run(plain, statements);
        }
    }

    /** Expects the same value on both sides and returns it. An exception fails the test: see {@link #attempt}. */
    Object assertSame(Use use) throws Exception {
        try (Connection routed = routed();
                Connection plain = plain()) {
            return assertSame(routed, plain, use);
        }
    }

    static Object assertSame(Connection routed, Connection plain, Use use) throws Exception {
        Object expected = use.apply(plain);
        Object actual = use.apply(routed);
        if (actual instanceof Map<?, ?> got && expected instanceof Map<?, ?> want) {
            assertThat(want.keySet().stream()
                            .filter(key -> !Objects.equals(want.get(key), got.get(key)))
                            .map(key -> "%s is %s, not %s".formatted(key, got.get(key), want.get(key))))
                    .isEmpty();
        }
        assertThat(actual).isEqualTo(expected);
        return expected;
    }

    /** The value in a form that can be compared, or how getting it failed. */
    static Object attempt(Attempt attempt) throws Exception {
        try {
            return comparable(attempt.get());
        } catch (InvocationTargetException e) {
            return attempt(() -> {
                throw (Exception) e.getCause();
            });
        } catch (SQLException e) {
            return new Failed(e.getClass(), e.getSQLState(), e.getErrorCode());
        } catch (NumberFormatException e) {
            // Connector/J lets some escape, where the library names the parameter's fault.
            return new Failed(SQLException.class, "S1009", 0);
        }
    }

    static int run(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
            return statement.getUpdateCount();
        }
    }

    static List<List<String>> rows(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return table(statement.executeQuery(sql));
        }
    }

    static String value(Connection connection, String sql) throws SQLException {
        return rows(connection, sql).get(0).get(0);
    }

    static List<List<String>> table(ResultSet result) throws SQLException {
        try (result) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    private static Object comparable(Object value) throws SQLException, IOException {
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof int[] counts) {
            return Arrays.toString(counts);
        } else if (value instanceof InputStream stream) {
            return comparable(stream.readAllBytes());
        } else if (value instanceof Blob blob) {
            return comparable(blob.getBinaryStream());
        } else if (value instanceof Clob clob) {
            return comparable(clob.getCharacterStream());
        } else if (value instanceof SQLXML xml) {
            return xml.getString();
        } else if (value instanceof Reader reader) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            return text.toString();
        }
        return value instanceof ResultSet result ? table(result) : value == null ? "(null)" : value;
    }
}
