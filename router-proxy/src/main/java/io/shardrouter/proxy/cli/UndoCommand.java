package io.shardrouter.proxy.cli;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.ddl.TableJobs;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobHistory;
import io.shardrouter.job.JobListener;
import io.shardrouter.workflow.importing.ImportUndo;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "undo", description = "Takes a finished job back, with all that was written since.")
final class UndoCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Parameters(paramLabel = "JOB", description = "Its number, as jobs shows it.")
    private long id;

    @Mixin
    private PaceOptions paceOptions = new PaceOptions();

    @Mixin
    private SourceOptions source = new SourceOptions();

    @Option(names = "--discard", description = "Instead, give up the way back, and drop now what the job has kept.")
    private boolean discard;

    /** Runs a job to its end. */
    private interface Run {
        Job toEnd(JobListener display) throws SQLException;
    }

    @Override
    void run() throws SQLException {
        try (Router router = config.openRouter()) {
            CopySpec.Options pace =
                    paceOptions.applyTo(CopySpec.Options.of(router.settings().reshard()));
            JobDatabase database = new JobDatabase(router.settings(), router.topology(), router.catalog());
            JobHistory history = database.store(store -> store.historyFrom(id));
            Job job = history.get(id);
            if (discard) {
                discard(database, job, history);
                return;
            }
            Job known = history.undoToRun(id).orElse(null);
            if (known != null && !known.isOpen()) {
                print("Job %d (%s) is undone already, by job %d.".formatted(id, job.command(), known.id()));
                return;
            }
            if (job.kind() == Job.Kind.IMPORT) {
                ImportUndo undo = new ImportUndo(router, id);
                print(new ImportUndoRun(this, undo, true)
                        .toEnd(source.login(router.settings(), undo.username()), pace));
                return;
            }
            Job undo = switch (job.kind()) {
                case SPLIT, MERGE, MOVE -> undoResharding(new Resharder(router), job, pace);
                case ALTER, PLACE -> undoTableJob(router.schemaChanges().tableJobs(), job, pace);
                case DROP, TRUNCATE, RESTORE ->
                    undoStatement(router.schemaChanges().tableJobs(), job, pace);
                case IMPORT, RETURN, REFILL -> throw new IllegalStateException(job.title());
            };
            print(closing(job, undo));
        }
    }

    private void discard(JobDatabase database, Job job, JobHistory history) throws SQLException {
        if (job.phase() != Job.Phase.DONE
                || history.undoOf(job).filter(Job::isOpen).isPresent()) {
            throw new CommandFailure(
                    "Job %d is not done, or is being undone. Use cancel for an unfinished job.".formatted(id));
        }
        if (job.kind() == Job.Kind.IMPORT || job.kind() == Job.Kind.RETURN) {
            throw new CommandFailure(
                    "Job %d has kept nothing here: its way back is the import's source.".formatted(id));
        }
        database.store(store -> {
            store.discard(id);
            return true;
        });
        database.catalog().dropRetiredShards();
        print("Job %d (%s) can no longer be undone. What it kept is dropped now, or as soon as a router can."
                .formatted(id, job.command()));
    }

    private Job undoResharding(Resharder jobs, Job job, CopySpec.Options pace) throws SQLException {
        Job undo = jobs.submitUndo(job);
        progress(JobCommand.opening(undo));
        return shown(undo, display -> jobs.run(undo.id(), pace, display));
    }

    private Job undoTableJob(TableJobs jobs, Job job, CopySpec.Options pace) throws SQLException {
        Job undo = jobs.submitUndo(job);
        progress(JobCommand.opening(undo));
        jobs.lossesOfUndo(job).forEach(this::print);
        Job done = PlaceCommand.runToEnd(jobs, undo, pace, errors());
        jobs.settingsToCorrect().forEach(this::print);
        return done;
    }

    private Job undoStatement(TableJobs jobs, Job job, CopySpec.Options pace) throws SQLException {
        try (JobDisplay display = JobDisplay.on(errors())) {
            return jobs.undoStatement(job, pace, display);
        }
    }

    /** Shows the job's progress, and says how to go on if it stops. */
    private Job shown(Job undo, Run run) throws SQLException {
        try (JobDisplay display = JobDisplay.on(errors())) {
            return run.toEnd(display);
        } catch (SQLException e) {
            throw JobCommand.stopped(undo, e);
        }
    }

    private static String closing(Job job, Job undo) {
        return "Job %d has undone %s.%s"
                .formatted(undo.id(), job.title(), undo.kind() == Job.Kind.REFILL ? "" : JobCommand.wayBack(undo));
    }
}
