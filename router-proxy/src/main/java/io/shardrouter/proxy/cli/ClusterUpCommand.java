package io.shardrouter.proxy.cli;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.OperatingSystemMXBean;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.Cluster;
import io.shardrouter.local.ClusterShape;
import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.local.RouterConfig;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "up",
        description = {
            "Starts the servers, and writes settings that match them.",
            "They keep running until cluster down. Options that are left out stay as they were last time."
        })
final class ClusterUpCommand extends BaseCommand {
    private static final ClusterShape DEFAULT = new ClusterShape(2, 1, 3411, List.of("a", "b"), false);
    private static final ClusterShape DEFAULT_GROUPS = new ClusterShape(2, 2, 3411, List.of("a", "b", "c"), true);
    private static final int PROXY_PORT = 3307;

    @Mixin
    private ClusterFolder folder = new ClusterFolder();

    @Option(names = "--replica-sets", paramLabel = "N", description = "How many replica sets (default: 2).")
    private @Nullable Integer replicaSets;

    @Option(names = "--replicas", paramLabel = "N", description = "Replicas beside each primary (default: 1).")
    private @Nullable Integer replicas;

    @Option(
            names = "--group-replication",
            description = "Makes each set a group that elects its primary, by default of 3 servers in zones a,b,c.")
    private boolean groupReplication;

    @Option(
            names = "--first-port",
            paramLabel = "PORT",
            description = "Servers take the ports from here on (default: 3411).")
    private @Nullable Integer firstPort;

    @Option(
            names = "--zones",
            paramLabel = "ZONE",
            split = ",",
            description = "Dealt to the servers in turn (default: a,b).")
    private @Nullable List<String> zones;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Buffer pool for all servers together (default: a quarter of the host's memory).")
    private @Nullable Long memory;

    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "The database in new settings (default: ${DEFAULT-VALUE}).")
    private String database = "app";

    @Override
    void run() {
        try (Cluster cluster = folder.cluster(this::progress)) {
            ClusterShape earlier = cluster.shape().orElse(groupReplication ? DEFAULT_GROUPS : DEFAULT);
            ClusterShape shape = new ClusterShape(
                    requireNonNullElse(replicaSets, earlier.replicaSets()),
                    requireNonNullElse(replicas, earlier.replicas()),
                    requireNonNullElse(firstPort, earlier.firstPort()),
                    requireNonNullElse(zones, earlier.zones()),
                    groupReplication || earlier.groupReplication());
            RouterConfig config = new RouterConfig(database, RouterConfig.newPassword(), PROXY_PORT, List.of());
            // A name that the router would refuse must show before any server is made.
            SettingsLoader.parse(config.toYaml(shape, ""));
            cluster.up(
                    MysqlInstallation.findOrInstall(this::progress),
                    shape,
                    memory != null ? memory : cluster.memory().orElseGet(() -> hostMemory() / 4),
                    config,
                    Cluster.Lifetime.DETACHED);
            print(ClusterStatusCommand.Report.of(cluster).asTable());
            print("\nThe settings, with the passwords, are in " + Shell.brief(cluster.configFile())
                    + ". List your tables there, then:");
            print("  " + Shell.self("serve", "--config", Shell.brief(cluster.configFile())));
        }
    }

    private static long hostMemory() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }
}
