package io.shardrouter.differential;

import io.shardrouter.differential.Table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Generates an INSERT, REPLACE, UPDATE or DELETE of one table. */
final class Writes {
    private final Grammar grammar;
    private final Dice dice;
    private final Table table;

    Writes(Grammar grammar) {
        this.grammar = grammar;
        dice = grammar.dice;
        table = grammar.takeTable();
    }

    Trial write() {
        int kind = dice.between(1, 20);
        // MySQL rejects most subqueries on the table that an UPDATE or DELETE changes.
        if (kind > 9 && dice.chance(90)) {
            grammar.tables.remove(table);
        }
        String sql = kind <= 6
                ? insertValues()
                : kind <= 9 ? insertSelect() : kind <= 14 ? update() : kind <= 17 ? delete() : joined();
        return Trial.write(sql, table.name());
    }

    private String insertValues() {
        if (dice.chance(30)) {
            return insert(" VALUES " + dice.list(1, 4, () -> Table.row(table.columns(), dice)), true);
        }
        List<Column> columns = insertedColumns();
        if (dice.chance(12)) {
            return insert(
                    columns.stream()
                            .map(column -> column.name() + " = " + column.value(dice))
                            .collect(Collectors.joining(", ", " SET ", "")),
                    true);
        }
        String rows = dice.list(1, 5, () -> Table.row(columns, dice));
        if (dice.chance(6)) {
            rows += columns.stream()
                    .map(column -> column.name().equals("id") ? dice.pick("NULL", "1e20", "'x'") : column.value(dice))
                    .collect(Collectors.joining(", ", ", (", ")"));
        }
        return insert(names(columns) + " VALUES " + rows, true);
    }

    /** The order of the rows decides which of two duplicates stays, and which error comes first. */
    private String insertSelect() {
        grammar.name("");
        Source from = grammar.selects.filtered(List.of());
        List<Column> columns = insertedColumns();
        List<Term> values = columns.stream()
                .map(column -> new Term(copied(column, from.columns()), column.type()))
                .toList();
        List<Term> order = new ArrayList<>(from.identity());
        if (order.isEmpty()) {
            values.stream()
                    .filter(value -> from.columns().contains(value))
                    .distinct()
                    .forEach(value -> order.add(value.as("HEX(CONCAT(" + value.sql()
                            + (value.type().is(Type.Family.APPROXIMATE) ? " + 0e0))" : "))"))));
        }
        String sorted = order.isEmpty() ? "" : " ORDER BY " + grammar.aggregates.order(order);
        return insert(
                names(columns) + " SELECT " + Term.join(values) + from.sql() + sorted + " LIMIT " + dice.number(1, 6),
                false);
    }

    private String insert(String rest, boolean takesAlias) {
        String target = " INTO " + table.name() + rest;
        String n = table.name() + ".n";
        return switch (dice.between(1, 10)) {
            case 1, 2 -> "INSERT IGNORE" + target;
            case 3, 4 -> "REPLACE" + target;
            case 5, 6 ->
                "INSERT" + target + " ON DUPLICATE KEY UPDATE "
                        + dice.pick(
                                n + " = VALUES(n)",
                                n + " = " + n + " + 1, " + table.name() + ".s = VALUES(s)",
                                table.name() + ".k = VALUES(k)");
            case 7 -> "INSERT" + target + (takesAlias ? " AS fresh ON DUPLICATE KEY UPDATE n = fresh.id + " + n : "");
            default -> "INSERT" + target;
        };
    }

    private List<Column> insertedColumns() {
        List<Column> columns = table.columns().stream()
                .filter(column -> !column.generated() && dice.chance(column.nullable() ? 65 : 98))
                .toList();
        return dice.some(columns.size(), columns);
    }

