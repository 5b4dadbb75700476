package io.shardrouter.job;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.JobDatabase.StoreWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Records new jobs, one at a time, and only while nothing unfinished stands in their way. */
public record JobAdmission(JobDatabase database) {
    private static final Duration LOCK_WAIT = Duration.ofSeconds(30);

    /** The job that {@code existing} finds under the catalog's lock, or else the one that {@code add} makes in a transaction. */
    public Job admit(Kind kind, String command, StoreWork<Optional<Job>> existing, StoreWork<Long> add)
            throws SQLException {
        try (CatalogLock lock = database.lock(LOCK_WAIT, JobDatabase.SILENCE.multipliedBy(3))) {
            Connection home = lock.connection();
            JobStore store = database.storeOn(home);
            Optional<Job> job = existing.run(store);
            if (job.isPresent()) {
                return job.get();
            }
            JobErrors.stopOn("Cannot " + command, obstacles(store, kind));
            return store.get(Sql.transaction(home, () -> add.run(store)));
        }
    }

    /**
     * The job that undoes another: the one that does so already, or else the one that {@code add} makes. Throws if the
     * other cannot be undone.
     */
    public Job admitUndo(Job undone, Kind kind, StoreWork<Long> add) throws SQLException {
        return admit(
                kind,
                undone.undoCommand(),
                store -> store.historyFrom(undone.id()).undoToRun(undone.id()),
                store -> {
                    long id = add.run(store);
                    store.markAsUndo(id, undone);
                    return id;
                });
    }

    /** Sentences about the unfinished work for which a new job of this kind would be refused. */
    public static List<String> obstacles(JobStore store, Kind kind) throws SQLException {
        List<String> problems = new ArrayList<>();
        if (store.hasSchemaChange()) {
            problems.add("A change of tables is unfinished. A running router finishes it by itself; if it is stuck,"
                    + " correct its cause and run its statement again.");
        }
        if (kind != Kind.RETURN && store.isReadOnly()) {
            problems.add(
                    "The database is read-only, as the undo of an import leaves it. shard-router jobs shows that.");
        }
        for (Job job : store.open()) {
            if (kind == Kind.IMPORT || job.kind() == Kind.IMPORT) {
                problems.add("An import runs alone, and %s is unfinished. Finish or cancel it.".formatted(job.title()));
            }
        }
        return problems;
    }
}
