package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that have just been deleted or updated, and what led to that. It deals with the rows that refer to them as InnoDB
 * would. It comes after the change: whoever has locked a parent before has a child by now, and nobody can lock one later.
 */
record Cascade(
        TiedTable parent, List<byte[][]> rows, boolean deleted, Cascade.@Nullable Cause cause, RunningWrite running) {
    /** InnoDB's own limit. */
    private static final int MOST_LEVELS = 15;

    /** Why some rows change: they are children, by this foreign key, of those of an earlier cascade. */
    record Cause(Cascade cascade, ForeignKey via) {}

    /** After the rows were deleted. */
    void followDeletion(List<ForeignKey> keys) throws SQLException {
        for (ForeignKey key : keys) {
            follow(key, key.onDelete(), null);
        }
    }

    /** After the one row was updated. */
    void followUpdate(List<ForeignKey> keys, RowChange change) throws SQLException {
        for (ForeignKey key : keys) {
            if (change.changes(parent.table.columns(key.parentColumns()))) {
                follow(key, key.onUpdate(), change.after());
            }
        }
    }

    private void follow(ForeignKey key, String action, byte @Nullable [][] after) throws SQLException {
        Table table = running.layout().schema().loadTable(key.table());
        if (table == null) {
            return;
        }
        TiedTable child = running.tied(table);
        Children children = new Children(child, key, parent.table, rows, running);
        boolean deletes = deleted && action.equals("CASCADE");
        boolean updates = !deletes && (action.equals("CASCADE") || action.equals("SET NULL"));
        if (!deletes && (!updates || hasUpdated(child))) {
            if ((!updates && children.includeAny(beingDeleted(child))) || children.exist()) {
                throw restricted(key);
            }
        } else if (depth() >= MOST_LEVELS) {
            if (children.exist()) {
                throw ErrorCode.FK_DEPTH_EXCEEDED.error(
                        "Foreign key cascade delete/update exceeds max depth of " + MOST_LEVELS + ".");
            }
        } else if (deletes) {
            delete(children, child, key);
        } else {
            children.forEach(
                    table.columns(), some -> update(some, child, key, action.equals("CASCADE") ? after : null));
        }
    }

    private void delete(Children children, TiedTable child, ForeignKey key) throws SQLException {
        RowDeletes deletes = new RowDeletes(child, new Cause(this, key), running);
        int readAt;
        do {
            // One that a cascade has updated meanwhile may have moved.
            readAt = child.cascadedUpdates;
            int updatesBefore = readAt;
            children.forEach(child.needed(), some -> deletes.delete(some, updatesBefore, false));
        } while (readAt != child.cascadedUpdates);
    }

    /** Without the parent's new values, it sets the key to NULL. */
    private void update(List<PlacedRow> children, TiedTable child, ForeignKey key, byte @Nullable [][] after)
            throws SQLException {
        Table table = child.table;
        byte[][] values =
                after != null ? after : new byte[parent.table.columns().size()][];
        List<TableColumn> sources = new ArrayList<>(parent.table.columns(key.parentColumns()));
        List<TableColumn> columns = new ArrayList<>(table.columns(key.columns()));
        // Where the parent keeps its value, a child keeps its own, which is equal but may be spelled otherwise.
        for (int i = sources.size() - 1; i >= 0; i--) {
            int position = sources.get(i).position();
            if (after != null && Arrays.equals(rows.get(0)[position], after[position])) {
                sources.remove(i);
                columns.remove(i);
            }
        }
        boolean rekeys = columns.stream().anyMatch(table::isShardKey);
        List<RowChange> changes = new ArrayList<>();
        for (PlacedRow row : children) {
            byte[][] changed = Reference.copy(values, sources, row.values().clone(), columns);
            long hash = !rekeys
                    ? row.hash()
                    : changes.isEmpty() ? child.hashOf(changed) : changes.get(0).toHash();
            changes.add(new RowChange(row.values(), changed, row.hash(), hash));
        }
        // A cascade does not set the clock in a row, so such columns are given the values that they have.
        List<TableColumn> written = table.columns().stream()
                .filter(it -> columns.contains(it) || it.onUpdate())
                .toList();
        child.cascadedUpdates++;
        try {
            new RowUpdates(child, written, new Cause(this, key), running).update(changes, false, false);
        } catch (SQLException e) {
            throw asCascade(e, key);
        }
    }

    private SQLException asCascade(SQLException error, ForeignKey key) {
        if (ErrorCode.DUPLICATE_KEY.is(error)) {
            String index = String.valueOf(error.getMessage()).replaceFirst("(?s).* for key '(?:[^.]*\\.)?(.*)'$", "$1");
            return ErrorCode.FOREIGN_DUPLICATE_KEY.error(
                    "Foreign key constraint for table '%s' would lead to a duplicate entry in table '%s', key '%s'"
                            .formatted(parent.table, key.table(), index));
        }
        // The parent's new value does not fit the child's column.
        return ErrorCode.BAD_NULL.is(error)
                        || String.valueOf(error.getSQLState()).startsWith("22")
                ? restricted(key)
                : error;
    }

    private SQLException restricted(ForeignKey key) {
        return ErrorCode.ROW_IS_REFERENCED_2.error(
                "Cannot delete or update a parent row: " + Reference.describe(key, running.layout()));
    }

    private Stream<Cascade> withCauses() {
        return cause == null ? Stream.of(this) : Stream.concat(Stream.of(this), cause.cascade.withCauses());
    }

    private long depth() {
        return withCauses().count();
    }

    /** InnoDB does not cascade an update back into a table that it is updating. */
    private boolean hasUpdated(TiedTable table) {
        return withCauses().anyMatch(it -> !it.deleted && it.parent.equals(table));
    }

    /** To InnoDB, these are still children until their own cascades have ended. */
    private List<byte[][]> beingDeleted(TiedTable table) {
        return withCauses()
                .filter(it -> it.deleted && it.parent.equals(table))
                .flatMap(it -> it.rows.stream())
                .toList();
    }
}
