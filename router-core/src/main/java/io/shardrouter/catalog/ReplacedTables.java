package io.shardrouter.catalog;

import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Schema;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The schema version at which each table last got a copy in its place. An older snapshot would show that copy half filled. */
public final class ReplacedTables {
    static final String TABLE = """
            replaced_tables (
                table_name VARCHAR(64) PRIMARY KEY,
                schema_version BIGINT NOT NULL)""";

    /** No transaction outlives so many. */
    private static final long VERSIONS_KEPT = 100_000;

    private final PhysicalNames names;
    private final Map<String, Long> versions = new ConcurrentHashMap<>();
    private volatile long latest;

    ReplacedTables(PhysicalNames names) {
        this.names = names;
    }

    /** Call it once all locations have the new tables, and while these are still held. It can be repeated. */
    public void record(CatalogLock lock, Collection<String> tables) throws SQLException {
        Connection home = lock.connection();
        String table = names.table("replaced_tables");
        var unused = Sql.transaction(home, () -> {
            // The version that ends the hold. One of its own would have every router read its tables once more
            // meanwhile.
            long version = new CatalogStore(home, names).state().schemaVersion() + 1;
            for (String name : tables) {
                Sql.update(
                        home, "REPLACE INTO " + table + " (table_name, schema_version) VALUES (?, ?)", name, version);
            }
            return Sql.update(home, "DELETE FROM " + table + " WHERE schema_version < ?", version - VERSIONS_KEPT);
        });
    }

    /** Before a router that knew one version uses the next, in the transaction that read it. For one thread at a time. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void follow(Connection home, Schema known) throws SQLException {
        String sql = "SELECT table_name, schema_version FROM " + names.table("replaced_tables")
                + " WHERE schema_version > ?";
        for (Map.Entry<String, Long> row :
                Sql.list(home, sql, it -> Map.entry(it.getString(1), it.getLong(2)), known.version())) {
            versions.merge(known.defaults().fold(row.getKey()), row.getValue(), Math::max);
            latest = Math.max(latest, row.getValue());
        }
        long next = latest == 0 ? 0 : new CatalogStore(home, names).state().schemaVersion();
        if (latest > next) {
            // A promotion of home has taken the versions back, and no snapshot could ever be new enough.
            versions.replaceAll((table, version) -> Math.min(version, next));
            latest = next;
        }
        versions.values().removeIf(version -> version < latest - VERSIONS_KEPT);
    }

    public boolean anyAfter(long schemaVersion) {
        return latest > schemaVersion;
    }

    /** The names are folded. */
    public boolean anyAfter(long schemaVersion, Set<String> tables) {
        return tables.contains(HeldTables.ANY_TABLE)
                ? anyAfter(schemaVersion)
                : tables.stream().anyMatch(table -> versions.getOrDefault(table, 0L) > schemaVersion);
    }
}
