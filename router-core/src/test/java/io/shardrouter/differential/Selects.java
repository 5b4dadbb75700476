package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates one SELECT, with its grouping and order. */
final class Selects {
    enum Place {
        TOP,
        NESTED,
        /** It must give one column, and at most one row. */
        SCALAR
    }

    /** @param rows what the select list can refer to, and the text from FROM on */
    private record Body(Source rows, List<Term> outputs) {}

    private final Grammar grammar;
    private final Dice dice;

    Selects(Grammar grammar, Dice dice) {
        this.grammar = grammar;
        this.dice = dice;
    }

    /** @param wanted terms that the outputs must compare with; any outputs will do if it is empty */
    Query select(Place place, List<Term> outer, List<Term> wanted) {
        Source from = filtered(outer);
        if (place == Place.SCALAR && dice.chance(65)) {
            Term value = grammar.aggregates.aggregate(from);
            return new Query("SELECT " + value.sql() + from.sql(), List.of(value), List.of());
        }
        boolean grouped = dice.chance(wanted.isEmpty() ? 35 : 12);
        if (!grouped && place == Place.TOP && dice.chance(14)) {
            return star(from);
        }
        Body body = grouped ? grouped(from) : plain(from);
        List<Term> scope = grouped ? body.outputs() : from.columns();
        List<Term> outputs = wanted.isEmpty()
                ? body.outputs()
                : wanted.stream().map(term -> like(term, scope)).toList();
        boolean distinct = dice.chance(12);
        if (distinct || place == Place.SCALAR) {
            outputs = outputs.stream()
                    .limit(place == Place.SCALAR ? 1 : outputs.size())
                    .map(term -> grammar.expressions.sortable(term, List.of(term)))
                    .map(term -> distinct ? term.blur() : term)
                    .toList();
        }
        boolean labelled = place != Place.TOP || dice.chance(40);
        String sql = "SELECT " + (distinct ? "DISTINCT " : "") + items(outputs, labelled)
                + referringToOutputs(body.rows().sql(), outputs, labelled);
        Source rows = distinct ? new Source("", List.of(), List.of()) : body.rows();
        return ordered(place, new Query(sql, outputs, List.of()), rows, labelled);
    }

    private Query star(Source from) {
        boolean merges = from.sql().contains("USING (") || from.sql().contains("NATURAL");
        if (!merges && dice.chance(70)) {
            return ordered(Place.TOP, new Query("SELECT *" + from.sql(), from.columns(), List.of()), from, false);
        }
        if (merges && from.columns().stream().noneMatch(Term::blurred)) {
            // The common columns come once and first, so all that is known of an output is that it is exact.
            return new Query(
                    "SELECT *" + from.sql(),
                    Collections.nCopies(from.columns().size(), new Term("", Types.NUMBER)),
                    List.of());
        }
        String prefix = dice.pick(from.columns()).sql().replaceAll("\\w+$", "");
        List<Term> own = from.columns().stream()
                .filter(term -> term.sql().startsWith(prefix))
                .toList();
        return ordered(Place.TOP, new Query("SELECT " + prefix + "*" + from.sql(), own, List.of()), from, false);
    }

    /** Sometimes groups by a label or a position, or adds a HAVING on labels. */
    private String referringToOutputs(String clauses, List<Term> outputs, boolean labelled) {
        List<Term> labels = IntStream.range(0, outputs.size())
                .mapToObj(i -> outputs.get(i).as(Query.label(i)))
                .toList();
        // A label must not hide a derived table's column of the same name.
        boolean byLabel = labelled && !clauses.contains("(SELECT") && !clauses.matches(".* w\\d.*");
        String sql = clauses;
        for (int i = 0; i < outputs.size(); i++) {
            String key = " GROUP BY " + outputs.get(i).sql();
            if (sql.endsWith(key) && dice.chance(30)) {
                sql = sql.replace(key, " GROUP BY " + (byLabel ? Query.label(i) : String.valueOf(i + 1)));
            }
        }
        boolean filters =
                byLabel && !sql.contains(" HAVING ") && !Term.join(outputs).contains(" OVER (") && dice.chance(8);
        return filters ? sql + " HAVING " + grammar.conditions.simple(labels) : sql;
    }

