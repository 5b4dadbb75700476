package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches the catalog's versions from a thread and a connection of its own. */
final class Poller implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
    private static final long INTERVAL_MILLIS = 100;

    /** While a cut-over is announced, or tables are drained: well within a short lease, and every moment of it is added to the hold. */
    private static final long CUT_OVER_INTERVAL_MILLIS = 4;

    /** While another router's statement is likely to wait for this one's acknowledgement. */
    private static final long AWAITED_INTERVAL_MILLIS = 15;

    /** Within a short lease. */
    private static final long SLOWEST_CUT_OVER_INTERVAL_MILLIS = 20;

    private static final long ABORT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final int READ_TIMEOUT_MILLIS = 5000;

    private final Catalog catalog;
    private final Topology topology;
    private final String homeSet;
    private final String tag;
    private final ScheduledExecutorService thread = Background.scheduler("catalog");

    private volatile @Nullable Line line;
    private volatile boolean failing;
    private volatile boolean hasConnected;
    private final AtomicBoolean aborting = new AtomicBoolean();

    // Only a poll uses these.
    private @Nullable Line acknowledgedOn;
    private long acknowledgedSequences = -1;
    private long acknowledgedSchema = -1;
    private boolean wasLocked;

    /** When it last saw a new version of the schema, or somebody take the catalog's lock. */
    private long eventAt;

    private boolean awaited;

    /** Whether a hold waits for clients of this router. Fast polls after that would take the cores from the change. */
    private boolean draining;

    private record Line(Server server, Connection connection, Presence presence) {}

    /** A connection with this tag is taken for its own last one, and closed. */
    Poller(Catalog catalog, Topology topology, String homeSet, String tag) {
        this.tag = tag;
        this.catalog = catalog;
        this.topology = topology;
        this.homeSet = homeSet;
    }

    /** The first poll runs on the caller's thread, so that the router is known to others before it serves. */
    @SuppressWarnings("FutureReturnValueIgnored") // A poll handles its own failures.
    void start() {
        poll();
        if (catalog.hasStopped()) {
            return;
        }
        Collection<CutOverStore.Entry> cutOvers =
                failing ? List.of() : catalog.cutOvers().values();
        if (catalog.isActing()
                && cutOvers.stream().anyMatch(CutOverStore.Entry::abandoned)
                && aborting.compareAndSet(false, true)) {
            Background.start("cut-over-abort", this::abortAbandoned);
        }
        boolean hurry = cutOvers.stream()
                .anyMatch(it -> !it.abandoned()
                        || (it.phase() != CutOverStore.Phase.ABORTED
                                && !catalog.losses().any()));
        hurry |= !failing && draining && isEventRecent();
        // There are at least as many routers as the slot says, and hundreds at full speed would swamp home.
        long inCrowd = slot() / 2;
        long usual = awaited && !failing
                ? Math.min(INTERVAL_MILLIS, Math.max(AWAITED_INTERVAL_MILLIS, inCrowd))
                : INTERVAL_MILLIS;
        long hurried = Math.min(SLOWEST_CUT_OVER_INTERVAL_MILLIS, Math.max(CUT_OVER_INTERVAL_MILLIS, inCrowd));
        try {
            thread.schedule(this::start, hurry ? hurried : usual, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException closed) {
            hangUp();
        }
    }

    /** A hold that is stuck, or a long build of an index, is no reason to keep polling fast. */
    private boolean isEventRecent() {
        return System.nanoTime() - eventAt < Presence.LEASE.toNanos();
    }

    private void abortAbandoned() {
        try {
            CutOver.settleAbandoned(catalog, topology);
        } catch (SQLException e) {
            LOG.warn("Cannot abort a cut-over whose runner is gone; trying again. {}", reason(e));
        } finally {
            LockSupport.parkNanos(ABORT_PAUSE_NANOS);
            aborting.set(false);
        }
    }

    /** Whether the last poll failed. */
    boolean failing() {
        return failing;
    }

    /** Until the next poll has ended. */
    void presumeFailing() {
        failing = true;
    }

    int slot() {
        Line current = line;
        return current == null ? Presence.NO_SLOT : current.presence().slot();
    }

    void poll() {
        try {
            // MySQL closes the connection of a router that slept, which is no reason to trust an old layout.
            if (line == null || Sql.unlessOutage(this::look) == null) {
                hangUp();
                look();
            }
            if (failing) {
                LOG.info("The catalog of {} can be read again.", catalog.names().database());
            }
            failing = false;
        } catch (CatalogStore.CannotServe e) {
            catalog.stop(e);
            hangUp();
        } catch (SQLException | RuntimeException e) {
            if (!failing && !thread.isShutdown()) {
                LOG.warn("Cannot read the catalog; routing goes on as last known. {}", reason(e));
            }
            failing = true;
            hangUp();
        }
        if (thread.isShutdown()) {
            hangUp();
        }
    }

    private boolean look() throws SQLException {
        Line current = connected();
        long started = System.nanoTime();
        catalog.observe(catalog.readState(current.connection()), started);
        CatalogStore.State seen = catalog.state();
        boolean olderWrites = catalog.writes().anyBefore(seen.schemaVersion());
        Map<String, Long> heldIds = catalog.idHolder().stillHeld(acknowledgedSequences);
        TableUsers.User user = catalog.tableUsers().look();
        current.presence().acknowledge(seen, olderWrites, user, heldIds);
        draining = user != TableUsers.User.NONE;
        catalog.writes().acknowledged(started, !current.equals(acknowledgedOn));
        acknowledgedOn = current;
        acknowledgedSequences = seen.sequencesVersion();
        if (seen.schemaVersion() != acknowledgedSchema || (seen.locked() && !wasLocked)) {
            eventAt = started;
        }
        acknowledgedSchema = seen.schemaVersion();
        wasLocked = seen.locked();
        awaited = (seen.locked() && isEventRecent())
                || olderWrites
                || !heldIds.isEmpty()
                || catalog.idHolder().othersGiveIds();
        catalog.idHolder().polled(current.connection());
        return true;
    }

    private Line connected() throws SQLException {
        Server primary = topology.primary(homeSet);
        Line current = line;
        if (current != null && current.server().equals(primary)) {
            return current;
        }
        hangUp();
        Connection connection = topology.dedicated(primary);
        try {
            connection.setNetworkTimeout(Runnable::run, READ_TIMEOUT_MILLIS);
            // Frees the slot of a router that froze or vanished, which would otherwise slow every schema change.
            Sql.execute(connection, "SET wait_timeout = 30");
            current = new Line(primary, connection, new Presence(connection, catalog.names(), tag));
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
        if (hasConnected) {
            // The server may have come back from a crash, or from a backup.
            catalog.doubt();
        }
        hasConnected = true;
        line = current;
        return current;
    }

    private static String reason(Exception error) {
        return String.valueOf(error.getMessage()).lines().findFirst().orElse("");
    }

    private void hangUp() {
        Line current = line;
        line = null;
        if (current != null) {
            try {
                current.connection().abort(Runnable::run);
            } catch (SQLException e) {
                LOG.debug("The polling connection did not close cleanly.", e);
            }
        }
    }

    @Override
    public void close() {
        Background.stop(thread);
        hangUp();
    }
}
