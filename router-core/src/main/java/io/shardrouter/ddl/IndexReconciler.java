package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.HomeReplicas;
import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.keys.WalkPosition;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the tables that the catalog marks as due the global indexes that they should have, and no others. It works in
 * slices, between which DDL and jobs can have the catalog's lock, and any router may do the next.
 */
final class IndexReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(IndexReconciler.class);
    private static final Duration SLICE = Duration.ofMillis(800);

    /** For a fill that nobody waits for. Each new slice costs connections, and makes every router poll the catalog fast for a while. */
    private static final Duration LONGEST_SLICE = Duration.ofSeconds(20);

    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(10);
    private static final Duration AFTER_OBSTACLE = Duration.ofSeconds(2);
    private static final Duration AFTER_FAULT = Duration.ofSeconds(20);

    /** Tables share their steps, each of which costs every router its plans; but each makes tables on every shard. */
    private static final int SHARD_TABLES_AT_ONCE = 32;

    private final Catalog catalog;
    private final Supplier<PrimaryConnections> connections;
    private final Consumer<CrashPoint> crashPoints;

    /** When each table that could not be done is tried again. */
    private final Map<String, Long> postponed = new ConcurrentHashMap<>();

    private long idleVersion;
    private long idleUntil = System.nanoTime();

    private static final class SliceEnded extends RuntimeException {
        private static final long serialVersionUID = 1;

        SliceEnded() {
            super(null, null, false, false);
        }
    }

    /** Ends a fill at a checkpoint, once it is in somebody's way. */
    private static final class Slice implements WalkPosition {
        private final CatalogLock lock;
        private final HomeReplicas.Meanwhile meanwhile;
        private final long start = System.nanoTime();
        private long askedAt = start;

        Slice(CatalogLock lock, HomeReplicas.Meanwhile meanwhile) {
            this.lock = lock;
            this.meanwhile = meanwhile;
        }

        boolean isYoung() {
            return System.nanoTime() - start < SLICE.toNanos();
        }

        @Override
        public void reached(String checkpoint) throws SQLException {
            if (!isYoung()
                    && (System.nanoTime() - start > LONGEST_SLICE.toNanos() || lock.isAwaited() || isCalledOff())) {
                throw new SliceEnded();
            }
        }

        /** The caller hears the reason itself, when it asks before the next slice. */
        private boolean isCalledOff() {
            try {
                if (System.nanoTime() - askedAt > SLICE.toNanos()) {
                    askedAt = System.nanoTime();
                    meanwhile.run();
                }
                return false;
            } catch (SQLException e) {
                return true;
            }
        }
    }

    IndexReconciler(Catalog catalog, Supplier<PrimaryConnections> connections, Consumer<CrashPoint> crashPoints) {
        this.catalog = catalog;
        this.connections = connections;
        this.crashPoints = crashPoints;
    }

    /** For one thread to call often. While the schema stays as it is, that costs one query in ten seconds. */
    void tick() {
        long version = catalog.layout().schema().version();
        if (!catalog.isActing()
                || catalog.hasUnfinishedChange()
                || (version == idleVersion && System.nanoTime() - idleUntil < 0)) {
            return;
        }
        try {
            if (catalog.reach()
                    .primary(catalog.layout().home().replicaSet(), this::due)
                    .isEmpty()) {
                rest(version, LOOK_INTERVAL);
            } else if (isLeftToJob() || !slice(Duration.ZERO, false, () -> {})) {
                rest(version, AFTER_OBSTACLE);
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Global indexes cannot be built now.", e);
            rest(version, AFTER_OBSTACLE);
        }
    }

    /** The runner of a table job builds indexes itself, once the writers that its swap held have gone on. */
    private boolean isLeftToJob() throws SQLException {
        return catalog
                .reach()
                .primary(catalog.layout().home().replicaSet(), home -> new JobStore(home, catalog.names()).open())
                .stream()
                .anyMatch(job ->
                        job.kind().copiesTable() && job.phase() == Job.Phase.CUTTING_OVER && job.runner() != null);
    }

    private void rest(long version, Duration time) {
        idleVersion = version;
        idleUntil = System.nanoTime() + time.toNanos();
    }

    /** See {@link SchemaChanges#completeIndexes}. */
    void runToEnd(Duration patience, HomeReplicas.Meanwhile meanwhile) throws SQLException {
        postponed.clear();
        long lastSlice = System.nanoTime();
        while (!catalog.reach()
                .primary(catalog.layout().home().replicaSet(), this::due)
                .isEmpty()) {
            meanwhile.run();
            try {
                if (!slice(SLICE.plusSeconds(1), true, meanwhile)) {
                    return;
                }
                lastSlice = System.nanoTime();
            } catch (SQLException e) {
                if (!ErrorCode.LOCK_WAIT_TIMEOUT.is(e)) {
                    throw e;
                }
                if (System.nanoTime() - lastSlice > patience.toNanos()) {
                    return;
                }
            }
        }
    }

    private List<String> due(Connection home) throws SQLException {
        postponed.values().removeIf(until -> System.nanoTime() - until > 0);
        return new GlobalIndexStore(home, catalog.names())
                .due().stream().filter(table -> !postponed.containsKey(table)).toList();
    }

    /** False if a job is open, or unfinished changes have all the tables that are due. */
    private boolean slice(Duration lockWait, boolean duringImport, HomeReplicas.Meanwhile meanwhile)
            throws SQLException {
        try (CatalogLock lock = catalog.lock(lockWait);
                PrimaryConnections servers = connections.get()) {
            Layout layout = catalog.layout();
            ServerDefaults defaults = layout.schema().defaults();
            List<String> due = new ArrayList<>(due(lock.connection()));
            due.removeAll(new Journal(lock, catalog.names()).busyTables(defaults));
            if (due.isEmpty() || JobTables.anyOnShards(lock.connection(), catalog.names(), duringImport)) {
                return false;
            }
            Slice slice = new Slice(lock, meanwhile);
            IndexLifecycle indexes = new IndexLifecycle(catalog, lock, servers, SLICE, crashPoints);
            Set<String> existing = new TableReader(
                            lock.connection(), layout.home().schema())
                    .names().stream().map(defaults::fold).collect(Collectors.toSet());
            List<String> done = new ArrayList<>(due);
            due.removeIf(table ->
                    !existing.contains(table) || Placement.of(layout.schema().rule(table)) != Placement.SHARDED);
            done.removeAll(due);
            indexes.forgetOrphaned(done);
            int batch =
                    Math.max(1, SHARD_TABLES_AT_ONCE / layout.shards().shards().size());
            for (int i = 0; i < due.size() && (i == 0 || slice.isYoung()); i += batch) {
                done.addAll(reconcile(indexes, due.subList(i, Math.min(due.size(), i + batch)), slice));
            }
            if (!done.isEmpty()) {
                indexes.dropStrayTables();
                indexes.store().setDue(done, false);
            }
            return true;
        }
    }

    /** Gives those of the tables that are done. */
    private List<String> reconcile(IndexLifecycle indexes, List<String> names, Slice slice) throws SQLException {
        List<Table> tables = new ArrayList<>();
        for (String name : names) {
            try {
                Optional.ofNullable(indexes.read(name)).ifPresent(tables::add);
            } catch (Refusal unusable) {
                postpone(name, String.valueOf(unusable.getMessage()));
            }
        }
        List<String> usable = tables.stream().map(Table::name).toList();
        try {
            indexes.forgetOrphaned(usable);
            indexes.retire(tables.stream()
                    .flatMap(table -> table.globalKeys().stream())
                    .filter(key -> !key.wantsIndex())
                    .map(GlobalKey::entries)
                    .filter(Objects::nonNull)
                    .toList());
            indexes.build(tables, key -> true, slice)
                    .forEach((table, duplicate) -> postpone(table, String.valueOf(duplicate.getMessage())));
        } catch (SliceEnded later) {
            return List.of();
        } catch (SQLException e) {
            if (ErrorKind.PASSING.covers(e)) {
                throw e;
            }
            usable.forEach(table -> postpone(table, DriverErrors.message(e)));
        }
        return names.stream().filter(name -> !postponed.containsKey(name)).toList();
    }

    private void postpone(String table, String reason) {
        LOG.warn("The global indexes of {} cannot be built for now: {}", table, reason);
        postponed.put(catalog.layout().schema().defaults().fold(table), System.nanoTime() + AFTER_FAULT.toNanos());
    }
}
