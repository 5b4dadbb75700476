package io.shardrouter.proxy.cli;

import io.shardrouter.workflow.promotion.NewPrimary;
import java.sql.SQLException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "switchover",
        description = "Makes a replica the primary while the old one lives, without failing a transaction.")
final class SwitchoverCommand extends PrimaryCommand {
    private static final int LONGEST_WAIT = 3600;
    private static final int SHORTEST_HOLD = 150;
    private static final int LONGEST_HOLD = 5000;

    @Option(names = "--to", required = true, paramLabel = "ADDRESS", description = "The replica, as status shows it.")
    private String address = "";

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description =
                    "How long to try, while a transaction stays open or the replica lags (default: ${DEFAULT-VALUE}).")
    private int seconds = 10;

    @Option(
            names = "--hold",
            paramLabel = "MILLIS",
            description =
                    "How long an attempt may keep transactions waiting before it gives way (default: ${DEFAULT-VALUE}).")
    private int holdMillis = 600;

    @Override
    NewPrimary report() throws SQLException {
        if (seconds < 0 || seconds > LONGEST_WAIT) {
            throw new CommandFailure("--wait takes 0 to " + LONGEST_WAIT + " seconds.");
        } else if (holdMillis < SHORTEST_HOLD || holdMillis > LONGEST_HOLD) {
            throw new CommandFailure("--hold takes " + SHORTEST_HOLD + " to " + LONGEST_HOLD + " milliseconds.");
        }
        return change().switchOver(address, Duration.ofSeconds(seconds), Duration.ofMillis(holdMillis));
    }
}
