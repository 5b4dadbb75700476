package io.shardrouter.differential;

import io.shardrouter.differential.Type.Family;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates the conditions of WHERE, ON and HAVING. */
final class Conditions {
    private static final List<String> PATTERNS = List.of("'a%'", "'%s%'", "'_'", "'J_s%'", "'%'", "'a'", "'\\\\%'");
    /** Other ways to write a small integer, and numbers that equal none. */
    private static final List<String> ODD_NUMBERS =
            List.of("'3'", "'03'", "2.0", "2.5", "4e0", "'1.0'", "-0", "+5", "TRUE", "(1 + 1)", "300");

    private final Grammar grammar;
    private final Dice dice;

    Conditions(Grammar grammar, Dice dice) {
        this.grammar = grammar;
        this.dice = dice;
    }

    String any(List<Term> scope) {
        if (grammar.grows(55)) {
            return dice.chance(70) ? subquery(scope) : combined(subquery(scope), any(scope));
        }
        if (dice.chance(25)) {
            return combined(simple(scope), any(scope));
        }
        return dice.chance(6) ? "NOT (" + any(scope) + ")" : simple(scope);
    }

    private String combined(String left, String right) {
        return "(" + left + dice.pick(" AND ", " AND ", " AND ", " OR ", " OR ", " OR ", " XOR ") + right + ")";
    }

    /** One test, without a subquery. */
    String simple(List<Term> scope) {
        Term column = dice.pick(scope);
        Term term = !column.type().sortable() || dice.chance(12) ? grammar.expressions.around(column, scope) : column;
        String x = term.sql();
        String not = dice.maybe(35, " NOT");
        boolean ranged = !term.type().is(Family.ENUM);
        int kind = dice.between(1, 10);
        if (kind == 1) {
            return x + " IS" + not + " NULL";
        }
        if (kind == 2) {
            return x + not + " IN (" + dice.list(1, 5, () -> dice.literal(term.type())) + dice.maybe(10, ", NULL")
                    + ")";
        }
        if (kind == 3 && ranged) {
            return x + not + " BETWEEN " + constant(term) + " AND " + constant(term);
        }
        if (kind == 4 && term.type().is(Family.TEXT) && !term.blurred()) {
            return x + not + " LIKE " + dice.literal(PATTERNS);
        }
        String other = grammar.expressions
                .peer(term, scope)
                .filter(peer -> kind > 8)
                .map(Term::sql)
                .orElseGet(() -> constant(term));
        String comparison = x + " " + operator(term) + " " + other;
        return dice.chance(6) ? "(" + comparison + ") IS " + dice.pick("NOT TRUE", "NOT FALSE", "UNKNOWN") : comparison;
    }

    /** A condition that may narrow a statement to some shards, or only seems to. */
    String onKey(Term key, List<Term> scope) {
        String k = key.sql();
        return switch (dice.between(1, 12)) {
            case 1, 2, 3 -> k + dice.maybe(15, " NOT") + " IN (" + dice.list(1, 4, () -> constant(key)) + ")";
            case 4 -> "(" + k + " = " + constant(key) + " OR " + k + " = " + constant(key) + ")";
            case 5 -> "(" + k + " = " + constant(key) + " OR " + simple(scope) + ")";
            case 6 -> constant(key) + dice.pick(" = ", " <=> ") + k;
            case 7 -> {
                Term other = grammar.expressions.sortable(dice.pick(scope), scope);
                yield "(" + k + ", " + other.sql() + ") IN ("
                        + dice.list(
                                1, 4, () -> "(" + dice.literal(key.type()) + ", " + dice.literal(other.type()) + ")")
                        + ")";
            }
            default -> k + " = " + constant(key);
        };
    }

    /** Mostly an equality between the two sides, and often one of keys. */
    String link(List<Term> left, List<Term> right) {
        List<Term> keys = Source.named(left, dice.pick("k", "k", "k|r", "id|n|s"));
        List<Term> candidates = keys.isEmpty() || dice.chance(15) ? left : keys;
        for (Term term : dice.some(candidates.size(), candidates)) {
            List<Term> rightKeys = Source.named(right, "k");
            var peer = grammar.expressions
                    .peer(term, dice.chance(60) ? rightKeys : right)
                    .or(() -> grammar.expressions.peer(term, right));
            if (peer.isPresent()) {
                String operator = dice.chance(88) ? "=" : operator(term);
                return term.sql() + " " + operator + " " + peer.get().sql();
            }
        }
        return simple(Source.both(left, right));
    }

    private String subquery(List<Term> scope) {
        String not = dice.maybe(35, "NOT ");
        int kind = dice.between(1, 10);
        if (kind <= 3) {
            return not + "EXISTS (" + grammar.queries.nested(scope, List.of()).sql() + ")";
        }
        List<Term> keys = Source.named(scope, "k|r|id|n");
        Term left = grammar.expressions.sortable(dice.pick(keys.isEmpty() || dice.chance(30) ? scope : keys), scope);
        if (kind <= 5) {
            Term value = grammar.queries.scalar(scope);
            String other =
                    grammar.expressions.peer(value, scope).map(Term::sql).orElseGet(() -> dice.literal(value.type()));
            return other + " " + operator(value) + " " + value.sql();
        }
        List<Term> compared =
                kind == 6 ? List.of(left, grammar.expressions.sortable(dice.pick(scope), scope)) : List.of(left);
        Query query = listed(scope, compared);
        String row = IntStream.range(0, compared.size())
                .mapToObj(i -> compared.get(i).comparesWith(query.outputs().get(i))
                        ? compared.get(i).sql()
                        : dice.literal(query.outputs().get(i).type()))
                .collect(Collectors.joining(", "));
        String test = kind == 7 && !left.type().is(Family.ENUM)
                ? dice.pick("=", "<>", "<", ">=") + dice.pick(" ANY", " ALL")
                : not + "IN";

        return (kind == 6 ? "(" + row + ")" : row) + " " + test + " (" + query.sql() + ")";
    }

    /**
     * The subquery of IN, ANY or ALL. MySQL takes a LIMIT there only within a derived table, and contradicts itself if
     * that refers to the outer row: the same condition is then true in a select list and false in ON.
     */
    private Query listed(List<Term> scope, List<Term> compared) {
        Query query = grammar.queries.nested(scope, compared);
        if (!query.sql().matches(".* LIMIT [^()]*\\)?")) {
            return query;
        }
        boolean correlated = scope.stream().anyMatch(term -> query.sql().contains(term.sql()));
        return correlated ? listed(scope, compared) : query.as("SELECT * FROM (" + query.sql() + ") cut");
    }

    /** An ENUM is ordered by position in an index and by text outside one. */
    private String operator(Term term) {
        return term.type().is(Family.ENUM)
                ? dice.pick("=", "<>", "<=>")
                : dice.pick("=", "=", "<>", "<>", "<", "<=", ">", ">=", ">=", "<=>");
    }

    private String constant(Term term) {
        if (dice.chance(3)) {
            return "NULL";
        }
        if (term.type().is(Family.INTEGER) && term.type().stored() && dice.chance(15)) {
            return dice.literal(ODD_NUMBERS);
        }
        // Text is then compared as a number, so '7' and '07' both match.
        boolean asNumber = term.type().is(Family.TEXT) && !term.blurred() && !grammar.writing && dice.chance(3);
        return asNumber ? dice.literal(List.of("7", "0")) : dice.literal(term.type());
    }
}
