package io.shardrouter.copy;

import io.shardrouter.copy.CopyStopped.Reason;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The third phase: compares the tables chunk by chunk while writes go on, until none is in doubt. */
final class Verifier {
    private static final int MOST_PASSES = 6;

    private final CopyRun run;
    private final Throttle throttle;
    private final Follower follower;
    private boolean compared;
    private volatile boolean comparing;

    Verifier(CopyRun run, Throttle throttle, Follower follower) {
        this.run = run;
        this.throttle = throttle;
        this.follower = follower;
    }

    void verify() throws CopyStopped {
        for (int passes = 0; ; passes++) {
            // What the binlog holds by now may raise a doubt, and one pass can answer them all.
            follower.awaitCaughtUp();
            String doubt = run.doubt();
            if (doubt == null) {
                run.tally.comparingBecause = null;
                return;
            }
            if (passes == MOST_PASSES) {
                String message = "The tables were compared %d times, and are in doubt again because %s. "
                        + "Resume the job when that has stopped.";
                throw run.stop(new CopyStopped(Reason.UNAVAILABLE, message.formatted(MOST_PASSES, doubt)));
            }
            run.tally.comparingBecause = compared ? "comparing again, because " + doubt : null;
            compared = true;
            compareAll();
        }
    }

    /** False also while a pass is under way, which has cleared the doubt that it is answering. */
    boolean isDone() {
        return !comparing && run.doubt() == null;
    }

    private void compareAll() throws CopyStopped {
        run.tally.verifiedBytes.set(0);
        comparing = true;
        run.clearDoubt();
        Map<Integer, List<TableCopy>> levels = run.plan.tables().stream()
                .collect(Collectors.groupingBy(TableCopy::depth, TreeMap::new, Collectors.toList()));
        for (List<TableCopy> level : levels.values()) {
            // These are their own parents, which have to be right first.
            compare(level.stream().filter(TableCopy::isOwnAncestor).toList());
            compare(level);
        }
        comparing = false;
    }

    private void compare(List<TableCopy> tables) throws CopyStopped {
        if (tables.isEmpty()) {
            return;
        }
        List<Chunks> chunks = tables.stream()
                .map(table -> new Chunks(table, "TRUE", List.of()))
                .toList();
        new ChunkWorkers(run, throttle, chunks)
                .runAll("verify", run.spec.options().threads(), Worker::new);
    }

    private final class Worker implements ChunkWorkers.Worker {
        private final CopyConnections links;
        private final Recopier recopier;

        Worker(CopyConnections links) {
            this.links = links;
            this.recopier = new Recopier(run, links, run.tally.repairedRows);
        }

        @Override
        public Chunks.ChannelChoice reading() {
            return links::source;
        }

        @Override
        public long handle(TableCopy table, Chunks.Chunk chunk) throws CopyStopped {
            long bytes = recopier.repair(table, chunk);
            run.tally.verifiedBytes.addAndGet(bytes);
            return bytes;
        }
    }
}
