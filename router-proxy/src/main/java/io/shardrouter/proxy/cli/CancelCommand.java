package io.shardrouter.proxy.cli;

import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.workflow.importing.ImportUndo;
import io.shardrouter.workflow.importing.Importer;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.SQLException;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "cancel", description = "Stops a job that has not cut over, and drops what it has copied.")
final class CancelCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Parameters(paramLabel = "JOB", description = "Its number, as jobs shows it.")
    private long id;

    @Mixin
    private SourceOptions source = new SourceOptions();

    @Override
    void run() throws SQLException {
        try (Router router = config.openRouter()) {
            Resharder jobs = new Resharder(router);
            Job wanted = jobs.get(id);
            if (wanted.kind() == Job.Kind.RETURN) {
                ImportUndo undo = new ImportUndo(router, Objects.requireNonNull(wanted.undoes()));
                undo.cancel(id, source.login(router.settings(), undo.username()));
                print("Job %d (%s) is cancelled. The routers take writes, and the source is read-only and falls behind."
                        .formatted(id, wanted.command()));
                return;
            }
            Job job = wanted.kind() == Job.Kind.IMPORT
                    ? Importer.cancel(
                            router, id, source.login(router.settings(), "").password())
                    : wanted.kind().copiesTable()
                            ? router.schemaChanges().tableJobs().cancel(id)
                            : jobs.cancel(id);
            print("Job %d (%s) is cancelled, and what it had copied is dropped.".formatted(job.id(), job.command()));
        }
    }
}
