package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Topology;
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
import java.util.stream.Stream;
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
 *   <li>An attempt swaps or is aborted, never both. It is decided by the {@link Swap} that one of its replica sets other
 *       than home's stores just before the catalog commits, so a promotion of home cannot take it back. Whoever finds that
 *       and no runner completes the swap. Among home's own shards, the catalog's commit decides.
 *   <li>A fence is lifted only once the attempt cannot swap any more, by whoever then has the {@link Fence}.
 * </ul>
 */
public final class CutOver {
    private static final Logger LOG = LoggerFactory.getLogger(CutOver.class);
    private static final Duration KEEP_ALIVE = Duration.ofMillis(250);
    private static final Duration LEAST_SILENCE = Duration.ofSeconds(2);

    private static final Duration REPLICA_WAIT = Duration.ofSeconds(5);

    private final Catalog catalog;
    private final Topology topology;
    private final List<Shard> sources;
    private final List<Shard> targets;
    private final Job job;
    private final Duration longestHold;
    private final String attempt = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    private final List<Fence> fences = new ArrayList<>();
    private final List<Fence> raised = new ArrayList<>();
    private final String homeSet;
    /** The replica set that stores the decision, and the connection that may; null among home's own shards. */
    private final @Nullable String decidingSet;

    private @Nullable Connection deciding;
    /** Set from the moment at which it may have been stored. */
    private @Nullable Swap decision;

    /** The moments at which tests make a runner die or freeze. */
    public enum Step {
        ANNOUNCED,
        HOLDING,
        DRAINED,
        FENCED,
        APPLIED,
        /** The swap is certain, but the catalog has not committed it. */
        DECIDED,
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
        this.homeSet = catalog.layout().home().replicaSet();
        this.decidingSet = Stream.concat(sources.stream(), targets.stream())
                .map(Shard::replicaSet)
                .filter(set -> !set.equals(homeSet))
                .findFirst()
                .orElse(null);
    }

    /** True if the map is swapped, and the sources stay fenced. After false or an error, traffic goes on. */
    public static boolean attempt(Catalog catalog, Topology topology, List<Shard> sources, List<Shard> targets, Job job)
            throws SQLException {
        settleAbandoned(catalog, topology);
        catalog.losses().requireChangesAllowed();
        return new CutOver(catalog, topology, sources, targets, job).run();
    }

    /** Throws error 1205 while an earlier attempt may yet replace one of these shards, or 1429 if one may have. */
    public static void requireSettled(Catalog catalog, Topology topology, List<Shard> sources) throws SQLException {
        settleAbandoned(catalog, topology);
        catalog.reload();
        for (Shard source : sources) {
            CutOverStore.Entry entry = catalog.cutOvers().get(source.name());
            if (catalog.losses().bars(source)) {
                throw catalog.losses().errorFor(source);
            } else if (entry != null && entry.phase() != CutOverStore.Phase.ABORTED) {
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error("An earlier cut-over of " + source.name()
                        + " has not ended. Check the primaries of its shards.");
            }
        }
    }

