package io.shardrouter.workflow.reshard;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobRunner;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Starts, resumes, lists and cancels resharding jobs. Thread-safe; a process needs one, so that its jobs share their
 * binlog readers. Every method blocks, and its errors name the cause and the remedy.
 *
 * <pre>{@code
 * Job job = jobs.submit(ReshardRequest.split("s1"));
 * jobs.run(job.id(), jobs.pace(), progress -> {});
 * }</pre>
 */
public final class Resharder {
    private final JobDatabase database;
    private final LiveCopies copies;

    public Resharder(Router router) {
        this.database = new JobDatabase(router.settings(), router.topology(), router.catalog());
        this.copies = new LiveCopies(database);
    }

    /** Jobs of every kind: the unfinished ones and the last hundred, oldest first. */
    public List<Job> list() throws SQLException {
        return database.store(JobStore::recent);
    }

    public Job get(long id) throws SQLException {
        return database.store(store -> store.get(id));
    }

    /** The job, open or done, that meets the request; or else a new one, after all checks. Nothing runs yet. */
    public Job submit(ReshardRequest request) throws SQLException {
        return new ReshardAdmission(database).admit(request);
    }

    /** The job that gives a finished split, merge or move's ranges back to their replica sets. Nothing runs yet. */
    public Job submitUndo(Job job) throws SQLException {
        return new ReshardAdmission(database).admitUndo(job);
    }

    /** As the settings have it. */
    public CopySpec.Options pace() {
        return CopySpec.Options.of(database.settings().reshard());
    }

    /** As {@link JobRunner#run}. */
    public Job run(long id, CopySpec.Options pace, JobListener listener) throws SQLException {
        requireNoImport(get(id));
        return new JobRunner(database).run(id, new ReshardWorkflow(database, copies, pace, listener), true, listener);
    }

    /** Stops a split, merge or move wherever it runs, and drops its targets. */
    public Job cancel(long id) throws SQLException {
        requireNoImport(get(id));
        return new JobRunner(database).cancel(id, new ReshardWorkflow(database, copies, pace(), job -> {}));
    }

    /** Samples the shard's rows, for up to two minutes. */
    public ByteSpread weigh(Shard shard) throws SQLException {
        return KeySampler.weigh(database, shard);
    }

    /** The point for {@link ReshardRequest#at} that makes a new shard begin with this key. Binary keys may be {@code 0x…}. */
    public long hashOf(@Nullable String table, String key) throws SQLException {
        return SplitKeys.hashOf(database.catalog().reload().schema(), table, key);
    }

    private static void requireNoImport(Job job) throws SQLException {
        if (job.kind() == Kind.IMPORT || job.kind() == Kind.RETURN) {
            throw JobErrors.failure("Job " + job.id() + " belongs to an import. Use the command line for it.");
        }
    }
}
