package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Servers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** A database behind a port on loopback. MySQL, a relay and the proxy all take the same login. */
record Endpoint(int port, String database) {
    Connection connect(String... driverOptions) throws SQLException {
        String url =
                "jdbc:mysql://127.0.0.1:%d/%s?sslMode=DISABLED&allowPublicKeyRetrieval=true&socketTimeout=300000&%s";
        return DriverManager.getConnection(
                url.formatted(port, database, String.join("&", driverOptions)), Servers.USER, Servers.PASSWORD);
    }
}
