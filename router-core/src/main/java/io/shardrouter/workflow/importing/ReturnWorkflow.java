package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import io.shardrouter.job.Workflow;
import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An import reversed: guards the source in place of its fence, and carries the rows back to it. */
record ReturnWorkflow(FormerSource source, CopySpec.Options pace, ImportListener listener) implements Workflow {
    private static final int MOST_FAILURES = 10;
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

    @Override
    public RowTransfer prepare(JobClaim claim) throws SQLException {
        ReturnPlan plan = source.plan();
        JobErrors.stopOn("The source cannot be brought up to date", plan.problems());
        boolean guarded;
        try (SourceFence right = source.acquire()) {
            guarded = source.guards(right).areComplete();
        }
        for (int failures = 0; !guarded; failures++) {
            String obstacle = guard(claim);
            guarded = obstacle == null;
            if (!guarded && failures == MOST_FAILURES) {
                throw JobErrors.failure("It could not begin: " + obstacle + ".");
            } else if (!guarded) {
                listener.note("The start was put off: " + obstacle + ".");
                Waits.pause(Waits.doubled(FIRST_PAUSE, failures, LONGEST_PAUSE));
            }
        }
        listener.reached(ImportListener.Step.STAGED);
        return ReturnCopy.open(source, claim, pace, plan);
    }

    /** Our side is fenced meanwhile, since a kill can leave the source open. Returns what was in the way, or null. */
    private @Nullable String guard(JobClaim claim) throws SQLException {
        JobDatabase target = source.target();
        try (CatalogLock lock = source.lockCatalog();
                SourceFence right = source.acquire();
                RouterFence ours = RouterFence.acquire(target, claim.job().id())) {
            claim.confirm();
            String obstacle = ReturnSwitch.otherWork(target, lock, claim.job().id());
            if (obstacle != null) {
                return obstacle;
            }
            try {
                source.guards(right).requireIdle();
                if (!ours.raise()) {
                    return ReturnSwitch.OPEN_TRANSACTION;
                }
                source.guards(right).install(source.connections());
                return null;
            } catch (SQLException e) {
                if ((!ErrorCode.LOCK_WAIT_TIMEOUT.is(e) && !ErrorCode.DEADLOCK.is(e)) || leftOpen()) {
                    throw e;
                }
                return "a transaction or a long statement uses the source";
            } finally {
                if (!leftOpen()) {
                    ours.lift();
                }
            }
        }
    }

    private boolean leftOpen() throws SQLException {
        boolean interrupted = Thread.interrupted();
        try {
            return ImportValues.read(source.target(), source.job()).unguardedSince() != null;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public Switch switchFor(JobClaim claim) {
        return new ReturnSwitch(source, claim, listener);
    }
}
