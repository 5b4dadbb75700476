package io.shardrouter.plan.write;

import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Plans an INSERT or REPLACE whose rows pass through the router: where they come from, and what their table needs. */
public final class InsertPlanner {
    private final InsertShape shape;
    private final Write.Insert insert;
    private final Table table;
    private final Source target;
    private final Planning planning;
    private final boolean hasQueries;

    private InsertPlanner(InsertShape shape, Planning planning) {
        this.shape = shape;
        this.insert = shape.insert();
        this.table = shape.table();
        this.target = planning.resolution().written().get(0);
        this.planning = planning;
        this.hasQueries =
                planning.resolution().blocks().size() > 1 || planning.traits().storedFunctions();
    }

    /** Also of an INSERT into a temporary table, which its analysis does not know. */
    public static InsertShape shapeOf(Planning planning, Function<String, Table> temporaryTables) {
        InsertShape shape = planning.analysis().writeShape().insert();
        if (shape == null) {
            planning.requireValid();
        }
        if (planning.resolution().written().get(0).kind() == Source.Kind.UNKNOWN) {
            Write.Insert insert = (Write.Insert) planning.analysis().statement();
            shape = InsertShape.of(
                    insert, temporaryTables.apply(insert.table().name().name().text()));
        }
        if (shape == null) {
            throw Refusal.of("The table of this INSERT has just been changed. Send the statement again.");
        }
        return shape;
    }

    static Operator plan(InsertShape shape, Planning planning, boolean locksGaps) {
        InsertPlanner planner = new InsertPlanner(shape, planning);
        Operator rows = planner.rows(locksGaps);
        if (VariableAssignments.isIn(planning.analysis())) {
            rows = new Evaluate(rows, planner.target, Evaluate.Purpose.VARIABLES, shape.storedColumns());
        }
        rows = CheckRows.ifAny(rows, planner.target, planning.analysis());
        return switch (shape.table().placement()) {
            case SHARDED -> planner.intoShards(rows);
            case BROADCAST -> planner.intoCopies(rows);
            case HOME -> planner.apply(rows, planner.updateNeedsRouter(), false);
        };
    }

    private Operator rows(boolean locksGaps) {
        if (!hasQueries && insert.query() == null) {
            return new ValueRows(shape, List.of());
        }
        planning.requireValid();
        if (shape.rows().stream().flatMap(List::stream).anyMatch(this::readsElsewhere)) {
            throw Refusal.of(
                    "A value of this INSERT passes another value of its row to a subquery or a stored function. "
                            + "Give it that value directly.");
        }
        List<InlineSubqueries> constants = InlineSubqueries.of(shape, planning, locksGaps);
        return insert.query() == null
                ? new ValueRows(shape, constants)
                : new SelectRows(shape, constants, planning, locksGaps);
    }

    private Operator intoShards(Operator rows) {
        List<TableColumn> keys = new ArrayList<>(List.of(table.shardKey()));
        TableColumn id = table.autoIncrement();
        if (shape.valuesReadGivenId()) {
            keys.addAll(shape.storedColumns());
        } else if (id != null && shape.idAt() >= 0) {
            keys.add(id);
        }
        Operator keyed = new Evaluate(
                rows,
                target,
                Evaluate.Purpose.SHARD_KEYS,
                keys.stream().distinct().toList());
        // The last row to call LAST_INSERT_ID(x) decides its value.
        return apply(
                id == null ? keyed : new AssignIds(keyed, target, id),
                updateNeedsRouter() || !shape.upsertStaysInPlace(),
                planning.traits().setsLastInsertId());
    }

    private Operator intoCopies(Operator rows) {
        planning.requireValid();
        List<Index> unique = UniqueIndexes.of(table);
        List<Index> keys =
                insert.onDuplicate().isEmpty() ? unique.stream().limit(1).toList() : unique;
        if (keys.isEmpty()
                || UniqueKeys.columnsOf(keys.get(0), table).stream().anyMatch(TableColumn::nullable)
                || !keys.stream().allMatch(index -> UniqueKeys.isPlain(index, table))) {
            // The rows cannot be found again; but with every value fixed, the statement gives the same ones everywhere.
            List<TableColumn> open = StoredRows.columnsOf(table).stream()
                    .filter(column -> shape.columns().contains(column) || column.defaultIsExpression())
                    .toList();
            Operator fixed = new Evaluate(rows, target, Evaluate.Purpose.EQUAL_COPIES, open);
            return new CopyToAll(apply(fixed, false, false), target, List.of());
        }
        List<TableColumn> columns = keys.stream()
                .flatMap(index -> UniqueKeys.columnsOf(index, table).stream())
                .filter(column -> !column.autoIncrement() || shape.idAt() >= 0)
                .distinct()
                .toList();
        Operator keyed = columns.isEmpty() ? rows : new Evaluate(rows, target, Evaluate.Purpose.UNIQUE_KEYS, columns);
        // A row that a later one replaces must still do its own replacing on the shards.
        boolean oneByOne = insert.replace()
                && (unique.size() > 1
                        || table.autoIncrement() != null
                        || !table.referencedBy().isEmpty());
        return new CopyToAll(apply(keyed, updateNeedsRouter() || updateChangesKeys(keys), oneByOne), target, keys);
    }

    private Operator apply(Operator rows, boolean searches, boolean oneByOne) {
        ApplyRows.Method method = searches
                ? ApplyRows.Method.SEARCH_DUPLICATES
                : needsChecks() ? ApplyRows.Method.INSERT_CHECKED : ApplyRows.Method.INSERT;
        return new ApplyRows(rows, target, method, searches || oneByOne);
    }

    /** Generated ids need none. */
    private boolean needsChecks() {
        return planning.analysis().writeShape().touchesTies()
                || (shape.idAt() >= 0 && table.globalKeys().stream().anyMatch(GlobalKey::unique));
    }

    /** A view's check must see the updated row. */
    private boolean updateNeedsRouter() {
        return insert.onDuplicate().stream()
                .anyMatch(assignment ->
                        planning.analysis().writeShape().isChecked() || readsElsewhere(assignment.value()));
    }

    private boolean readsElsewhere(Expr value) {
        return hasQueries && InlineSubqueries.readsElsewhere(value, planning.resolution(), target.isSharded());
    }

    /** Restating the only unique key is no change that another row could notice. */
    private boolean updateChangesKeys(List<Index> keys) {
        boolean mayRestate = keys.size() == 1 && !UniqueKeys.refersToItself(table);
        List<TableColumn> assigned = new ArrayList<>();
        for (Write.Assignment assignment : insert.onDuplicate()) {
            TableColumn column = Objects.requireNonNull(
                    table.column(assignment.column().name().text()));
            boolean restates = mayRestate
                    && column.equals(shape.insertedColumn(assignment.value().unwrapped()));
            if (!restates && !shape.keepsValue(assignment)) {
                assigned.add(column);
            }
        }
        return UniqueKeys.touchedBy(assigned, table);
    }
}
