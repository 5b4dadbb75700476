package io.shardrouter.ddl;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.RuleStore;
import io.shardrouter.copy.CopyChecks;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.CopyStopped;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobCancelled;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobRunner;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Placement;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, runs, cancels and undoes the jobs that copy one table. Routers run an {@code ALTER} in the background, so that
 * it outlives its client and its router; a {@code place} runs where it is asked for. Every public method blocks.
 */
public final class TableJobs {
    private static final Logger LOG = LoggerFactory.getLogger(TableJobs.class);

    /** Each has its threads, connections and backlog. Further ones wait their turn. */
    private static final int MOST_RUNNING = 4;

    private static final Duration LOCK_WAIT = Duration.ofSeconds(30);
    private static final Duration CLIENT_POLL = Duration.ofMillis(50);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(10);

    private final SchemaChanges changes;
    private final JobDatabase database;
    private final LiveCopies copies;
    private final ThreadPoolExecutor runners = new ThreadPoolExecutor(
            MOST_RUNNING,
            MOST_RUNNING,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Background.threads("table-job"));

    /** At most one for each table, which bounds the queue. */
    private final Map<Long, CompletableFuture<Job>> running = new ConcurrentHashMap<>();

    private volatile long restingUntil = System.nanoTime();

    /** The change cannot be made, and its job has ended without it. It has MySQL's own code and message. */
    public static final class Rejected extends SQLException {
        private static final long serialVersionUID = 1L;

        Rejected(SQLException cause) {
            super(cause.getMessage(), cause.getSQLState(), cause.getErrorCode(), cause);
        }
    }

    TableJobs(SchemaChanges changes, JobDatabase database) {
        this.changes = changes;
        this.database = database;
        this.copies = new LiveCopies(database);
        runners.allowCoreThreadTimeOut(true);
    }

    /**
     * The open job that gives the table this placement, or a new one; empty if it has it. Nothing runs yet.
     *
     * @param shardKey null unless it is to be sharded
     */
    public Optional<Job> submitPlace(String table, Placement placement, @Nullable String shardKey) throws SQLException {
        return changes.underLock(
                LOCK_WAIT,
                (run, servers) ->
                        Optional.ofNullable(run.tableAdmission(servers).place(table, placement, shardKey)));
    }

    /** The job that takes a finished one back. Nothing runs yet. */
    public Job submitUndo(Job job) throws SQLException {
        return changes.underLock(
                LOCK_WAIT, (run, servers) -> run.tableAdmission(servers).undo(job));
    }

    /** Undoes a {@code DROP TABLE} or {@code TRUNCATE} that has kept its rows, or the undo of a {@code DROP}, to the end. */
    public Job undoStatement(Job job, CopySpec.Options pace, JobListener listener) throws SQLException {
        TableRestores restores = new TableRestores(changes, this, database);
        return job.kind().keepsRows() ? restores.restore(job, pace, listener) : restores.dropAgain(job);
    }

    /** Sentences on the values that undoing this job cannot bring back. */
    public List<String> lossesOfUndo(Job job) throws SQLException {
        return changes.underLock(
                LOCK_WAIT, (run, servers) -> run.tableAdmission(servers).lossesOfUndo(job));
    }

    /** As {@link JobRunner#run}, except that a change which cannot be made is cancelled, and throws {@link Rejected}. */
    public Job run(long id, CopySpec.Options pace, JobListener listener) throws SQLException {
        try {
            runOnCurrentShards(id, pace, listener);
        } catch (JobCancelled e) {
            throw Objects.requireNonNullElse(errorOf(id), e);
        } catch (SQLException e) {
            throw isFinal(e, id) ? giveUp(id, e) : e;
        }
        Job job = database.job(id);
        SQLException late = errorOf(id);
        if (late == null) {
            return job;
        }
        // A new foreign key did not hold, as when a row that was written in the last moment breaks it.
        if (job.undoes() == null) {
            run(submitDueUndo(job).id(), pace, listener);
        }
        throw late;
    }

    /** An undo that is refused is not tried again, since it could come long after clients have begun to rely on the change. */
    private Job submitDueUndo(Job job) throws SQLException {
        Job undo;
        try {
            undo = submitUndo(job);
        } catch (SQLException e) {
            if (!ErrorKind.PASSING.covers(e) && !Thread.currentThread().isInterrupted()) {
                forgetDueUndo(job);
            }
            throw e;
        }
        forgetDueUndo(job);
        return undo;
    }

    private void forgetDueUndo(Job job) throws SQLException {
        database.storePatiently(store -> store.remove(job.id(), TableJobValues.UNDO_DUE));
    }

