package io.shardrouter.proxy.cli;

import io.shardrouter.local.Cluster;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "down", description = "Stops the servers, and keeps their data.")
final class ClusterDownCommand extends BaseCommand {
    @Mixin
    private ClusterFolder folder = new ClusterFolder();

    @Override
    void run() {
        try (Cluster cluster = folder.cluster(this::progress)) {
            int stopped = cluster.down();
            print(
                    stopped == 0
                            ? "No server was running."
                            : "Stopped " + stopped + (stopped == 1 ? " server." : " servers."));
        }
    }
}
