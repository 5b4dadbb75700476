package io.shardrouter.ddl;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.ddl.keys.OwnPrimaries;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One statement's connections: one to each primary that it needs, opened on first use. */
final class PrimaryConnections implements OwnPrimaries {
    /** How long DDL waits for a lock, unless the session sets {@code lock_wait_timeout}. */
    static final int LOCK_WAIT_SECONDS = 60;

    private static final Logger LOG = LoggerFactory.getLogger(PrimaryConnections.class);

    private final Topology topology;
    private final @Nullable String lockName;
    private final Map<String, Line> lines = new ConcurrentHashMap<>();
    private final Set<String> written = ConcurrentHashMap.newKeySet();
    private final Set<PrimaryConnections> open;
    private boolean cancelled;
    private boolean cancellable = true;

    private record Line(Server server, Connection connection, String id) {}

    private PrimaryConnections(Topology topology, @Nullable String lockName, Set<PrimaryConnections> open) {
        this.open = open;
        this.topology = topology;
        this.lockName = lockName;
    }

    /**
     * Each connection holds a lock on its server. MySQL goes on with the statement of a router that died, and this makes
     * its successor wait for the result.
     */
    static PrimaryConnections exclusive(Topology topology, PhysicalNames names, Set<PrimaryConnections> open) {
        return new PrimaryConnections(topology, names.lock("ddl"), open).entered();
    }

    static PrimaryConnections shared(Topology topology, Set<PrimaryConnections> open) {
        return new PrimaryConnections(topology, null, open).entered();
    }

    @Override
    public OwnPrimaries another() {
        return shared(topology, open);
    }

    /** Until it is closed, so that it can be told of a lost server. */
    private PrimaryConnections entered() {
        open.add(this);
        return this;
    }

    /** The connection for a location, with that as its default schema and with these settings. */
    Connection at(Location location, String settings) throws SQLException {
        Connection connection = on(location.replicaSet());
        Sql.execute(connection, "USE " + Quote.name(location.schema()));
        Sql.execute(connection, settings);
        return connection;
    }

    @Override
    public Connection on(String replicaSet) throws SQLException {
        Line line = lines.get(replicaSet);
        if (line != null) {
            return line.connection();
        }
        Server primary = topology.primary(replicaSet);
        Connection connection = topology.dedicated(primary);
        try {
            // Known before the wait for the lock, so that a cancel can end that.
            String id = Objects.requireNonNull(Sql.string(connection, "SELECT CONNECTION_ID()"));
            lines.put(replicaSet, new Line(primary, connection, id));
            if (lockName != null
                    && !"1".equals(Sql.string(connection, "SELECT GET_LOCK(?, ?)", lockName, LOCK_WAIT_SECONDS))) {
                throw CatalogLock.busy(null);
            }
            return connection;
        } catch (SQLException e) {
            lines.remove(replicaSet);
            connection.close();
            throw e;
        }
    }

    /** Runs a statement that may write, unless the client has cancelled. */
    DdlOutcome run(Location location, String sql) throws SQLException {
        checkCancelled();
        written.add(location.replicaSet());
        return DdlOutcome.of(on(location.replicaSet()), sql);
    }

    Set<String> written() {
        return written;
    }

    /** Replica sets at once, the locations of each in turn. After a failure no more is begun, and all else is awaited. */
    @Override
    public void forEach(List<? extends Location> locations, Task task) throws SQLException {
        Map<String, List<Location>> bySet = locations.stream()
                .collect(Collectors.groupingBy(Location::replicaSet, LinkedHashMap::new, Collectors.toList()));
        AtomicBoolean failed = new AtomicBoolean();
        List<CompletableFuture<Void>> running = new ArrayList<>();
        for (List<Location> ofSet : bySet.values()) {
            running.add(CompletableFuture.runAsync(
                    () -> inTurn(ofSet, task, failed),
                    bySet.size() == 1 ? Runnable::run : PrimaryConnections::onOwnThread));
        }
        try {
            CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private static void inTurn(List<Location> locations, Task task, AtomicBoolean failed) {
        try {
            for (int i = 0; i < locations.size() && !failed.get(); i++) {
                task.run(locations.get(i));
            }
        } catch (SQLException | RuntimeException e) {
            failed.set(true);
            throw new CompletionException(e);
        }
    }

    private static void onOwnThread(Runnable work) {
        Background.start("ddl", work);
    }

    /** Never blocks. */
    void cancel() {
        onOwnThread(this::killQueries);
    }

    /** Synchronized, so that no kill arrives after {@link #ignoreCancels} has returned. */
    private synchronized void killQueries() {
        cancelled = true;
        for (Line line : cancellable ? lines.values() : List.<Line>of()) {
            try (Connection control = topology.control(line.server())) {
                Sql.execute(control, "KILL QUERY " + line.id());
            } catch (SQLException e) {
                LOG.debug("Could not interrupt DDL on {}.", line.server(), e);
            }
        }
    }

    @Override
    public synchronized void checkCancelled() throws SQLException {
        if (cancelled && cancellable) {
            throw Errors.interrupted();
        }
    }

    /** From here on, stopping would do more harm than finishing. */
    synchronized void ignoreCancels() {
        cancellable = false;
    }

    /** The change has ended, and what follows it can be left to others. */
    synchronized void heedCancels() {
        cancellable = true;
    }

    /** Fails whatever waits on this server. Never blocks. */
    void abort(Server server) {
        lines.values().stream().filter(line -> line.server().equals(server)).forEach(PrimaryConnections::hangUp);
    }

    /** Closes the connections, and so forgets their settings. Later work opens new ones. */
    void disconnect() {
        lines.values().forEach(line -> {
            try {
                line.connection().close();
            } catch (SQLException e) {
                LOG.debug("A connection to {} did not close cleanly.", line.server(), e);
            }
        });
        lines.clear();
    }

    private static void hangUp(Line line) {
        try {
            line.connection().abort(PrimaryConnections::onOwnThread);
        } catch (SQLException e) {
            LOG.debug("A connection to {} did not close cleanly.", line.server(), e);
        }
    }

    @Override
    public void close() {
        ignoreCancels();
        disconnect();
        open.remove(this);
    }
}
