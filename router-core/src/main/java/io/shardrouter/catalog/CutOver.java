package io.shardrouter.catalog;

import io.shardrouter.backend.Errors;
import io.shardrouter.replica.Topology;
import io.shardrouter.shard.Shard;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to put new shards in the place of old ones, under traffic. Routers take part through the catalog alone.
 *
 * <ul>
 *   <li>No router starts a statement on a source once the map can have been swapped: its {@linkplain Leases lease} has
 *       run out by then, or it has seen the order to hold. Only a transaction that a fence would wait for goes on.
 *   <li>Nothing is written to a source after its last changes were read, because it is fenced by then.
 *   <li>An attempt swaps or is aborted, never both: each is a compare-and-set on its rows in the catalog.
 *   <li>A fence is lifted only after the abort, by whoever then has the {@link Fence}.
 * </ul>
 */
public final class CutOver {
    private static final Logger LOG = LoggerFactory.getLogger(CutOver.class);
    private static final Duration KEEP_ALIVE = Duration.ofMillis(250);
    private static final Duration LEAST_SILENCE = Duration.ofSeconds(2);

    private final Catalog catalog;
    private final Topology topology;
    private final List<Shard> sources;
    private final List<Shard> targets;
    private final Job job;
    private final Duration longestHold;
    private final String attempt = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    private final List<Fence> fences = new ArrayList<>();

    /** The moments at which tests make a runner die or freeze. */
    public enum Step {
        ANNOUNCED,
        HOLDING,
        DRAINED,
        FENCED,
        APPLIED,
        SWAPPED
    }

    /** What the job that filled the targets does during its cut-over. */
    public interface Job {
        /**
         * True once all that was committed on the sources before this call is committed on the targets. It is called
         * twice: just before traffic is held, and under the fence.
         */
        boolean applyLastChanges(Duration limit) throws SQLException;

        /** Runs in the transaction that swaps the map. Throwing aborts the attempt. */
        void recordSwap(Connection catalog) throws SQLException;

        /** How long the sources' traffic may be held. */
        default Duration longestHold() {
            return Duration.ofMillis(400);
        }

        /** Says why the attempt was given up. */
        default void postponed(String reason) {}

        default void reached(Step step) {}
    }

    private CutOver(Catalog catalog, Topology topology, List<Shard> sources, List<Shard> targets, Job job) {
        this.catalog = catalog;
        this.topology = topology;
        this.sources = sources;
        this.targets = targets;
        this.job = job;
        this.longestHold = job.longestHold();
    }

    /** True if the map is swapped, and the sources stay fenced. After false or an error, traffic goes on. */
    public static boolean attempt(Catalog catalog, Topology topology, List<Shard> sources, List<Shard> targets, Job job)
            throws SQLException {
        abortAbandoned(catalog, topology);
        return new CutOver(catalog, topology, sources, targets, job).run();
    }

    /** Undoes the attempts whose runners are gone. Any process may call it at any time. */
    public static void abortAbandoned(Catalog catalog, Topology topology) throws SQLException {
        PhysicalNames names = catalog.names();
        try (Connection home =
                topology.control(topology.primary(catalog.layout().home().replicaSet()))) {
            CutOverStore store = new CutOverStore(home, names);
            Map<String, String> aborted = new HashMap<>();
            for (Map.Entry<String, CutOverStore.Entry> entry : store.entries().entrySet()) {
                if (entry.getValue().abandoned() && store.abort(entry.getValue().attempt())) {
                    aborted.put(entry.getKey(), entry.getValue().attempt());
                }
            }
            if (aborted.isEmpty()) {
                return;
            }
            for (Shard shard : catalog.reload().shards().shards()) {
                String attempt = aborted.get(shard.name());
                if (attempt != null && topology.set(shard.replicaSet()).primary() != null) {
                    try (Fence fence = Fence.acquire(topology, names, shard, LEAST_SILENCE)) {
                        if (fence != null && store.isAborted(shard, attempt)) {
                            fence.lift();
                            store.clear(shard, attempt);
                            LOG.info("Aborted the cut-over of {}, whose runner is gone", shard.name());
                        }
                    }
                }
            }
        }
    }

