package io.shardrouter.copy;

import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.copy.binlog.BinlogReaders;
import io.shardrouter.job.CopyProgress;
import io.shardrouter.job.RowTransfer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** Copies, follows the binlog and verifies, for one runner of one job. After a {@link CopyStopped}, close it. */
public final class LiveCopy implements RowTransfer {
    private final CopyRun run;
    private final Follower follower;
    private final Copier copier;
    private final Verifier verifier;

    private LiveCopy(CopyRun run, Follower follower, Map<String, TargetState.Checkpoint> checkpoints) {
        Throttle throttle = new Throttle(run);
        this.run = run;
        this.follower = follower;
        this.copier = new Copier(run, throttle, follower, checkpoints);
        this.verifier = new Verifier(run, throttle, follower);
    }

    static LiveCopy open(CopyRun run, BinlogReaders readers) throws SQLException {
        try (CopyConnections links = run.openLinks()) {
            run.retry(links, () -> takeOver(run, links));
            TableChange change = run.targets.change;
            if (change != null) {
                run.plan = run.compute(links, () -> TableChangePlanner.plan(run, links, change));
            }
            String first = run.targets.replicaSets.get(0);
            String definitions = run.compute(links, () -> {
                String now = SourceDefinitions.digest(run);
                SourceDefinitions.requireSame(run.state.firstDefinitions(links.target(first), now), now);
                return now;
            });
            run.tally.estimatedBytes = run.compute(links, () -> estimateBytes(run, links));
            Follower follower = new Follower(run, readers, definitions);
            LiveCopy migration = new LiveCopy(run, follower, run.compute(links, () -> checkpoints(run, links)));
            try {
                follower.start();
            } catch (SQLException | RuntimeException e) {
                throw run.stop(e);
            }
            return migration;
        }
    }

    /** Each step ends all other connections of the job on its server, our own among them. */
    private static void takeOver(CopyRun run, CopyConnections links) throws SQLException {
        for (String replicaSet : run.targets.replicaSets) {
            run.state.claim(run.targetServers, links.target(replicaSet));
            links.reset();
        }
        for (RowMapping.SourceSchema source : run.spec.mapping().sources) {
            run.state.endOtherConnections(links.source(source.replicaSet()));
        }
        links.reset();
    }

    private static Map<String, TargetState.Checkpoint> checkpoints(CopyRun run, CopyConnections links)
            throws SQLException {
        Map<String, Map<String, TargetState.Checkpoint>> bySet = new HashMap<>();
        Map<String, TargetState.Checkpoint> found = new HashMap<>();
        for (TableCopy table : run.plan.tables()) {
            String replicaSet = table.replicaSets.get(0);
            Map<String, TargetState.Checkpoint> stored = bySet.get(replicaSet);
            if (stored == null) {
                stored = run.state.checkpoints(links.target(replicaSet));
                bySet.put(replicaSet, stored);
            }
            found.put(table.id, stored.getOrDefault(table.id, TargetState.Checkpoint.START));
        }
        return found;
    }

    private static long estimateBytes(CopyRun run, CopyConnections links) throws SQLException {
        long[] bytes = {0};
        for (RowMapping.SourceSchema source : run.plan.watched().keySet()) {
            String sql =
                    "SELECT SUM(data_length) FROM information_schema.tables WHERE table_schema = %s AND table_name IN (''%s)";
            String names = source.feeds().stream()
                    .map(feed -> ", " + TargetState.text(feed.sourceTable()))
                    .collect(Collectors.joining());
            links.source(source.replicaSet())
                    .query(sql.formatted(TargetState.text(source.schema()), names), row -> bytes[0] += row.number(0));
        }
        return bytes[0];
    }

    @Override
    public void copy() throws SQLException {
        copier.copy();
    }

    @Override
    public void analyze() throws SQLException {
        try (CopyConnections links = run.openLinks()) {
            for (TableCopy table : run.plan.tables()) {
                for (int target : table.targets) {
                    String sql = "ANALYZE TABLE " + run.targets.name(target, table);
                    run.compute(
                            links,
                            () -> links.target(run.targets.replicaSet(target)).strings(sql));
                }
            }
        }
    }

    @Override
    public void verify() throws SQLException {
        verifier.verify();
    }

    @Override
    public boolean catchUp(Duration limit) throws SQLException {
        verifier.verify();
        follower.keepClose();
        long start = System.nanoTime();
        try (CopyConnections links = run.openLinks()) {
            return run.compute(links, () -> ReplicaLag.awaitTargets(run, links, limit))
                    && applyLastChanges(limit.minusNanos(System.nanoTime() - start));
        }
    }

    @Override
    public boolean applyLastChanges(Duration limit) throws SQLException {
        return follower.awaitCaughtUp(limit) && verifier.isDone();
    }

    @Override
    public CopyProgress progress() {
        CopyCounters tally = run.tally;
        long copied = tally.copiedBytes.get();
        long total = Math.max(copied, tally.estimatedBytes);
        return new CopyProgress(
                copied,
                total,
                Math.min(total, tally.verifiedBytes.get()),
                tally.followedRows.get(),
                tally.repairedRows.get(),
                follower.lag(),
                tally.note());
    }

    @Override
    public void close() {
        run.stop(new CopyStopped(Reason.CLOSED, "The job was stopped. It can be resumed."));
    }
}
