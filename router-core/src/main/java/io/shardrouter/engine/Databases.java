package io.shardrouter.engine;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CreatedDatabases;
import io.shardrouter.catalog.DatabaseRecords.Entry;
import io.shardrouter.catalog.DatabaseRecords.State;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The routers of the databases that clients have created. Each is opened when a session enters it, and closed when none
 * has been in it for a while, or when it is dropped. Thread-safe.
 */
public final class Databases implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Databases.class);
    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration KEEP_UNUSED = Duration.ofSeconds(30);
    private static final int AT_ONCE = 16;
    private static final long CANCEL_CHECK_MILLIS = 100;

    private final Router configured;
    private final CreatedDatabases created;
    private final Consumer<Router> onClosed;
    private final ScheduledExecutorService thread = Background.scheduler("databases");
    private final List<ReentrantLock> turns =
            Stream.generate(ReentrantLock::new).limit(AT_ONCE).toList();

    // Guarded by this.
    private final Map<String, Open> open = new HashMap<>();
    private boolean closed;

    private static final class Open {
        final Router router;
        int sessions = 1;
        long leftAt;

        Open(Router router) {
            this.router = router;
        }
    }

    /** {@code onClosed} ends the connections that sessions have used for that router. It must not block. */
    @SuppressWarnings("FutureReturnValueIgnored") // A look handles its own failures.
    public Databases(Router configured, Consumer<Router> onClosed) {
        this.configured = configured;
        this.created = new CreatedDatabases(configured.settings(), configured.topology());
        this.onClosed = onClosed;
        thread.scheduleWithFixedDelay(this::look, 0, LOOK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    Router configured() {
        return configured;
    }

    List<String> names() throws SQLException {
        return Stream.concat(
                        Stream.of(configured.settings().database()),
                        created.all().stream()
                                .filter(entry -> entry.state() == State.READY)
                                .map(Entry::name))
                .toList();
    }

    /** Null if there is no such database. Whoever gets a router must {@link #leave} it. Blocks. */
    @Nullable
    Router enter(String name, BooleanSupplier cancelled) throws SQLException {
        if (configured.catalog().layout().schema().isDatabase(name)) {
            return configured;
        }
        Router known = join(name);
        if (known != null) {
            return known;
        }
        return inTurn(name, cancelled, () -> {
                    Router opened = join(name);
                    return Optional.ofNullable(
                            opened != null
                                    ? opened
                                    : created.open(name, () -> keep(configured.openCreated(name)), cancelled));
                })
                .orElse(null);
    }

    /** Bounds the connections that opening, creating and dropping take, and opens a database only once. */
    private <T> T inTurn(String name, BooleanSupplier cancelled, Sql.Work<T> work) throws SQLException {
        ReentrantLock turn = turns.get(Math.floorMod(name.hashCode(), AT_ONCE));
        try {
            while (!turn.tryLock(CANCEL_CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
                if (cancelled.getAsBoolean()) {
                    throw Errors.interrupted();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
        try {
            return work.run();
        } finally {
            turn.unlock();
        }
    }

    synchronized void leave(Router router) {
        Open entry = open.get(router.settings().database());
        if (entry != null && entry.router == router) {
            entry.sessions--;
            entry.leftAt = System.nanoTime();
        }
    }

    boolean create(String name, String options, BooleanSupplier cancelled) throws SQLException {
        boolean made = inTurn(name, cancelled, () -> created.create(name, options, cancelled));
        acknowledge();
        return made;
    }

    long drop(String name, BooleanSupplier cancelled) throws SQLException {
        long tables = inTurn(name, cancelled, () -> created.drop(name, cancelled));
        acknowledge();
        return tables;
    }

    /** So that no session reads the list of schemas on a replica that lacks the change. */
    private void acknowledge() throws SQLException {
        List<Router> routers = new ArrayList<>(List.of(configured));
        synchronized (this) {
            open.values().forEach(entry -> routers.add(entry.router));
        }
        for (Settings.ReplicaSet listed : configured.settings().replicaSets()) {
            ReplicaSetState set = configured.topology().set(listed.name());
            set.committed(null);
            routers.forEach(router -> router.cluster().recentWrites().raiseFloor(set.name()));
            if (configured.commits().waitsForCopies(set)) {
                configured.commits().awaitCopy(set, set.awaitPrimary(() -> false), null);
            }
        }
    }

    private synchronized @Nullable Router join(String name) {
        Open entry = open.get(name);
        if (entry == null) {
            return null;
        }
        entry.sessions++;
        return entry.router;
    }

    private Router keep(Router router) throws SQLException {
        synchronized (this) {
            if (!closed) {
                open.put(router.settings().database(), new Open(router));
                router.catalog().onStop(() -> discard(router));
                return router;
            }
        }
        router.close();
        throw ErrorCode.SERVER_SHUTDOWN.error("Server shutdown in progress");
    }

    /** On the router's own polling thread, which closing it would wait for. */
    private void discard(Router router) {
        synchronized (this) {
            open.values().removeIf(entry -> entry.router == router);
        }
        onClosed.accept(router);
        Background.start("close", router::close);
    }

    private void look() {
        closeAll(entry -> entry.sessions == 0 && System.nanoTime() - entry.leftAt > KEEP_UNUSED.toNanos());
        try {
            if (!configured.catalog().isActing()
                    || configured.cluster().homeSet().primary() == null) {
                return;
            }
            List<Entry> entries = created.all();
            if (entries.isEmpty()
                    && configured.settings().proxy().users().stream().noneMatch(Settings.User::createDatabases)) {
                thread.shutdown();
            }
            List<String> prepared = entries.stream().allMatch(this::isOpen) ? List.of() : preparedIds();
            entries.forEach(entry -> mend(entry, prepared));
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Cannot look after the created databases.", e);
        }
    }

    /** Finishes what a router that died has left of a database that no session here is in. */
    private void mend(Entry entry, List<String> prepared) {
        try {
            if (entry.state() != State.READY) {
                created.clearAway(entry.name());
            } else if (prepared.stream().anyMatch(id -> id.startsWith(PreparedBranches.idPrefix(entry.catalogId())))) {
                // Its router recovers them.
                Router router = enter(entry.name(), thread::isShutdown);
                if (router != null) {
                    leave(router);
                }
            }
        } catch (SQLException e) {
            if (!thread.isShutdown()) {
                LOG.warn(
                        "Cannot finish what was left undone in the database {}; trying again. {}",
                        entry.name(),
                        e.getMessage());
            }
        }
    }

    private synchronized boolean isOpen(Entry entry) {
        return open.containsKey(entry.name());
    }

    private List<String> preparedIds() throws SQLException {
        Topology topology = configured.topology();
        List<String> ids = new ArrayList<>();
        for (String set : topology.replicaSets()) {
            Member primary = topology.set(set).primary();
            if (primary != null && !primary.isSilent()) {
                PreparedBranches.on(topology, primary.server(), "").forEach(branch -> ids.add(branch.id()));
            }
        }
        return ids;
    }

    private void closeAll(Predicate<Open> which) {
        List<Open> closing;
        synchronized (this) {
            closing = open.values().stream().filter(which).toList();
            open.values().removeAll(closing);
        }
        for (Open entry : closing) {
            onClosed.accept(entry.router);
            entry.router.close();
        }
    }

    /** Before the configured database's router. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        Background.stop(thread);
        closeAll(entry -> true);
    }
}
