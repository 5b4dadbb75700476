package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.Sql;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.keys.KeyCheck;
import io.shardrouter.ddl.rewrite.Attachments;
import io.shardrouter.ddl.rewrite.DirectSwap;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Undoes a {@code DROP TABLE} or {@code TRUNCATE}, and the undo of a {@code DROP}. It blocks. */
record TableRestores(SchemaChanges changes, TableJobs jobs, JobDatabase database) {
    private static final Duration LOCK_WAIT = Duration.ofSeconds(30);

    /** The finished undo. After an error that names no way on, nothing has changed. */
    Job restore(Job job, CopySpec.Options pace, JobListener listener) throws SQLException {
        Job undo;
        try {
            undo = changes.underLock(LOCK_WAIT, (run, servers) -> begin(job, run, servers));
            if (undo.isOpen()) {
                undo = jobs.run(undo.id(), pace, listener);
            }
        } catch (SQLException e) {
            throw explained(job, e);
        }
        changes.completeIndexes(TableRestores::checkInterrupt);
        // The rows serve again, and nothing needs their copy.
        database.store(store -> {
            store.discard(job.id());
            return true;
        });
        requireNoLateOrphans(job);
        return undo;
    }

    /** A job that is to copy the rows, or one that has swapped the kept tables in already. */
    private Job begin(Job job, LockedRun run, PrimaryConnections servers) throws SQLException {
        Catalog catalog = database.catalog();
        Layout layout = catalog.layout();
        JobStore store = new JobStore(run.lock().connection(), catalog.names());
        Optional<Job> known = store.historyFrom(job.id()).undoToRun(job.id());
        if (known.isPresent()) {
            return known.get();
        }
        List<Rewrite> made = DirectSwap.partsOf(
                        store.values(job.id()), layout.schema().defaults())
                .stream()
                .map(DirectSwap.Part::rewrite)
                .toList();
        RestorePlanner planner = new RestorePlanner(catalog, layout, servers, job, made);
        List<Rewrite> back = planner.plan();
        TableAdmission admission = run.tableAdmission(servers);
        for (Rewrite rewrite : back) {
            admission.requireFree(job.undoCommand(), rewrite);
        }
        IndexLifecycle indexes = run.indexes(servers, SessionSettings.DEFAULT);
        indexes.forgetOrphaned(job.tables());
        if (!planner.needsNoCopy()) {
            return admission.restore(job, back.get(0));
        }
        if (back.stream().anyMatch(Rewrite::involvesShards)) {
            JobTables.requireNoneOnShards(run.lock().connection(), catalog.names(), "The undo");
        }
        List<DirectSwap.Part> parts = new ArrayList<>();
        for (Rewrite rewrite : back) {
            planner.requireParents(rewrite);
            parts.add(new DirectSwap.Part(
                    rewrite,
                    new Attachments(rewrite.after().keys(), rewrite.kept().triggers())));
        }
        Duration keep = database.settings().reshard().keepRetired();
        DirectSwap swap = new DirectSwap(
                store.reserveId(),
                Job.Kind.RESTORE,
                job.undoCommand(),
                job.progress().totalBytes(),
                job.id(),
                keep,
                parts);
        var unused = new DirectSwaps(catalog, run, servers, indexes).make(swap, SessionSettings.DEFAULT, () -> {
            store.holdWayBack(job);
            return true;
        });
        return store.get(swap.job());
    }

    private SQLException explained(Job job, SQLException error) {
        String remedy;
        if (ErrorCode.DUPLICATE_KEY.is(error)) {
            remedy =
                    "A row that was written since has the key of an old one: ids begin again at 1 after a TRUNCATE. Change or delete the newer rows,"
                            + " as by adding a large number to their ids, and undo again.";
        } else if (ErrorCode.NO_REFERENCED_ROW_2.is(error)) {
            remedy =
                    "An old row's parent has been deleted since. Insert the parents again, or undo the job that removed them; then undo this one.";
        } else {
            return error;
        }
        return new SQLException(
                "Cannot undo %s, and nothing has changed: %s. %s"
                        .formatted(job.title(), DriverErrors.message(error), remedy),
                error.getSQLState(),
                error.getErrorCode(),
                error);
    }

    /** No writer kept the foreign keys for the kept rows between their check and the swap. */
    private void requireNoLateOrphans(Job job) throws SQLException {
        Layout layout = database.catalog().reload();
        List<String> problems = new ArrayList<>();
        try (KeyCheck check = new KeyCheck(database.topology(), TableRestores::checkInterrupt)) {
            for (String name : job.tables()) {
                Table child = layout.schema().loadTable(name);
                for (ForeignKey key : child == null ? List.<ForeignKey>of() : child.foreignKeys()) {
                    Table parent = layout.schema().loadTable(key.parentTable());
                    if (parent != null
                            && !job.tables().contains(layout.schema().defaults().fold(parent.name()))) {
                        Optional.ofNullable(check.orphans(key, Objects.requireNonNull(child), parent, layout))
                                .ifPresent(problems::add);
                    }
                }
            }
        }
        JobErrors.stopOn("The rows are back, but parents of some were deleted in the last moment", problems);
    }

    /** Drops the tables that a job has brought back, with their rows kept once more. */
    Job dropAgain(Job restore) throws SQLException {
        long before = database.store(store -> store.historyFrom(restore.id())).jobs().stream()
                .mapToLong(Job::id)
                .max()
                .orElseThrow();
        changes.runForJob("DROP TABLE " + DdlText.list(restore.tables()));
        return changes.underLock(LOCK_WAIT, (run, servers) -> {
            JobStore store =
                    new JobStore(run.lock().connection(), database.catalog().names());
            Optional<Job> drop = store.historyFrom(before + 1).jobs().stream()
                    .filter(it -> it.kind() == Job.Kind.DROP && it.tables().equals(restore.tables()))
                    .findFirst();
            long id = drop.isPresent() ? drop.get().id() : store.reserveId();
            return store.get(Sql.transaction(run.lock().connection(), () -> {
                if (drop.isEmpty()) {
                    // They had no rows.
                    store.addFinished(id, Job.Kind.DROP, restore.undoCommand(), 0, 0, Duration.ZERO);
                }
                store.put(id, JobTables.UNDOES, Long.toString(restore.id()));
                return id;
            }));
        });
    }

    private static void checkInterrupt() throws SQLException {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.interrupted();
        }
    }
}