    private void runOnCurrentShards(long id, CopySpec.Options pace, JobListener listener) throws SQLException {
        while (true) {
            TableWorkflow workflow = new TableWorkflow(changes, database, copies, pace);
            try {
                new JobRunner(database).run(id, workflow, true, job -> {
                    workflow.stopIfOutdated();
                    listener.progress(job);
                });
                return;
            } catch (SQLException e) {
                if (!workflow.isOutdated()
                        || e instanceof JobCancelled
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
            }
        }
    }

    /** Whether running the job again would not help. What somebody can mend keeps a command's job open. */
    private boolean isFinal(SQLException error, long id) throws SQLException {
        if (Thread.currentThread().isInterrupted()
                || ErrorKind.OUTAGE.covers(error)
                || database.storePatiently(store -> store.isDecided(id))) {
            return false;
        }
        if (error instanceof CopyStopped stopped) {
            return switch (stopped.reason()) {
                case ROW_DOES_NOT_FIT -> true;
                case NEEDS_REPAIR -> database.job(id).kind() != Job.Kind.PLACE;
                default -> false;
            };
        }
        return true;
    }

    private SQLException giveUp(long id, SQLException failure) throws SQLException {
        SQLException error = failure instanceof CopyStopped stopped
                        && stopped.reason() == CopyStopped.Reason.ROW_DOES_NOT_FIT
                        && failure.getCause() instanceof SQLException cause
                ? cause
                : failure;
        database.storePatiently(store -> store.putAll(id, TableJobValues.ofError(error)));
        cancel(id);
        return new Rejected(DriverErrors.forClient(error, database.catalog().names()));
    }

    private @Nullable SQLException errorOf(long id) throws SQLException {
        SQLException error = TableJobValues.error(database.storePatiently(store -> store.values(id)));
        return error == null
                ? null
                : new Rejected(DriverErrors.forClient(error, database.catalog().names()));
    }

    /** The lines of this router's settings that list a table as it was placed once. */
    public List<String> settingsToCorrect() throws SQLException {
        Catalog catalog = database.catalog();
        try (Connection home = database.control(catalog.layout().home().replicaSet())) {
            return new RuleStore(home, catalog.names())
                    .corrections(
                            database.settings().tables(),
                            catalog.layout().schema().defaults());
        }
    }

    /** Stops a job wherever it runs, and drops its shadows. */
    public Job cancel(long id) throws SQLException {
        return new JobRunner(database).cancel(id, new TableWorkflow(changes, database, copies, pace()));
    }

    private CopySpec.Options pace() {
        return CopySpec.Options.of(database.settings().reshard());
    }

    /** The rows that the client of an {@code ALTER} is told of. The job goes on if the client leaves. */
    long await(long id, DdlClient client) throws SQLException {
        AtomicBoolean killed = new AtomicBoolean();
        // A client's leaving cancels its statement too.
        client.onCancel(() -> killed.compareAndSet(false, !client.hasLeft()));
        CompletableFuture<Job> done = start(id);
        while (true) {
            try {
                done.get(CLIENT_POLL.toMillis(), TimeUnit.MILLISECONDS);
                return TableJobValues.rows(database.storePatiently(store -> store.values(id)));
            } catch (TimeoutException e) {
                if ((killed.getAndSet(false) && cancelUnlessDecided(id)) || client.hasLeft()) {
                    throw Errors.interrupted();
                }
            } catch (ExecutionException e) {
                throw forClient(id, e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Errors.interrupted();
            }
        }
    }

    private boolean cancelUnlessDecided(long id) throws SQLException {
        try {
            cancel(id);
            return true;
        } catch (SQLException e) {
            if (database.store(store -> store.isDecided(id))) {
                return false;
            }
            throw e;
        }
    }

    private static SQLException forClient(long id, ExecutionException failure) {
        if (!(failure.getCause() instanceof SQLException cause)) {
            throw new IllegalStateException("Job " + id + " failed.", failure.getCause());
        }
        if (cause instanceof JobCancelled) {
            return ErrorCode.INTERRUPTED.error("Query execution was interrupted: job " + id + " was cancelled.");
        }
        return cause instanceof Rejected
                ? cause
                : DriverErrors.extend(
                        cause,
                        "The change is job %d, and a router will go on with it as soon as it can. To stop it, run: shard-router cancel %1$d"
                                .formatted(id));
    }

    private CompletableFuture<Job> start(long id) {
        CompletableFuture<Job> done = new CompletableFuture<>();
        CompletableFuture<Job> earlier = running.putIfAbsent(id, done);
        if (earlier != null) {
            return earlier;
        }
        runners.execute(() -> {
            try {
                Job job = run(id, pace(), progress -> {});
                running.remove(id);
                done.complete(job);
            } catch (SQLException | RuntimeException e) {
                LOG.debug("Job {} stopped.", id, e);
                restingUntil = System.nanoTime() + AFTER_FAILURE.toNanos();
                running.remove(id);
                done.completeExceptionally(e);
            }
        });
        return done;
    }

    /** Takes up the jobs that no command will: an {@code ALTER}, any whose table is swapped, and any that is due to be undone. */
    void resumeOrphans() {
        Catalog catalog = database.catalog();
        try {
            if (!catalog.isActing()
                    || System.nanoTime() - restingUntil < 0
                    || !catalog.reach().hasPrimary(catalog.layout().home().replicaSet())) {
                return;
            }
            for (Job job : database.store(JobStore::open)) {
                if (job.kind().copiesTable() && job.runner() == null && isOurs(job)) {
                    var unused = start(job.id());
                }
            }
            for (Job job : database.store(store -> store.undoableWith(TableJobValues.UNDO_DUE))) {
                var unused = start(job.id());
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not look for jobs without a runner.", e);
        }
    }

    private boolean isOurs(Job job) throws SQLException {
        String home = database.catalog().layout().home().replicaSet();
        return database.store(store -> store.isDecided(job.id()))
                || (job.kind() == Job.Kind.ALTER
                        && new CopyChecks(database).ofSources(List.of(home)).isEmpty());
    }

    /** The jobs stay open, for another router. */
    void close() {
        runners.shutdownNow();
    }
}
