package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Databases;
import io.shardrouter.config.Server;
import java.sql.Connection;
import java.sql.SQLException;

/** A database behind a port on loopback. */
record Endpoint(int port, String database) {
    Connection connect(String... driverOptions) throws SQLException {
        return Databases.connect(new Server("127.0.0.1", port, null), database, driverOptions);
    }
}
