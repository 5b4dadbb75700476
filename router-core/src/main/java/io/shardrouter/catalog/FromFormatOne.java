package io.shardrouter.catalog;

import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.topology.Topology;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The migration to format 2, which must also stop the routers of format 1. These take a format that they do not know for
 * an outage, and go on routing as last known. So before the format rises, every table gets a shard key that they can
 * only refuse, and whose name tells why. They read it with the next schema version, and never get another.
 */
final class FromFormatOne {
    /** Stands in {@code table_rules.shard_key} from format 2 on; the real key is in {@code key_column}. */
    static final String TOO_OLD = "[none: the catalog has a newer format. Upgrade shard-router]";

    private static final Logger LOG = LoggerFactory.getLogger(FromFormatOne.class);
    private static final long LOCK_WAIT_SECONDS = 60;
    /** MySQL hangs up on a router that has been silent for 30 seconds. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(40);

    private final Connection home;
    private final PhysicalNames names;
    /** What the names of their locks begin with. */
    private final String locks;

    private FromFormatOne(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
        byte[] database = names.database().toLowerCase(Locale.ROOT).getBytes(StandardCharsets.UTF_8);
        this.locks =
                "shard-router:" + UUID.nameUUIDFromBytes(database).toString().substring(0, 18) + ":";
    }

    static void migrate(Connection home, PhysicalNames names, Topology topology, Consumer<CrashPoint> crashPoints)
            throws SQLException {
        FromFormatOne migration = new FromFormatOne(home, names);
        migration.takeTheirLock();
        migration.addSnapshotTables(topology);
        migration.addColumns();
        crashPoints.accept(CrashPoint.COLUMNS_ADDED);
        migration.stopRouters();
        crashPoints.accept(CrashPoint.OLD_ROUTERS_TOLD);
        migration.awaitRouters();
        migration.numberReplicaSets();
        new RepeatedIds(home, names).suspectAllSharded();
        migration.moveImports();
    }

    /** Held until the connection is closed, so that no older router changes tables meanwhile. */
    private void takeTheirLock() throws SQLException {
        if (!"1".equals(Sql.string(home, "SELECT GET_LOCK(?, ?)", locks + "catalog", LOCK_WAIT_SECONDS))) {
            throw CatalogLock.busy(Sql.string(home, "SELECT IS_USED_LOCK(?)", locks + "catalog"));
        }
    }

    /** First, so that a replica set which is down stops the migration while the older routers still serve. */
    private void addSnapshotTables(Topology topology) throws SQLException {
        for (ReplicaSet set : new CatalogStore(home, names).replicaSets().values()) {
            topology.add(set);
            try (Connection primary = topology.control(topology.primary(set.name()))) {
                // A first start that died may not have come to this set.
                CatalogFormat.createReplicaSet(
                        primary, names, new CatalogStore(home, names).defaults().collation());
            }
        }
    }

    private void numberReplicaSets() throws SQLException {
        Sql.execute(home, """
            UPDATE %1$s JOIN (SELECT name, ROW_NUMBER() OVER (ORDER BY name) - 1 AS place FROM %1$s) places USING (name)
            SET number = place""".formatted(names.table("replica_sets")));
    }

    private void addColumns() throws SQLException {
        alter("replica_sets", "ADD number INT NOT NULL DEFAULT 0");
        alter(
                "table_rules",
                "ADD key_column VARCHAR(64), ADD global_indexes TEXT, ADD indexes_due BOOL NOT NULL DEFAULT TRUE,"
                        + " ADD derived BOOL NOT NULL DEFAULT FALSE, ADD former_keys TEXT");
        alter(
                "schema_changes",
                "ADD shard_undo_statement LONGTEXT, ADD checks TEXT, ADD checkpoint MEDIUMTEXT, ADD rules MEDIUMTEXT");
        CatalogFormat.createTable(home, names.catalog(), GlobalIndexStore.TABLE);
        CatalogFormat.createTable(home, names.catalog(), RepeatedIds.TABLE);
        CatalogFormat.createTable(home, names.catalog(), ReplacedTables.TABLE);
        alter("cut_overs", "ADD decided_on VARCHAR(64)");
        alter("state", "ADD last_change BIGINT NOT NULL DEFAULT 0, ADD compared_on CHAR(36) NOT NULL DEFAULT ''");
    }

    private void alter(String table, String additions) throws SQLException {
        try {
            Sql.execute(home, "ALTER TABLE " + names.table(table) + " " + additions);
        } catch (SQLException e) {
            if (!ErrorCode.DUPLICATE_COLUMN.is(e)) {
                throw e;
            }
        }
    }

