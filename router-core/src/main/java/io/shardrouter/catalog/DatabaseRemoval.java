package io.shardrouter.catalog;

import io.shardrouter.catalog.DatabaseRecords.Entry;
import io.shardrouter.catalog.DatabaseRecords.State;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Removes one created database, under its lock. It can be repeated from any point: the database's own catalog, which
 * says what is its own, goes last.
 */
final class DatabaseRemoval {
    /** Routers give up their connections, but a frozen one keeps its locks. */
    static final String BOUND_WAITS = "SET lock_wait_timeout = 30, innodb_lock_wait_timeout = 30";

    private static final Duration CHANGE_WAIT = Duration.ofMinutes(1);
    private static final Duration LONGEST_DROP = Duration.ofMinutes(10);
    private static final Duration LONGEST_LETTING_GO = Duration.ofSeconds(5);

    private final Topology topology;
    private final String homeSet;
    private final Connection home;
    private final DatabaseRecords records;
    private final PhysicalNames names;

    DatabaseRemoval(Topology topology, String homeSet, Connection home, DatabaseRecords records, PhysicalNames names) {
        this.topology = topology;
        this.homeSet = homeSet;
        this.home = home;
        this.records = records;
        this.names = names;
    }

    /** Gives the number of tables that the database had. */
    long run(Entry entry) throws SQLException {
        String id = DatabaseRecords.catalogId(home, names);
        long tables = tablesInHome(home);
        boolean replaced = entry.state() == State.CREATING ? tables > 0 : id != null && !id.equals(entry.catalogId());
        if (replaced) {
            // No client had it yet, or it has another catalog: somebody has made these schemas on the servers.
            records.remove(entry.name());
            return 0;
        }
        // A set is in its catalog before anything is made there.
        Map<String, Settings.ReplicaSet> stored = id == null ? Map.of() : new CatalogStore(home, names).replicaSets();
        stored.values().forEach(topology::add);
        Set<String> sets = id == null ? Set.of(homeSet) : stored.keySet();
        if (entry.state() == State.READY || entry.state() == State.DROPPING) {
            if (id != null) {
                stopRouters(entry, sets);
                records.awaitReplica(topology, homeSet);
                rollBackPrepared(PreparedBranches.idPrefix(id), sets);
                drop(home, names.database());
            }
            records.put(new Entry(entry.name(), State.CLEARING, entry.catalogId()));
        }
        for (String set : sets) {
            clear(set, id != null);
        }
        drop(home, names.catalog());
        records.remove(entry.name());
        return tables;
    }

    private void stopRouters(Entry entry, Set<String> sets) throws SQLException {
        for (String set : sets) {
            // Nothing begins that cannot end.
            var unused = topology.primary(set);
        }
        try (CatalogLock lock =
                CatalogLock.acquire(topology.dedicated(topology.primary(homeSet)), names, CHANGE_WAIT)) {
            if (entry.state() == State.READY) {
                JobTables.requireNoneOpen(lock.connection(), names, "DROP DATABASE");
            }
            Sql.transaction(home, () -> {
                records.put(new Entry(entry.name(), State.DROPPING, entry.catalogId()));
                return Sql.update(
                        home, "UPDATE " + names.table("state") + " SET format_version = ?", CatalogStore.DROPPED);
            });
        }
        // One that has not hung up within a lease looks before it routes again.
        long start = System.nanoTime();
        while (!Presence.others(home, names, "").isEmpty() && System.nanoTime() - start < Presence.LEASE.toNanos()) {
            Presence.pause();
        }
    }

    /** They would keep their locks for ever. MySQL calls a branch unknown until its connection has gone. */
    private void rollBackPrepared(String idPrefix, Set<String> sets) throws SQLException {
        long start = System.nanoTime();
        for (String set : sets) {
            Server primary = topology.primary(set);
            List<PreparedBranches.Name> left = PreparedBranches.on(topology, primary, idPrefix);
            while (!left.isEmpty()) {
                try (Connection connection = topology.control(primary)) {
                    for (PreparedBranches.Name branch : left) {
                        Sql.execute(connection, "XA ROLLBACK " + branch.sql());
                    }
                } catch (SQLException e) {
                    boolean passing = ErrorCode.UNKNOWN_XID.is(e) || ErrorCode.XA_ROLLED_BACK.is(e);
                    if (!passing || System.nanoTime() - start > LONGEST_LETTING_GO.toNanos()) {
                        throw e;
                    }
                    Presence.pause();
                }
                left = PreparedBranches.on(topology, primary, idPrefix);
            }
        }
    }

    private void clear(String set, boolean hasCatalog) throws SQLException {
        Set<String> own = new HashSet<>(List.of(names.commits(), names.scratch()));
        if (hasCatalog) {
            String sql = "SELECT name FROM %s WHERE replica_set = ? UNION SELECT name FROM %s WHERE replica_set = ?";
            for (String shard :
                    Sql.strings(home, sql.formatted(names.table("shards"), names.table("job_shards")), set, set)) {
                own.add(names.shard(shard));
            }
        }
        try (Connection primary = topology.dedicated(topology.primary(set))) {
            primary.setNetworkTimeout(Runnable::run, (int) LONGEST_DROP.toMillis());
            Sql.execute(primary, BOUND_WAITS);
            for (String schema : Sql.strings(primary, "SHOW DATABASES")) {
                if (own.contains(schema)
                        || names.jobOf(schema) != null
                        || (schema.equals(names.database()) && tablesInHome(primary) == 0)) {
                    drop(primary, schema);
                }
            }
        }
    }

    private long tablesInHome(Connection server) throws SQLException {
        return Sql.list(
                        server,
                        "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = ?",
                        row -> row.getLong(1),
                        names.database())
                .get(0);
    }

    static void drop(Connection primary, String schema) throws SQLException {
        String sql = "DROP SCHEMA IF EXISTS " + Quote.name(schema);
        try {
            Sql.execute(primary, sql);
        } catch (SQLException e) {
            if (!ErrorCode.SCHEMA_READ_ONLY.is(e)) {
                throw e;
            }
            // A retired shard or table.
            Sql.execute(primary, "ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = 0");
            Sql.execute(primary, sql);
        }
    }
}