    /** FROM and WHERE. */
    Source filtered(List<Term> outer) {
        Source from = grammar.sources.from(outer);
        List<String> conditions = new ArrayList<>();
        if (!from.sql().matches("\\w+") && grammar.grows(8)) {
            Source right = grammar.sources.table(grammar.takeTable());
            conditions.add(grammar.conditions.link(from.columns(), right.columns()));
            from = from.joinedWith(right, from.sql() + ", " + right.sql());
        }
        if (!outer.isEmpty() && dice.chance(65)) {
            conditions.add(grammar.conditions.link(outer, from.columns()));
        }
        return new Source(" FROM " + from.sql() + where(from, conditions), from.columns(), from.identity());
    }

    String where(Source from, List<String> given) {
        List<String> conditions = new ArrayList<>(given);
        if (!from.keys().isEmpty() && dice.chance(grammar.writing ? 40 : 22)) {
            conditions.add(grammar.conditions.onKey(dice.pick(from.keys()), from.columns()));
        }
        if (grammar.grows(60) || dice.chance(conditions.isEmpty() ? 45 : 12)) {
            conditions.add(grammar.conditions.any(from.columns()));
        }
        return conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions);
    }

    private Body plain(Source from) {
        List<Term> outputs = new ArrayList<>();
        for (int n = dice.between(1, 4); n > 0; n--) {
            outputs.add(dice.chance(4) ? constant() : grammar.expressions.any(from.columns()));
        }
        if (dice.chance(14)) {
            outputs.add(dice.between(0, outputs.size()), grammar.aggregates.window(from));
        }
        return new Body(from, outputs);
    }

    private Body grouped(Source from) {
        boolean byIdentity = !from.identity().isEmpty() && dice.chance(8);
        List<Term> keys = byIdentity ? from.identity() : groupKeys(from);
        boolean rollup = !keys.isEmpty() && !byIdentity && dice.chance(12);
        List<Term> aggregates = Stream.generate(() -> grammar.aggregates.aggregate(from))
                .limit(dice.between(keys.isEmpty() ? 1 : 0, 3))
                .toList();
        List<Term> shown = byIdentity
                ? dice.some(3, from.columns())
                : keys.stream()
                        .map(key -> rollup ? rolledUp(key) : key)
                        .map(Term::blur)
                        .toList();
        // Of a key that is an expression, MySQL only knows the very same expression to be grouped.
        List<Term> columns = Source.named(shown, "\\w+");
        List<Term> scope = Source.both(columns, aggregates);
        List<Term> outputs = new ArrayList<>(shown);
        if (!aggregates.isEmpty() && !byIdentity && !outputs.isEmpty() && dice.chance(15)) {
            outputs.remove(0);
        }
        aggregates.forEach(term -> outputs.add(dice.chance(15) ? grammar.expressions.around(term, scope) : term));
        Source groups = new Source("", scope, rollup || columns.size() < shown.size() ? List.of() : keys);
        if (rollup && dice.chance(50)) {
            outputs.add(new Term("GROUPING(" + keys.get(0).sql() + ")", Types.NUMBER));
        } else if (!rollup && !scope.isEmpty() && dice.chance(6)) {
            outputs.add(grammar.aggregates.window(groups));
        } else if (grammar.grows(20)) {
            outputs.add(grammar.queries.scalar(rollup ? List.of() : columns));
        } else if (dice.chance(5)) {
            outputs.add(constant());
        }
        String sql = from.sql()
                + (keys.isEmpty() ? "" : " GROUP BY " + Term.join(keys) + (rollup ? " WITH ROLLUP" : ""))
                + (dice.chance(30) ? " HAVING " + having(from, byIdentity ? List.of() : columns) : "");
        return new Body(new Source(sql, scope, groups.identity()), dice.some(outputs.size(), outputs));
    }

    /** Under ROLLUP a column becomes an expression. */
    private static Term rolledUp(Term key) {
        return new Term(
                key.sql(),
                key.type().is(Type.Family.ENUM) ? Types.TEXT : key.type().computed(),
                key.blurred());
    }

    private List<Term> groupKeys(Source from) {
        List<Term> keys = new ArrayList<>();
        for (int n = dice.pick(List.of(0, 0, 1, 1, 1, 1, 2)); n > 0; n--) {
            Term column = dice.pick(!from.keys().isEmpty() && dice.chance(25) ? from.keys() : from.columns());
            Term key = !column.type().sortable() || dice.chance(15)
                    ? grammar.expressions.around(column, from.columns())
                    : column;
            if (!keys.contains(key)) {
                keys.add(key);
            }
        }
        return keys;
    }

    private String having(Source from, List<Term> keys) {
        Term aggregate = grammar.aggregates.aggregate(from);
        if (grammar.grows(50)) {
            Term value = grammar.queries.scalar(List.of());
            return (aggregate.comparesWith(value) ? aggregate.sql() : dice.literal(value.type())) + " <> "
                    + value.sql();
        }
        List<Term> scope = Source.both(keys, List.of(aggregate, aggregate));
        return grammar.conditions.simple(scope)
                + (dice.chance(25) ? dice.pick(" AND ", " OR ") + grammar.conditions.simple(scope) : "");
    }

    /** Adds an ORDER BY or none, and a LIMIT only where the order decides which rows are left. */
    Query ordered(Place place, Query query, Source rows, boolean labelled) {
        if (place != Place.SCALAR && !dice.chance(place == Place.TOP ? 60 : 20)) {
            return query;
        }
        List<Term> outputs = query.outputs();
        List<Integer> all = IntStream.range(0, outputs.size()).boxed().toList();
        List<Integer> sortable =
                all.stream().filter(i -> outputs.get(i).type().sortable()).toList();
        String limit = place == Place.SCALAR ? " LIMIT 1" : dice.maybe(place == Place.TOP ? 55 : 90, limit());
        if (!rows.identity().isEmpty() && !rows.columns().isEmpty() && dice.chance(55)) {
            // A subquery must not take a group's aggregates for columns.
            boolean plain = Source.named(rows.columns(), "\\w+").size()
                    == rows.columns().size();
            Term first = plain
                    ? grammar.expressions.sortable(rows.columns())
                    : grammar.expressions.sortable(dice.pick(rows.columns()), rows.columns());
            List<Term> keys = Source.both(dice.chance(75) ? List.of(first) : List.of(), rows.identity());
            return new Query(query.sql() + " ORDER BY " + grammar.aggregates.order(keys) + limit, outputs, all);
        }
        boolean total = sortable.equals(all) && (place != Place.TOP || dice.chance(70));
        List<Integer> keys = dice.some(total ? all.size() : dice.between(1, 2), sortable);
        if (keys.isEmpty()) {
            return query;
        }
        String order = grammar.aggregates.order(keys.stream()
                .map(i -> outputs.get(i).as(labelled && dice.chance(60) ? Query.label(i) : String.valueOf(i + 1)))
                .toList());
        boolean cut = total && !limit.isEmpty();
        return new Query(
                query.sql() + " ORDER BY " + order + (cut ? limit : ""),
                cut ? outputs.stream().map(Term::blur).toList() : outputs,
                keys);
    }

    private String limit() {
        return switch (dice.between(1, 5)) {
            case 1 -> " LIMIT " + dice.number(0, 4) + ", " + dice.number(1, 6);
            case 2 -> " LIMIT " + dice.number(0, 6) + " OFFSET " + dice.number(0, 5);
            default -> " LIMIT " + dice.number(1, 8);
        };
    }

    private Term like(Term wanted, List<Term> scope) {
        List<Term> keys = Source.named(scope, "k");
        return grammar.expressions
                .peer(wanted, dice.chance(50) ? keys : scope)
                .or(() -> grammar.expressions.peer(wanted, scope))
                .orElseGet(() -> new Term("NULL", wanted.type()));
    }

    private Term constant() {
        return dice.chance(50)
                ? new Term("(" + dice.number(0, 9) + " + 0)", Types.NUMBER)
                : new Term("CONCAT(" + dice.literal(Types.TEXT) + ")", Types.TEXT);
    }

    private static String items(List<Term> outputs, boolean labelled) {
        return IntStream.range(0, outputs.size())
                .mapToObj(i -> outputs.get(i).sql() + (labelled ? " AS " + Query.label(i) : ""))
                .collect(Collectors.joining(", "));
    }
}
