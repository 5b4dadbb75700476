package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes the catalog's state, shards, replica sets and table rules on a connection to home's primary. */
final class CatalogStore {

    private final Connection home;
    private final PhysicalNames names;

    /** The format of a catalog whose database is being dropped. */
    static final int DROPPED = -1;

    /** Stops a router for good: the catalog's format is too new for it, or its database was dropped. */
    static final class CannotServe extends SQLException {
        private static final long serialVersionUID = 1L;

        private CannotServe(ErrorCode code, String message) {
            super(message, "42000", code.number());
        }

        static CannotServe dropped(PhysicalNames names) {
            return new CannotServe(ErrorCode.UNKNOWN_SCHEMA, "The database " + names.database() + " was dropped.");
        }
    }

    /**
     * What a poll reads.
     *
     * @param server the UUID of the server that answered
     * @param compared whether the catalog has had a full {@link EvidenceComparison} since that became home's primary
     * @param locked whether somebody has the {@link CatalogLock}, so that a hold may be near
     * @param tablesWanted whether somebody has a {@link TransactionHold}
     */
    record State(
            int format,
            String server,
            boolean compared,
            String id,
            String homeReplicaSet,
            boolean ready,
            long schemaVersion,
            long mapVersion,
            long serversVersion,
            long sequencesVersion,
            boolean unfinishedChange,
            boolean locked,
            boolean tablesWanted,
            Map<String, CutOverStore.Entry> cutOvers) {
        /** Before the first start. */
        static final State NONE = new State(0, "", true, "", "", false, 0, 0, 0, 0, false, false, false, Map.of());

        State withCutOvers(Map<String, CutOverStore.Entry> others) {
            return new State(
                    format,
                    server,
                    compared,
                    id,
                    homeReplicaSet,
                    ready,
                    schemaVersion,
                    mapVersion,
                    serversVersion,
                    sequencesVersion,
                    unfinishedChange,
                    locked,
                    tablesWanted,
                    others);
        }
    }

    CatalogStore(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
    }

    /** Null before the first start. */
    @Nullable
    State findState() throws SQLException {
        return findFormat() == 0 ? null : state();
    }

