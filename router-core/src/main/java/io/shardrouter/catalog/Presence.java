package io.shardrouter.catalog;

import io.shardrouter.mysql.Errors;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Lets whoever changes the schema wait until the live routers have seen it, without any router writing a heartbeat.
 * Each holds named locks on its polling connection: its tag, a slot, and that slot with each of these endings.
 *
 * <ul>
 *   <li>{@code :7}: it uses schema version 7
 *   <li>{@code :w}: but it still runs a write that was planned before
 *   <li>{@code :t}: a client still uses tables that this version drains
 *   <li>{@code :ts}: and is running a statement
 *   <li>{@code :q9}: it has skipped the ids that were announced up to version 9 of the sequences
 *   <li>{@code :i<table>}: but a running statement still holds such an id of that table
 *   <li>{@code :i<table>:8}: though none that was announced up to version 8
 * </ul>
 */
final class Presence {
    static final int NO_SLOT = -1;

    /** A router whose last poll began longer ago than this must look again before it routes. */
    static final Duration LEASE = Duration.ofSeconds(2);

    private static final int SLOTS = 1000;
    private static final long RECHECK_MILLIS = 10;
    /** Within MySQL's default depth of recursion. */
    private static final int MOST_VERSIONS = 900;

    private static final String ALL_SLOTS =
            "WITH RECURSIVE slots (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM slots WHERE n < " + (SLOTS - 1) + ") ";

    private final Connection connection;
    private final String prefix;
    private final int slot;
    private Set<String> endings = Set.of();

    /** What a router says to some news. */
    enum Answer {
        NONE,
        /** It knows, but statements that began before are still running. */
        BUSY,
        SETTLED
    }

    /** Another router. {@code stem} begins the names of its locks. */
    record Slot(String stem, long connectionId) {
        /** The reads of both answers are ordered against those of {@link #acknowledge}. */
        Answer toSchema(Connection home, long version) throws SQLException {
            return !holdsAny(home, "", version, version)
                    ? Answer.NONE
                    : holds(home, "w") ? Answer.BUSY : Answer.SETTLED;
        }

        Answer toVersion(Connection home, long version) throws SQLException {
            return holds(home, Long.toString(version)) ? Answer.SETTLED : Answer.NONE;
        }

        /** Ask after {@link #toVersion}. */
        TableUsers.User tableUser(Connection home) throws SQLException {
            if (!holds(home, "t")) {
                return TableUsers.User.NONE;
            }
            return holds(home, "ts") ? TableUsers.User.STATEMENT : TableUsers.User.IDLE_TRANSACTION;
        }

        /** The sequences have gone on from {@code version} to {@code newest} meanwhile. */
        Answer toIds(Connection home, String table, long version, long newest) throws SQLException {
            if (!holdsAny(home, "q", version, newest)) {
                return Answer.NONE;
            }
            String ids = endingOf(table);
            return !holds(home, ids) || holdsAny(home, ids + ":", version, newest) ? Answer.SETTLED : Answer.BUSY;
        }

        /** Whether it has not polled for a lease. MySQL counts whole seconds. */
        boolean isSilent(Connection home) throws SQLException {
            String sql = "SELECT 1 FROM information_schema.processlist WHERE id = ? AND time > ?";
            return Sql.string(home, sql, connectionId, LEASE.toSeconds()) != null;
        }

        private boolean holds(Connection home, String ending) throws SQLException {
            return Sql.string(home, "SELECT IS_USED_LOCK(?)", stem + ending) != null;
        }

        private boolean holdsAny(Connection home, String ending, long first, long last) throws SQLException {
            String sql =
                    "WITH RECURSIVE versions (n) AS (SELECT CAST(? AS SIGNED) UNION ALL SELECT n + 1 FROM versions WHERE n < ?)"
                            + " SELECT n FROM versions WHERE IS_USED_LOCK(CONCAT(?, n)) LIMIT 1";
            return Sql.string(home, sql, Math.max(first, last - MOST_VERSIONS), last, stem + ending) != null;
        }
    }

    /** Takes a free slot, if there is one, for as long as the connection lives. */
    Presence(Connection connection, PhysicalNames names, String tag) throws SQLException {
        this.connection = connection;
        this.prefix = names.lock("r");
        // The server may not have noticed that this router's last connection is gone.
        long former = connectionOf(connection, names, tag);
        if (former != 0) {
            RouterConnections.kill(connection, former);
        }
        this.slot = takeSlot(connection, prefix);
        if (slot != NO_SLOT) {
            Sql.string(connection, "SELECT GET_LOCK(?, 1)", names.lock(tag));
        }
    }

