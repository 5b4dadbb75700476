package io.shardrouter.proxy.cli;

import io.shardrouter.workflow.promotion.NewPrimary;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "promote",
        description = "Replaces a dead primary by the replica that has the most, if that loses no acknowledged write.")
final class PromoteCommand extends PrimaryCommand {
    @Option(
            names = "--accept-loss",
            description =
                    "Go on even if writes are lost, also after another tool's promotion, and list the transactions that are then in part.")
    private boolean acceptLoss;

    @Override
    NewPrimary report() throws SQLException {
        return change().promote(acceptLoss);
    }
}
