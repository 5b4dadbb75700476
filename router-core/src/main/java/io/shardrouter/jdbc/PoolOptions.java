package io.shardrouter.jdbc;

import com.zaxxer.hikari.HikariConfig;
import io.shardrouter.backend.DriverSettings;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;

/** Passes {@code pool.hikari} and {@code pool.driver} on, except the options that would break what links promise. */
final class PoolOptions {
    private static final Pattern HYPHEN = Pattern.compile("-(\\p{Alpha})");
    private static final long SHORTEST_HIKARI_TIMEOUT = 250;
    private static final String SET_IT = "Set it on the connection that you get from the data source.";
    private static final String ROUTER_CONNECTS = "Use replica-sets, database, username and password.";

    private static final List<Fixed> FIXED_IN_HIKARI = List.of(
            new Fixed("maximumPoolSize", "Use pool.max-size."),
            new Fixed(
                    "connectionTimeout initializationFailTimeout", "Use pool.borrow-timeout or pool.connect-timeout."),
            new Fixed("autoCommit readOnly transactionIsolation catalog schema connectionInitSql", SET_IT),
            new Fixed("jdbcUrl username password driverClassName dataSourceClassName dataSourceJNDI", ROUTER_CONNECTS),
            new Fixed("dataSource dataSourceProperties", "Use pool.driver."),
            new Fixed("allowPoolSuspension", "The router holds work back itself when it must."));

    private static final List<Fixed> FIXED_IN_DRIVER = List.of(
            new Fixed("user password host port dbname createDatabaseIfNotExist", ROUTER_CONNECTS),
            new Fixed("connectTimeout", "Use pool.connect-timeout."),
            new Fixed("sslMode useSSL requireSSL verifyServerCertificate", "Use tls.mode."),
            new Fixed("sessionVariables forceConnectionTimeZoneToSession", SET_IT),
            new Fixed(
                    "characterSetResults connectionCollation", "Text is always utf8mb4. Use SET collation_connection."),
            new Fixed(
                    "autoReconnect autoReconnectForPools reconnectAtTxEnd",
                    "The router reconnects when no transaction is lost by it."),
            new Fixed("useCursorFetch", "Stream results with setFetchSize(Integer.MIN_VALUE)."),
            new Fixed(
                    "allowLoadLocalInfile allowLoadLocalInfileInPath allowUrlInLocalInfile",
                    "The library does not send files. Use batches of INSERT."),
            new Fixed(
                    "queryInterceptors connectionLifecycleInterceptors",
                    "They would see the shards' statements. Wrap the data source instead."),
            new Fixed(
                    "trackSessionState emulateLocators databaseTerm nullDatabaseMeansCurrent nullCatalogMeansCurrent"
                            + " useConfigs propertiesTransform",
                    "The router depends on its value."));

    /** Options, separated by spaces, and what to do instead of setting them. */
    private record Fixed(String names, String remedy) {}

    private final Settings settings;
    private final Properties hikari;
    private final Properties driver;

    PoolOptions(Settings settings) throws SQLException {
        this.settings = settings;
        this.hikari = allowed("pool.hikari", settings.pool().hikari(), FIXED_IN_HIKARI);
        this.driver = allowed("pool.driver", settings.pool().driver(), FIXED_IN_DRIVER);
        if (!driver.getProperty("characterEncoding", "UTF-8").matches("(?i)utf-?8")) {
            throw new SQLException("pool.driver.characterEncoding must be UTF-8, or left out.", "HY000");
        }
        try {
            new HikariConfig(hikari).setMinimumIdle(0);
        } catch (RuntimeException e) {
            throw new SQLException("pool.hikari is not valid: " + e.getMessage(), "HY000", e);
        }
    }

    Settings.Pool limits() {
        return settings.pool();
    }

    /** Whether a Connector/J switch that is off by default was turned on. */
    boolean isOn(String driverOption) {
        return driver.getProperty(driverOption, "").matches("(?i)true|yes");
    }

    /** How long a connection that has logged in waits for an answer; 0 is no limit. */
    int socketTimeoutMillis() {
        return Integer.parseInt(driver.getProperty("socketTimeout", "0"));
    }

    Properties driver(Server server, boolean foundRows) {
        Properties properties = DriverSettings.properties(settings, server);
        properties.putAll(driver);
        properties.setProperty("dbname", settings.database());
        properties.setProperty("useAffectedRows", Boolean.toString(!foundRows));
        properties.setProperty("trackSessionState", "true");
        properties.setProperty("nullDatabaseMeansCurrent", "true");
        // The router splits statements itself, so that each is routed and checked.
        properties.setProperty("allowMultiQueries", "false");
        // Bounds the login, which connectTimeout does not.
        properties.setProperty(
                "socketTimeout", Long.toString(limits().connectTimeout().toMillis()));
        return properties;
    }

    HikariConfig hikari(Server server, boolean foundRows) {
        long timeout =
                Math.max(SHORTEST_HIKARI_TIMEOUT, limits().connectTimeout().toMillis());
        Properties properties = new Properties();
        properties.setProperty("minimumIdle", "0");
        properties.setProperty("validationTimeout", Long.toString(timeout));
        properties.putAll(hikari);
        HikariConfig config = new HikariConfig(properties);
        String counting = foundRows ? "" : "-affected-rows";
        config.setPoolName("%s-%s-%d%s"
                .formatted(hikari.getProperty("poolName", "shard-router"), server.host(), server.port(), counting)
                .replace(':', '.'));
        config.setMaximumPoolSize(limits().maxSize());
        config.setConnectionTimeout(timeout);
        config.setInitializationFailTimeout(-1);
        return config;
    }

    private static Properties allowed(String section, Map<String, String> options, List<Fixed> fixed)
            throws SQLException {
        Properties properties = new Properties();
        for (Map.Entry<String, String> option : options.entrySet()) {
            String name = HYPHEN.matcher(option.getKey())
                    .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
            String head = name.replaceFirst("\\..*", "");
            for (Fixed group : fixed) {
                if (Arrays.stream(group.names().split(" ")).anyMatch(head::equalsIgnoreCase)) {
                    String message = "%s.%s cannot be set. %s".formatted(section, option.getKey(), group.remedy());
                    throw new SQLException(message, "HY000");
                }
            }
            properties.setProperty(name, option.getValue());
        }
        return properties;
    }
}
