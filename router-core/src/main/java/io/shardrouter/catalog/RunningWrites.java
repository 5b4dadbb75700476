package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.Schema;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The write statements that this router is running, and whether they may go on.
 *
 * <p>Another router waits for them through {@link Acknowledgements}, unless this one is silent for a lease: then it kills
 * this one's connections, and goes ahead. A statement could still get a new connection. So each checks, once it has one,
 * that this router has had news within a lease, and that nothing has changed if the router may have been passed over.
 * Without the catalog, the news comes from the {@link Witnesses}.
 */
public final class RunningWrites {
    private static final long LEASE = Presence.LEASE.toNanos();

    private final Catalog catalog;
    /** Those that may have running writes. Guarded by itself. */
    private final List<Generation> generations = new ArrayList<>();

    private final ReentrantLock asking = new ReentrantLock();
    private volatile Generation newest = new Generation(-1, new AtomicInteger());
    private volatile Word word = new Word(System.nanoTime() - LEASE, 0, Map.of());
    /** When the last poll began that ended in an acknowledgement. */
    private volatile long acknowledgedAt = System.nanoTime();
    /** How often this router has come back from a time in which others may have passed over it. */
    private volatile int returns;

    private volatile long returnedAt = System.nanoTime();

    private record Generation(long schemaVersion, AtomicInteger running) {}

    /** What the witnesses knew when they were asked. */
    private record Word(long askedAt, long schemaVersion, Map<String, Long> floors) {}

    RunningWrites(Catalog catalog) {
        this.catalog = catalog;
    }

    /** One attempt at a write. */
    public final class Write implements AutoCloseable {
        private final Generation generation;
        private final int returnsBefore = returns;
        private final long sequencesVersion = catalog.state().sequencesVersion();
        private final Map<String, Long> floors = word.floors();

        private Write(Generation generation) {
            this.generation = generation;
        }

        /** Call it between getting a connection and using it. Never blocks. */
        public void requireCurrent() throws OutdatedWrite {
            long now = System.nanoTime();
            if ((now - acknowledgedAt >= LEASE || returns != returnsBefore) && (!isInformed(now) || hasMissedNews())) {
                throw new OutdatedWrite();
            }
        }

        /** Like {@link #requireCurrent}, but asks for news if it has to. */
        public void confirm() throws SQLException {
            awaitInformed();
            requireCurrent();
        }

        private boolean hasMissedNews() {
            CatalogStore.State state = catalog.state();
            return state.schemaVersion() != generation.schemaVersion()
                    || state.sequencesVersion() != sequencesVersion
                    || !word.floors().equals(floors);
        }

        /** Call it once. */
        @Override
        public void close() {
            generation.running().decrementAndGet();
        }
    }

    /** Counts a write, before it takes ids. Null if the schema that it was planned with is no longer the newest. Never blocks. */
    public @Nullable Write begin(Schema planned) {
        Generation generation = newest;
        if (generation.schemaVersion() != planned.version()) {
            generation = generationOf(planned.version());
        }
        Write write = new Write(generation);
        generation.running().incrementAndGet();
        // In this order: either a poll that has the next version finds the write, or the write finds that version.
        if (catalog.layout().schema().version() == planned.version()) {
            return write;
        }
        write.close();
        return null;
    }

    private Generation generationOf(long version) {
        synchronized (generations) {
            for (Generation known : generations) {
                if (known.schemaVersion() == version) {
                    newest = known;
                    return known;
                }
            }
            Generation made = new Generation(version, new AtomicInteger());
            generations.add(made);
            newest = made;
            return made;
        }
    }

    /** Whether a write still runs that was planned before this version, which this router must have loaded. */
    boolean anyBefore(long version) {
        synchronized (generations) {
            generations.removeIf(it -> !it.equals(newest)
                    && it.schemaVersion() < version
                    && it.running().get() == 0);
            return generations.stream()
                    .anyMatch(it -> it.schemaVersion() < version && it.running().get() > 0);
        }
    }

    /** After a poll that began at this {@link System#nanoTime}. For the polling thread alone. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void acknowledged(long started, boolean newlyConnected) {
        if (newlyConnected || System.nanoTime() - acknowledgedAt >= LEASE) {
            returns++;
            returnedAt = System.nanoTime();
        }
        acknowledgedAt = started;
    }

    /** Whether others may have passed over this router since this {@link System#nanoTime}. */
    boolean wasSilentAfter(long moment) {
        return System.nanoTime() - acknowledgedAt >= LEASE || returnedAt - moment > 0;
    }

    /** False if a write must {@link #awaitInformed} first. Never blocks. */
    public boolean isInformed() {
        return isInformed(System.nanoTime());
    }

    private boolean isInformed(long now) {
        if (now - catalog.confirmedAt() < LEASE) {
            return true;
        }
        Word last = word;
        return now - last.askedAt() < LEASE
                && last.schemaVersion() <= catalog.state().schemaVersion();
    }

    /** If tables have changed since this router lost the catalog, it waits for home as long as any write would, and fails. */
    public void awaitInformed() throws SQLException {
        if (isInformed()) {
            return;
        }
        boolean heard = hear();
        if (word.schemaVersion() > catalog.state().schemaVersion()) {
            try {
                var unused = catalog.reload();
            } catch (SQLException e) {
                throw ErrorKind.OUTAGE.covers(e) ? cutOff(e) : e;
            }
        } else if (!heard) {
            var unused = catalog.reload();
        }
    }

    /** False if home is the only replica set that can be asked. */
    private boolean hear() throws SQLException {
        // Its holder waits only for servers that answer their probes, and for a bounded time.
        asking.lock();
        try {
            long now = System.nanoTime();
            Word last = word;
            if (now - last.askedAt() < LEASE / 2) {
                return true;
            }
            Map<String, List<Evidence.Fact>> answers = catalog.witnesses().askPrimaries(Evidence::notices);
            if (answers.isEmpty()
                    && catalog.reach().hasPrimary(catalog.layout().home().replicaSet())) {
                return false;
            }
            long version = last.schemaVersion() > catalog.state().schemaVersion() ? last.schemaVersion() : 0;
            Map<String, Long> floors = new HashMap<>();
            for (Evidence.Fact fact :
                    answers.values().stream().flatMap(List::stream).toList()) {
                if (fact.kind() == Evidence.Kind.SCHEMA) {
                    version = Math.max(version, fact.number());
                } else {
                    floors.merge(fact.name(), fact.number(), Unsigned::max);
                }
            }
            catalog.idHolder().skip(floors);
            word = new Word(now, version, floors);
            return true;
        } finally {
            asking.unlock();
        }
    }

    private static SQLException cutOff(SQLException cause) {
        return ErrorCode.UNREACHABLE.error(
                "Tables have changed since this router last read the catalog, so it cannot write. "
                        + cause.getMessage());
    }
}
