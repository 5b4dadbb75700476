package io.shardrouter.proxy.cli;

import io.shardrouter.config.Server;
import io.shardrouter.workflow.replica.Replicas;
import java.sql.SQLException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "remove-replica",
        description = {
            "Takes a server out of its replica set.",
            "It stops replicating, keeps its data and stays read-only."
        })
final class RemoveReplicaCommand extends BaseCommand {
    @Mixin
    private ServerArguments arguments = new ServerArguments();

    @Mixin
    private ConfigFile config = new ConfigFile();

    @Option(
            names = "--stop-waiting",
            description = "Lets the primary commit without it, although no other replica takes its place.")
    private boolean stopWaiting;

    @Override
    void run() throws SQLException {
        Server server = arguments.server(null);
        try (Replicas replicas = Replicas.open(config.load())) {
            List<String> remarks = replicas.remove(arguments.set(), server, stopWaiting);
            print("%s is out of replica set %s, also for routers whose settings list it."
                    .formatted(server, arguments.set()));
            remarks.forEach(this::print);
        }
    }
}
