package io.shardrouter.proxy.cli;

import io.shardrouter.config.Units;
import io.shardrouter.local.Cluster;
import io.shardrouter.local.MemberStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "status", description = "Shows each server's state and role.")
final class ClusterStatusCommand extends ReportCommand<ClusterStatusCommand.Report> {
    @Mixin
    private ClusterFolder folder = new ClusterFolder();

    record Report(String config, List<ServerReport> servers) {

        static Report of(Cluster cluster) {
            return new Report(
                    cluster.configFile().toString(),
                    cluster.status().stream().map(ServerReport::of).toList());
        }

        String asTable() {
            TextTable table = new TextTable("REPLICA SET", "ADDRESS", "ZONE", "STATE", "ROLE", "BUFFER POOL", "PID");
            StringBuilder problems = new StringBuilder();
            for (ServerReport server : servers) {
                Long pool = server.bufferPoolBytes();
                table.add(
                        server.replicaSet(),
                        server.address(),
                        server.zone(),
                        server.state(),
                        server.role(),
                        pool == null ? null : Units.formatSize(pool),
                        server.pid());
                if (server.problem() != null) {
                    problems.append("\n%s: %s (see %s)".formatted(server.address(), server.problem(), server.log()));
                }
            }
            return table.toString() + problems;
        }
    }

    record ServerReport(
            String replicaSet,
            String address,
            String zone,
            String state,
            @Nullable String role,
            @Nullable Long pid,
            @Nullable Long bufferPoolBytes,
            @Nullable String problem,
            String log) {

        static ServerReport of(MemberStatus server) {
            return new ServerReport(
                    server.member().replicaSet(),
                    server.address(),
                    server.member().zone(),
                    server.state(),
                    server.role(),
                    server.processId(),
                    server.bufferPool(),
                    server.problem(),
                    server.log().toString());
        }
    }

    @Override
    Report report() {
        try (Cluster cluster = folder.cluster(this::progress)) {
            return Report.of(cluster);
        }
    }

    @Override
    String describe(Report report) {
        return report.asTable();
    }
}
