package io.shardrouter.jdbc.internal;

import com.mysql.cj.conf.DefaultPropertySet;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.exceptions.CJException;
import com.zaxxer.hikari.HikariConfig;
import io.shardrouter.catalog.RouterConnections;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Passes {@code pool.hikari} and {@code pool.driver} on, except the options that would break what links promise. */
final class PoolOptions {
    private static final Pattern HYPHEN = Pattern.compile("-(\\p{Alpha})");
    private static final long SHORTEST_HIKARI_TIMEOUT = 250;
    /** The most that max_connections can be. */
    private static final int MOST_CONNECTIONS = 100_000;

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
            new Fixed(
                    "allowLoadLocalInfile allowUrlInLocalInfile",
                    "Name the folder of the files in allowLoadLocalInfileInPath."),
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
    private final SessionSettings plainSettings;
    private final StatementOptions.Defaults statementDefaults;
    private final boolean multiQueries;
    private final int socketTimeoutMillis;

    PoolOptions(Settings settings) throws SQLException {
        this.settings = settings;
        this.hikari = allowed("pool.hikari", settings.pool().hikari(), PoolOptions::camelCase, FIXED_IN_HIKARI);
        this.driver = allowed("pool.driver", settings.pool().driver(), DriverSettings::optionName, FIXED_IN_DRIVER);
        // The router reads these files itself, so no server may ask for them.
        driver.remove(PropertyKey.allowLoadLocalInfileInPath.getKeyName());
        if (!driver.getProperty("characterEncoding", "UTF-8").matches("(?i)utf-?8")) {
            throw new SQLException("pool.driver.characterEncoding must be UTF-8, or left out.", "HY000");
        }
        try {
            new HikariConfig(hikari).setMinimumIdle(0);
        } catch (RuntimeException e) {
            throw new SQLException("pool.hikari is not valid: " + e.getMessage(), "HY000", e);
        }
        PropertySet parsed = new DefaultPropertySet();
        try {
            parsed.initializeProperties(driver);
        } catch (CJException e) {
            throw new SQLException("pool.driver is not valid: " + e.getMessage(), "HY000", e);
        }
        this.plainSettings = SessionSettings.DEFAULT.withFoundRows(!flag(parsed, PropertyKey.useAffectedRows));
        this.statementDefaults = new StatementOptions.Defaults(
                number(parsed, PropertyKey.maxRows),
                number(parsed, PropertyKey.defaultFetchSize),
                flag(parsed, PropertyKey.enableEscapeProcessing),
                flag(parsed, PropertyKey.useCursorFetch));
        this.multiQueries = flag(parsed, PropertyKey.allowMultiQueries);
        this.socketTimeoutMillis = number(parsed, PropertyKey.socketTimeout);
    }

    /** Before the first connection. See {@link RouterConnections}. */
    void tag(String router) {
        String own = driver.getProperty("connectionAttributes", "none");
        driver.setProperty(
                "connectionAttributes",
                RouterConnections.ATTRIBUTE + ":" + router + (own.equals("none") || own.isEmpty() ? "" : "," + own));
    }

    Settings.Pool limits() {
        return settings.pool();
    }

    int minimumIdle() {
        return Integer.parseInt(hikari.getProperty("minimumIdle", "0"));
    }

    /** Those of a session that has set nothing. */
    SessionSettings plainSettings() {
        return plainSettings;
    }

    StatementOptions.Defaults statementDefaults() {
        return statementDefaults;
    }

    boolean multiQueries() {
        return multiQueries;
    }

    /** How long a connection that has logged in waits for an answer; 0 is no limit. */
    int socketTimeoutMillis() {
        return socketTimeoutMillis;
    }

    Properties driver(Server server, boolean foundRows) {
        Properties properties = DriverSettings.properties(settings, server);
        // A plain buffer, which spares a system call for each read.
        properties.setProperty("useReadAheadInput", "false");
        properties.setProperty("useUnbufferedInput", "false");
        properties.putAll(driver);
        // Connections get the option's own value once they have logged in.
        properties.setProperty("socketTimeout", properties.getProperty("connectTimeout"));
        // The library's own statements follow these. They would cut short or stream the driver's metadata queries.
        List.of("maxRows", "defaultFetchSize", "useCursorFetch").forEach(properties::remove);
        properties.setProperty("dbname", settings.database());
        properties.setProperty("useAffectedRows", Boolean.toString(!foundRows));
        properties.setProperty("trackSessionState", "true");
        properties.setProperty("nullDatabaseMeansCurrent", "true");
        // The router splits statements itself, so that each is routed and checked.
        properties.setProperty("allowMultiQueries", "false");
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
        config.setPoolName("%s-%s-%s%s"
                .formatted(hikari.getProperty("poolName", "shard-router"), server.host(), server.port(), counting)
                .replace(':', '.'));
        // The server's capacity bounds the borrowers, and HikariCP connects only for those.
        config.setMaximumPoolSize(Objects.requireNonNullElse(limits().maxSize(), MOST_CONNECTIONS) + ServerPool.SPARE);
        config.setConnectionTimeout(timeout);
        config.setInitializationFailTimeout(-1);
        return config;
    }

    private static boolean flag(PropertySet options, PropertyKey key) {
        return options.getBooleanProperty(key).getValue();
    }

    private static int number(PropertySet options, PropertyKey key) {
        return options.getIntegerProperty(key).getValue();
    }

    private static String camelCase(String name) {
        return HYPHEN.matcher(name).replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
    }

    private static Properties allowed(
            String section, Map<String, String> options, UnaryOperator<String> spelling, List<Fixed> fixed)
            throws SQLException {
        Properties properties = new Properties();
        for (Map.Entry<String, String> option : options.entrySet()) {
            String name = spelling.apply(option.getKey());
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
