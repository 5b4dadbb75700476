package io.shardrouter.execute.write;

import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Triggers;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Does to a new row's locked duplicate what its statement asks: fail, skip the row, update the duplicate or replace it. */
final class MetDuplicates {
    private final InsertText text;
    private final Write.Insert insert;
    private final InsertValues values;
    private final InsertTarget target;
    private final RunningWrite running;
    private final WriteTotals totals;
    private final TiedTable tied;
    private final Table table;

    /** Whether the update needs more than the duplicate's location, whichever columns it assigns. */
    private final boolean readsElsewhere;

    private final List<TableColumn> assigned;

    MetDuplicates(
            InsertText text,
            InsertValues values,
            InsertTarget target,
            ApplyRows operator,
            RunningWrite running,
            WriteTotals totals) {
        this.text = text;
        this.insert = text.shape().insert();
        this.values = values;
        this.target = target;
        this.running = running;
        this.totals = totals;
        this.table = text.table();
        this.tied = running.tied(table);
        this.readsElsewhere = operator.method() == ApplyRows.Method.SEARCH_DUPLICATES;
        this.assigned = text.shape().updatedColumns();
    }

    /** Whether the statement itself can deal with a duplicate at its row's own location. */
    boolean settleInPlace() throws SQLException {
        if (readsElsewhere || tied.ties.hasEntries()) {
            return false;
        }
        return NotLoaded.loading(() -> !text.shape().changesTiedDuplicate(tied.ties))
                && !(tied.ties.needsChecksOff() && (insert.replace() || !assigned.isEmpty()));
    }

    List<TableColumn> columnsNeeded() throws SQLException {
        return insert.replace() ? table.columns() : tied.needed();
    }

    void delete(DuplicateSearch.Duplicate duplicate) throws SQLException {
        tied.triggers().before("INSERT").usingRows().refuse("where the router replaces a row", "Use DELETE and INSERT");
        new RowDeletes(tied, null, running).delete(List.of(duplicate.row()), tied.cascadedUpdates, false);
    }

    /** MySQL updates the duplicate in the last unique key, if no row can refer to it, and does not count it if it stays as it is. */
    void countReplaced(int row, List<DuplicateSearch.Duplicate> replaced) throws SQLException {
        DuplicateSearch.Duplicate last = replaced.isEmpty() ? null : replaced.get(replaced.size() - 1);
        List<Index> unique = UniqueIndexes.of(table);
        boolean unchanged = last != null
                && tied.triggers().on("DELETE").isEmpty()
                && table.referencedBy().isEmpty()
                && last.wanted().key().index().equals(unique.get(unique.size() - 1))
                && last.at().equals(target.locationOf(row))
                && running
                        .read(new Leg(
                                last.at(),
                                tied.select(table.columns(), last.at()) + " WHERE "
                                        + last.wanted().value().condition() + " FOR UPDATE"))
                        .stream()
                        .anyMatch(now -> Arrays.deepEquals(
                                tied.rowOf(table.columns(), now).values(),
                                last.row().values()));
        totals.addReplaced(replaced.size() - (unchanged ? 1 : 0));
    }

    void countSkipped(int row) throws SQLException {
        totals.addInsert(Outcome.NONE, true);
        TableColumn id = table.autoIncrement();
        if (id != null) {
            totals.addLastId(WriteTotals.idOf(values.with(List.of(id), row).get(row)[id.position()]));
        }
    }

    /** For any statement but a REPLACE. Beside its duplicate, a row gets MySQL's own errors and warnings. */
    void meet(int row, DuplicateSearch.Duplicate duplicate) throws SQLException {
        // The row's own parents are on its own shard.
        boolean checksOff = tied.ties.needsChecksOff() || !duplicate.at().equals(target.locationOf(row));
        boolean updates = !insert.onDuplicate().isEmpty();
        boolean byMysql = !updates
                || !(readsElsewhere
                        || NotLoaded.loading(() -> tied.ties.mattersToUpdate(assigned))
                        || (checksOff
                                && !(table.foreignKeys().isEmpty()
                                        && table.referencedBy().isEmpty())
                                && touchesForeignKeys()));
        if (!byMysql || !duplicate.at().equals(target.locationOf(row))) {
            requireMovableTriggers(byMysql, updates);
        }
        if (byMysql) {
            InsertTarget.Sent sent = running.withChecksOff(
                    checksOff, () -> target.send(new int[] {row}, duplicate.at(), false, List.of()));
            if (sent.affected() == 1 && !(updates && running.scope.settings().foundRows())) {
                throw missed();
            }
            sent.keep(running);
            return;
        }
        // A row that is not inserted still raises the errors of its values.
        List<TableColumn> needed = new ArrayList<>(text.shape().storedColumns());
        needed.addAll(insertedValues().values());
        table.columns().stream()
                .filter(column -> !column.nullable() && column.defaultValue() == null && !column.autoIncrement())
                .forEach(needed::add);
        byte[][] rejected = values.with(needed, row).get(row);
        if (reaches(row, duplicate.at(), checksOff)) {
            update(duplicate, rejected);
        }
    }

