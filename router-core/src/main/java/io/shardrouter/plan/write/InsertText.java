package io.shardrouter.plan.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Rewrites;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of one INSERT while the router settles some of their values, and the SQL for any choice of them. */
public final class InsertText {
    private final InsertShape shape;
    private final Analysis analysis;
    private final Bindings bindings;
    private final boolean oneOfMany;
    private final Splicer splicer;
    private final List<TableColumn> columns;

    /** For each of {@link #columns} that has any, the literals that take the place of the rows' own values. */
    private final Map<Integer, @Nullable String[]> fixed = new HashMap<>();

    /** {@code selected} says that the rows came from a query. */
    public InsertText(InsertShape shape, Analysis analysis, Bindings bindings, boolean selected) {
        this.shape = shape;
        this.analysis = analysis;
        this.bindings = bindings;
        this.oneOfMany = selected || shape.rows().size() > 1;
        this.splicer = newSplicer();
        this.columns = new ArrayList<>(shape.columns());
    }

    public InsertShape shape() {
        return shape;
    }

    public Analysis analysis() {
        return analysis;
    }

    public Bindings bindings() {
        return bindings;
    }

    public Table table() {
        return shape.table();
    }

    public int size() {
        return shape.rows().size();
    }

    /** Whether the statement or the router gives this column values. */
    public boolean lists(TableColumn column) {
        return columns.contains(column);
    }

    /** Gives a row this value, adding the column to the list if need be. */
    public void fix(int row, TableColumn column, String literal) {
        int at = columns.indexOf(column);
        if (at < 0) {
            at = columns.size();
            columns.add(column);
        }
        fixed.computeIfAbsent(at, place -> new String[size()])[row] = literal;
    }

    /** A row's value as SQL that needs no other table than its own. */
    public String value(int row, TableColumn column) {
        int at = columns.indexOf(column);
        Expr value = written(row, at);
        if (value == null || value instanceof Expr.Literal || value instanceof Expr.Marker) {
            return appendValue(new StringBuilder(), row, at).toString();
        }
        Splicer bare = newSplicer();
        Nodes.walk(value, node -> {
            if (node instanceof Expr.Subquery) {
                throw Refusal.of(
                        "The value for %s has a subquery that reads other values of its row. Give the subquery those values directly."
                                .formatted(column.name()));
            }
            if (node instanceof Expr.ColumnRef ref && ref.table() != null) {
                bare.replace(ref, Quote.name(ref.name().text()));
            }
            return true;
        });
        return bare.render(value);
    }

    /** These columns and all that their values read, in the order in which MySQL fills them. */
    public List<TableColumn> withColumnsRead(Collection<TableColumn> wanted) {
        List<TableColumn> needed = new ArrayList<>(new LinkedHashSet<>(wanted));
        for (int i = 0; i < needed.size(); i++) {
            int at = columns.indexOf(needed.get(i));
            Set<TableColumn> read = new LinkedHashSet<>(StageTable.readByDefault(needed.get(i), table()));
            for (int row = 0; row < size(); row++) {
                Expr value = written(row, at);
                if (value != null) {
                    read.addAll(shape.columnsReadBy(value));
                }
            }
            read.stream().filter(column -> !needed.contains(column)).forEach(needed::add);
        }
        if (needed.stream().anyMatch(TableColumn::generated)) {
            throw Refusal.of(
                    "A value of this INSERT reads a generated column of its own row. Write the column's expression instead.");
        }
        needed.sort(Comparator.comparingInt(
                column -> lists(column) ? columns.indexOf(column) : columns.size() + column.position()));
        return needed;
    }

    /** The statement for some of the rows. */
    public Leg leg(Location location, int[] rows) {
        return leg(location, rows, false);
    }

    /** {@code plain}: as an INSERT that neither replaces nor updates. */
    public Leg leg(Location location, int[] rows, boolean plain) {
        Write.Insert insert = shape.insert();
        StringBuilder sql = new StringBuilder();
        if (plain && insert.replace()) {
            splicer.appendTo(
                    sql.append("INSERT "), insert.first() + 1, insert.table().last());
        } else {
            splicer.appendTo(sql, insert.first(), insert.table().last());
        }
        sql.append(' ').append(InsertShape.listOf(columns));
        if (rows.length == 1 && mustNotStandAlone(rows[0])) {
            appendValues(sql.append(" SELECT "), rows[0]);
        } else {
            for (int i = 0; i < rows.length; i++) {
                appendValues(sql.append(i == 0 ? " VALUES (" : ",("), rows[i]).append(')');
            }
        }
        if (!plain && !insert.onDuplicate().isEmpty()) {
            Splicer tail = newSplicer();
            shape.extendRowAlias(tail, columns.subList(shape.columns().size(), columns.size()));
            if (insert.rowAlias() != null) {
                sql.append(' ').append(tail.render(insert.rowAlias()));
            }
            sql.append(" ON DUPLICATE KEY UPDATE ")
                    .append(tail.render(insert.onDuplicate().get(0).first(), insert.last()));
        }
        return new Leg(location, new SqlTemplate(sql.toString()).at(location));
    }

    /** Outside strict mode, NULL in a NOT NULL column is an error only in a statement with one row of VALUES. */
    private boolean mustNotStandAlone(int row) {
        return oneOfMany
                && !bindings.facts().isStrict()
                && !shape.insert().ignore()
                && shape.insert().rowAlias() == null
                && !columns.isEmpty()
                && IntStream.range(0, columns.size()).allMatch(at -> isSelectable(row, at));
    }

    private boolean isSelectable(int row, int at) {
        Expr value = written(row, at);
        return value == null
                ? fixedAt(row, at) != null
                : !(value instanceof Expr.Default) && shape.columnsReadBy(value).isEmpty();
    }

    private StringBuilder appendValues(StringBuilder sql, int row) {
        List<Expr> values = shape.rows().get(row);
        int at = 0;
        if (shape.insert().set().isEmpty()) {
            // Values that stay as they are go over in one piece.
            while (at < values.size() && fixedAt(row, at) == null) {
                at++;
            }
            if (at > 0) {
                splicer.appendTo(sql, values.get(0).first(), values.get(at - 1).last());
            }
        }
        for (; at < columns.size(); at++) {
            appendValue(at == 0 ? sql : sql.append(','), row, at);
        }
        return sql;
    }

    private StringBuilder appendValue(StringBuilder sql, int row, int at) {
        Expr value = written(row, at);
        return value != null
                ? splicer.appendTo(sql, value.first(), value.last())
                : sql.append(Objects.requireNonNullElse(fixedAt(row, at), "DEFAULT"));
    }

    /** The statement's own value, unless there is none or it has been fixed. */
    private @Nullable Expr written(int row, int at) {
        return at < 0 || at >= shape.columns().size() || fixedAt(row, at) != null
                ? null
                : shape.rows().get(row).get(at);
    }

    private @Nullable String fixedAt(int row, int at) {
        @Nullable String[] literals = fixed.get(at);
        return literals == null ? null : literals[row];
    }

    private Splicer newSplicer() {
        return analysis.rewrites().splicer(bindings, SqlTemplate.SCHEMA, true, Rewrites.Labels.EDITED);
    }
}
