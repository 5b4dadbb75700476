package io.shardrouter.differential;

import io.shardrouter.differential.Type.Family;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Generates scalar expressions over the columns in scope. */
final class Expressions {
    private final Grammar grammar;
    private final Dice dice;

    Expressions(Grammar grammar, Dice dice) {
        this.grammar = grammar;
        this.dice = dice;
    }

    /** A column, or an expression. Never a bare number, which ORDER BY would take for a position. */
    Term any(List<Term> scope) {
        if (grammar.grows(12)) {
            return grammar.queries.scalar(scope);
        }
        Term term = dice.pick(scope);
        for (int depth = 0; depth < 2 && dice.chance(25); depth++) {
            term = around(term, scope);
        }
        return term;
    }

    Term sortable(List<Term> scope) {
        return sortable(any(scope), scope);
    }

    Term sortable(Term term, List<Term> scope) {
        return term.type().sortable() ? term : around(term, scope);
    }

    /** A column that meets the test, or an expression of one that does. */
    Optional<Term> matching(List<Term> scope, Predicate<Term> test) {
        return column(scope, test).map(column -> {
            Term wrapped = dice.chance(15) ? around(column, scope) : column;
            return test.test(wrapped) ? wrapped : column;
        });
    }

    Optional<Term> column(List<Term> scope, Predicate<Term> test) {
        List<Term> fitting = scope.stream().filter(test).toList();
        return fitting.isEmpty() ? Optional.empty() : Optional.of(dice.pick(fitting));
    }

    /** A column to compare the term with, mostly of the very same type. */
    Optional<Term> peer(Term term, List<Term> scope) {
        Predicate<Term> fits = other -> term.comparesWith(other) && !other.sql().equals(term.sql());
        Optional<Term> alike = column(scope, fits.and(other -> other.type().equals(term.type())));
        // Many pairs of collations cannot be compared.
        boolean strict = term.type().is(Family.TEXT) && term.type().stored();
        return (alike.isPresent() || strict) && dice.chance(80) ? alike : column(scope, fits);
    }

    /** A sortable expression of the term; a blurred term stays as it is. */
    Term around(Term term, List<Term> scope) {
        Type type = term.type();
        if (term.blurred()) {
            return term;
        }
        if (type.is(Family.INTEGER, Family.DECIMAL, Family.TEXT, Family.DATETIME) && dice.chance(30)) {
            return choice(term, scope);
        }
        String x = term.sql();
        if (type.is(Family.DECIMAL) && x.contains("AVG(")) {
            // A quotient has more digits than it shows, unless the plan stores it on the way.
            return of(type.computed(), x, "ROUND(%s, 1)", "ABS(%s)");
        }
        return switch (type.family()) {
            case INTEGER -> integer(term);
            case DECIMAL ->
                of(type.computed(), x, "(%s + 0.25)", "(%s * 2)", "ROUND(%s, 1)", "ROUND(%s / 3, 2)", "ABS(%s)");
            case APPROXIMATE -> of(type.computed(), x, "(%s * 2)", "(%s + 1)");
            case TEXT -> text(x);
            case BINARY -> dice.chance(50) ? of(Types.TEXT, x, "HEX(%s)") : of(Types.NUMBER, x, "LENGTH(%s)");
            case DATETIME -> moment(term);
            case TIME -> of(Types.NUMBER, x, "HOUR(%s)", "MINUTE(%s)");
            case ENUM -> of(Types.TEXT, x, "CONCAT(%s)", "UPPER(%s)");
            case YEAR, BIT -> of(Types.UNSIGNED, x, "(%s + 0)");
            case JSON -> json(x);
            case GEOMETRY -> of(Types.TEXT, x, "ST_AsText(%s)");
        };
    }

    private Term choice(Term term, List<Term> scope) {
        String x = term.sql();
        // Beside a string, a date would become text.
        String fallback = term.type().is(Family.DATETIME) ? "NULL" : dice.literal(term.type());
        String y = column(
                        scope,
                        other -> !other.blurred()
                                && other.type().stored()
                                && other.type().equals(term.type()))
                .filter(other -> dice.chance(40))
                .map(Term::sql)
                .orElse(fallback);
        String sql = switch (dice.between(1, 6)) {
            case 1, 2 -> dice.pick("COALESCE(", "IFNULL(") + x + ", " + y + ")";
            case 3 -> "IF(" + grammar.conditions.simple(scope) + ", " + x + ", " + y + ")";
            case 4 ->
                "CASE WHEN " + grammar.conditions.simple(scope) + " THEN " + x + dice.maybe(60, " ELSE " + y) + " END";
            case 5 -> "NULLIF(" + x + ", " + y + ")";
            default -> dice.pick("GREATEST(", "LEAST(") + x + ", " + y + ")";
        };
        return new Term(sql, term.type().computed());
    }

    private Term integer(Term term) {
        String x = term.sql();
        if (dice.chance(15)) {
            return of(Types.NUMBER, x, "(%s IS NULL)", "(%s > 3)", "SIGN(%s)");
        }
        String operator = term.type().tame() ? dice.pick("+", "-", "*", "%", "DIV") : dice.pick("%", "DIV");
        return new Term(
                "(" + x + " " + operator + " " + dice.number(2, 4) + ")",
                term.type().computed());
    }

    private Term text(String x) {
        return switch (dice.between(1, 6)) {
            case 1 -> new Term("CONCAT(" + x + ", " + dice.literal(Types.TEXT) + ")", Types.TEXT);
            case 2 -> of(Types.NUMBER, x, "CHAR_LENGTH(%s)", "LENGTH(%s)");
            case 3 -> of(Types.BINARY, x, "CAST(%s AS BINARY)");
            case 4 -> of(Types.TEXT, x, "(CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin)", "CONVERT(%s USING utf8mb4)");
            default -> of(Types.TEXT, x, "UPPER(%s)", "LOWER(%s)", "LEFT(%s, 1)", "TRIM(%s)", "HEX(%s)");
        };
    }

    private Term moment(Term term) {
        String x = term.sql();
        return switch (dice.between(1, 4)) {
            case 1 -> of(Types.NUMBER, x, "MONTH(%s)", "DAYOFWEEK(%s)", "EXTRACT(DAY FROM %s)");
            case 2 -> of(Types.DATE.computed(), x, "DATE(%s)");
            case 3 -> of(Types.TEXT, x, "DATE_FORMAT(%s, '%%Y-%%m')");
            default ->
                new Term(
                        "(" + x + " + INTERVAL " + dice.number(0, 2) + " DAY)",
                        term.type().computed());
        };
    }

    private Term json(String x) {
        if (dice.chance(40)) {
            return of(Types.NUMBER, x, "JSON_LENGTH(%s)", "JSON_CONTAINS_PATH(%s, 'one', '$.n')");
        }
        String extract = x.matches("[\\w.]+") ? "%s->>'$.s'" : "JSON_UNQUOTE(JSON_EXTRACT(%s, '$.s'))";
        return of(Types.TEXT, x, extract, "JSON_TYPE(%s)");
    }

    private Term of(Type type, String argument, String... templates) {
        return new Term(dice.pick(templates).formatted(argument), type);
    }
}
