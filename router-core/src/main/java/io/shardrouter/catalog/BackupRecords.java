package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the catalog knows of backups, restore points and restores. The first backup makes the tables. */
public record BackupRecords(Connection home, PhysicalNames names) {
    /** It has one row, the last point. Backups find the earlier ones in the binlog, in the second column. */
    public static final String POINTS = "restore_points";

    private static final String SETS = "backups";
    private static final String NOW = "CAST(UNIX_TIMESTAMP(SYSDATE(6)) * 1000 + 1 AS SIGNED)";

    /** All that says how far a change of tables, shards or databases has got. */
    private static final List<String> STEPS =
            List.of("state", "cut_overs", "schema_changes", "schema_change_steps", "global_indexes");

    /**
     * Of one replica set.
     *
     * @param lineage random, and new after a restore, whose binlog does not continue that of any backup
     * @param restoreSpeed in bytes on disk a second; 0 if it was never measured
     */
    public record Entry(String lineage, @Nullable Instant backedUpAt, long restoreSpeed) {}

    /** Has routers record restore points from now on. */
    public void begin(Collection<String> sets) throws SQLException {
        Map<String, Entry> known = entries();
        if (known.isEmpty()) {
            create();
        }
        for (String set : sets) {
            if (!known.containsKey(set)) {
                Sql.update(
                        home,
                        "INSERT IGNORE INTO " + names.table(SETS) + " (replica_set, lineage) VALUES (?, UUID())",
                        set);
            }
        }
    }

    private void create() throws SQLException {
        CatalogFormat.createTable(
                home, names.catalog(), POINTS + " (taken_at BIGINT PRIMARY KEY, point MEDIUMTEXT NOT NULL)");
        CatalogFormat.createTable(home, names.catalog(), SETS + """
                 (
                  replica_set VARCHAR(64) PRIMARY KEY,
                  lineage CHAR(36) NOT NULL,
                  backed_up_at BIGINT,
                  restore_speed BIGINT NOT NULL DEFAULT 0)""");
    }

    /** By replica set. */
    public Map<String, Entry> entries() throws SQLException {
        Map<String, Entry> entries = new TreeMap<>();
        unlessAbsent(
                        "SELECT replica_set, lineage, backed_up_at, restore_speed FROM " + names.table(SETS),
                        row -> Map.entry(
                                row.getString(1),
                                new Entry(
                                        row.getString(2),
                                        row.getLong(3) == 0 ? null : Instant.ofEpochMilli(row.getLong(3)),
                                        row.getLong(4))))
                .forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
        return entries;
    }

    /** Once a folder holds all up to this point. */
    public void backedUp(RestorePoint point) throws SQLException {
        for (String set : point.positions().keySet()) {
            Sql.update(
                    home,
                    "UPDATE " + names.table(SETS)
                            + " SET backed_up_at = GREATEST(IFNULL(backed_up_at, 0), ?) WHERE replica_set = ?",
                    point.time().toEpochMilli(),
                    set);
        }
    }

    public void restored(String set) throws SQLException {
        begin(List.of(set));
        Sql.update(
                home,
                "UPDATE " + names.table(SETS) + " SET lineage = UUID(), backed_up_at = NULL WHERE replica_set = ?",
                set);
    }

    /** In bytes on disk a second. */
    public void measured(long restoreSpeed) throws SQLException {
        Sql.update(home, "UPDATE " + names.table(SETS) + " SET restore_speed = ?", restoreSpeed);
    }

    /**
     * For reports.
     *
     * @param lastBackups the moment of each, by replica set
     * @param restoreSpeed as last measured, in bytes a second; 0 if it never was
     */
    public record Summary(Map<String, Instant> lastBackups, long restoreSpeed) {}

