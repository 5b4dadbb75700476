package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.CutOver;
import io.shardrouter.copy.CopyStopped;
import io.shardrouter.job.ClaimLost;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes the old shards read-only and swaps the shard map, by a {@link CutOver}. */
record ShardMapSwitch(JobDatabase database, JobClaim claim, JobListener listener) implements Switch {
    private static final Duration FIRST_HOLD = Duration.ofMillis(400);
    /** The fence locks and closes every table of its shard. */
    private static final Duration FENCE_OF_TABLE = Duration.ofNanos(500_000);

    private static final int FAILURES_PER_HOLD = 3;

    @Override
    public Persistence persistence() {
        return new Persistence(
                Duration.ofMillis(250),
                Duration.ofSeconds(30),
                Duration.ofHours(1),
                "cut-over %2$s was put off: %1$s",
                "It could not cut over for an hour: %s.");
    }

    /** An earlier runner may have decided its cut-over, and then the targets are no longer ours to write. */
    @Override
    public boolean recover() throws SQLException {
        Job job = claim.job();
        return Waits.patiently(() -> {
            CutOver.requireSettled(database.catalog(), database.topology(), job.sources());
            return database.job(job.id()).phase() == Job.Phase.DONE;
        });
    }

    @Override
    public @Nullable String attempt(RowTransfer copy, int failures) throws SQLException {
        Job job = claim.job();
        Duration longest = database.settings().reshard().maxHold();
        Duration hold = holdAfter(failures, longest)
                .plus(FENCE_OF_TABLE.multipliedBy(
                        database.catalog().layout().schema().rules().size()));
        SwapWork work = new SwapWork(copy, hold.compareTo(longest) < 0 ? hold : longest);
        try {
            return CutOver.attempt(database.catalog(), database.topology(), job.sources(), job.targets(), work)
                    ? null
                    : work.obstacle;
        } catch (ClaimLost | CopyStopped e) {
            throw e;
        } catch (SQLException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        }
    }

    static Duration holdAfter(int failures, Duration longest) {
        return Waits.doubled(FIRST_HOLD, failures / FAILURES_PER_HOLD, longest);
    }

    /** The job's part in one attempt. */
    private final class SwapWork implements CutOver.Job {
        private final RowTransfer copy;
        private final Duration longestHold;
        private String obstacle = "";

        SwapWork(RowTransfer copy, Duration longestHold) {
            this.copy = copy;
            this.longestHold = longestHold;
        }

        @Override
        public Duration longestHold() {
            return longestHold;
        }

        @Override
        public boolean applyLastChanges(Duration limit) throws SQLException {
            return copy.applyLastChanges(limit);
        }

        @Override
        public void recordSwap(Connection catalog) throws SQLException {
            claim.finish(catalog);
        }

        @Override
        public void postponed(String reason) {
            obstacle = reason;
        }

        @Override
        public void reached(CutOver.Step step) {
            listener.reached(step);
        }
    }
}
