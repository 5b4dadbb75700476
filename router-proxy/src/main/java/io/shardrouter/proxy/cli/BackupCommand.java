package io.shardrouter.proxy.cli;

import io.shardrouter.config.Units;
import io.shardrouter.engine.Router;
import io.shardrouter.workflow.backup.Backup;
import io.shardrouter.workflow.backup.Progress;
import java.nio.file.Path;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "backup",
        description = "Copies the whole database as of one moment, or adds what is new to an earlier backup.")
final class BackupCommand extends ReportCommand<Backup.Report> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Mixin
    private ThreadsOption threads = new ThreadsOption();

    @Option(
            names = "--to",
            paramLabel = "FOLDER",
            required = true,
            description = "A new or empty folder, or that of an earlier backup.")
    private Path folder = Path.of("");

    @Override
    Backup.Report report() throws SQLException {
        try (Router router = config.openRouter()) {
            return Backup.run(router, folder, threads.count(), new Progress(this::progress));
        }
    }

    @Override
    String describe(Backup.Report report) {
        return Printable.lines(
                "Backed up %s as of %s: %s added to %s, which now holds %s and restores moments from %s on.\n%s"
                        .formatted(
                                report.database(),
                                report.latest(),
                                Units.formatSize(report.addedBytes()),
                                report.folder(),
                                Units.formatSize(report.bytes()),
                                report.earliest(),
                                String.join("\n", report.warnings())));
    }
}
