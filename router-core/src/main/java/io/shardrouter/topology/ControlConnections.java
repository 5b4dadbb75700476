package io.shardrouter.topology;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.MysqlDialer;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;

/** JDBC connections for the router's own work, apart from the clients' pools so that those cannot starve it. */
final class ControlConnections implements AutoCloseable {
    private static final int POOL_SIZE = 8;
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);
    /** Long work, such as DDL, takes a dedicated connection. */
    private static final Duration POOLED_READ_TIMEOUT = Duration.ofSeconds(60);

    private static final Duration SHORTEST_LOGIN_WAIT = Duration.ofSeconds(1);

    private final Settings settings;
    private final Map<Server, HikariDataSource> pools = new ConcurrentHashMap<>();
    /** Dedicated connections that a client's statement has opened, and may be waiting on. */
    private final Map<Connection, Server> ofStatements = new ConcurrentHashMap<>();

    private volatile boolean closed;

    ControlConnections(Settings settings) {
        this.settings = settings;
    }

    Connection pooled(Server server) throws SQLException {
        if (closed) {
            throw Errors.unreachable(server, "the router is closed", null);
        }
        try {
            HikariDataSource pool = pools.computeIfAbsent(server, this::newPool);
            Connection connection = pool.getConnection();
            if (pool.isClosed()) {
                // A pool that is closing can lend a wrapper with no connection in it.
                throw new SQLException("it has stopped answering");
            }
            return connection;
        } catch (SQLException | UncheckedIOException e) {
            throw Errors.unreachable(server, MysqlDialer.reason(e), e);
        }
    }

    Connection dedicated(Server server) throws SQLException {
        try {
            Connection connection = DriverSettings.connect(server, properties(server));
            connection.setNetworkTimeout(Runnable::run, 0);
            if (Patience.isInStatement()) {
                for (Connection earlier : List.copyOf(ofStatements.keySet())) {
                    if (earlier.isClosed()) {
                        ofStatements.remove(earlier);
                    }
                }
                ofStatements.put(connection, server);
            }
            return connection;
        } catch (SQLException | UncheckedIOException e) {
            throw Errors.unreachable(server, MysqlDialer.reason(e), e);
        }
    }

    /** Drops the connections to a server that went away, so that no statement waits on a dead one, or meets it later. */
    void forget(Server server) {
        ofStatements.forEach((connection, to) -> {
            if (to.equals(server) && ofStatements.remove(connection) != null) {
                hangUp(connection);
            }
        });
        HikariDataSource pool = pools.remove(server);
        if (pool != null) {
            pool.close();
        }
    }

    private Properties properties(Server server) {
        Properties properties = DriverSettings.properties(settings, server);
        // The driver would otherwise ask before each update whether the session is read-only.
        properties.setProperty("readOnlyPropagatesToServer", "false");
        return properties;
    }

    private static void hangUp(Connection connection) {
        try {
            connection.abort(ForkJoinPool.commonPool());
        } catch (SQLException ignored) {
            // It is broken already.
        }
    }

    private HikariDataSource newPool(Server server) {
        Properties properties = properties(server);
        properties.setProperty("socketTimeout", Long.toString(POOLED_READ_TIMEOUT.toMillis()));
        HikariConfig config = new HikariConfig();
        config.setPoolName("shard-router-control-" + server);
        config.setDataSource(new MysqlDialer(() -> DriverSettings.connect(server, properties)));
        config.setMaximumPoolSize(POOL_SIZE);
        config.setMinimumIdle(0);
        config.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        config.setConnectionTimeout(Math.max(
                SHORTEST_LOGIN_WAIT.toMillis(), settings.pool().borrowTimeout().toMillis()));
        config.setInitializationFailTimeout(-1);
        return new HikariDataSource(config);
    }

    @Override
    public void close() {
        closed = true;
        pools.keySet().forEach(this::forget);
    }
}
