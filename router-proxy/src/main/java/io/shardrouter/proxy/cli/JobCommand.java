package io.shardrouter.proxy.cli;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobCancelled;
import io.shardrouter.job.JobHistory;
import io.shardrouter.schema.Shard;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;

/** Starts or resumes a resharding job, and runs it to its end. */
abstract class JobCommand extends BaseCommand {
    @Mixin
    private ConfigFile config = new ConfigFile();

    @Mixin
    private PaceOptions paceOptions = new PaceOptions();

    abstract ReshardRequest request(Resharder jobs) throws SQLException;

    /** Says so, if the shards are as asked without any job. */
    @Nullable
    String needless(Router router) {
        return null;
    }

    @Override
    final void run() throws SQLException {
        try (Router router = config.openRouter()) {
            Resharder jobs = new Resharder(router);
            CopySpec.Options pace = paceOptions.applyTo(jobs.pace());
            String needless = needless(router);
            if (needless != null) {
                print(needless);
                return;
            }
            Job job = jobs.submit(request(jobs));
            if (job.isOpen()) {
                progress(opening(job));
            }
            print(closing(runToEnd(jobs, job, pace)));
        }
    }

    private Job runToEnd(Resharder jobs, Job job, CopySpec.Options pace) throws SQLException {
        try (JobDisplay display = JobDisplay.on(errors())) {
            return jobs.run(job.id(), pace, display);
        } catch (SQLException e) {
            throw stopped(job, e);
        }
    }

    /** Says how to go on with a job that has started, or throws the cause if there is no way. */
    static CommandFailure stopped(@Nullable Job job, SQLException cause) throws SQLException {
        // Clearing the flag lets the router close in good order.
        boolean interrupted = Thread.interrupted();
        if (job == null || cause instanceof JobCancelled) {
            throw cause;
        }
        return new CommandFailure(
                "Job %d stopped. %s\nThe same command resumes it, and \"shard-router cancel %1$d\" undoes it."
                        .formatted(job.id(), interrupted ? "It was interrupted." : cause.getMessage()),
                cause);
    }

    static String opening(Job job) {
        String replaces = job.kind().copiesTable()
                ? "Job %d copies %s.".formatted(job.id(), job.tables().get(0))
                : "Job %d replaces %s by %s.".formatted(job.id(), Job.places(job.sources()), Job.places(job.targets()));
        if (job.runner() != null) {
            return replaces + " Watching " + job.runner() + ", which runs it, to take over if that stops.";
        }
        return job.phase() == Job.Phase.PREPARING ? replaces : replaces + " Resuming it.";
    }

    private static String closing(Job job) {
        String sources =
                String.join(", ", job.sources().stream().map(Shard::name).toList());
        Instant dropAt = job.dropAt();
        return "Job %d is done: %s replaced %s. %s%s"
                .formatted(
                        job.id(),
                        Job.places(job.targets()),
                        sources,
                        dropAt == null
                                ? "The old rows are dropped."
                                : "The old rows stay, read-only, until " + dropAt.truncatedTo(ChronoUnit.SECONDS) + ".",
                        wayBack(job));
    }

    /** A sentence to append to what is said of a job that has just finished. */
    static String wayBack(Job job) {
        return JobHistory.isExpired(job) ? "" : " \"shard-router %s\" takes it back.".formatted(job.undoCommand());
    }
}
