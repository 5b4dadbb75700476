package io.shardrouter.proxy.cli;

import io.shardrouter.config.Units;
import io.shardrouter.local.Cluster;
import io.shardrouter.local.MemberStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Shows each server's state and role.")
final class ClusterStatusCommand extends BaseCommand {
    @Mixin
    private ClusterFolder folder = new ClusterFolder();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    record Report(String config, List<ServerReport> servers) {}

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
    void run() {
        try (Cluster cluster = folder.cluster(this::progress)) {
            List<MemberStatus> servers = cluster.status();
            if (json) {
                printJson(new Report(
                        cluster.configFile().toString(),
                        servers.stream().map(ServerReport::of).toList()));
            } else {
                print(describe(servers));
            }
        }
    }

    static String describe(List<MemberStatus> servers) {
        TextTable table = new TextTable("REPLICA SET", "ADDRESS", "ZONE", "STATE", "ROLE", "BUFFER POOL", "PID");
        StringBuilder problems = new StringBuilder();
        for (MemberStatus server : servers) {
            Long pool = server.bufferPool();
            table.add(
                    server.member().replicaSet(),
                    server.address(),
                    server.member().zone(),
                    server.state(),
                    server.role(),
                    pool == null ? null : Units.formatSize(pool),
                    server.processId());
            if (server.problem() != null) {
                problems.append(
                        "\n%s: %s (see %s)".formatted(server.address(), server.problem(), Shell.brief(server.log())));
            }
        }
        return table.toString() + problems;
    }
}
