package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.shard.KeyRange;
import io.shardrouter.shard.Shard;
import io.shardrouter.shard.ShardMap;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes the catalog's state, shards, replica sets and table rules on a connection to home's primary. */
final class CatalogStore {
    private static final int UNKNOWN_SCHEMA = 1049;
    private static final int UNKNOWN_TABLE = 1146;

    private final Connection home;
    private final PhysicalNames names;

    /** What a poll reads. */
    record State(
            String id,
            String homeReplicaSet,
            boolean ready,
            long schemaVersion,
            long mapVersion,
            long serversVersion,
            long sequencesVersion,
            boolean unfinishedChange,
            Map<String, CutOverStore.Entry> cutOvers) {
        State withCutOvers(Map<String, CutOverStore.Entry> others) {
            return new State(
                    id,
                    homeReplicaSet,
                    ready,
                    schemaVersion,
                    mapVersion,
                    serversVersion,
                    sequencesVersion,
                    unfinishedChange,
                    others);
        }

        // Written out, because the JVM takes long to generate these for a record, and every start needs them.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof State that
                    && id.equals(that.id)
                    && homeReplicaSet.equals(that.homeReplicaSet)
                    && ready == that.ready
                    && schemaVersion == that.schemaVersion
                    && mapVersion == that.mapVersion
                    && serversVersion == that.serversVersion
                    && sequencesVersion == that.sequencesVersion
                    && unfinishedChange == that.unfinishedChange
                    && cutOvers.equals(that.cutOvers);
        }

