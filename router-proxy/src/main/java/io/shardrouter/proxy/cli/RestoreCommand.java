package io.shardrouter.proxy.cli;

import io.shardrouter.operate.decide.Words;
import io.shardrouter.workflow.backup.Progress;
import io.shardrouter.workflow.backup.Restore;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "restore", description = "Fills the empty servers that the settings name from a backup.")
final class RestoreCommand extends ReportCommand<Restore.Report> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Mixin
    private ThreadsOption threads = new ThreadsOption();

    @Option(names = "--from", paramLabel = "FOLDER", required = true, description = "The backup.")
    private Path folder = Path.of("");

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = TimeConverter.class,
            description =
                    "Stop at the last moment up to this one, such as '2030-01-31 14:05', local unless it names a zone (default: the backup's end).")
    private @Nullable Instant at;

    @Option(
            names = "--set",
            paramLabel = "NAME",
            description = "Restore only this replica set, while the others live on.")
    private @Nullable String set;

    @Option(
            names = "--accept-loss",
            description = "Go on although transactions across replica sets, or DDL, are there only in part.")
    private boolean acceptLoss;

    @Override
    Restore.Report report() throws SQLException {
        if (at != null && set != null) {
            throw new CommandFailure(
                    "One replica set cannot go back in time without the others. Leave out --at or --set.");
        }
        Logging.muteTopology();
        return Restore.run(
                config.load(),
                new Restore.Request(folder, at, set, acceptLoss, threads.count()),
                new Progress(this::progress));
    }

    @Override
    String describe(Restore.Report report) {
        List<String> lines = new ArrayList<>(List.of("Restored %s of %s as of %s. The backup reaches from %s to %s."
                .formatted(
                        Words.list(report.replicaSets()),
                        report.database(),
                        report.reached(),
                        report.earliest(),
                        report.latest())));
        lines.addAll(report.losses());
        lines.addAll(report.warnings());
        lines.add("Start the routers with these settings, and back up into a new folder.");
        return Printable.lines(String.join("\n", lines));
    }
}
