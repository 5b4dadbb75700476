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

/** An import reversed: guards the source in place of its fence, and carries the rows back to it. */
record ReturnWorkflow(FormerSource source, CopySpec.Options pace, ImportListener listener) implements Workflow {
    @Override
    public RowTransfer prepare(JobClaim claim) throws SQLException {
        ReturnPlan plan = source.plan();
        JobErrors.stopOn("The source cannot be brought up to date", plan.problems());
        boolean guarded;
        try (SourceFence right = source.acquire()) {
            guarded = source.guards(right).areComplete();
        }
        if (!guarded) {
            var unused = Waits.patiently(() -> guard(claim));
        }
        listener.reached(ImportListener.Step.STAGED);
        return ReturnCopy.open(source, claim, pace, plan);
    }

    /** Our side is fenced meanwhile, since a kill can leave the source open. */
    private boolean guard(JobClaim claim) throws SQLException {
        JobDatabase target = source.target();
        try (CatalogLock lock = source.lockCatalog();
                SourceFence right = source.acquire();
                RouterFence ours = RouterFence.acquire(target, claim.job().id())) {
            claim.confirm();
            String obstacle = ReturnSwitch.otherWork(target, lock, claim.job().id());
            try {
                if (obstacle != null || !ours.raise()) {
                    throw ErrorCode.LOCK_WAIT_TIMEOUT.error("It could not begin: %s."
                            .formatted(obstacle != null ? obstacle : ReturnSwitch.OPEN_TRANSACTION));
                }
                source.guards(right).install(source.connections());
                return true;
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
