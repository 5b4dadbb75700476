package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How the router's answer differs from MySQL's, in what MySQL determines. */
record Difference(String kind, String detail) {

    /** @param query null if the answer is a count, or rows in any order */
    static Optional<Difference> between(Result mysql, Result router, @Nullable Query query) {
        if (mysql.error() != null || router.error() != null) {
            boolean same = mysql.error() != null && router.error() != null && mysql.errorCode() == router.errorCode();
            String kind = "error %d for %d".formatted(router.errorCode(), mysql.errorCode());
            return same ? Optional.empty() : of(kind, mysql.error(), router.error());
        }
        if (mysql.affectedRows() != router.affectedRows()) {
            return of("affected rows", mysql.affectedRows(), router.affectedRows());
        }
        if (!labels(mysql).equals(labels(router))) {
            return of("labels", labels(mysql), labels(router));
        }
        return types(mysql, router, query).or(() -> rows(mysql, router, query));
    }

    /** The width of an expression's type depends on whether MySQL's plan puts it in a temporary table. */
    private static Optional<Difference> types(Result mysql, Result router, @Nullable Query query) {
        for (int i = 0; i < mysql.columns().size(); i++) {
            Result.Column expected = mysql.columns().get(i);
            Result.Column actual = router.columns().get(i);
            boolean stored = query == null || query.outputs().get(i).type().stored();
            boolean alike = expected.kind().equals(actual.kind()) && (!stored || expected.type() == actual.type());
            if (!alike && !isBitFromTemporaryTable(expected, actual, query)) {
                return of("types", expected, actual);
            }
        }
        return Optional.empty();
    }

    /** In a sorted DISTINCT or a window MySQL turns a BIT into an integer, unless its plan can skip that step. */
    private static boolean isBitFromTemporaryTable(Result.Column one, Result.Column other, @Nullable Query query) {
        return query != null
                && query.sql().matches(".*(SELECT DISTINCT .* ORDER BY | OVER ).*")
                && List.of(one.kind(), other.kind()).containsAll(List.of("BIT", "integer"));
    }

    private static Optional<Difference> rows(Result mysql, Result router, @Nullable Query query) {
        List<Integer> all = IntStream.range(0, mysql.columns().size()).boxed().toList();
        IntPredicate blurred = i -> query != null && query.outputs().get(i).blurred();
        List<String> missing = project(mysql, all, query, blurred);
        List<String> extra = project(router, all, query, blurred);
        if (!missing.stream().sorted().toList().equals(extra.stream().sorted().toList())) {
            missing.removeIf(extra::remove);
            return of(
                    "rows",
                    mysql.rows().size() + " rows, only there " + missing,
                    router.rows().size() + " rows, only there " + extra);
        }
        List<Integer> keys = query == null ? List.of() : query.orderedBy();
        List<String> expected = project(mysql, keys, query, i -> true);
        List<String> actual = project(router, keys, query, i -> true);
        return expected.equals(actual) ? Optional.empty() : of("order", expected, actual);
    }

    private static List<String> project(
            Result result, List<Integer> columns, @Nullable Query query, IntPredicate folded) {
        List<String> rows = new ArrayList<>();
        for (List<@Nullable String> row : result.rows()) {
            List<String> values = new ArrayList<>();
            for (int i : columns) {
                String value = row.get(i);
                if (value != null && query != null && folded.test(i)) {
                    value = query.outputs().get(i).type().equality().fold(value);
                }
                values.add(value == null ? "NULL" : "'" + value + "'");
            }
            rows.add(values.toString());
        }
        return rows;
    }

    private static List<String> labels(Result result) {
        return result.columns().stream().map(Result.Column::label).toList();
    }

    private static Optional<Difference> of(String kind, @Nullable Object mysql, @Nullable Object router) {
        return Optional.of(new Difference(
                kind,
                "MySQL: %.300s; router: %.300s"
                        .formatted(
                                Objects.requireNonNullElse(mysql, "no error"),
                                Objects.requireNonNullElse(router, "no error"))));
    }
}
