package io.shardrouter.job;

import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.job.Job.Phase;
import java.sql.SQLException;
import java.time.Duration;

/** Runs, watches and cancels jobs of every kind. Every method blocks. */
public record JobRunner(JobDatabase database) {
    private static final Duration WATCH = Duration.ofMillis(250);

    /**
     * Returns once the job is done. While another process runs it this watches, and takes over if that dies or freezes.
     * After an error, or an interrupt of this thread, the job stays open and can be run again, unless it was cancelled.
     *
     * @param finish whether to switch as soon as possible, rather than when a {@linkplain #watch watcher} says so
     */
    public Job run(long id, Workflow workflow, boolean finish, JobListener listener) throws SQLException {
        Job job = watch(id, finish, listener);
        while (job.isOpen()) {
            try (JobClaim claim =
                    Waits.patiently(() -> JobClaim.take(database, id, listener)).orElse(null)) {
                if (claim != null) {
                    runClaimed(claim, new JobPhases(claim, workflow, finish, listener));
                }
            }
            job = watch(id, finish, listener);
        }
        workflow.tidyUp(job);
        return database.job(id);
    }

    /**
     * The job, once it is done or has no runner.
     *
     * @param finish whether to tell its runner to switch
     * @throws JobCancelled if that is how it has ended
     */
    public Job watch(long id, boolean finish, JobListener listener) throws SQLException {
        Job job = database.job(id);
        while (job.isOpen() && job.runner() != null) {
            if (finish) {
                database.storePatiently(store -> store.tellToFinish(id));
            }
            listener.progress(job);
            Waits.pause(WATCH);
            job = database.job(id);
        }
        if (!job.isOpen() && job.phase() != Phase.DONE) {
            throw new JobCancelled(job);
        }
        return job;
    }

    private static void runClaimed(JobClaim claim, JobPhases phases) throws SQLException {
        try {
            phases.run();
        } catch (ClaimLost e) {
            // The catalog says how it goes on.
        } catch (SQLException e) {
            if (Thread.currentThread().isInterrupted()) {
                claim.fail("Its runner was told to stop.");
                throw e;
            }
            // A runner that has lost its job meets all kinds of errors, such as that its targets are gone.
            String said = String.valueOf(e.getMessage());
            String reason = LogicalNames.withoutHiddenTables(said);
            if (claim.fail(reason)) {
                throw reason.equals(said) ? e : new SQLException(reason, e.getSQLState(), e.getErrorCode(), e);
            }
        } catch (RuntimeException e) {
            claim.fail(e.toString());
            throw e;
        }
    }

    /** Stops a job wherever it runs, and then has it undone. Throws if it is decided already. */
    public Job cancel(long id, Workflow.Undo undo) throws SQLException {
        Job job = database.store(store -> store.beginCancel(id));
        if (job.phase() == Phase.DONE || job.isOpen()) {
            throw JobErrors.failure("Job %d (%s) has cut over, so it cannot be cancelled any more.%s"
                    .formatted(id, job.command(), job.isOpen() ? " Run its command again to complete it." : ""));
        }
        if (job.phase() == Phase.CANCELLING) {
            undo.undo(job);
        }
        return database.storePatiently(store -> store.endCancel(id));
    }
}
