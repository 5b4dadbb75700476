package io.shardrouter.proxy.cli;

import io.shardrouter.workflow.promotion.NewPrimary;
import io.shardrouter.workflow.promotion.PrimaryChange;
import io.shardrouter.workflow.promotion.Step;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** What the commands share that give a replica set another primary. */
abstract class PrimaryCommand extends ReportCommand<NewPrimary> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Parameters(paramLabel = "SET", description = "The replica set's name.")
    private String set = "";

    final PrimaryChange change() {
        return new PrimaryChange(config.load(), set, step -> progress(words(step)));
    }

    private static String words(Step step) {
        return switch (step) {
            case DRAINED -> "Routers hold transactions back, and none is open.";
            case OLD_PRIMARY_READ_ONLY -> "The old primary is read-only.";
            case REPLICAS_DETACHED -> "The replicas have left the old primary.";
            case TERM_BEGUN -> "The new term has begun.";
            case REPLICAS_REPOINTED -> "The other servers have been repointed.";
            case SOURCE_FORGOTTEN -> "The new primary follows no other server.";
            case WRITABLE -> "The new primary takes writes.";
        };
    }

    @Override
    final String describe(NewPrimary result) {
        List<String> lines = new ArrayList<>();
        lines.add((result.changed()
                        ? "%s is now the primary of replica set %s."
                        : "%s is the primary of replica set %s already.")
                .formatted(result.primary(), result.replicaSet()));
        if (result.pauseMillis() != null) {
            lines.add("Transactions were held for at most " + result.pauseMillis() + " ms.");
        }
        if (!result.replicas().isEmpty()) {
            lines.add("Replicas: " + String.join(", ", result.replicas()));
        }
        result.warnings().forEach(warning -> lines.add("Warning: " + warning));
        if (result.loss() != null) {
            lines.addAll(result.loss().lines());
        }
        return Printable.lines(String.join("\n", lines));
    }
}
