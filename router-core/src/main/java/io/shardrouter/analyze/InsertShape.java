package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an INSERT or REPLACE says about its table's columns, whatever its values are. Immutable, and cached. */
public final class InsertShape {
    private final Write.Insert insert;
    private final Table table;
    private final List<TableColumn> columns;
    private final List<List<Expr>> rows;
    private final int keyAt;
    private final int idAt;
    private final String list;
    private final String listWithId;
    private final boolean valuesReadGivenId;
    private final boolean upsertStaysInPlace;

    private InsertShape(Write.Insert insert, Table table, List<TableColumn> columns, List<List<Expr>> rows) {
        this.insert = insert;
        this.table = table;
        this.columns = columns;
        this.rows = rows;
        this.keyAt = table.placement() == Placement.SHARDED ? columns.indexOf(table.shardKey()) : -1;
        this.idAt = table.autoIncrement() == null ? -1 : columns.indexOf(table.autoIncrement());
        this.list = listOf(columns);
        this.listWithId = listOf(Stream.concat(columns.stream(), Stream.ofNullable(table.autoIncrement()))
                .toList());
        this.valuesReadGivenId = idAt >= 0
                && rows.stream()
                        .flatMap(List::stream)
                        .anyMatch(value -> columnsReadBy(value).contains(columns.get(idAt)));
        this.upsertStaysInPlace = insert.onDuplicate().stream().allMatch(this::staysInPlace);
    }

    /** Null if the statement does not fit the table, which MySQL will put into words. */
    public static @Nullable InsertShape of(Write.Insert insert, Table table) {
        List<List<Expr>> rows = insert.set().isEmpty()
                ? insert.rows().stream().map(Expr.Row::items).toList()
                : List.of(insert.set().stream().map(Write.Assignment::value).toList());
        List<Expr.ColumnRef> names = insert.columns() != null
                ? insert.columns().names()
                : insert.set().stream().map(Write.Assignment::column).toList();
        List<TableColumn> columns = new ArrayList<>();
        for (Expr.ColumnRef name : names) {
            TableColumn column = table.column(name.name().text());
            if (column == null || columns.contains(column)) {
                return null;
            }
            columns.add(column);
        }
        if (names.isEmpty() && (rows.isEmpty() || !rows.get(0).isEmpty())) {
            columns.addAll(table.visibleColumns());
        }
        boolean fits = rows.stream().allMatch(row -> row.size() == columns.size());
        return fits ? new InsertShape(insert, table, List.copyOf(columns), rows) : null;
    }

    public Write.Insert insert() {
        return insert;
    }

    public Table table() {
        return table;
    }

    /** The columns that get values, whether or not the statement lists them. */
    public List<TableColumn> columns() {
        return columns;
    }

    /** Those of {@link #columns} that are not generated. */
    public List<TableColumn> storedColumns() {
        return columns.stream().filter(column -> !column.generated()).toList();
    }

    /** Empty for {@code INSERT … SELECT}. */
    public List<List<Expr>> rows() {
        return rows;
    }

    /** The shard key's place in {@link #columns}, or -1. */
    public int keyAt() {
        return keyAt;
    }

    /** The place of the {@code AUTO_INCREMENT} column in {@link #columns}, or -1. */
    public int idAt() {
        return idAt;
    }

    /** Whether a duplicate is ignored, replaced or updated, instead of being an error. */
    public boolean settlesDuplicates() {
        return insert.ignore() || insert.replace() || !insert.onDuplicate().isEmpty();
    }

    /** Whether {@code ON DUPLICATE KEY UPDATE} keeps each row on its shard, and gives it no id that we have not seen. */
    public boolean upsertStaysInPlace() {
        return upsertStaysInPlace;
    }

    /** The columns that {@code ON DUPLICATE KEY UPDATE} may change. */
    public List<TableColumn> updatedColumns() {
        return insert.onDuplicate().stream()
                .filter(assignment -> !keepsValue(assignment))
                .map(assignment -> table.column(assignment.column().name().text()))
                .filter(Objects::nonNull)
                .toList();
    }

    /**
     * Whether replacing or updating a duplicate needs more than its location, even if that is its row's own. Giving it
     * the row's shard key and id does not, without entries: it stays, and that id has been checked.
     */
    public boolean changesTiedDuplicate(Ties ties) {
        if (insert.replace()) {
            return ties.mattersToDelete();
        }
        List<TableColumn> updated = updatedColumns();
        boolean restates =
                upsertStaysInPlace && !ties.hasEntries() && Collections.disjoint(updated, ties.watchedForReferences());
        return ties.mattersToUpdate(updated.stream()
                .filter(column ->
                        !restates || !(table.isShardKey(column) || (column.autoIncrement() && ties.idStandsAlone())))
                .toList());
    }

    /** What a row of {@link #rows} holds for the {@code AUTO_INCREMENT} column, which the table must have. */
    public GivenId idOf(List<Expr> row, Bindings bindings) {
        if (idAt < 0) {
            return GivenId.GENERATED;
        }
        Expr id = row.get(idAt);
        // MySQL reads DEFAULT as 0 here.
        Value value = id instanceof Expr.Default
                ? new Value.Int(0)
                : bindings.tokens().value(id, bindings.parameters());
        return GivenId.of(value, columns.get(idAt), keepsZero(bindings));
    }

    public static boolean keepsZero(Bindings bindings) {
        return bindings.facts().sqlMode("NO_AUTO_VALUE_ON_ZERO");
    }

