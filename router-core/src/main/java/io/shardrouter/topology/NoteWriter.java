package io.shardrouter.topology;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes down in the background how far each set's acknowledged writes reach, where that outlives the set's primary: in
 * the set itself, for its replicas and its old primary to tell, and in two other sets. What it writes is no acknowledged
 * write, so it comes to rest.
 */
final class NoteWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NoteWriter.class);
    private static final Duration INTERVAL = Duration.ofMillis(100);

    /** A set of one server is replaced only behind its address, or from a backup. */
    private static final int ROUNDS_FOR_LONE_SETS = 10;

    private static final int WITNESSES = 2;
    private static final Duration LAST_WAIT = Duration.ofMillis(500);

    private final NoteReader noteReader;
    private final ControlConnections connections;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor(NoteWriter::thread);

    /** At most one thread for each server, so that a frozen one delays no other. */
    private final ExecutorService writers = Executors.newCachedThreadPool(NoteWriter::thread);

    private final Map<Member, CompletableFuture<Void>> writing = new HashMap<>();
    private long rounds;

    NoteWriter(NoteReader noteReader, ControlConnections connections) {
        this.noteReader = noteReader;
        this.connections = connections;
        var unused = clock.scheduleWithFixedDelay(
                () -> note(++rounds % ROUNDS_FOR_LONE_SETS == 0),
                INTERVAL.toMillis(),
                INTERVAL.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    private static Thread thread(Runnable work) {
        Thread thread = new Thread(work, "shard-router-notary");
        thread.setDaemon(true);
        return thread;
    }

    private synchronized void note(boolean loneSetsToo) {
        if (writers.isShutdown()) {
            return;
        }
        writing.values().removeIf(CompletableFuture::isDone);
        Map<Member, Map<AcknowledgedTable.Series, Long>> news = new HashMap<>();
        List<ReplicaSetState> sets = noteReader.sets();
        for (int place = 0; place < sets.size(); place++) {
            ReplicaSetState set = sets.get(place);
            if (loneSetsToo || set.members().size() > 1 || set.loss() != null) {
                Acknowledged.Promises promises = set.acknowledged().promises();
                for (Member keeper : keepers(place, sets)) {
                    promises.numbers().forEach((source, number) -> {
                        var series = new AcknowledgedTable.Series(set.name(), promises.era(), source);
                        if (number > keeper.noted.getOrDefault(series, 0L)) {
                            news.computeIfAbsent(keeper, it -> new HashMap<>()).put(series, number);
                        }
                    });
                }
            }
        }
        news.forEach((keeper, numbers) -> writing.computeIfAbsent(
                keeper, it -> CompletableFuture.runAsync(() -> write(keeper, numbers), writers)));
    }

    private static List<Member> keepers(int place, List<ReplicaSetState> sets) {
        List<Member> keepers = new ArrayList<>();
        ReplicaSetState set = sets.get(place);
        for (int i = 1; i < sets.size() && keepers.size() < WITNESSES; i++) {
            Member primary = sets.get((place + i) % sets.size()).primary();
            if (primary != null && !primary.isSilent()) {
                keepers.add(primary);
            }
        }
        Member primary = set.primary();
        Loss loss = set.loss();
        if (primary != null && set.members().size() > 1) {
            keepers.add(primary);
        } else if (loss != null && keepers.isEmpty()) {
            // Only as a last resort, since the server may yet become a replica again.
            keepers.add(loss.server());
        }
        return keepers;
    }

    private void write(Member keeper, Map<AcknowledgedTable.Series, Long> numbers) {
        try (Connection connection = connections.pooled(keeper.server())) {
            noteReader.table().raise(connection, numbers);
            keeper.noted.putAll(numbers);
        } catch (SQLException e) {
            LOG.debug("Cannot note the acknowledged writes on {} yet: {}", keeper.server(), e.getMessage());
        }
    }

    /** Notes the last moment too. */
    @Override
    public synchronized void close() {
        clock.shutdownNow();
        awaitWriters();
        note(true);
        awaitWriters();
        writers.shutdown();
    }

    private void awaitWriters() {
        CompletableFuture.allOf(writing.values().toArray(CompletableFuture[]::new))
                .exceptionally(failure -> null)
                .completeOnTimeout(null, LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
