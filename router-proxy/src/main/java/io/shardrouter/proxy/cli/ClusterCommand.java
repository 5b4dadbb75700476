package io.shardrouter.proxy.cli;

import picocli.CommandLine.Command;

@Command(
        name = "cluster",
        description = "Runs several MySQL servers on this host.",
        subcommands = {ClusterUpCommand.class, ClusterStatusCommand.class, ClusterDownCommand.class})
final class ClusterCommand {}
