package io.shardrouter.differential;

import io.shardrouter.differential.Type.Family;
import java.util.List;
import java.util.Optional;

/** Generates what follows FROM. */
final class Sources {
    private static final int MAX_JOINED = 4;

    private final Grammar grammar;
    private final Dice dice;

    Sources(Grammar grammar, Dice dice) {
        this.grammar = grammar;
        this.dice = dice;
    }

    /** @param outer columns of the enclosing queries */
    Source from(List<Term> outer) {
        if (grammar.hasNamedNothing() && grammar.tablesLeft() == 1 && dice.chance(60)) {
            Table table = grammar.takeTable();
            return table.source(table.name(), "");
        }
        Source source = factor(outer, "");
        for (int joined = 1; joined < MAX_JOINED && grammar.grows(outer.isEmpty() ? 55 : 30); joined++) {
            source = join(source, outer);
        }
        return dice.chance(8) ? withJsonTable(source) : source;
    }

    Source table(Table table) {
        String alias = grammar.name("t");
        String name = table.hasView() && dice.chance(20) ? table.view() : table.name();
        return table.source(name + dice.pick(" ", " AS ") + alias, alias + ".");
    }

    Source join(Source left, List<Term> outer) {
        String kind = dice.pick(
                " JOIN ", " JOIN ", " INNER JOIN ", " LEFT JOIN ", " LEFT JOIN ", " LEFT OUTER JOIN ", " RIGHT JOIN ");
        boolean lateral = !kind.contains("RIGHT") && dice.chance(10);
        Source right = lateral ? factor(left.columns(), "LATERAL ") : factor(outer, "");
        if (!lateral && grammar.grows(25)) {
            Source nested = join(right, outer);
            right = new Source("(" + nested.sql() + ")", nested.columns(), nested.identity());
        }
        if (haveSameKeys(left, right) && !(left.sql() + right.sql()).contains("JOIN") && dice.chance(4)) {
            return left.joinedWith(right, left.sql() + " NATURAL" + kind + right.sql());
        }
        return left.joinedWith(right, left.sql() + kind + right.sql() + condition(left, right, lateral));
    }

    private String condition(Source left, Source right, boolean lateral) {
        if (lateral && dice.chance(70)) {
            return " ON TRUE";
        }
        boolean twoTables = left.keys().size() == 1 && right.keys().size() == 1;
        if (twoTables && dice.chance(12)) {
            return " USING (" + (haveSameKeys(left, right) ? dice.pick("k", "k", "k, id") : dice.pick("id", "n")) + ")";
        }
        List<Term> scope = Source.both(left.columns(), right.columns());
        String link = " ON " + grammar.conditions.link(left.columns(), right.columns());
        List<Term> keys = Source.named(scope, "k");
        return switch (dice.between(1, 12)) {
            case 1, 2 -> link + " AND " + grammar.conditions.any(scope);
            case 3 -> keys.isEmpty() ? link : link + " AND " + grammar.conditions.onKey(dice.pick(keys), scope);
            case 4 -> link + dice.pick(" AND ", " OR ") + grammar.conditions.link(left.columns(), right.columns());
            default -> link;
        };
    }

    private static boolean haveSameKeys(Source left, Source right) {
        return left.keys().size() == 1
                && right.keys().size() == 1
                && left.keys().get(0).type().equals(right.keys().get(0).type());
    }

    private Source factor(List<Term> visible, String lateral) {
        if (!lateral.isEmpty() || dice.chance(15)) {
            String alias = grammar.name("d");
            Query query = grammar.queries.nested(lateral.isEmpty() && dice.chance(85) ? List.of() : visible, List.of());
            return query.source(lateral + "(" + query.sql() + ") " + alias, alias);
        }
        Table table = grammar.takeTable();
        if (!grammar.commonTables.isEmpty() && dice.chance(60)) {
            String name = dice.pick(List.copyOf(grammar.commonTables.keySet()));
            String alias = grammar.name("u");
            return grammar.commonTables.get(name).source(name + " " + alias, alias);
        }
        return table(table);
    }

    private Source withJsonTable(Source left) {
        Optional<Term> document =
                grammar.expressions.column(left.columns(), term -> term.type().is(Family.JSON));
        if (document.isEmpty()) {
            return left;
        }
        String alias = grammar.name("j");
        Term position = new Term(alias + ".place", Types.UNSIGNED);
        Source items = new Source("", List.of(position, new Term(alias + ".item", Types.NUMBER)), List.of(position));
        return left.joinedWith(
                items,
                "%s%s JOIN JSON_TABLE(%s, '$.list[*]' COLUMNS (place FOR ORDINALITY, item INT PATH '$')) %s ON TRUE"
                        .formatted(
                                left.sql(),
                                dice.maybe(50, " LEFT"),
                                document.get().sql(),
                                alias));
    }
}
