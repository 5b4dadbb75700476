package io.shardrouter.ddl;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.keys.WalkPosition;
import io.shardrouter.schema.ServerDefaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The catalog's record of unfinished changes. Threads take turns on the lock's connection. */
final class Journal {
    private static final int MAX_ERROR_LENGTH = 2000;

    private final Connection connection;
    private final String counter;
    private final String changes;
    private final String tables;
    private final String steps;

    /** Stored by name. */
    enum State {
        APPLYING,
        UNDOING,
        /** Partly applied, and it can go neither on nor back until somebody corrects the cause. */
        STUCK
    }

    record Entry(
            long id, State state, Change change, @Nullable String error) {}

    /** A location where the statement was begun. Unless it is done, the digest tells whether it ran. */
    record Step(String digestBefore, boolean done) {}

    Journal(CatalogLock lock, PhysicalNames names) {
        this.connection = lock.connection();
        this.counter = names.table("state");
        this.changes = names.table("schema_changes");
        this.tables = names.table("schema_change_tables");
        this.steps = names.table("schema_change_steps");
    }

    Entry record(Change change) throws SQLException {
        return record(change, () -> true);
    }

    /** In one transaction with the work, which runs on the lock's connection. */
    synchronized Entry record(Change change, Sql.Work<Boolean> together) throws SQLException {
        return Sql.transaction(connection, () -> {
            var unused = together.run();
            return insert(change);
        });
    }

    private Entry insert(Change change) throws SQLException {
        // The catalog counts, so that it can tell later which changes it has never had.
        Sql.update(connection, "UPDATE " + counter + " SET last_change = LAST_INSERT_ID(last_change + 1)");
        long id = Long.parseLong(Objects.requireNonNull(Sql.string(connection, "SELECT LAST_INSERT_ID()")));
        Sql.update(
                connection,
                "INSERT INTO " + changes + " (id, state, kind, home_first, home_statement, shard_statement,"
                        + " undo_statement, settings, shard_undo_statement, checks, rules) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                stored(State.APPLYING),
                stored(change.kind()),
                change.homeFirst(),
                change.homeStatement(),
                change.shardStatement(),
                change.undoStatement(),
                change.settings(),
                change.shardUndoStatement(),
                change.checks().stored(),
                change.rules().stored());
        for (String table : change.tables()) {
            Sql.update(
                    connection,
                    "INSERT IGNORE INTO " + tables + " (change_id, table_name, restarts_ids) VALUES (?, ?, ?)",
                    id,
                    table,
                    change.restartedIds().contains(table));
        }
        return new Entry(id, State.APPLYING, change, null);
    }

    /** Routers keep off these names from a new schema version on. */
    synchronized Entry recordHold(List<String> names) throws SQLException {
        return Sql.transaction(connection, () -> {
            var unused = raiseVersion();
            long version = Sql.list(connection, "SELECT schema_version FROM " + counter, row -> row.getLong(1))
                    .get(0);
            return insert(Change.holding(names, version));
        });
    }

    /** Removes all holds, and with them the change that they were taken for, if it is given. It raises the schema version. */
    synchronized void removeHolds(@Nullable Entry ended) throws SQLException {
        var unused = Sql.transaction(connection, () -> {
            for (long id : Sql.list(
                    connection,
                    "SELECT id FROM " + changes + " WHERE kind = ?",
                    row -> row.getLong(1),
                    stored(Change.Kind.HOLD))) {
                delete(id);
            }
            if (ended != null) {
                delete(ended.id());
            }
            return raiseVersion();
        });
    }

    private boolean raiseVersion() throws SQLException {
        return Sql.update(connection, "UPDATE " + counter + " SET schema_version = schema_version + 1") > 0;
    }