    /** A router's polling connection, or 0. */
    static long connectionOf(Connection home, PhysicalNames names, String tag) throws SQLException {
        String id = Sql.string(home, "SELECT IS_USED_LOCK(?)", names.lock(tag));
        return id == null ? 0 : Long.parseLong(id);
    }

    /** All but the router with this tag. */
    static List<Slot> others(Connection home, PhysicalNames names, String ownTag) throws SQLException {
        String prefix = names.lock("r");
        String sql = ALL_SLOTS + "SELECT n, IS_USED_LOCK(CONCAT(?, n)) AS holder FROM slots"
                + " HAVING holder <> IFNULL(IS_USED_LOCK(?), 0)";
        return Sql.list(
                home, sql, row -> new Slot(prefix + row.getInt(1) + ":", row.getLong(2)), prefix, names.lock(ownTag));
    }

    private static String endingOf(String table) {
        return "i" + Integer.toHexString(table.hashCode());
    }

    private static int takeSlot(Connection connection, String prefix) throws SQLException {
        String free = freeSlotAfter(NO_SLOT, connection, prefix);
        while (free != null) {
            int slot = Integer.parseInt(free);
            if ("1".equals(Sql.string(connection, "SELECT GET_LOCK(?, 0)", prefix + slot))) {
                return slot;
            }
            free = freeSlotAfter(slot, connection, prefix);
        }
        return NO_SLOT;
    }

    private static @Nullable String freeSlotAfter(int slot, Connection connection, String prefix) throws SQLException {
        String sql = ALL_SLOTS + "SELECT n FROM slots WHERE n > " + slot
                + " AND IS_FREE_LOCK(CONCAT(?, n)) ORDER BY n LIMIT 1";
        return Sql.string(connection, sql, prefix);
    }

    int slot() {
        return slot;
    }

    /** @param heldIds by table, the version of the sequences up to which no statement holds an announced id */
    void acknowledge(CatalogStore.State seen, boolean olderWrites, TableUsers.User user, Map<String, Long> heldIds)
            throws SQLException {
        // What qualifies a version is taken before it, and given up after.
        Set<String> wanted = new LinkedHashSet<>();
        Map<String, Long> byEnding = new HashMap<>();
        heldIds.forEach((table, version) -> byEnding.merge(endingOf(table), version, Math::min));
        byEnding.forEach((ids, version) -> Collections.addAll(wanted, ids, ids + ":" + version));
        if (olderWrites) {
            wanted.add("w");
        }
        if (user != TableUsers.User.NONE) {
            wanted.add("t");
        }
        if (user == TableUsers.User.STATEMENT) {
            wanted.add("ts");
        }
        Collections.addAll(wanted, Long.toString(seen.schemaVersion()), "q" + seen.sequencesVersion());
        if (slot == NO_SLOT || wanted.equals(endings)) {
            return;
        }
        String stem = prefix + slot + ":";
        StringJoiner sql = new StringJoiner(", ", "SELECT ", "");
        wanted.stream()
                .filter(it -> !endings.contains(it))
                .forEach(it -> sql.add("GET_LOCK(" + Quote.text(stem + it) + ", 1)"));
        endings.stream()
                .filter(it -> !wanted.contains(it))
                .forEach(it -> sql.add("RELEASE_LOCK(" + Quote.text(stem + it) + ")"));
        Sql.execute(connection, sql.toString());
        endings = wanted;
    }

    /** Returns once every other router uses this version, or else its lease has run out. */
    static void awaitAll(Connection home, PhysicalNames names, long schemaVersion, int ownSlot) throws SQLException {
        long start = System.nanoTime();
        while (anyBehind(home, names.lock("r"), schemaVersion, ownSlot)
                && System.nanoTime() - start < LEASE.toNanos()) {
            pause();
        }
    }

    /** Among the routers whose locks have this prefix. */
    static boolean anyBehind(Connection home, String prefix, long schemaVersion, int ownSlot) throws SQLException {
        String sql = ALL_SLOTS
                + "SELECT n FROM slots WHERE n <> ? AND NOT IS_FREE_LOCK(CONCAT(?, n))"
                + " AND IS_FREE_LOCK(CONCAT(?, n, ':', ?))"
                // With the last slot taken, there may be routers that have none.
                + " OR n = " + (SLOTS - 1) + " AND NOT IS_FREE_LOCK(CONCAT(?, n)) LIMIT 1";
        return Sql.string(home, sql, ownSlot, prefix, prefix, schemaVersion, prefix) != null;
    }

    static void pause() throws SQLException {
        try {
            Thread.sleep(RECHECK_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }
}