    private String update() {
        Source target = target();
        boolean ordered = !target.identity().isEmpty() && dice.chance(30);
        List<String> assignments = new ArrayList<>();
        for (Column column : dice.some(dice.between(1, 3), plainColumns())) {
            assignments.add(column.name() + " = " + assigned(column, target.columns()));
        }
        boolean changesKey = dice.chance(20);
        if (changesKey) {
            // Whether a computed key meets a duplicate depends on the order of the rows.
            Column key = column(dice.pick("k", "k", "id"));
            assignments.add(
                    key.name() + " = " + (ordered ? assigned(key, target.columns()) : dice.literal(key.type())));
        }
        return "UPDATE " + dice.maybe(ordered && changesKey ? 30 : 0, "IGNORE ") + target.sql() + " SET "
                + String.join(", ", assignments) + grammar.selects.where(target, List.of())
                + (ordered ? orderAndLimit(target) : "");
    }

    private String delete() {
        Source target = target();
        boolean ordered = !target.identity().isEmpty() && dice.chance(50);
        return "DELETE FROM " + target.sql() + selective(target) + (ordered ? orderAndLimit(target) : "");
    }

    /** A row with several partners is changed once, by any of them, so it takes a value only from a unique partner. */
    private String joined() {
        Source target = grammar.sources.table(table);
        String alias = target.keys().get(0).sql().replace(".k", "");
        Column column = dice.pick(plainColumns());
        String set = " SET " + alias + "." + column.name() + " = ";
        if (dice.chance(30) && !table.name().equals("a")) {
            Source parent = grammar.sources.table(grammar.tables.get(0));
            Term reference =
                    dice.pick(Source.named(target.columns(), table.name().equals("b") ? "k|r" : "r"));
            String sql = target.sql() + dice.maybe(30, " LEFT") + " JOIN " + parent.sql() + " ON " + reference.sql()
                    + " = " + parent.keys().get(0).sql();
            Source both = target.joinedWith(parent, sql);
            return "UPDATE " + sql + set + copied(column, parent.columns()) + grammar.selects.where(both, List.of());
        }
        Source both = grammar.sources.join(target, List.of());
        return dice.chance(50)
                ? "UPDATE " + both.sql() + set + copied(column, target.columns())
                        + grammar.selects.where(both, List.of())
                : dice.pick("DELETE %s FROM ", "DELETE FROM %s USING ").formatted(alias) + both.sql() + selective(both);
    }

    private Source target() {
        return grammar.tablesLeft() > 0 ? grammar.sources.table(table) : table.source(table.name(), "");
    }

    private String selective(Source rows) {
        return grammar.selects.where(rows, List.of(grammar.conditions.simple(rows.columns())));
    }

    private String orderAndLimit(Source target) {
        Term first = grammar.expressions.sortable(dice.pick(target.columns()), target.columns());
        return " ORDER BY " + grammar.aggregates.order(Source.both(List.of(first), target.identity()))
                + dice.maybe(80, " LIMIT " + dice.number(0, 4));
    }

    private String assigned(Column column, List<Term> scope) {
        if (column.type().equals(Types.INT) && dice.chance(50)) {
            String own = Source.named(scope, column.name()).get(0).sql();
            if (!grammar.grows(80)) {
                return own + dice.pick(" + ", " - ") + dice.number(1, 2);
            }
            // The subquery would see the assignments before this one, so it only looks at the key.
            Source from = grammar.selects.filtered(Source.named(scope, "k"));
            return "(SELECT COUNT(*) % 10" + from.sql() + ")";
        }
        return column.nullable() && dice.chance(6) ? "DEFAULT" : copied(column, scope);
    }

    /** A column of the same type, or a constant. */
    private String copied(Column column, List<Term> scope) {
        return grammar.expressions
                .column(scope, term -> !term.blurred() && term.type().equals(column.type()))
                .filter(term -> dice.chance(65))
                .map(Term::sql)
                .orElseGet(() -> column.value(dice));
    }

    private List<Column> plainColumns() {
        return table.columns().stream()
                .filter(column -> !column.generated() && !column.name().matches("k|id"))
                .toList();
    }

    private Column column(String name) {
        return table.columns().stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static String names(List<Column> columns) {
        return columns.stream().map(Column::name).collect(Collectors.joining(", ", " (", ")"));
    }
}
