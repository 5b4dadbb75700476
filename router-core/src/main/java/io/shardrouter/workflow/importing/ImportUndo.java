package io.shardrouter.workflow.importing;

import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.CopyStopped;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobAdmission;
import io.shardrouter.job.JobCancelled;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobRunner;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps an import's source up to date, and goes back to it. Every method blocks. */
public final class ImportUndo {
    private static final Logger LOG = LoggerFactory.getLogger(ImportUndo.class);

    private final JobDatabase target;
    private final Job imported;
    private final ImportValues values;
    private final Origin origin;

    /** The undo met a fault, and has been cancelled. */
    public static final class GivenUp extends SQLException {
        private static final long serialVersionUID = 1L;

        GivenUp(String message, SQLException cause) {
            super(message, "HY000", cause);
        }
    }

    /** Throws if rows cannot go back to such a source. */
    public ImportUndo(Router router, long importJob) throws SQLException {
        this.target = new JobDatabase(router.settings(), router.topology(), router.catalog());
        this.imported = target.job(importJob);
        this.values = ImportValues.read(target, importJob);
        Origin only = values.origin();
        if (only == null) {
            throw JobErrors.failure("Cannot undo %s. %s".formatted(imported.title(), ImportRequest.NO_WAY_BACK));
        }
        this.origin = only;
    }

    public Job imported() {
        return imported;
    }

    /** The account that the import used. */
    public String username() {
        return values.username();
    }

    /**
     * Starts or resumes the job, as {@link JobRunner#run} does. The login is not used while another process runs it.
     *
     * @param finish whether to go back as soon as possible, rather than to follow until told to
     */
    public Job run(SourceLogin login, CopySpec.Options pace, boolean finish, ImportListener listener)
            throws SQLException {
        JobRunner runner = new JobRunner(target);
        Job known = target.store(store -> store.historyFrom(imported.id()).undoToRun(imported.id()))
                .orElse(null);
        if (known != null && !runner.watch(known.id(), finish, listener).isOpen()) {
            ReturnSwitch.notes(target, known.id()).forEach(listener::note);
            return target.job(known.id());
        }
        try (OriginConnections connections = connect(login)) {
            FormerSource source = new FormerSource(target, imported.id(), origin, connections);
            // Whatever is wrong, a fence that a runner has left must be dealt with first.
            if (known == null || !RouterFence.mayStand(target, known.id())) {
                check(source, finish);
            }
            Job job = new JobAdmission(target)
                    .admitUndo(
                            imported,
                            Job.Kind.RETURN,
                            store -> store.add(Job.Kind.RETURN, imported.undoCommand(), null, List.of(), List.of()));
            try {
                Job done = runner.run(job.id(), new ReturnWorkflow(source, pace, listener), finish, listener);
                ReturnSwitch.notes(target, job.id()).forEach(listener::note);
                return done;
            } catch (SQLException e) {
                boolean refused = !Thread.currentThread().isInterrupted() && !ErrorKind.PASSING.covers(e);
                if (known == null && finish && refused && !(e instanceof JobCancelled)) {
                    giveUp(source, job, e);
                }
                throw e;
            }
        }
    }

    private void check(FormerSource source, boolean finish) throws SQLException {
        ReturnPlan plan;
        try {
            plan = source.plan();
        } catch (SQLException e) {
            throw new SQLException("Cannot read the source %s: %s".formatted(origin, e.getMessage()), e);
        }
        List<String> problems = new ArrayList<>(source.obstacles(plan.sourceTables()));
        try (Connection connection = source.connections().connect(origin)) {
            // Without its privileges, the account would not see the guards.
            if (problems.isEmpty() && new SourceGuards(target, imported.id(), origin, connection).wasOpenedByOthers()) {
                problems.add(
                        ("%s has been made writable since the cut-over, and its later writes would be lost. If they"
                                        + " may be, run there: %s")
                                .formatted(origin, SourceFence.statement(origin.schema(), 1)));
            }
        }
        problems.addAll(plan.problems());
        problems.addAll(plan.misfits(target));
        for (Job other : finish ? target.store(JobStore::open) : List.<Job>of()) {
            if (other.kind() != Job.Kind.RETURN || !Objects.equals(other.undoes(), imported.id())) {
                problems.add("%s is unfinished. Finish or cancel it.".formatted(other.title()));
            }
        }
        JobErrors.stopOn((finish ? "Cannot undo " : "Cannot keep the source of ") + imported.title(), problems);
    }

    /** An undo that cannot go on leaves the source fenced and with its triggers, rather than half prepared. */
    private void giveUp(FormerSource source, Job job, SQLException cause) throws SQLException {
        if (cause instanceof CopyStopped stopped && stopped.reason() == CopyStopped.Reason.UNAVAILABLE) {
            return;
        }
        try {
            cancel(source, job.id());
        } catch (SQLException e) {
            LOG.debug("{} stays open.", job.title(), e);
            return;
        }
        throw new GivenUp(
                "Cannot undo %s. %s\nJob %d is cancelled: the routers take writes, and the source is read-only."
                        .formatted(imported.title(), cause.getMessage(), job.id()),
                cause);
    }

    /** Stops the job wherever it runs. The source gets its triggers and its fence back, and keeps the guards. */
    public Job cancel(long job, SourceLogin login) throws SQLException {
        try (OriginConnections connections = connect(login)) {
            return cancel(new FormerSource(target, imported.id(), origin, connections), job);
        }
    }

    private Job cancel(FormerSource source, long job) throws SQLException {
        return new JobRunner(target).cancel(job, cancelled -> {
            ReturnSwitch.Check noSuccessor = () -> {
                if (target.store(store -> store.historyFrom(imported.id()))
                        .undoOf(imported)
                        .isPresent()) {
                    throw JobErrors.failure("A later job has taken the source over. Cancel that one.");
                }
            };
            ReturnSwitch.settle(source, job, noSuccessor).forEach(warning -> LOG.warn("{}", warning));
            try (SourceFence right = source.acquire()) {
                noSuccessor.run();
                source.dropState(right);
                if (!SourceFence.isReadOnly(right.on(origin), origin.schema())) {
                    source.triggers(right).restore();
                    SourceFence.set(right.on(origin), origin.schema(), true);
                }
            } catch (SQLException e) {
                throw new SQLException(
                        "Job %d has ended, but the source may lack its triggers. %s\nCancel it again with the source's login."
                                .formatted(job, e.getMessage()),
                        e);
            }
        });
    }

    private OriginConnections connect(SourceLogin login) {
        return new OriginConnections(target.settings(), login, List.of(origin));
    }
}