    /** The row is tried on another shard than its own, or apart from the update of its duplicate. */
    private void requireMovableTriggers(boolean byMysql, boolean updates) throws SQLException {
        if (!updates && !insert.ignore()) {
            return;
        }
        String when = "where the router deals with a duplicate";
        String remedy = "Use UPDATE and INSERT";
        Triggers first = tied.triggers().before("INSERT");
        first.usingRows().refuse(when, remedy);
        if (!byMysql) {
            first.setting(insertedValues().values()).refuse(when, remedy);
        } else if (updates) {
            // They would write with the checks of foreign keys off.
            tied.triggers().on("UPDATE").writingForeignKeys().refuse(when, remedy);
        }
    }

    private boolean touchesForeignKeys() {
        return table.indexes().stream()
                        .anyMatch(index -> !Collections.disjoint(table.columns(index.columns()), assigned))
                || table.columns().stream().anyMatch(TableColumn::generated);
    }

    /** False if {@code IGNORE} is done with the row before MySQL looks for a duplicate. */
    private boolean reaches(int row, Location at, boolean checksOff) throws SQLException {
        InsertTarget.Sent sent;
        try {
            sent = running.withChecksOff(checksOff, () -> target.send(new int[] {row}, at, true, List.of()));
        } catch (SQLException e) {
            if (!ErrorCode.DUPLICATE_KEY.is(e)) {
                throw e;
            }
            return true;
        }
        if (sent.affected() > 0) {
            throw missed();
        }
        if (sent.warnings().stream()
                .anyMatch(it -> !ErrorCode.DUPLICATE_KEY.is(it) && ErrorKind.IGNORABLE.covers(it))) {
            sent.keep(running);
            return false;
        }
        running.warnings.tellAll(sent.warnings().stream()
                .filter(it -> !ErrorCode.DUPLICATE_KEY.is(it))
                .toList());
        return true;
    }

    private Refusal missed() {
        return Refusal.of(
                "MySQL does not take a row of %s for the duplicate that the router has found. Use UPDATE and INSERT."
                        .formatted(table));
    }

    /** The places where the update reads the rejected row. */
    private Map<Node, TableColumn> insertedValues() {
        Map<Node, TableColumn> found = new LinkedHashMap<>();
        Resolution resolution = text.analysis().resolution();
        for (Write.Assignment assignment : insert.onDuplicate()) {
            Nodes.walk(assignment.value(), node -> {
                TableColumn column = text.shape().insertedColumn(node);
                Field field = node instanceof Expr.ColumnRef ref ? resolution.field(ref) : null;
                if (column == null || (field != null && !resolution.written().contains(field.source()))) {
                    return true;
                }
                if (column.generated()) {
                    throw Refusal.of(
                            "This upsert reads the generated column %s of its new row. Write the column's expression instead."
                                    .formatted(column.name()));
                }
                found.put(node, column);
                return false;
            });
        }
        return found;
    }

    private void update(DuplicateSearch.Duplicate duplicate, byte[][] rejected) throws SQLException {
        Splicer splicer =
                text.bindings().tokens().splicer().inline(text.bindings().parameters());
        insertedValues()
                .forEach((node, column) ->
                        splicer.replace(node, StoredRows.operand(column, rejected[column.position()])));
        byte[][] found = duplicate.row().values();
        String where = (tied.locator.unique()
                        ? tied.locator.match(found)
                        : duplicate.wanted().value().scan())
                + (tied.isSharded()
                        ? " AND " + Quote.name(table.shardKey().name()) + " <=> "
                                + StoredRows.literal(table.shardKey(), found)
                        : "");
        String sql = "UPDATE " + (insert.ignore() ? "IGNORE " : "") + Quote.name(table.name()) + " SET "
                + splicer.render(insert.onDuplicate().get(0).first(), insert.last()) + " WHERE " + where;
        WriteTotals update = new WriteTotals();
        running.run(running.analyze(sql), false, update);
        totals.addUpserted(update, insert.ignore(), running.scope.settings().foundRows());
        TableColumn id = table.autoIncrement();
        totals.addLastId(update.lastId().orElse(id == null ? 0 : WriteTotals.idOf(found[id.position()])));
    }
}
