package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table in the configured database's catalog that lists those which clients have created. The first one makes it. */
public final class DatabaseRecords {
    /** For one configured database. Each that is in use takes a few threads and a connection on every proxy. */
    public static final int MOST = 64;

    private static final Duration REPLICA_WAIT = Duration.ofSeconds(30);
    public static final String NAME = "created_databases";
    private static final String TABLE = NAME + """
             (
              name VARCHAR(64) PRIMARY KEY,
              state VARCHAR(16) NOT NULL,
              catalog_id CHAR(16) NOT NULL DEFAULT '')""";

    /** Only {@link #READY} is visible to clients; whoever finds another without its lock taken removes the database. */
    public enum State {
        CREATING,
        READY,
        DROPPING,
        /** Home is gone, so that a schema of its name with tables in it would be somebody else's. */
        CLEARING
    }

    /** {@code catalogId} is empty until the database is ready. */
    public record Entry(String name, State state, String catalogId) {}

    private final Connection home;
    private final PhysicalNames configured;

    DatabaseRecords(Connection home, PhysicalNames configured) {
        this.home = home;
        this.configured = configured;
    }

    List<Entry> all() throws SQLException {
        try {
            return Sql.list(
                    home,
                    "SELECT name, state, catalog_id FROM " + configured.table(NAME) + " ORDER BY name",
                    row -> new Entry(row.getString(1), State.valueOf(row.getString(2)), row.getString(3)));
        } catch (SQLException e) {
            if (ErrorCode.NO_SUCH_TABLE.is(e)) {
                return List.of();
            }
            throw e;
        }
    }

    @Nullable
    Entry find(String name) throws SQLException {
        return all().stream()
                .filter(entry -> entry.name().equals(name))
                .findAny()
                .orElse(null);
    }

    void add(String name) throws SQLException {
        CatalogFormat.createTable(home, configured.catalog(), TABLE);
        Sql.transaction(home, () -> {
            // One at a time, so that the count holds.
            Sql.string(home, "SELECT 1 FROM " + configured.table("state") + " FOR UPDATE");
            if (all().size() >= MOST) {
                throw ErrorCode.NOT_SUPPORTED_YET.error("Clients can create %d databases beside %s. Drop one first."
                        .formatted(MOST, configured.database()));
            }
            return Sql.update(
                    home,
                    "INSERT INTO " + configured.table(NAME) + " (name, state) VALUES (?, ?)",
                    name,
                    State.CREATING.name());
        });
    }

    void put(Entry entry) throws SQLException {
        Sql.update(
                home,
                "UPDATE " + configured.table(NAME) + " SET state = ?, catalog_id = ? WHERE name = ?",
                entry.state().name(),
                entry.catalogId(),
                entry.name());
    }

    /** Before the other sets act on a record, so that no promotion of home loses it. */
    void awaitReplica(Topology topology, String homeSet) throws SQLException {
        new HomeReplicas(topology, homeSet).require(home, REPLICA_WAIT, () -> {});
    }

    void remove(String name) throws SQLException {
        Sql.update(home, "DELETE FROM " + configured.table(NAME) + " WHERE name = ?", name);
    }

    /** Notes in a created database's own catalog which database has its record. */
    void sign(PhysicalNames created) throws SQLException {
        CatalogFormat.createTable(home, created.catalog(), "created_beside (name VARCHAR(64) PRIMARY KEY)");
        Sql.update(home, "INSERT INTO " + created.table("created_beside") + " VALUES (?)", configured.database());
    }

    /** The database that has this one's record; null unless a client created it. */
    static @Nullable String keeperOf(Connection home, PhysicalNames names) throws SQLException {
        try {
            return Sql.string(home, "SELECT name FROM " + names.table("created_beside"));
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return null;
            }
            throw e;
        }
    }

    /** That of the catalog which lies under this name now, in whatever state; null if there is none. */
    static @Nullable String catalogId(Connection home, PhysicalNames names) throws SQLException {
        try {
            return Sql.string(home, "SELECT catalog_id FROM " + names.table("state"));
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return null;
            }
            throw e;
        }
    }
}
