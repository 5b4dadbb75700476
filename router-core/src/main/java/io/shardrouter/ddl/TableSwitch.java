package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.ddl.keys.Attempts;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobStore;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.ForeignKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Swaps a table for its shadows, and then sees to what could not be copied: new foreign keys, and global indexes. */
final class TableSwitch implements Switch {
    private static final Duration LOCK_WAIT = Duration.ofSeconds(5);
    private static final Duration RESHARDING_POLL = Duration.ofMillis(500);
    private static final Duration CATCH_UP = Duration.ofSeconds(5);

    /** A shadow row may only be behind its parent's deletion. */
    private static final int LOOKS_AT_ORPHANS = 3;

    /** Tidying up right after the swap would slow the statements that have waited for it. A tiny table is not worth the pause. */
    private static final Duration WRITERS_FIRST = Duration.ofMillis(500);

    private static final long LEAST_BYTES_IN_USE = 100_000;

    private final SchemaChanges changes;
    private final JobDatabase database;
    private final TableWorkflow workflow;
    private final JobClaim claim;
    private final long job;

    private boolean parentsChecked;
    private long putOffSince;

    TableSwitch(SchemaChanges changes, JobDatabase database, TableWorkflow workflow, JobClaim claim) {
        this.changes = changes;
        this.database = database;
        this.workflow = workflow;
        this.claim = claim;
        this.job = claim.job().id();
    }

    @Override
    public Persistence persistence() {
        return new Persistence(
                Duration.ofMillis(100),
                Duration.ofSeconds(10),
                Duration.ofDays(1),
                "swap %2$s was put off: %1$s",
                "The table could not be swapped for a day: %s.");
    }

    @Override
    public boolean recover() throws SQLException {
        // It waits for a decision that is being committed.
        claim.confirm();
        if (!database.storePatiently(store -> store.isDecided(job))) {
            return false;
        }
        claim.enter(Job.Phase.CUTTING_OVER);
        Waits.patiently(() -> changes.underLock(LOCK_WAIT, (run, servers) -> true));
        complete(workflow.schemasOf(job));
        return true;
    }

    @Override
    public Switch checked() throws SQLException {
        TableWorkflow.Prepared prepared = workflow.prepared();
        for (Job resharding = reshardingInTheWay(); resharding != null; resharding = reshardingInTheWay()) {
            claim.note("it waits for " + resharding.title());
            putOffSince = 0;
            Waits.pause(RESHARDING_POLL);
            prepared.copy().verify();
        }
        for (int looks = 1; !parentsChecked; looks++) {
            try (PrimaryConnections servers = changes.sharedConnections();
                    Attempts attempts = Attempts.withoutWriters(servers)) {
                JobSchemas schemas = prepared.schemas();
                Rewrite rewrite = schemas.rewrite();
                rewrite.checks()
                        .requireParents(
                                attempts,
                                schemas.layout(),
                                prepared.table(),
                                rewrite.after().keys(),
                                schemas::shadowOf);
                parentsChecked = true;
            } catch (SQLException e) {
                if (!ErrorCode.NO_REFERENCED_ROW_2.is(e) || looks == LOOKS_AT_ORPHANS) {
                    throw e;
                }
                var unused = prepared.copy().catchUp(CATCH_UP);
            }
        }
        return this;
    }

    /** Its sources must keep their tables as they are. */
    private @Nullable Job reshardingInTheWay() throws SQLException {
        return !workflow.prepared().schemas().rewrite().involvesShards()
                ? null
                : database.storePatiently(JobStore::open).stream()
                        .filter(other -> other.kind().replacesShards() || other.kind() == Job.Kind.IMPORT)
                        .findFirst()
                        .orElse(null);
    }

    @Override
    public @Nullable String attempt(RowTransfer copy, int failures) throws SQLException {
        JobSchemas schemas = workflow.prepared().schemas();
        String obstacle;
        try {
            obstacle = changes.underLock(LOCK_WAIT, (run, servers) -> {
                if (database.store(store -> store.isDecided(job))) {
                    return "";
                } else if (workflow.isOutdated()) {
                    throw new CopyOutdated();
                }
                return reshardingInTheWay() != null
                        ? "a job has the shards"
                        : new SwapAttempt(database.catalog(), run, servers, claim, workflow.prepared()).make();
            });
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE_OR_CONFLICT.covers(e)) {
                throw e;
            } else if (recover()) {
                return null;
            }
            obstacle = DriverErrors.message(e);
        }
        if (obstacle.isEmpty()) {
            if (copy.progress().copiedBytes() > LEAST_BYTES_IN_USE) {
                Waits.pause(WRITERS_FIRST);
            }
            complete(schemas);
            return null;
        }
        requirePatience(obstacle);
        return obstacle;
    }

    /** The shards have changed under the copy. */
    static final class CopyOutdated extends SQLException {
        private static final long serialVersionUID = 1L;

        CopyOutdated() {
            super("It starts again on the new shards.", "HY000");
        }
    }

    private void requirePatience(String obstacle) throws SQLException {
        putOffSince = putOffSince == 0 ? System.nanoTime() : putOffSince;
        Duration patience = TableJobValues.patience(database.storePatiently(store -> store.values(job)));
        if (System.nanoTime() - putOffSince > patience.toNanos()) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "Lock wait timeout exceeded: the table could not be swapped, because " + obstacle + ".");
        }
    }

    private void complete(JobSchemas schemas) throws SQLException {
        Rewrite rewrite = schemas.rewrite();
        Waits.patiently(() -> {
            workflow.seal(schemas);
            try (PrimaryConnections servers = changes.sharedConnections()) {
                schemas.retire(servers);
                if (rewrite.has(Rewrite.Trait.COPIED_BY_MYSQL)) {
                    claim.keep(TableJobValues.ofRows(schemas.retiredRows(servers)));
                }
            }
            return true;
        });
        claim.note("the table is swapped; its keys are being checked and indexed");
        addForeignKeys(rewrite);
        changes.completeIndexes(claim::confirm);
        Waits.patiently(() -> {
            try (Connection home = database.control(schemas.layout().home().replicaSet())) {
                return Sql.transaction(home, () -> {
                    claim.finish(home);
                    return true;
                });
            }
        });
    }

    /** Writers did not keep these before the swap, so the rows are checked again once they do. */
    private void addForeignKeys(Rewrite rewrite) throws SQLException {
        List<ForeignKey> keys = rewrite.after().keys().stream()
                .filter(key -> !rewrite.has(Rewrite.Trait.RESTORES)
                        && rewrite.checks().foreignKeys().contains(key.name()))
                .toList();
        if (keys.isEmpty()) {
            return;
        }
        NewForeignKeys added =
                new NewForeignKeys(changes, database.catalog(), rewrite.after().name(), keys);
        SQLException failure = Waits.patiently(() -> added.addAndCheck(claim)).orElse(null);
        if (failure != null) {
            claim.keep(TableJobValues.ofLateError(claim.job(), failure));
            Waits.patiently(added::drop);
        }
    }
}
