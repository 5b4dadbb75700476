package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.replica.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches the catalog's versions from a thread and a connection of its own. */
final class Poller implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
    private static final long INTERVAL_MILLIS = 100;
    private static final int READ_TIMEOUT_MILLIS = 5000;

    private final Catalog catalog;
    private final Topology topology;
    private final String homeSet;
    private final ScheduledExecutorService thread = Background.scheduler("catalog");

    private volatile @Nullable Line line;
    private volatile boolean failing;

    private record Line(Server server, Connection connection, Presence presence) {}

    Poller(Catalog catalog, Topology topology, String homeSet) {
        this.catalog = catalog;
        this.topology = topology;
        this.homeSet = homeSet;
    }

    /** The first poll runs on the caller's thread, so that the router is known to others before it serves. */
    @SuppressWarnings("FutureReturnValueIgnored") // A poll handles its own failures.
    void start() {
        poll();
        thread.scheduleWithFixedDelay(this::poll, INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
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
        catalog.observe(new CatalogStore(current.connection(), catalog.names()).state(), started);
        current.presence().acknowledge(catalog.layout().schema().version());
        catalog.ids().announceExplicitIds(current.connection());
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
            current = new Line(primary, connection, new Presence(connection, catalog.names()));
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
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