        @Override
        public int hashCode() {
            return id.hashCode() + Long.hashCode(schemaVersion + mapVersion);
        }
    }

    CatalogStore(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
    }

    /** Null before the first start. Asks for the format alone first, since a newer one may lack the rest. */
    @Nullable
    State findState() throws SQLException {
        String format;
        try {
            format = Sql.string(home, "SELECT format_version FROM " + names.table("state"));
        } catch (SQLException e) {
            if (e.getErrorCode() == UNKNOWN_SCHEMA || e.getErrorCode() == UNKNOWN_TABLE) {
                return null;
            }
            throw e;
        }
        if (format == null) {
            return null;
        }
        requireKnown(Integer.parseInt(format));
        return state();
    }

    State state() throws SQLException {
        String sql = """
                SELECT format_version, catalog_id, home_replica_set, ready, schema_version, map_version, servers_version,
                  sequences_version, EXISTS (SELECT * FROM %s WHERE state <> 'stuck'), %s FROM %s""";
        List<State> states = Sql.list(
                home,
                sql.formatted(names.table("schema_changes"), CutOverStore.summarySql(names), names.table("state")),
                row -> {
                    requireKnown(row.getInt(1));
                    return new State(
                            row.getString(2),
                            row.getString(3),
                            row.getBoolean(4),
                            row.getLong(5),
                            row.getLong(6),
                            row.getLong(7),
                            row.getLong(8),
                            row.getBoolean(9),
                            CutOverStore.parse(row.getString(10)));
                });
        if (states.isEmpty()) {
            throw new SQLException("The catalog of " + names.database() + " is empty. Restore it from a backup.");
        }
        return states.get(0);
    }

    private void requireKnown(int format) throws SQLException {
        if (format > CatalogFormat.VERSION) {
            throw new SQLException(
                    "The catalog of %s has format %d, and this shard-router reads up to format %d. Upgrade shard-router."
                            .formatted(names.database(), format, CatalogFormat.VERSION));
        }
    }

    /** Tells the other routers that a part has changed. */
    void raise(String versionColumn) throws SQLException {
        Sql.update(home, "UPDATE %s SET %2$s = %2$s + 1".formatted(names.table("state"), versionColumn));
    }

    ShardMap shards(long version) throws SQLException {
        String sql = "SELECT name, first_hash, last_hash, replica_set, schema_name FROM %s WHERE state = 'serving'";
        List<Shard> shards = Sql.list(home, sql.formatted(names.table("shards")), row -> {
            KeyRange range =
                    new KeyRange(Long.parseUnsignedLong(row.getString(2)), Long.parseUnsignedLong(row.getString(3)));
            return new Shard(row.getString(1), range, row.getString(4), row.getString(5));
        });
        try {
            return new ShardMap(version, shards);
        } catch (IllegalArgumentException e) {
            throw new SQLException(e.getMessage() + " Restore the catalog from a backup.", e);
        }
    }

    void addShard(Shard shard) throws SQLException {
        Sql.update(
                home,
                "INSERT INTO %s (name, first_hash, last_hash, replica_set, schema_name) VALUES (?, ?, ?, ?, ?)"
                        .formatted(names.table("shards")),
                shard.name(),
                Long.toUnsignedString(shard.range().first()),
                Long.toUnsignedString(shard.range().last()),
                shard.replicaSet(),
                shard.schema());
    }

    Map<String, ReplicaSet> replicaSets() throws SQLException {
        String sql = "SELECT r.name, host, port, zone FROM %s r JOIN %s s ON s.replica_set = r.name ORDER BY 1, 2, 3";
        Map<String, List<Server>> servers = new LinkedHashMap<>();
        Sql.list(
                        home,
                        sql.formatted(names.table("replica_sets"), names.table("servers")),
                        row -> Map.entry(
                                row.getString(1), new Server(row.getString(2), row.getInt(3), row.getString(4))))
                .forEach(member -> servers.computeIfAbsent(member.getKey(), name -> new ArrayList<>())
                        .add(member.getValue()));
        Map<String, ReplicaSet> sets = new LinkedHashMap<>();
        servers.forEach((name, members) -> sets.put(name, new ReplicaSet(name, List.copyOf(members))));
        return sets;
    }

    /** Call it in a transaction. */
    void putReplicaSet(ReplicaSet set) throws SQLException {
        // First, so that its row lock puts concurrent starts in line.
        raise("servers_version");
        Sql.update(home, "INSERT IGNORE INTO " + names.table("replica_sets") + " (name) VALUES (?)", set.name());
        Sql.update(home, "DELETE FROM " + names.table("servers") + " WHERE replica_set = ?", set.name());
        for (Server server : set.servers()) {
            Sql.update(
                    home,
                    "INSERT INTO " + names.table("servers") + " (host, port, replica_set, zone) VALUES (?, ?, ?, ?)",
                    server.host(),
                    server.port(),
                    set.name(),
                    server.zone());
        }
    }

    /** By folded name. */
    Map<String, TableRule> rules() throws SQLException {
        Map<String, TableRule> rules = new HashMap<>();
        String sql = "SELECT table_name, shard_key, unique_per_shard FROM " + names.table("table_rules");
        for (Map.Entry<String, TableRule> rule : Sql.list(
                home, sql, row -> Map.entry(row.getString(1), new TableRule(row.getString(2), row.getBoolean(3))))) {
            rules.put(rule.getKey(), rule.getValue());
        }
        return rules;
    }

    @Nullable
    TableRule rule(String table) throws SQLException {
        List<TableRule> rules = Sql.list(
                home,
                "SELECT shard_key, unique_per_shard FROM " + names.table("table_rules") + " WHERE table_name = "
                        + Quote.text(table),
                row -> new TableRule(row.getString(1), row.getBoolean(2)));
        return rules.isEmpty() ? null : rules.get(0);
    }

    void putRule(String table, TableRule rule) throws SQLException {
        Sql.update(
                home,
                "REPLACE INTO " + names.table("table_rules")
                        + " (table_name, shard_key, unique_per_shard) VALUES (?, ?, ?)",
                table,
                rule.shardKey(),
                rule.uniquePerShard());
    }

    ServerDefaults defaults() throws SQLException {
        List<ServerDefaults> found = Sql.list(
                home,
                Sql.withText("""
                SELECT @@version, @@GLOBAL.sql_mode, default_character_set_name, default_collation_name,
                  @@lower_case_table_names FROM information_schema.schemata WHERE schema_name = %s""", names.database()),
                row -> new ServerDefaults(
                        row.getString(1), row.getString(2), row.getString(3), row.getString(4), row.getInt(5) != 0));
        if (found.isEmpty()) {
            throw new SQLException(("The schema %s is gone, but its catalog is not. Restore it, or drop every schema "
                            + "that starts with %s to begin anew.")
                    .formatted(names.database(), names.prefix()));
        }
        return found.get(0);
    }
}