    /** Whether a value reads the listed id column, which MySQL fills only after it has evaluated the whole row. */
    public boolean valuesReadGivenId() {
        return valuesReadGivenId;
    }

    /**
     * Spells the column list out, so that a shard whose table has changed cannot put the key into another column.
     *
     * @param generatedId for the only row, or 0
     */
    void complete(Splicer splicer, long generatedId) {
        String id = generatedId == 0 ? "" : Long.toUnsignedString(generatedId);
        boolean addsId = generatedId != 0 && idAt < 0;
        if (addsId) {
            addId(splicer, id);
        } else if (generatedId != 0) {
            splicer.replace(rows.get(0).get(idAt), id);
        }
        Write.ColumnList given = insert.columns();
        String list = addsId ? listWithId : this.list;
        if (given == null && insert.set().isEmpty()) {
            splicer.insertAfter(insert.table().last(), " " + list);
        } else if (given != null && (addsId || given.names().isEmpty())) {
            splicer.replace(given, list);
        }
    }

    /** It comes last, so that values which read the column still see 0. */
    private void addId(Splicer splicer, String id) {
        TableColumn column = Objects.requireNonNull(table.autoIncrement());
        if (insert.set().isEmpty()) {
            splicer.insertBefore(insert.rows().get(0).last(), columns.isEmpty() ? id : ", " + id);
        } else {
            splicer.insertAfter(
                    insert.set().get(insert.set().size() - 1).last(), ", " + Quote.name(column.name()) + " = " + id);
        }
        if (insert.rowAlias() != null) {
            extendRowAlias(splicer, List.of(column));
        }
    }

    public static String listOf(List<TableColumn> columns) {
        return columns.stream().map(column -> Quote.name(column.name())).collect(Collectors.joining(", ", "(", ")"));
    }

    /** The column whose rejected value this is, for {@code VALUES(c)} or a column of the row alias; otherwise null. */
    public @Nullable TableColumn insertedColumn(Node node) {
        if (node instanceof Expr.Call call
                && call.name().equals("VALUES")
                && call.arguments().get(0) instanceof Expr.ColumnRef named) {
            return table.column(named.name().text());
        }
        Write.RowAlias alias = insert.rowAlias();
        if (alias == null || !(node instanceof Expr.ColumnRef ref)) {
            return null;
        }
        Name qualifier = ref.table();
        if (qualifier != null && !qualifier.text().equalsIgnoreCase(alias.name().text())) {
            return null;
        }
        for (int i = 0; i < Math.min(alias.columns().size(), columns.size()); i++) {
            if (alias.columns().get(i).text().equalsIgnoreCase(ref.name().text())) {
                return columns.get(i);
            }
        }
        return qualifier == null ? null : table.column(ref.name().text());
    }

    /** The table's own column that a reference outside any subquery names, if it does. */
    public @Nullable TableColumn existingColumn(Node node) {
        if (!(node instanceof Expr.ColumnRef ref) || insertedColumn(ref) != null) {
            return null;
        }
        Name qualifier = ref.table();
        return qualifier == null || qualifier.text().equalsIgnoreCase(table.name())
                ? table.column(ref.name().text())
                : null;
    }

    /** Keeps the meaning of the row alias and of the names around it, when these columns are added to the list. */
    public void extendRowAlias(Splicer splicer, List<TableColumn> added) {
        Write.RowAlias alias = insert.rowAlias();
        if (alias == null) {
            return;
        }
        if (!alias.columns().isEmpty()) {
            String names = added.stream()
                    .map(column -> ", `_router_added" + column.position() + "`")
                    .collect(Collectors.joining());
            splicer.insertBefore(alias.last(), names);
            return;
        }
        for (Write.Assignment assignment : insert.onDuplicate()) {
            Nodes.walk(assignment.value(), node -> {
                TableColumn column = existingColumn(node);
                if (column != null && added.contains(column)) {
                    splicer.replace(node, Quote.name(table.name(), column.name()));
                }
                return !(node instanceof Expr.Subquery) && insertedColumn(node) == null;
            });
        }
    }

    /** The columns of its own row that a value reads, outside any subquery. */
    public List<TableColumn> columnsReadBy(Expr value) {
        if (value instanceof Expr.Literal || value instanceof Expr.Marker) {
            return List.of();
        }
        List<TableColumn> read = new ArrayList<>();
        Nodes.walk(value, node -> {
            TableColumn column =
                    node instanceof Expr.ColumnRef ref ? table.column(ref.name().text()) : null;
            if (column != null) {
                read.add(column);
            }
            return !(node instanceof Expr.Subquery);
        });
        return read;
    }

    private boolean staysInPlace(Write.Assignment assignment) {
        TableColumn column = table.column(assignment.column().name().text());
        if (column == null
                || table.placement() == Placement.HOME
                || !(column.autoIncrement() || table.isShardKey(column))) {
            return true;
        }
        // A duplicate by another key would take the rejected row's id, which is one that we have seen.
        return keepsValue(assignment)
                || column.equals(insertedColumn(assignment.value().unwrapped()));
    }

    /** Whether an assignment gives a column the value that it has, as in {@code id = LAST_INSERT_ID(id)}. */
    public boolean keepsValue(Write.Assignment assignment) {
        TableColumn column = table.column(assignment.column().name().text());
        Expr value = assignment.value().unwrapped();
        if (value instanceof Expr.Call call
                && call.name().equals("LAST_INSERT_ID")
                && call.arguments().size() == 1
                && column != null
                && column.autoIncrement()) {
            value = call.arguments().get(0).unwrapped();
        }
        return column != null && column.equals(existingColumn(value));
    }
}
