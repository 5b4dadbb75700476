package io.shardrouter.benchmarks.system;

import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** What all clients together ask of a server, by its own counters. */
final class ServerLoad implements AutoCloseable {
    private final LocalServer server;
    private final Connection connection;

    ServerLoad(LocalServer server) throws SQLException {
        this.server = server;
        this.connection = server.connect();
    }

    long statements() throws SQLException {
        return status("Questions");
    }

    /** Without its own. */
    long connections() throws SQLException {
        return status("Threads_connected") - 1;
    }

    Duration cpuTime() {
        return ProcessHandle.of(server.processId().orElseThrow())
                .flatMap(process -> process.info().totalCpuDuration())
                .orElseThrow();
    }

    private long status(String name) throws SQLException {
        return Data.number(
                connection,
                "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = '" + name + "'");
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
