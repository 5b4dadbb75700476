package io.shardrouter.proxy.cli;

import io.shardrouter.local.Cluster;
import java.nio.file.Path;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** The option that says which cluster a command means. */
final class ClusterFolder {
    @Option(names = "--dir", paramLabel = "DIR", description = "The cluster's folder (default: ${DEFAULT-VALUE}).")
    private Path folder = Path.of(".shard-router", "cluster");

    Cluster cluster(Consumer<String> progress) {
        return new Cluster(folder, progress);
    }
}