    /** Asks home's primary, or a replica while there is none. */
    public static Summary summary(Settings settings, Topology topology) throws SQLException {
        String homeSet = settings.replicaSets().get(0).name();
        Server server = CatalogView.bestInformed(topology.status(), homeSet)
                .orElseThrow(() -> ErrorCode.UNREACHABLE.error("No server of replica set " + homeSet + " answers."));
        try (Connection home = topology.control(server)) {
            Map<String, Entry> entries = new BackupRecords(home, new PhysicalNames(settings.database())).entries();
            Map<String, Instant> last = new TreeMap<>();
            entries.forEach(
                    (set, entry) -> Optional.ofNullable(entry.backedUpAt).ifPresent(time -> last.put(set, time)));
            return new Summary(
                    last,
                    entries.values().stream()
                            .mapToLong(Entry::restoreSpeed)
                            .max()
                            .orElse(0));
        }
    }

    /** The last point, and how long ago it was taken. */
    public record Last(RestorePoint point, Duration age) {}

    /** Null before the first backup. */
    public @Nullable Last lastPoint() throws SQLException {
        List<Last> last = unlessAbsent(
                "SELECT point, " + NOW + " - taken_at FROM " + names.table(POINTS) + " ORDER BY taken_at DESC LIMIT 1",
                row -> new Last(RestorePoint.parse(row.getString(1)), Duration.ofMillis(row.getLong(2))));
        return last.isEmpty() ? null : last.get(0);
    }

    /** Rounded up. */
    public Instant now() throws SQLException {
        return Instant.ofEpochMilli(
                Sql.list(home, "SELECT " + NOW, row -> row.getLong(1)).get(0));
    }

    /** In one transaction. */
    public void put(RestorePoint point) throws SQLException {
        Sql.transaction(home, () -> {
            Sql.update(home, "DELETE FROM " + names.table(POINTS));
            return Sql.update(
                    home,
                    "INSERT INTO " + names.table(POINTS) + " VALUES (?, ?)",
                    point.time().toEpochMilli(),
                    point.text());
        });
    }

    /** How many databases on home's server record points, this one included. */
    public int recorders() throws SQLException {
        return Sql.strings(home, "SELECT 1 FROM information_schema.tables WHERE table_name = ?", POINTS)
                .size();
    }

    /** Those that clients have created, in whatever state. */
    public List<DatabaseRecords.Entry> created() throws SQLException {
        return new DatabaseRecords(home, names).all();
    }

    /** This one, and the created ones that are in use. */
    public List<PhysicalNames> databases() throws SQLException {
        List<PhysicalNames> all = new ArrayList<>(List.of(names));
        created().stream()
                .filter(entry -> entry.state() == DatabaseRecords.State.READY)
                .forEach(entry -> all.add(new PhysicalNames(entry.name())));
        return all;
    }

    /** A set that has been emptied and shut down is left out. */
    public Set<String> setsToKeep(Topology topology) throws SQLException {
        Set<String> sets = new TreeSet<>();
        for (PhysicalNames database : databases()) {
            CatalogStore store = new CatalogStore(home, database);
            sets.add(store.state().homeReplicaSet());
            sets.addAll(store.replicaSetsInUse());
            Map<String, Settings.ReplicaSet> stored = store.replicaSets();
            stored.values().forEach(topology::add);
            stored.keySet().stream()
                    .filter(set -> topology.set(set).primary() != null)
                    .forEach(sets::add);
        }
        return sets;
    }

    /**
     * Differs after every step of a change of tables, shards or databases. While it stays the same, the sets' positions need not
     * be of the very same instant: they hold what a crash at this step would leave. Null while a cut-over holds its shards.
     */
    public @Nullable List<String> step() throws SQLException {
        List<String> step = new ArrayList<>(List.of(created().toString()));
        for (PhysicalNames database : databases()) {
            String tables = STEPS.stream().map(database::table).collect(Collectors.joining(", "));
            step.addAll(Sql.list(home, "CHECKSUM TABLE " + tables, row -> String.valueOf(row.getString(2))));
            if (new CutOverStore(home, database)
                    .entries().values().stream()
                            .anyMatch(entry -> entry.phase() == CutOverStore.Phase.HOLDING && !entry.abandoned())) {
                return null;
            }
        }
        return step;
    }

    private <T> List<T> unlessAbsent(String sql, Sql.Mapper<T> mapper) throws SQLException {
        try {
            return Sql.list(home, sql, mapper);
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return List.of();
            }
            throw e;
        }
    }
}
