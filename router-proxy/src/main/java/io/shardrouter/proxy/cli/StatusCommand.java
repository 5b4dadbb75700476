package io.shardrouter.proxy.cli;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.SchemaSizes;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Units;
import io.shardrouter.replica.Topology;
import io.shardrouter.replica.Topology.ServerStatus;
import io.shardrouter.shard.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "status", description = "Shows the shards with their sizes, and the servers with their roles.")
final class StatusCommand extends ReportCommand<StatusCommand.Report> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    record Report(
            String database,
            long mapVersion,
            long schemaVersion,
            List<ShardReport> shards,
            List<ServerReport> servers,
            List<String> problems) {}

    /** {@code bytes} is null while none of the shard's servers answers. */
    record ShardReport(
            String name,
            String range,
            String replicaSet,
            String schema,
            @Nullable Long bytes) {

        static ShardReport of(Shard shard, @Nullable Map<String, Long> sizes) {
            Long bytes = sizes == null ? null : sizes.getOrDefault(shard.schema(), 0L);
            return new ShardReport(shard.name(), shard.range().toString(), shard.replicaSet(), shard.schema(), bytes);
        }
    }

    /** {@code lagMillis} is an upper bound, and null if there is none to give. */
    record ServerReport(
            String replicaSet,
            String address,
            @Nullable String zone,
            String role,
            @Nullable Long lagMillis) {

        static ServerReport of(ServerStatus status) {
            Duration lag = status.role().equals("down") ? null : status.lag();
            return new ServerReport(
                    status.replicaSet(),
                    status.server().address(),
                    status.server().zone(),
                    status.role(),
                    lag == null ? null : lag.toMillis());
        }
    }

    @Override
    Report report() throws SQLException {
        Settings settings = config.load();
        try (Topology topology = new Topology(settings)) {
            CatalogView catalog = CatalogView.read(settings, topology);
            List<String> problems = new ArrayList<>();
            Map<String, Map<String, Long>> sizes = measure(topology, new PhysicalNames(settings.database()), problems);
            for (String set : topology.replicaSets()) {
                Optional.ofNullable(topology.set(set).problem()).ifPresent(problems::add);
            }
            if (catalog.unfinishedChange()) {
                problems.add("A schema change is running, or waits for a router to finish it.");
            }
            return new Report(
                    settings.database(),
                    catalog.shards().version(),
                    catalog.schemaVersion(),
                    catalog.shards().shards().stream()
                            .map(shard -> ShardReport.of(shard, sizes.get(shard.replicaSet())))
                            .toList(),
                    topology.status().stream().map(ServerReport::of).toList(),
                    problems);
        }
    }

    /** The sizes of the schemas of each replica set that answers. */
    private static Map<String, Map<String, Long>> measure(Topology topology, PhysicalNames names, List<String> problems)
            throws SQLException {
        List<ServerStatus> servers = topology.status();
        Map<String, Map<String, Long>> sizes = new HashMap<>();
        for (String set : topology.replicaSets()) {
            Optional<Server> server = CatalogView.bestInformed(servers, set);
            if (server.isPresent()) {
                try (Connection connection = topology.control(server.get())) {
                    sizes.put(set, SchemaSizes.measure(connection, names.prefix()));
                } catch (SQLException e) {
                    problems.add("Cannot measure the shards on " + server.get() + ": " + e.getMessage());
                }
            }
        }
        return sizes;
    }

    @Override
    String describe(Report report) {
        TextTable shards = new TextTable("SHARD", "RANGE", "REPLICA SET", "SCHEMA", "SIZE");
        for (ShardReport shard : report.shards()) {
            Long bytes = shard.bytes();
            shards.add(
                    shard.name(),
                    shard.range(),
                    shard.replicaSet(),
                    shard.schema(),
                    bytes == null ? null : Units.formatSize(bytes));
        }
        TextTable servers = new TextTable("REPLICA SET", "SERVER", "ZONE", "ROLE", "LAG AT MOST");
        for (ServerReport server : report.servers()) {
            Long lag = server.lagMillis();
            servers.add(
                    server.replicaSet(),
                    server.address(),
                    server.zone(),
                    server.role(),
                    lag == null ? null : lag + "ms");
        }
        return shards + "\n" + servers + "\n" + String.join("\n", report.problems());
    }
}