    /** Undoes the attempts whose runners are gone, or completes them if decided. Any process may call it at any time. */
    static void settleAbandoned(Catalog catalog, Topology topology) throws SQLException {
        PhysicalNames names = catalog.names();
        try (Connection home =
                topology.control(topology.primary(catalog.layout().home().replicaSet()))) {
            CutOverStore store = new CutOverStore(home, names);
            Map<String, String> aborted = new HashMap<>();
            Map<String, CutOverStore.Entry> entries = store.entries();
            // After the entries, so that their server has been compared with the replica sets.
            for (Shard shard : catalog.reload().shards().shards()) {
                CutOverStore.Entry entry = entries.get(shard.name());
                if (entry != null
                        && entry.abandoned()
                        && catalog.losses().unsureSets().isEmpty()
                        && !catalog.losses().bars(shard)
                        && (entry.phase() == CutOverStore.Phase.ABORTED || isUndecided(catalog, topology, store, entry))
                        && store.abort(entry.attempt())) {
                    aborted.put(shard.name(), entry.attempt());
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

    /** For good: the runner can store a decision only while it has the lock. One that is found is carried out. */
    private static boolean isUndecided(Catalog catalog, Topology topology, CutOverStore store, CutOverStore.Entry entry)
            throws SQLException {
        String set = store.decidedOn(entry.attempt());
        if (set == null) {
            return true;
        }
        if (topology.set(set).primary() == null) {
            // Only an attempt that holds traffic can decide, and the comparison has found no later state.
            return entry.phase() == CutOverStore.Phase.ANNOUNCED;
        }
        String lock = CutOverStore.decisionLock(catalog.names(), entry.attempt());
        try (Connection primary = Fence.lockOn(topology, set, lock, LEAST_SILENCE)) {
            if (primary == null || !new Evidence(primary, catalog.names()).has(Evidence.Kind.MAP, entry.attempt())) {
                return primary != null;
            }
        }
        catalog.doubt();
        catalog.reload();
        return false;
    }

    private boolean run() throws SQLException {
        Duration silence = LEAST_SILENCE.plusSeconds(longestHold.toSeconds());
        String lock = CutOverStore.attemptLock(catalog.names(), attempt);
        String obstacle;
        try (Connection home = Objects.requireNonNull(Fence.lockOn(topology, homeSet, lock, silence));
                Connection decider = decidingSet == null
                        ? null
                        : Objects.requireNonNull(Fence.lockOn(
                                topology, decidingSet, CutOverStore.decisionLock(catalog.names(), attempt), silence))) {
            deciding = decider;
            // Now, or the hold would have to wait for it.
            new Evidence(decider == null ? home : decider, catalog.names()).create();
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
        spreadDecision(Objects.requireNonNull(decision));
        return true;
    }

    /** So that the swap is known while the set that decided it is down. */
    private void spreadDecision(Swap swap) throws SQLException {
        catalog.witnesses().tell(evidence -> {
            evidence.put(swap.fact());
            evidence.removeOldSwaps(swap.mapVersion());
        });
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
            if (!store.announce(attempt, sources, decidingSet)) {
                return "another cut-over has one of its shards, or has replaced it";
            }
            long announced = System.nanoTime();
            job.reached(Step.ANNOUNCED);
            String unreplicated = catalog.replicas().awaitIfShared(home, REPLICA_WAIT, () -> keepAlive(home));
            if (unreplicated != null) {
                return unreplicated;
            }
            outlast(announced, Leases.LONG, home);
            if (!job.applyLastChanges(longestHold)) {
                return "the targets are too far behind";
            }
            keepAlive(home);
            // A replica that is too slow for the hold shows it now, while no traffic waits.
            unreplicated = awaitCopyOfTargets(home, longestHold.dividedBy(2));
            if (unreplicated != null) {
                return unreplicated;
            }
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
            raised.add(fence);
            if (!fence.raise(deadline - System.nanoTime())) {
                return "the fence of " + fence.shard().name() + " had to wait too long";
            }
        }
        job.reached(Step.FENCED);
        if (!job.applyLastChanges(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())))) {
            return "the last changes took too long";
        }
        String unreplicated = awaitCopyOfTargets(home, Duration.ofNanos(deadline - System.nanoTime()));
        if (unreplicated != null) {
            return unreplicated;
        }
        String committing = awaitCommitsOfSources(deadline);
        if (committing != null) {
            return "a transaction is still committing on replica set " + committing;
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
            Swap swap = store.swap(attempt, sources, targets);
            job.recordSwap(home);
            decision = swap;
            new Evidence(deciding == null ? home : deciding, catalog.names()).put(swap.fact());
            job.reached(Step.DECIDED);
            return true;
        });
        // For those on home's set, the swap's evidence tells.
        targets.stream()
                .map(Shard::replicaSet)
                .distinct()
                .filter(set -> !set.equals(homeSet))
                .forEach(set -> topology.set(set).losses().coverAllSoFar());
        return null;
    }

    /** The marks of a target's new set know nothing of the sources' transactions, which must therefore be whole everywhere. */
    private @Nullable String awaitCommitsOfSources(long deadline) throws SQLException {
        boolean changesSet = Stream.concat(sources.stream(), targets.stream())
                        .map(Shard::replicaSet)
                        .distinct()
                        .count()
                > 1;
        return changesSet
                ? PreparedBranches.awaitEnd(topology, PreparedBranches.idPrefix(catalog.id()), deadline)
                : null;
    }

    /** Without their last rows, a promoted replica could not take over the targets that lie on home's set. */
    private @Nullable String awaitCopyOfTargets(Connection home, Duration most) throws SQLException {
        boolean anyOnHome =
                targets.stream().anyMatch(target -> target.replicaSet().equals(homeSet));
        return anyOnHome ? catalog.replicas().awaitIfShared(home, most, () -> keepAlive(home)) : null;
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
        if (deciding != null) {
            Sql.execute(deciding, "DO 0");
        }
        for (Fence fence : fences) {
            Sql.execute(fence.connection(), "DO 0");
        }
    }

    /** What this leaves undone, routers undo once our connections are closed. */
    private void undo(CutOverStore store) {
        if (decision != null) {
            return;
        }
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
            raised.forEach(CutOver::liftWithoutCatalog);
        }
    }

    /** Home's next primary may never have heard of this attempt, and then nobody else would. */
    private static void liftWithoutCatalog(Fence fence) {
        try {
            fence.lift();
        } catch (SQLException e) {
            LOG.debug("The fence of {} still stands: {}", fence.shard().name(), e.getMessage());
        }
    }
}