    /** Oldest first. */
    synchronized List<Entry> unfinished() throws SQLException {
        List<Entry> entries = new ArrayList<>();
        for (long id : Sql.list(connection, "SELECT id FROM " + changes + " ORDER BY id", row -> row.getLong(1))) {
            String ofChange = "SELECT table_name FROM " + tables + " WHERE change_id = ?";
            List<String> all = Sql.strings(connection, ofChange, id);
            List<String> restarted = Sql.strings(connection, ofChange + " AND restarts_ids", id);
            entries.addAll(Sql.list(
                    connection,
                    "SELECT state, kind, home_first, home_statement, shard_statement, undo_statement, settings, error,"
                            + " shard_undo_statement, checks, rules FROM " + changes + " WHERE id = ?",
                    row -> new Entry(
                            id,
                            State.valueOf(row.getString(1).toUpperCase(Locale.ROOT)),
                            new Change(
                                    Change.Kind.valueOf(row.getString(2).toUpperCase(Locale.ROOT)),
                                    row.getBoolean(3),
                                    row.getString(4),
                                    row.getString(5),
                                    row.getString(6),
                                    row.getString(9),
                                    row.getString(7),
                                    all,
                                    restarted,
                                    KeyChecks.of(row.getString(10)),
                                    RuleEdits.of(row.getString(11))),
                            row.getString(8)),
                    id));
        }
        return entries;
    }

    synchronized void setState(long id, State state, @Nullable String error) throws SQLException {
        String cut = error == null ? null : error.substring(0, Math.min(error.length(), MAX_ERROR_LENGTH));
        Sql.update(
                connection,
                "UPDATE " + changes + " SET state = ?, error = ?, checkpoint = NULL WHERE id = ?",
                stored(state),
                cut,
                id);
    }

    /** How far the change's checks have come. */
    synchronized String checkpoint(long id) throws SQLException {
        return Objects.requireNonNullElse(
                Sql.string(connection, "SELECT checkpoint FROM " + changes + " WHERE id = ?", id), WalkPosition.START);
    }

    synchronized void setCheckpoint(long id, String checkpoint) throws SQLException {
        Sql.update(connection, "UPDATE " + changes + " SET checkpoint = ? WHERE id = ?", checkpoint, id);
    }

    /** The tables of the unfinished changes, by folded name. */
    synchronized Set<String> busyTables(ServerDefaults defaults) throws SQLException {
        return Sql.strings(connection, "SELECT table_name FROM " + tables).stream()
                .map(defaults::fold)
                .collect(Collectors.toSet());
    }

    /** False if it was gone. The tables that it held are free from a new schema version on. */
    synchronized boolean remove(Entry entry) throws SQLException {
        return Sql.transaction(
                connection, () -> delete(entry.id()) && (!entry.change().holdsTables() || raiseVersion()));
    }

    private boolean delete(long id) throws SQLException {
        Sql.update(connection, "DELETE FROM " + steps + " WHERE change_id = ?", id);
        Sql.update(connection, "DELETE FROM " + tables + " WHERE change_id = ?", id);
        return Sql.update(connection, "DELETE FROM " + changes + " WHERE id = ?", id) > 0;
    }

    /** By physical schema. */
    synchronized Map<String, Step> steps(long id) throws SQLException {
        return Sql.list(
                        connection,
                        "SELECT schema_name, digest_before, done FROM " + steps + " WHERE change_id = ?",
                        row -> Map.entry(row.getString(1), new Step(row.getString(2), row.getBoolean(3))),
                        id)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    synchronized void putStep(long id, String schema, Step step) throws SQLException {
        Sql.update(
                connection,
                "REPLACE INTO " + steps + " (change_id, schema_name, digest_before, done) VALUES (?, ?, ?, ?)",
                id,
                schema,
                step.digestBefore(),
                step.done());
    }

    synchronized void removeStep(long id, String schema) throws SQLException {
        Sql.update(connection, "DELETE FROM " + steps + " WHERE change_id = ? AND schema_name = ?", id, schema);
    }

    private static String stored(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
