package io.shardrouter.proxy.cli;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Secret;
import io.shardrouter.config.Units;
import io.shardrouter.workflow.replica.ReplicaListener;
import io.shardrouter.workflow.replica.ReplicaRequest;
import io.shardrouter.workflow.replica.Replicas;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "add-replica",
        description = {
            "Clones an empty server, and adds it to a replica set.",
            "If it is stopped, the same command resumes it."
        })
final class AddReplicaCommand extends BaseCommand {
    private static final String PASSWORD_VARIABLE = "SHARD_ROUTER_RECIPIENT_PASSWORD";
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(2);

    @Mixin
    private ServerArguments arguments = new ServerArguments();

    @Mixin
    private ConfigFile config = new ConfigFile();

    @Option(names = "--zone", paramLabel = "ZONE", description = "The server's zone.")
    private @Nullable String zone;

    @Option(names = "--discard-data", description = "Erases a server that is or was in this set, and clones it anew.")
    private boolean discardData;

    @Option(
            names = "--recipient-user",
            paramLabel = "NAME",
            description = "An account of the empty server, with the password in $" + PASSWORD_VARIABLE
                    + " (default: that of the settings).")
    private @Nullable String user;

    @Override
    void run() throws SQLException {
        if (zone != null && (zone.isBlank() || zone.length() > 255)) {
            throw new CommandFailure("A --zone has 1 to 255 characters.");
        }
        Server server = arguments.server(zone);
        ReplicaRequest.Login login = user == null
                ? null
                : new ReplicaRequest.Login(
                        user, new Secret(Objects.requireNonNullElse(System.getenv(PASSWORD_VARIABLE), "")));
        try (Replicas replicas = Replicas.open(config.load())) {
            boolean added = replicas.add(new ReplicaRequest(arguments.set(), server, discardData, login), new Lines());
            print(
                    added
                            ? "%s is a replica in set %s, and has caught up. Routers use it without a restart."
                                    .formatted(server, arguments.set())
                            : "%s is a replica in set %s already.".formatted(server, arguments.set()));
        } catch (SQLException e) {
            if (Thread.interrupted()) {
                throw new CommandFailure(
                        "Interrupted. A clone that has begun goes on, and the same command finishes the rest.", e);
            }
            throw e;
        }
    }

    private final class Lines implements ReplicaListener {
        private long printedAt;
        private long printedBytes = -1;

        @Override
        public void began(String step) {
            progress(step);
        }

        @Override
        public void copied(long bytes, long totalBytes) {
            long now = System.nanoTime();
            boolean first = printedBytes < 0;
            if (totalBytes == 0
                    || (!first && (now - printedAt < LINE_INTERVAL.toNanos() || printedBytes >= totalBytes))) {
                return;
            }
            String speed = first
                    ? ""
                    : ", " + Units.formatSize((long) (Math.max(0, bytes - printedBytes) * 1e9 / (now - printedAt)))
                            + "/s";
            progress("copying " + Math.min(100, 100 * bytes / totalBytes) + "% of " + Units.formatSize(totalBytes)
                    + speed);
            printedAt = now;
            printedBytes = bytes;
        }
    }
}
