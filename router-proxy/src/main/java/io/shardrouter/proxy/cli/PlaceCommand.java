package io.shardrouter.proxy.cli;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.ddl.TableJobs;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.schema.Placement;
import java.io.PrintWriter;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "place", description = "Gives a table another shard key or placement, under traffic.")
final class PlaceCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Parameters(paramLabel = "TABLE", description = "Its name.")
    private String table = "";

    @ArgGroup(multiplicity = "1")
    private Target target = new Target();

    @Mixin
    private PaceOptions paceOptions = new PaceOptions();

    private static final class Target {
        @Option(names = "--shard-key", paramLabel = "COLUMN", description = "Shard it by this column.")
        private @Nullable String shardKey;

        @Option(names = "--broadcast", description = "Keep all its rows on every shard.")
        private boolean broadcast;

        @Option(names = "--home", description = "Keep it unsharded, in home.")
        private boolean home;

        Placement placement() {
            return home ? Placement.HOME : broadcast ? Placement.BROADCAST : Placement.SHARDED;
        }

        String words() {
            return home ? "in home" : broadcast ? "broadcast" : "sharded by " + shardKey;
        }
    }

    @Override
    void run() throws SQLException {
        try (Router router = config.openRouter()) {
            TableJobs jobs = router.schemaChanges().tableJobs();
            CopySpec.Options pace =
                    paceOptions.applyTo(CopySpec.Options.of(router.settings().reshard()));
            Job job =
                    jobs.submitPlace(table, target.placement(), target.shardKey).orElse(null);
            if (job == null) {
                print("%s is %s already.".formatted(table, target.words()));
                return;
            }
            progress(JobCommand.opening(job));
            Job done = runToEnd(jobs, job, pace, errors());
            print("Job %d is done: %s is %s.%s".formatted(done.id(), table, target.words(), JobCommand.wayBack(done)));
            jobs.settingsToCorrect().forEach(this::print);
        }
    }

    /** For any job that copies a table. One that cannot be made has cancelled itself. */
    static Job runToEnd(TableJobs jobs, Job job, CopySpec.Options pace, PrintWriter errors) throws SQLException {
        try (JobDisplay display = JobDisplay.on(errors)) {
            return jobs.run(job.id(), pace, display);
        } catch (TableJobs.Rejected e) {
            throw new CommandFailure("Job %d has changed nothing. %s".formatted(job.id(), e.getMessage()), e);
        } catch (SQLException e) {
            throw JobCommand.stopped(job, e);
        }
    }
}
