package io.shardrouter.workflow.importing;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobStore;
import io.shardrouter.job.Waits;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.ServerDefaults;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The copy that a running import keeps up with its source, for reading. Every method blocks. */
public final class StagedCopy {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration LONGEST_LAG = Duration.ofMinutes(1);

    private final JobDatabase target;
    private final Job job;
    private final ImportValues values;
    private final Origin origin;

    private StagedCopy(JobDatabase target, Job job, ImportValues values, Origin origin) {
        this.target = target;
        this.job = job;
        this.values = values;
        this.origin = origin;
    }

    /** Waits until the import has copied and verified all rows. */
    static StagedCopy await(JobDatabase target, long id, JobListener listener) throws SQLException {
        Job job = running(target, id);
        while (job.phase() != Job.Phase.FOLLOWING) {
            listener.progress(job);
            Waits.pause(POLL);
            job = running(target, id);
        }
        ImportValues values = ImportValues.read(target, id);
        Origin origin = values.origin();
        if (origin == null) {
            throw JobErrors.failure(ImportRequest.NOT_COMPARABLE);
        }
        return new StagedCopy(target, job, values, origin);
    }

    private static Job running(JobDatabase target, long id) throws SQLException {
        Job job = target.job(id);
        if (!job.isOpen()) {
            throw JobErrors.failure(
                    "Reads are compared while an import follows its source, and %s has ended.".formatted(job.title()));
        }
        if (job.runner() == null) {
            throw JobErrors.failure("No process is running %s. Run the command that started it again, with --compare."
                    .formatted(job.title()));
        }
        return job;
    }

    public Job job() {
        return job;
    }

    public Origin origin() {
        return origin;
    }

    /** The account that the import uses. */
    public String username() {
        return values.username();
    }

    public Layout layout() throws SQLException {
        ServerDefaults defaults = target.catalog().layout().schema().defaults();
        Map<String, TableRule> rules = new HashMap<>();
        values.rules().forEach((table, rule) -> rules.put(defaults.fold(table), rule));
        return new StagingSchemas(target, job.id(), values.stagedEpoch()).asLayout(rules);
    }

    /** Returns once the copy has all that the source has committed by now. */
    public void awaitCaughtUp() throws SQLException {
        String now = target.store(JobStore::now);
        long start = System.nanoTime();
        while (running(target, job.id()).phase() != Job.Phase.FOLLOWING
                || !target.store(store -> store.hasFollowedTo(job.id(), now))) {
            if (System.nanoTime() - start > LONGEST_LAG.toNanos()) {
                throw JobErrors.failure(
                        "The copy is more than a minute behind the source. Compare when it has caught up.");
            }
            Waits.pause(POLL);
        }
    }

    /** Throws if the import has stopped or finished, so that the copy may be stale or gone. */
    public void requireFollowing() throws SQLException {
        var unused = running(target, job.id());
    }
}
