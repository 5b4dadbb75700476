package io.shardrouter.testing;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.Folders;
import io.shardrouter.sql.Quote;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.yaml.snakeyaml.Yaml;

/**
 * Settings for a database of a test's own on the {@link TestServers}: four shards over the replica sets {@code one} and
 * {@code two}, and a proxy on any free port for {@link #USER}. An empty database of the same name is on the oracle.
 */
public final class TestDatabase implements AutoCloseable {
    /** For tests that drop tables with rows again and again, and need no way back. */
    public static final String KEEP_NOTHING = "reshard: {keep-retired: 0s}\n";

    public static final String USER = "app";
    public static final String PASSWORD = "app-secret";

    private static final String DEFAULTS = """
            database: %s
            username: root
            initial-shards: 4
            replica-sets:
              one: {servers: [{address: "%s"}]}
              two: {servers: [{address: "%s"}]}
            proxy:
              listen: "127.0.0.1:0"
              http: "127.0.0.1:0"
              users: [{name: %s, password: %s}]
            """;

    private final Path configFile;
    private final Settings settings;
    private final List<Connection> oracleConnections = new CopyOnWriteArrayList<>();

    private TestDatabase(Path configFile) {
        this.configFile = configFile;
        this.settings = SettingsLoader.load(configFile);
    }

    public static TestDatabase create() {
        return create("");
    }

    /**
     * Creates the database on the oracle only; the router makes the rest when it first starts.
     *
     * @param extraYaml keys as they stand under {@code shard-router:}, such as {@code tables: {orders: {shard-key: id}}}.
     *     Each replaces its default, except that the keys of {@code proxy} do so one by one.
     */
    public static TestDatabase create(String extraYaml) {
        String name = "t" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
        Map<String, Object> settings =
                keys(new Yaml().load(DEFAULTS.formatted(name, TestServers.one(), TestServers.two(), USER, PASSWORD)));
        Map<String, Object> extra = keys(new Yaml().load(extraYaml));
        Map<String, Object> proxy = keys(settings.get("proxy"));
        proxy.putAll(keys(extra.get("proxy")));
        settings.putAll(extra);
        settings.put("proxy", proxy);
        try {
            Path file = Files.createTempFile(name, ".yml");
            file.toFile().deleteOnExit();
            Files.writeString(file, new Yaml().dump(Map.of("shard-router", settings)));
            TestDatabase database = new TestDatabase(file);
            try (Connection oracle = TestServers.connect(TestServers.oracle());
                    Statement statement = oracle.createStatement()) {
                statement.execute("CREATE DATABASE " + Quote.name(database.name()));
            }
            return database;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot create a database on the oracle.", e);
        }
    }

    public String name() {
        return settings.database();
    }

    public Settings settings() {
        return settings;
    }

    public Path configFile() {
        return configFile;
    }

    /** A new connection to this database on the oracle. It is closed with the database at the latest. */
    public Connection oracle() throws SQLException {
        Connection connection = TestServers.connect(TestServers.oracle(), name());
        oracleConnections.add(connection);
        return connection;
    }

    /** Drops every schema of it from the shared servers. Close its routers first, or their locks are in the way. */
    @Override
    public void close() {
        try {
            for (Connection connection : oracleConnections) {
                connection.close();
            }
            for (Server server : TestServers.all()) {
                dropSchemas(server);
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot drop " + name() + ". Is a transaction still open?", e);
        } finally {
            Folders.delete(configFile);
        }
    }

    private void dropSchemas(Server server) throws SQLException {
        try (Connection connection = TestServers.connect(server);
                Statement statement = connection.createStatement()) {
            statement.execute("SET lock_wait_timeout = 30, foreign_key_checks = 0");
            List<String> statements = new ArrayList<>();
            try (ResultSet rows =
                    statement.executeQuery("SELECT schema_name, options FROM information_schema.schemata_extensions")) {
                while (rows.next()) {
                    String schema = rows.getString(1);
                    if (schema.equals(name()) || schema.startsWith(name() + "__")) {
                        if (String.valueOf(rows.getString(2)).contains("READ ONLY=1")) {
                            statements.add("ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = 0");
                        }
                        statements.add("DROP SCHEMA IF EXISTS " + Quote.name(schema));
                    }
                }
            }
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    private static Map<String, Object> keys(Object mapping) {
        Map<String, Object> keys = new LinkedHashMap<>();
        if (mapping != null) {
            ((Map<?, ?>) mapping).forEach((key, value) -> keys.put(key.toString(), value));
        }
        return keys;
    }
}