    /** 0 before the first start. It asks for nothing else, since a newer format may lack the rest. */
    private int findFormat() throws SQLException {
        try {
            String format = Sql.string(home, "SELECT format_version FROM " + names.table("state"));
            return format == null ? 0 : requireKnown(Integer.parseInt(format));
        } catch (CannotServe e) {
            throw e;
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return 0;
            }
            throw e;
        }
    }

    /** Also of an older format, which reports read as it is. */
    State state() throws SQLException {
        String sql = """
                SELECT *, @@server_uuid AS server, EXISTS (SELECT * FROM %s WHERE state <> 'stuck') AS unfinished,
                    NOT IS_FREE_LOCK(%s) AS locked,
                NOT IS_FREE_LOCK(%s) AS tables_wanted, %s AS cut_overs FROM %s""";
        List<State> states;
        try {
            states = Sql.list(
                    home,
                    sql.formatted(
                            names.table("schema_changes"),
                            Quote.text(names.lock(CatalogLock.NAME)),
                            Quote.text(names.lock(TransactionHold.LOCK)),
                            CutOverStore.summarySql(names),
                            names.table("state")),
                    this::stateIn);
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e) || ErrorCode.UNKNOWN_COLUMN.is(e)) {
                var unused = findFormat();
            }
            throw e;
        }
        if (states.isEmpty()) {
            throw new SQLException("The catalog of " + names.database() + " is empty. Restore it from a backup.");
        }
        return states.get(0);
    }

    private State stateIn(ResultSet row) throws SQLException {
        int format = requireKnown(row.getInt("format_version"));
        String server = row.getString("server");
        return new State(
                format,
                server,
                format == 1 || server.equals(row.getString("compared_on")),
                row.getString("catalog_id"),
                row.getString("home_replica_set"),
                row.getBoolean("ready"),
                row.getLong("schema_version"),
                row.getLong("map_version"),
                row.getLong("servers_version"),
                row.getLong("sequences_version"),
                row.getBoolean("unfinished"),
                row.getBoolean("locked"),
                row.getBoolean("tables_wanted"),
                CutOverStore.parse(row.getString("cut_overs")));
    }

    private int requireKnown(int format) throws CannotServe {
        if (format == DROPPED) {
            throw CannotServe.dropped(names);
        } else if (format > Migrations.CURRENT_FORMAT) {
            throw new CannotServe(
                    ErrorCode.NOT_SUPPORTED_YET,
                    "The catalog of %s has format %d, and this shard-router reads up to format %d. Upgrade shard-router."
                            .formatted(names.database(), format, Migrations.CURRENT_FORMAT));
        }
        return format;
    }

    /** The id of the last change of tables that the journal has had. */
    long lastChange() throws SQLException {
        return Sql.list(
                        home,
                        "SELECT * FROM " + names.table("state"),
                        row -> row.getInt("format_version") == 1 ? 0 : row.getLong("last_change"))
                .get(0);
    }

    /** The lowest id of a change of tables that the catalog does not know to have ended. */
    long firstUnfinishedChange() throws SQLException {
        long next = lastChange() + 1;
        String oldest = Sql.string(home, "SELECT MIN(id) FROM " + names.table("schema_changes"));
        return oldest == null ? next : Math.min(next, Long.parseLong(oldest));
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

    /** Each set's place in the marks. None in format 1, which reports read as it is. */
    Map<String, Integer> setNumbers(State state) throws SQLException {
        Map<String, Integer> numbers = new HashMap<>();
        if (state.format() > 1) {
            Sql.list(
                            home,
                            "SELECT name, number FROM " + names.table("replica_sets"),
                            row -> Map.entry(row.getString(1), row.getInt(2)))
                    .forEach(set -> numbers.put(set.getKey(), set.getValue()));
        }
        return numbers;
    }

    /** Those that have a shard, or are about to get one. */
    List<String> replicaSetsInUse() throws SQLException {
        String sql = """
                SELECT replica_set FROM %s WHERE state = 'serving'
                UNION SELECT replica_set FROM %s JOIN %s ON id = job_id WHERE ended_at IS NULL""";
        return Sql.strings(home, sql.formatted(names.table("shards"), names.table("job_shards"), names.table("jobs")));
    }

    /** Call it in a transaction. */
    void putReplicaSet(ReplicaSet set) throws SQLException {
        // First, so that its row lock puts concurrent starts in line.
        raise("servers_version");
        Sql.update(
                home,
                "INSERT IGNORE INTO %1$s (name, number) SELECT ?, COUNT(*) FROM %1$s"
                        .formatted(names.table("replica_sets")),
                set.name());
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
        return new RuleStore(home, names).all();
    }

    /** Before the first start, which makes home with this collation unless it is there. */
    ServerDefaults plannedDefaults(String collation) throws SQLException {
        String sql = """
                SELECT @@version, character_set_name, collation_name, @@lower_case_table_names
                FROM information_schema.collations WHERE collation_name = IFNULL(
                  (SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = ?), ?)""";
        return Sql.list(home, sql, CatalogStore::defaultsIn, names.database(), collation)
                .get(0);
    }

    private static ServerDefaults defaultsIn(ResultSet row) throws SQLException {
        return new ServerDefaults(row.getString(1), row.getString(2), row.getString(3), row.getInt(4) != 0);
    }

    ServerDefaults defaults() throws SQLException {
        List<ServerDefaults> found = Sql.list(home, """
                SELECT @@version, default_character_set_name, default_collation_name,
                  @@lower_case_table_names FROM information_schema.schemata WHERE schema_name = ?""", CatalogStore::defaultsIn, names.database());
        if (found.isEmpty()) {
            throw new SQLException(("The schema %s is gone, but its catalog is not. Restore it, or drop every schema "
                            + "that starts with %s to begin anew.")
                    .formatted(names.database(), names.prefix()));
        }
        return found.get(0);
    }
}
