package io.shardrouter.analyze;

import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a write's targets lie, and what it does to their keys and ids. */
public final class WriteShape {
    private final boolean onlyHome;
    private final boolean onlyShards;
    private final @Nullable InsertShape insert;
    private final List<ParentByKey> parentsByKey;
    private final List<KeyAssignment> keyAssignments = new ArrayList<>();
    private final List<Source> tied = new ArrayList<>(0);
    private final Map<Source, RowCheck> checked = new HashMap<>(0);

    /** An assignment that can change a shard key or an id. */
    public record KeyAssignment(Source source, Table table, TableColumn column, Expr value) {}

    WriteShape(Write write, Resolution resolution, Schema schema, List<RowCheck> checks) {
        List<Source> written = resolution.written();
        onlyHome = written.stream().noneMatch(Source::isOnShards);
        onlyShards = written.stream().allMatch(Source::isSharded);
        insert = write instanceof Write.Insert statement && written.get(0).kind() == Source.Kind.TABLE
                ? InsertShape.of(statement, written.get(0).table())
                : null;
        if (write instanceof Write.Update update) {
            update.set().forEach(assignment -> watch(assignment, resolution));
        }
        for (Source target : written) {
            for (RowCheck check : checks) {
                if (target.kind() == Source.Kind.TABLE
                        && target.table().name().equals(check.table().name())
                        && (written.size() == 1 || target.alias().equals(check.alias()))) {
                    checked.put(target, check);
                }
            }
            if (target.kind() == Source.Kind.TABLE
                    && touchesTies(write, target, new Ties(target.table(), schema), resolution)) {
                tied.add(target);
            }
        }
        parentsByKey = insert != null && touchesTies() && !isChecked()
                ? ParentByKey.allOf(insert, new Ties(insert.table(), schema))
                : List.of();
    }

    private boolean touchesTies(Write write, Source target, Ties ties, Resolution resolution) {
        if (write instanceof Write.Update update) {
            List<TableColumn> assigned = new ArrayList<>();
            for (Write.Assignment assignment : update.set()) {
                Field field = resolution.field(assignment.column());
                TableColumn column = field == null || field.source() != target ? null : field.column();
                if (column != null && resolution.field(assignment.value()) != field && !isHarmlessKey(column, ties)) {
                    assigned.add(column);
                }
            }
            return ties.mattersToUpdate(assigned);
        }
        return write instanceof Write.Delete
                ? ties.mattersToDelete()
                : ties.mattersToInsert() || (insert != null && insert.changesTiedDuplicate(ties));
    }

    /** Without entries and references, a new shard key matters only if the row moves, which is not forwarded anyway. */
    private static boolean isHarmlessKey(TableColumn column, Ties ties) {
        return ties.table().isShardKey(column)
                && !ties.hasEntries()
                && ties.table().globalKeys().stream()
                        .noneMatch(key -> key.inputs().contains(column))
                && !ties.watchedForReferences().contains(column)
                && !ties.watched().stream().anyMatch(TableColumn::onUpdate);
    }

    /** Whether the router must see the rows that it writes, to keep keys that span locations. Explicit ids come on top. */
    public boolean touchesTies() {
        return !tied.isEmpty();
    }

    public boolean touchesTies(Source target) {
        return tied.contains(target);
    }

    /** Empty unless they are all its ties. */
    public List<ParentByKey> parentsByKey() {
        return parentsByKey;
    }

    /** Whether the router must see the rows that it writes, for a view's {@code CHECK OPTION}. */
    public boolean isChecked() {
        return !checked.isEmpty();
    }

    public @Nullable RowCheck checkOf(Source target) {
        return checked.get(target);
    }

    private void watch(Write.Assignment assignment, Resolution resolution) {
        Field field = resolution.field(assignment.column());
        TableColumn column = field == null ? null : field.column();
        if (field != null
                && column != null
                && field.source().isSharded()
                && (column.autoIncrement() || field.source().table().isShardKey(column))
                && resolution.field(assignment.value()) != field) {
            keyAssignments.add(new KeyAssignment(field.source(), field.source().table(), column, assignment.value()));
        }
    }

    public boolean onlyHome() {
        return onlyHome;
    }

    /** Whether all its targets are sharded. */
    public boolean onlyShards() {
        return onlyShards;
    }

    public List<KeyAssignment> keyAssignments() {
        return keyAssignments;
    }

    /** Null for any other statement, and for an INSERT that does not fit its table. */
    public @Nullable InsertShape insert() {
        return insert;
    }

    /** Whether an UPDATE may change a shard key, or an id of a sharded table. */
    public boolean assignsKeyOrId() {
        return !keyAssignments.isEmpty();
    }

    public boolean assignsKeyOrId(Source target) {
        return keyAssignments.stream().anyMatch(assignment -> assignment.source == target);
    }

    /** Does nothing unless the statement is an INSERT. */
    public void completeInsert(Splicer splicer, long generatedId) {
        if (insert != null) {
            insert.complete(splicer, generatedId);
        }
    }
}
