package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.Primaries;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A table job's two schemas beside each location. The <i>shadow</i> has the new table until the swap, and the
 * <i>retired</i> one has the old table afterwards. The names of constraints must be unique in a schema, so these two
 * tables and the live one can share none.
 */
public record JobSchemas(PhysicalNames names, long job, Rewrite rewrite, Layout layout) {
    /** Stands in for the new table where there is to be none, so that every location shows whether it has swapped. */
    private static final String MARKER = "~pending";

    /** The location's shadow schema, as a location of the same kind. */
    public Location shadowOf(Location location) {
        return in(names.shadow(job, location), location);
    }

    public Location retiredOf(Location location) {
        return in(names.retired(job, location), location);
    }

    private static Location in(String schema, Location location) {
        return location instanceof Shard shard
                ? new Shard(shard.name(), shard.range(), shard.replicaSet(), schema)
                : new Location.Home(location.replicaSet(), schema);
    }

    public List<Location> shadowsOf(List<? extends Location> locations) {
        return locations.stream().map(this::shadowOf).toList();
    }

    boolean hasOld(Location location) {
        return rewrite.before().exists() && (rewrite.before().rule() != null || location instanceof Location.Home);
    }

    boolean hasNew(Location location) {
        return rewrite.after().exists() && (rewrite.after().rule() != null || location instanceof Location.Home);
    }

    String shadowTable(Location location) {
        return hasNew(location) ? rewrite.after().name() : MARKER;
    }

    /** The items of {@code LOCK TABLES} that keep everybody off both sides. */
    public List<String> locksAt(Location location) {
        if (!rewrite.after().exists()) {
            return List.of(Quote.name(location.schema(), rewrite.before().name()) + " WRITE");
        }
        String shadow = Quote.name(shadowOf(location).schema(), shadowTable(location)) + " WRITE";
        return hasOld(location)
                ? List.of(shadow, Quote.name(location.schema(), rewrite.before().name()) + " WRITE")
                : List.of(shadow);
    }

    /** Makes what is missing. */
    public void create(Primaries servers) throws SQLException {
        create(servers, rewrite.locations(layout));
    }

    void create(Primaries servers, List<Location> locations) throws SQLException {
        String options = " COLLATE " + Quote.name(layout.schema().defaults().collation());
        servers.forEach(locations, location -> {
            Connection primary = servers.on(location.replicaSet());
            String shadow = shadowOf(location).schema();
            if (!rewrite.after().exists()) {
                Sql.execute(
                        primary,
                        "CREATE SCHEMA IF NOT EXISTS "
                                + Quote.name(retiredOf(location).schema()) + options);
            } else if (!new TableReader(primary, shadow).exists(shadowTable(location))) {
                Sql.execute(
                        primary,
                        "CREATE SCHEMA IF NOT EXISTS "
                                + Quote.name(retiredOf(location).schema()) + options);
                Sql.execute(primary, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(shadow) + options);
                Sql.execute(primary, "USE " + Quote.name(shadow));
                Sql.execute(primary, TableReader.PLAIN_SESSION);
                Sql.execute(
                        primary,
                        hasNew(location)
                                ? CreateText.asFirstWritten(rewrite.after().create())
                                : "CREATE TABLE " + Quote.name(MARKER) + " (id INT PRIMARY KEY)");
            }
        });
    }

    /** Whether the job's schemas beside a location have been made, and not dropped since. */
    boolean areThere(Connection primary, Location location) throws SQLException {
        String schema = retiredOf(location).schema();
        return Sql.string(primary, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", schema) != null;
    }

    /** Throws MySQL's error if another table has taken a name that the new one needs, which would stop the swap halfway. */
    public void requireFreeNames(Connection home) throws SQLException {
        String live = layout.home().schema();
        ServerDefaults defaults = layout.schema().defaults();
        String table = rewrite.after().name();
        String old = rewrite.before().exists() ? defaults.fold(rewrite.before().name()) : "";
        if (!defaults.fold(table).equals(old) && new TableReader(home, live).exists(table)) {
            throw ErrorCode.TABLE_EXISTS.error("Table '%s' already exists".formatted(table));
        }
        Set<String> keys = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        rewrite.after().keys().forEach(key -> keys.add(key.name()));
        Set<String> checks = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        constraints(home, shadowOf(layout.home()).schema(), "CHECK").forEach(check -> checks.add(check.getKey()));
        String key = taken(home, "FOREIGN KEY", keys, old);
        if (key != null) {
            throw ErrorCode.FK_DUP_NAME.error("Duplicate foreign key constraint name '%s'".formatted(key));
        }
        String check = taken(home, "CHECK", checks, old);
        if (check != null) {
            throw ErrorCode.CHECK_CONSTRAINT_DUP_NAME.error("Duplicate check constraint name '%s'.".formatted(check));
        }
    }

    /** One of the names that a constraint has in home, other than on the table of this folded name. */
    private @Nullable String taken(Connection home, String type, Set<String> wanted, String except)
            throws SQLException {
        return wanted.isEmpty()
                ? null
                : constraints(home, layout.home().schema(), type).stream()
                        .filter(it ->
                                !layout.schema().defaults().fold(it.getValue()).equals(except))
                        .map(Map.Entry::getKey)
                        .filter(wanted::contains)
                        .findFirst()
                        .orElse(null);
    }

    /** Each with its table. */
    private static List<Map.Entry<String, String>> constraints(Connection home, String schema, String type)
            throws SQLException {
        String sql =
                "SELECT constraint_name, table_name FROM information_schema.table_constraints WHERE table_schema = ? AND constraint_type = ?";
        return Sql.list(home, sql, row -> Map.entry(row.getString(1), row.getString(2)), schema, type);
    }

    /** After the swap: only the old rows are left, and nobody can change them. */
    public void retire(Primaries servers) throws SQLException {
        servers.forEach(rewrite.locations(layout), location -> {
            Connection primary = servers.on(location.replicaSet());
            String retired = retiredOf(location).schema();
            Sql.execute(
                    primary,
                    "DROP SCHEMA IF EXISTS " + Quote.name(shadowOf(location).schema()));
            if (new TableReader(primary, retired).exists(rewrite.before().name())) {
                Sql.execute(primary, "ALTER SCHEMA " + Quote.name(retired) + " READ ONLY = 1");
            }
        });
    }

    /** The rows that the old table had at the swap. */
    public long retiredRows(Primaries servers) throws SQLException {
        AtomicLong rows = new AtomicLong();
        servers.forEach(rewrite.before().owners(layout), location -> {
            Connection primary = servers.on(location.replicaSet());
            String retired = retiredOf(location).schema();
            if (new TableReader(primary, retired).exists(rewrite.before().name())) {
                String sql = "SELECT COUNT(*) FROM "
                        + Quote.name(retired, rewrite.before().name());
                rows.addAndGet(Sql.list(primary, sql, row -> row.getLong(1)).get(0));
            }
        });
        return rows.get();
    }

    /** For a job that will never swap. It finds those beside shards that have been replaced too. */
    public void dropAll(Connection primary) throws SQLException {
        for (String schema : Sql.strings(primary, "SELECT schema_name FROM information_schema.schemata")) {
            if (Objects.equals(names.jobOf(schema), job)) {
                Sql.execute(primary, "DROP SCHEMA IF EXISTS " + Quote.name(schema));
            }
        }
    }
}
