package io.shardrouter.copy;

import io.shardrouter.catalog.Background;
import io.shardrouter.copy.binlog.ChangedKeys;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Copies a round's changed rows again. Lanes do not wait for each other, as far as the job's threads go. */
final class LaneRecopiers implements AutoCloseable {
    private final CopyRun run;
    private final List<Share> shares = new ArrayList<>();

    /** What one thread does, on connections that it keeps between rounds. */
    private record Share(CopyConnections links, Recopier recopier, List<List<TableCopy>> lanes) {}

    /** The first share runs on the caller's thread and connections. */
    LaneRecopiers(CopyRun run, CopyConnections own) {
        this.run = run;
        List<List<TableCopy>> lanes = run.plan.lanes();
        for (int i = 0; i < lanes.size(); i++) {
            if (i < run.spec.options().threads()) {
                CopyConnections links = i == 0 ? own : run.openLinks();
                shares.add(new Share(links, new Recopier(run, links, run.tally.followedRows), new ArrayList<>()));
            }
            shares.get(i % shares.size()).lanes().add(lanes.get(i));
        }
    }

    /** After an error the caller just calls again. */
    void drain(ChangedKeys pending) throws SQLException, InterruptedException {
        List<Share> others = shares.stream()
                .skip(1)
                .filter(share -> share.lanes().stream().anyMatch(lane -> Recopier.hasKeys(lane, pending)))
                .toList();
        CountDownLatch ended = new CountDownLatch(others.size());
        for (Share share : others) {
            Background.start("follow-" + shares.indexOf(share), () -> {
                try {
                    run.retry(share.links(), () -> drain(share, pending));
                } catch (CopyStopped | RuntimeException | Error e) {
                    run.stop(e);
                } finally {
                    ended.countDown();
                }
            });
        }
        try {
            drain(shares.get(0), pending);
        } finally {
            ended.await();
        }
        run.requireRunning();
    }

    private static void drain(Share share, ChangedKeys pending) throws SQLException, InterruptedException {
        for (List<TableCopy> lane : share.lanes()) {
            share.recopier().drain(lane, pending);
        }
    }

    @Override
    public void close() {
        shares.forEach(share -> share.links().close());
    }
}
