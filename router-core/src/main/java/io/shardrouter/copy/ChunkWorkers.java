package io.shardrouter.copy;

import io.shardrouter.catalog.Background;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Works through the chunks of several tables on the job's threads, taking the tables in turn. */
final class ChunkWorkers {
    private final CopyRun run;
    private final Throttle throttle;
    private final Deque<Chunks> unfinished;

    /** One thread's way to deal with chunks. */
    interface Worker {
        Chunks.ChannelChoice reading();

        /** Returns the bytes that it read. */
        long handle(TableCopy table, Chunks.Chunk chunk) throws CopyStopped;
    }

    /** Makes a thread's worker. */
    interface Hiring {
        Worker with(CopyConnections links);
    }

    ChunkWorkers(CopyRun run, Throttle throttle, Collection<Chunks> tables) {
        this.run = run;
        this.throttle = throttle;
        this.unfinished = new ArrayDeque<>(tables);
    }

    void runAll(String purpose, int threads, Hiring hiring) throws CopyStopped {
        CountDownLatch ended = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            Background.start(purpose + "-" + i, () -> {
                try (CopyConnections links = run.openLinks()) {
                    work(links, hiring.with(links));
                } catch (CopyStopped | RuntimeException | Error e) {
                    run.stop(e);
                } finally {
                    ended.countDown();
                }
            });
        }
        try {
            ended.await();
        } catch (InterruptedException e) {
            throw run.interrupted();
        }
        run.requireRunning();
    }

    private void work(CopyConnections links, Worker worker) throws CopyStopped {
        for (Chunks table = nextTable(); table != null; table = nextTable()) {
            Chunks chunks = table;
            throttle.awaitReplicas();
            run.retry(links, () -> {
                Chunks.Chunk chunk = chunks.next(worker.reading());
                if (chunk == null) {
                    finished(chunks);
                } else {
                    throttle.pay(worker.handle(chunks.table, chunk));
                }
            });
        }
    }

    private synchronized @Nullable Chunks nextTable() {
        Chunks next = unfinished.pollFirst();
        if (next != null) {
            unfinished.addLast(next);
        }
        return next;
    }

    private synchronized void finished(Chunks table) {
        unfinished.remove(table);
    }
}
