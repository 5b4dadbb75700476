package io.shardrouter.differential;

import io.shardrouter.differential.Selects.Place;
import io.shardrouter.differential.Type.Family;
import java.util.List;
import java.util.stream.IntStream;

/** Generates whole queries: set operations, common tables and subqueries. */
final class Queries {
    private static final Source NO_ROWS = new Source("", List.of(), List.of());

    private final Grammar grammar;
    private final Dice dice;

    Queries(Grammar grammar, Dice dice) {
        this.grammar = grammar;
        this.dice = dice;
    }

    Query top() {
        String with = grammar.tablesLeft() > 1 && dice.chance(15) ? with() : "";
        Query query = query(Place.TOP, List.of(), List.of());
        return query.as(with + query.sql());
    }

    Query nested(List<Term> outer, List<Term> wanted) {
        return query(Place.NESTED, outer, wanted);
    }

    Term scalar(List<Term> outer) {
        Query query = grammar.selects.select(Place.SCALAR, outer, List.of());
        Term value = query.outputs().get(0);
        Type type = value.type().is(Family.ENUM) ? Types.TEXT : value.type().computed();
        return new Term("(" + query.sql() + ")", type, value.blurred());
    }

    private Query query(Place place, List<Term> outer, List<Term> wanted) {
        if (grammar.tablesLeft() < 2 || !dice.chance(14)) {
            return grammar.selects.select(place, outer, wanted);
        }
        // Names without a table are for statements with one table.
        grammar.name("");
        Query query = operand(outer, wanted);
        if (!query.outputs().stream().allMatch(term -> term.type().sortable())) {
            return query;
        }
        do {
            query = combined(query, operand(outer, query.outputs()));
        } while (grammar.grows(40));
        return grammar.selects.ordered(place, query, NO_ROWS, true);
    }

    private Query operand(List<Term> outer, List<Term> wanted) {
        Query query = grammar.selects.select(Place.NESTED, outer, wanted);
        boolean parenthesized = query.sql().contains("ORDER BY") || dice.chance(20);
        return new Query(parenthesized ? "(" + query.sql() + ")" : query.sql(), query.outputs(), List.of());
    }

    private Query combined(Query left, Query right) {
        String operator = dice.pick(
                "UNION",
                "UNION",
                "UNION ALL",
                "UNION ALL",
                "UNION ALL",
                "INTERSECT",
                "EXCEPT",
                "INTERSECT ALL",
                "EXCEPT ALL");
        List<Term> outputs = IntStream.range(0, left.outputs().size())
                .mapToObj(i -> merged(left.outputs().get(i), right.outputs().get(i)))
                .map(term -> operator.equals("UNION ALL") ? term : term.blur())
                .toList();
        return new Query(left.sql() + " " + operator + " " + right.sql(), outputs, List.of());
    }

    private static Term merged(Term left, Term right) {
        Type type = left.type().is(Family.ENUM) ? Types.TEXT : left.type().computed();
        Family family = right.type().is(Family.DECIMAL) ? Family.DECIMAL : type.family();
        return new Term(
                left.sql(),
                new Type(
                        "", family, type.equality(), type.tame() && right.type().tame(), type.values()),
                left.blurred() || right.blurred());
    }

    private String with() {
        String name = grammar.name("w");
        boolean recursive = dice.chance(35);
        Query query = recursive ? recursion(name) : nested(List.of(), List.of());
        grammar.commonTables.put(name, query);
        String sql = "WITH " + (recursive ? "RECURSIVE " : "") + name + " AS (" + query.sql() + ")";
        if (grammar.tablesLeft() > 1 && dice.chance(40)) {
            String second = grammar.name("w");
            Query next = nested(List.of(), List.of());
            grammar.commonTables.put(second, next);
            sql += ", " + second + " AS (" + next.sql() + ")";
        }
        return sql + " ";
    }

    /** A series of numbers, or a few steps along the edges from id to n. */
    private Query recursion(String name) {
        Table table = grammar.takeTable();
        Source start = table.source("", "origin.");
        // MySQL fills a recursive table as strictly as it writes.
        Conditions strict = new Grammar(dice, grammar.tables, true).conditions;
        String sql = dice.chance(35)
                ? "SELECT 0 AS x1, 1 AS x2 UNION ALL SELECT x1 + 1, x2 * 2 FROM " + name + " WHERE x1 < "
                        + dice.number(1, 6)
                : "SELECT origin.id AS x1, 0 AS x2 FROM %s origin WHERE %s UNION%s SELECT edge.n, x2 + 1 FROM %s JOIN %s edge ON edge.id = x1 WHERE x2 < %s"
                        .formatted(
                                table.name(),
                                strict.simple(start.columns()),
                                dice.maybe(30, " ALL"),
                                name,
                                table.name(),
                                dice.number(1, 2));
        return new Query(sql, List.of(new Term("x1", Types.NUMBER), new Term("x2", Types.NUMBER)), List.of());
    }
}