    private void stopRouters() throws SQLException {
        String rules = names.table("table_rules");
        ServerDefaults defaults = new CatalogStore(home, names).defaults();
        List<String> tables = Sql.strings(
                home, "SELECT table_name FROM information_schema.tables WHERE table_schema = ?", names.database());
        Sql.transaction(home, () -> {
            Sql.update(home, """
                    UPDATE %s SET schema_version = schema_version + 1, compared_on = @@server_uuid,
                      last_change = (SELECT IFNULL(MAX(id), 0) FROM %s)""".formatted(names.table("state"), names.table("schema_changes")));
            Sql.update(
                    home,
                    "UPDATE " + rules + " SET key_column = shard_key, shard_key = ? WHERE NOT shard_key <=> ?",
                    TOO_OLD,
                    TOO_OLD);
            for (String table : tables) {
                Sql.update(
                        home,
                        "INSERT IGNORE INTO " + rules
                                + " (table_name, shard_key, unique_per_shard, key_column) VALUES (?, ?, FALSE, '')",
                        defaults.fold(table),
                        TOO_OLD);
            }
            // Their runners lose their jobs, which stay open, and can swap no more.
            return Sql.update(home, "UPDATE " + names.table("jobs") + " SET epoch = epoch + 1 WHERE ended_at IS NULL");
        });
    }

    /** Last, since no older runner can commit an import any more. */
    private void moveImports() throws SQLException {
        CatalogFormat.createTable(home, names.catalog(), JobTables.VALUES);
        if (!hasImports(home, names)) {
            return;
        }
        Sql.execute(home, "REPLACE INTO " + names.table("job_values") + " SELECT * FROM " + importValues(home, names));
        // Format 1 began to cancel an import in its own table, and only then in its job.
        Sql.execute(home, """
                UPDATE %s j JOIN %s i ON i.job_id = j.id SET j.phase = 'CANCELLING', j.ended_at = UTC_TIMESTAMP(3)
                WHERE i.state = 'CANCELLED' AND j.ended_at IS NULL""".formatted(names.table("jobs"), names.table("imports")));
        Sql.execute(home, "DROP TABLE " + names.table("imports") + ", " + names.table("import_fences"));
    }

    /** A derived table like {@code job_values}, of the two tables that format 1 made at its first import. */
    static String importValues(Connection home, PhysicalNames names) throws SQLException {
        String none = "SELECT 0 job_id, '' name, '' value WHERE FALSE";
        String values = """
                %s
                UNION ALL SELECT job_id, 'staged epoch', CONCAT(staged_epoch) FROM %s WHERE staged_epoch > 0
                UNION ALL SELECT job_id, 'digest', digest FROM %2$s WHERE staged_epoch > 0
                UNION ALL SELECT job_id, 'username', username FROM %2$s WHERE staged_epoch > 0
                UNION ALL SELECT job_id, 'decided', '' FROM %2$s WHERE state = 'COMMITTED'
                UNION ALL SELECT job_id, 'skipped', skipped FROM %2$s WHERE state = 'COMMITTED'
                UNION ALL SELECT job_id, 'first table', first_table FROM %2$s WHERE state = 'COMMITTED'
                UNION ALL SELECT job_id, CONCAT_WS(' ', 'fence', host, port, schema_name), '' FROM %3$s""".formatted(none, names.table("imports"), names.table("import_fences"));
        return "(" + (hasImports(home, names) ? values : none) + ") import_values";
    }

    private static boolean hasImports(Connection home, PhysicalNames names) throws SQLException {
        String sql = "SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = 'imports'";
        return Sql.string(home, sql, names.catalog()) != null;
    }

    /** Until each has said that it uses the new schema version, and no runner of theirs can raise a fence any more. */
    private void awaitRouters() throws SQLException {
        long version = new CatalogStore(home, names).state().schemaVersion();
        String runners = "SELECT 1 FROM " + names.table("cut_overs") + " WHERE NOT IS_FREE_LOCK(CONCAT(?, attempt))";
        long start = System.nanoTime();
        if (Presence.anyBehind(home, locks + "r", version, Presence.NO_SLOT)) {
            LOG.warn("Routers of an older version are running. They will refuse all statements; upgrade them.");
        }
        while (Presence.anyBehind(home, locks + "r", version, Presence.NO_SLOT)
                || Sql.string(home, runners, locks + "c") != null) {
            if (System.nanoTime() - start > LONGEST_WAIT.toNanos()) {
                throw new SQLException(
                        "Cannot upgrade the catalog of %s: a router of an older version does not react. Stop it."
                                .formatted(names.database()),
                        "HY000");
            }
            Presence.pause();
        }
    }
}