    private boolean run() throws SQLException {
        Duration silence = LEAST_SILENCE.plusSeconds(longestHold.toSeconds());
        String lock = CutOverStore.attemptLock(catalog.names(), attempt);
        String obstacle;
        try (Connection home = Objects.requireNonNull(
                Fence.lockOn(topology, catalog.layout().home().replicaSet(), lock, silence))) {
            CutOverStore store = new CutOverStore(home, catalog.names());
            try {
                obstacle = takeFences(silence) ? cutOver(home, store) : "another cut-over has one of its shards";
            } catch (SQLException | RuntimeException e) {
                undo(store);
                throw e;
            }
            if (obstacle != null) {
                undo(store);
            }
        } catch (SQLException e) {
            // The swap may have committed although its answer was lost.
            if (catalog.reload().shards().shards().containsAll(targets)) {
                return true;
            }
            throw e;
        } finally {
            for (Fence fence : fences) {
                fence.close();
            }
        }
        if (obstacle != null) {
            job.postponed(obstacle);
            return false;
        }
        job.reached(Step.SWAPPED);
        catalog.reload();
        return true;
    }

    private boolean takeFences(Duration silence) throws SQLException {
        for (Shard source : sources) {
            Fence fence = Fence.acquire(topology, catalog.names(), source, silence);
            if (fence == null) {
                return false;
            }
            fences.add(fence);
        }
        return true;
    }

    /** Null once it has swapped; otherwise what was in the way. */
    private @Nullable String cutOver(Connection home, CutOverStore store) throws SQLException {
        try (Drain drain = new Drain(topology, fences)) {
            if (!store.announce(attempt, sources)) {
                return "another cut-over has one of its shards, or has replaced it";
            }
            long announced = System.nanoTime();
            job.reached(Step.ANNOUNCED);
            outlast(announced, Leases.LONG, home);
            if (!job.applyLastChanges(longestHold)) {
                return "the targets are too far behind";
            }
            keepAlive(home);
            return store.hold(attempt) ? swapWhileHolding(home, store, drain) : "a router took its runner for dead";
        }
    }

    private @Nullable String swapWhileHolding(Connection home, CutOverStore store, Drain drain) throws SQLException {
        long held = System.nanoTime();
        long deadline = held + longestHold.toNanos();
        job.reached(Step.HOLDING);
        outlast(held, Leases.SHORT, home);
        String user = drain.await(deadline);
        if (user != null) {
            return user;
        }
        job.reached(Step.DRAINED);
        for (Fence fence : fences) {
            if (!fence.raise(deadline - System.nanoTime())) {
                return "the fence of " + fence.shard().name() + " had to wait too long";
            }
        }
        job.reached(Step.FENCED);
        if (!job.applyLastChanges(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())))) {
            return "the last changes took too long";
        }
        job.reached(Step.APPLIED);
        for (Fence fence : fences) {
            // A server that has restarted or stepped down since may have lost its fence, or have a successor without
            // it.
            if (!"0".equals(Sql.string(fence.connection(), "SELECT @@GLOBAL.read_only"))) {
                return "the primary of " + fence.shard().name() + " has changed";
            }
        }
        var unused = Sql.transaction(home, () -> {
            store.swap(attempt, sources, targets);
            job.recordSwap(home);
            return true;
        });
        return null;
    }

    /** Waits until every lease that was taken before {@code since} has run out, by a clock that runs slow too. */
    private void outlast(long since, Duration lease, Connection home) throws SQLException {
        long until = since + lease.toNanos() + lease.toNanos() / 50;
        for (long left; (left = until - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(Math.min(left, KEEP_ALIVE.toNanos()));
            if (Thread.currentThread().isInterrupted()) {
                throw Errors.interrupted();
            }
            if (left > KEEP_ALIVE.toNanos()) {
                keepAlive(home);
            }
        }
    }

    private void keepAlive(Connection home) throws SQLException {
        Sql.execute(home, "DO 0");
        for (Fence fence : fences) {
            Sql.execute(fence.connection(), "DO 0");
        }
    }

    /** What this leaves undone, routers undo once our connections are closed. */
    private void undo(CutOverStore store) {
        try {
            if (store.abort(attempt)) {
                for (Fence fence : fences) {
                    if (store.isAborted(fence.shard(), attempt)) {
                        fence.lift();
                        store.clear(fence.shard(), attempt);
                    }
                }
            }
        } catch (SQLException e) {
            LOG.debug("Leaving an aborted cut-over to the routers: {}", e.getMessage());
        }
    }
}
