package io.shardrouter.operate.measure;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.SchemaSizes;
import io.shardrouter.mysql.Errors;
import io.shardrouter.topology.Topology;
import io.shardrouter.topology.Topology.ServerStatus;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one server answered.
 *
 * @param counters null if it did not answer
 * @param sizes by schema; only one server of each replica set is asked for them
 */
record ServerReading(
        ServerStatus status,
        String host,
        @Nullable Map<String, Long> counters,
        @Nullable Map<String, List<SchemaSizes.Size>> sizes,
        @Nullable String problem) {

    private static final int AT_ONCE = 8;

    /** In the order of the servers. */
    static List<ServerReading> ofAll(Topology topology, List<ServerStatus> servers, PhysicalNames names)
            throws SQLException {
        List<Callable<ServerReading>> tasks = new ArrayList<>();
        Map<String, List<ServerStatus>> bySet =
                servers.stream().collect(Collectors.groupingBy(ServerStatus::replicaSet));
        for (ServerStatus server : servers) {
            boolean withSizes = CatalogView.bestInformed(
                            bySet.getOrDefault(server.replicaSet(), List.of()), server.replicaSet())
                    .filter(server.server()::equals)
                    .isPresent();
            tasks.add(() -> of(topology, server, names, withSizes));
        }
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, Background.threads("measure"));
        try {
            List<ServerReading> readings = new ArrayList<>();
            for (Future<ServerReading> reading : threads.invokeAll(tasks)) {
                readings.add(reading.get());
            }
            return readings;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } catch (ExecutionException e) {
            throw new IllegalStateException("Measuring a server failed.", e);
        } finally {
            threads.shutdownNow();
        }
    }

    private static ServerReading of(Topology topology, ServerStatus status, PhysicalNames names, boolean withSizes) {
        String host = machine(status.server().host());
        if (status.role().equals("down")) {
            return new ServerReading(status, host, null, null, null);
        }
        try (Connection server = topology.control(status.server())) {
            return new ServerReading(
                    status,
                    host,
                    Counters.read(server, names),
                    withSizes ? SchemaSizes.tables(server, names) : null,
                    null);
        } catch (SQLException e) {
            return new ServerReading(
                    status, host, null, null, "Cannot measure " + status.server() + ": " + e.getMessage());
        }
    }

    /** The same for every name of one address. */
    private static String machine(String host) {
        try {
            InetAddress address = InetAddress.getAllByName(host)[0];
            return address.isLoopbackAddress() ? "localhost" : address.getHostAddress();
        } catch (UnknownHostException e) {
            return host;
        }
    }
}
