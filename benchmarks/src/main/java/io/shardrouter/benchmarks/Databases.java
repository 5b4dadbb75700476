package io.shardrouter.benchmarks;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.function.Predicate;

/** Plain JDBC to MySQL, a relay or the proxy, which all take the same login. */
public final class Databases {
    private Databases() {}

    /** Without TLS, as the router is on loopback. The schema may be empty. */
    public static String url(Server server, String schema) {
        return "jdbc:mysql://%s/%s?sslMode=DISABLED&allowPublicKeyRetrieval=true".formatted(server, schema);
    }

    /** Each option is Connector/J's, as {@code name=value}. */
    public static Connection connect(Server server, String schema, String... options) throws SQLException {
        String url = url(server, schema) + "&socketTimeout=300000&" + String.join("&", options);
        return DriverManager.getConnection(url, Servers.USER, Servers.PASSWORD);
    }

    public static void drop(Server server, Predicate<String> which) throws SQLException {
        try (Connection connection = connect(server, "")) {
            for (String schema : Sql.strings(connection, "SHOW DATABASES")) {
                if (which.test(schema)) {
                    // A shard that a split has replaced is read-only.
                    Sql.execute(connection, "ALTER DATABASE " + Quote.name(schema) + " READ ONLY = 0");
                    Sql.execute(connection, "DROP DATABASE " + Quote.name(schema));
                }
            }
        }
    }

    /** One entry of ShardingSphere's {@code dataSources}. */
    public static String peerDataSource(int shard, String url) {
        return """
                  ds%d:
                    dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                    driverClassName: com.mysql.cj.jdbc.Driver
                    jdbcUrl: "%s"
                    username: %s
                    password: "%s"
                """.formatted(shard, url, Servers.USER, Servers.PASSWORD);
    }
}
