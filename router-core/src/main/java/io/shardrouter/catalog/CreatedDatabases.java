package io.shardrouter.catalog;

import io.shardrouter.catalog.DatabaseRecords.Entry;
import io.shardrouter.catalog.DatabaseRecords.State;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Creates and drops the databases beside the configured one. Each is recorded before anything is made and until all is
 * gone, and is created, opened and dropped under a named lock of its own on home's primary. All methods block.
 */
public final class CreatedDatabases {
    private static final Duration LOCK_WAIT = Duration.ofMinutes(1);
    /** The lock's connection is idle while another set drops a large shard. */
    private static final Duration SILENCE = Duration.ofMinutes(10);

    private final Settings settings;
    private final Topology topology;
    private final PhysicalNames configured;
    private final String homeSet;

    public CreatedDatabases(Settings settings, Topology topology) {
        this.settings = settings;
        this.topology = topology;
        this.configured = new PhysicalNames(settings.database());
        this.homeSet = settings.replicaSets().get(0).name();
    }

    public List<Entry> all() throws SQLException {
        return new Reach(topology).primary(homeSet, home -> new DatabaseRecords(home, configured).all());
    }

    /**
     * False if clients have created it already.
     *
     * @param options the end of a {@code CREATE SCHEMA}
     */
    public boolean create(String name, String options, BooleanSupplier cancelled) throws SQLException {
        try (Connection home = lock(name, cancelled)) {
            DatabaseRecords records = new DatabaseRecords(home, configured);
            Entry known = records.find(name);
            if (known != null && isWhole(home, known)) {
                return false;
            } else if (known != null) {
                removal(home, name).run(known);
            }
            PhysicalNames names = new PhysicalNames(name);
            new FreeName(topology, names)
                    .require(settings.replicaSets().stream()
                            .map(topology::current)
                            .toList());
            records.add(name);
            try {
                Sql.execute(home, "CREATE SCHEMA " + Quote.name(name) + options);
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE.covers(e)) {
                    // Nothing was made; and if the name has just been taken, that schema is not ours to clear away.
                    records.remove(name);
                }
                throw e;
            }
            try {
                records.awaitReplica(topology, homeSet);
                new Startup(settings.withDatabase(name), topology.share(), CrashPoint.SURVIVE).run();
                records.sign(names);
            } catch (SQLException e) {
                try {
                    removal(home, name).run(new Entry(name, State.CREATING, ""));
                } catch (SQLException leftForLater) {
                    e.addSuppressed(leftForLater);
                }
                throw e;
            }
            records.put(new Entry(name, State.READY, Objects.requireNonNull(DatabaseRecords.catalogId(home, names))));
            return true;
        }
    }

    /** The number of its tables, or -1 if there is no schema of that name. Error 1044 if clients have not created it. */
    public long drop(String name, BooleanSupplier cancelled) throws SQLException {
        try (Connection home = lock(name, cancelled)) {
            Entry known = new DatabaseRecords(home, configured).find(name);
            if (known != null) {
                return removal(home, name).run(known);
            }
            if (Sql.string(home, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", name) != null) {
                throw notOurs(name);
            }
            return -1;
        }
    }

    public static SQLException notOurs(String name) {
        return ErrorCode.SCHEMA_ACCESS_DENIED.error(
                "Access denied to database '%s': it was not created through the router. Connect to MySQL itself."
                        .formatted(name));
    }

    /** Opens a database while nobody can drop it, since opening would make it anew. Null if there is none. */
    public <T> @Nullable T open(String name, Sql.Work<T> opening, BooleanSupplier cancelled) throws SQLException {
        if (all().stream().noneMatch(entry -> entry.name().equals(name) && entry.state() == State.READY)) {
            return null;
        }
        try (Connection home = lock(name, cancelled)) {
            Entry known = new DatabaseRecords(home, configured).find(name);
            return known != null && isWhole(home, known) ? opening.run() : null;
        }
    }

    /** Removes a database that is half created or half dropped, unless somebody is still at it. */
    public void clearAway(String name) throws SQLException {
        try (Connection home = tryLock(name)) {
            Entry known = home == null ? null : new DatabaseRecords(home, configured).find(name);
            if (home != null && known != null && known.state() != State.READY) {
                removal(home, name).run(known);
            }
        }
    }

    /** An administrator may have dropped it on the servers, and given its name to another. */
    private static boolean isWhole(Connection home, Entry entry) throws SQLException {
        return entry.state() == State.READY
                && entry.catalogId().equals(DatabaseRecords.catalogId(home, new PhysicalNames(entry.name())));
    }

    private DatabaseRemoval removal(Connection home, String name) {
        return new DatabaseRemoval(
                topology.share(), homeSet, home, new DatabaseRecords(home, configured), new PhysicalNames(name));
    }

    private Connection lock(String name, BooleanSupplier cancelled) throws SQLException {
        for (long start = System.nanoTime(); System.nanoTime() - start < LOCK_WAIT.toNanos(); ) {
            Connection home = tryLock(name);
            if (home != null) {
                return home;
            } else if (cancelled.getAsBoolean()) {
                throw Errors.interrupted();
            }
        }
        throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                "The database %s is being created or dropped. Try again when that has ended."
                        .formatted(Quote.name(name)));
    }

    private @Nullable Connection tryLock(String name) throws SQLException {
        Connection home = Fence.lockOn(topology, homeSet, new PhysicalNames(name).lock("existence"), SILENCE);
        if (home != null) {
            try {
                Sql.execute(home, DatabaseRemoval.BOUND_WAITS);
            } catch (SQLException e) {
                home.close();
                throw e;
            }
        }
        return home;
    }
}
