package io.shardrouter.catalog;

import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The tables, on every replica set, by which readers find snapshots that agree, and writers take turns on a key's value. They are part of the stored format. */
public final class SnapshotTables {
    /** A transaction takes one of the first rows of the marks to commit, so locking them all shuts the door. */
    public static final int DOOR_SLOTS = 32;

    /** The other rows, for branches that are about to be prepared. */
    public static final int BRANCH_SLOTS = 64;

    public static final int BOOKMARK_SLOTS = 64;

    /** Each has eight bytes in each column of the marks, and a row holds 65,535. */
    static final int MOST_REPLICA_SETS = 1000;

    private SnapshotTables() {}

    public static String marks(PhysicalNames names) {
        return Quote.name(names.commits(), "marks");
    }

    public static String bookmarks(PhysicalNames names) {
        return Quote.name(names.commits(), "bookmarks");
    }

    /** Always empty: a transaction inserts a row and deletes it again, which leaves it with a lock on that number. */
    public static String claims(PhysicalNames names) {
        return Quote.name(names.commits(), "claims");
    }

    /** Of the marks, for one of the {@link TableGroups}. */
    public static String column(int group) {
        return "g" + group;
    }

    /** Keeps whatever is there. */
    static void create(Connection primary, PhysicalNames names) throws SQLException {
        String groups = IntStream.range(0, TableGroups.COUNT)
                .mapToObj(group ->
                        column(group) + " VARBINARY(" + Long.BYTES * MOST_REPLICA_SETS + ") NOT NULL DEFAULT ''")
                .collect(Collectors.joining(", "));
        CatalogFormat.createTable(
                primary, names.commits(), "marks (slot TINYINT UNSIGNED PRIMARY KEY, " + groups + ")");
        CatalogFormat.createTable(
                primary,
                names.commits(),
                "bookmarks (slot TINYINT UNSIGNED PRIMARY KEY, uses BIGINT NOT NULL DEFAULT 0)");
        CatalogFormat.createTable(primary, names.commits(), "claims (number BIGINT PRIMARY KEY)");
        addRows(primary, marks(names), DOOR_SLOTS + BRANCH_SLOTS);
        addRows(primary, bookmarks(names), BOOKMARK_SLOTS);
    }

    private static void addRows(Connection primary, String table, int count) throws SQLException {
        String rows =
                IntStream.range(0, count).mapToObj(slot -> "(" + slot + ")").collect(Collectors.joining(", "));
        Sql.execute(primary, "INSERT IGNORE INTO " + table + " (slot) VALUES " + rows);
    }
}
