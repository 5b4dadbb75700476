package io.shardrouter.job;

import io.shardrouter.job.Job.Phase;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;

/** One claim's way through the phases of its job. */
record JobPhases(JobClaim claim, Workflow workflow, boolean finish, JobListener listener) {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration CATCH_UP = Duration.ofSeconds(5);

    void run() throws SQLException {
        Switch switching = workflow.switchFor(claim);
        if (switching.recover()) {
            return;
        }
        claim.enter(Phase.PREPARING);
        try (RowTransfer copy = workflow.prepare(claim)) {
            claim.watch(copy);
            fill(copy);
            cutOver(copy, switching);
        }
    }

    private void fill(RowTransfer copy) throws SQLException {
        DiskWatch disks = claim.watchDisks(copy);
        try (disks) {
            claim.enter(Phase.COPYING);
            copy.copy();
            copy.analyze();
            claim.enter(Phase.VERIFYING);
            copy.verify();
            follow(copy);
        } catch (SQLException e) {
            throw disks.explain(e);
        }
    }

    private void follow(RowTransfer copy) throws SQLException {
        claim.enter(Phase.FOLLOWING);
        listener.verified();
        while (!finish && !claim.isToldToFinish()) {
            Waits.pause(POLL);
            // Ends any doubt at once, so that finishing stays quick; and throws if the follower has stopped.
            copy.verify();
        }
    }

    private void cutOver(RowTransfer copy, Switch switching) throws SQLException {
        Switch.Persistence retries = switching.persistence();
        long deadline = System.nanoTime() + retries.limit().toNanos();
        int failures = 0;
        while (true) {
            Switch checked = switching.checked();
            String obstacle = "the targets or their replicas are too far behind";
            if (copy.catchUp(CATCH_UP)) {
                claim.note(null);
                claim.enter(Phase.CUTTING_OVER);
                obstacle = checked.attempt(copy, failures);
                if (obstacle == null) {
                    return;
                }
                claim.note(String.format(Locale.ROOT, retries.putOff(), obstacle, ++failures));
            } else {
                claim.note(obstacle);
            }
            // After an attempt whose end is unknown, this is also what proves that it has not switched.
            claim.enter(Phase.FOLLOWING);
            if (System.nanoTime() - deadline > 0) {
                throw JobErrors.failure(retries.givenUp().formatted(obstacle));
            }
            if (failures > 0) {
                Waits.pause(pauseAfter(failures, retries));
            }
        }
    }

    /** Random, so that two jobs whose holds get in each other's way drift apart. */
    private static Duration pauseAfter(int failures, Switch.Persistence retries) {
        long millis = Waits.doubled(retries.firstPause(), failures - 1, retries.longestPause())
                .toMillis();
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis / 2, millis + 1));
    }
}
