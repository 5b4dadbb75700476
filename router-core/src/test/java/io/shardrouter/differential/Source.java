package io.shardrouter.differential;

import java.util.List;
import java.util.stream.Stream;

/**
 * A table, a derived table or a join.
 *
 * @param identity terms that give its rows a total order; empty if none are known
 */
record Source(String sql, List<Term> columns, List<Term> identity) {
    Source joinedWith(Source right, String joinSql) {
        boolean identified = !identity.isEmpty() && !right.identity.isEmpty();
        return new Source(
                joinSql, both(columns, right.columns), identified ? both(identity, right.identity) : List.of());
    }

    /** Its shard keys, or columns named like them. */
    List<Term> keys() {
        return named(columns, "k");
    }

    static List<Term> named(List<Term> terms, String pattern) {
        return terms.stream()
                .filter(term -> term.sql().matches("(\\w+\\.)?(" + pattern + ")"))
                .toList();
    }

    static List<Term> both(List<Term> first, List<Term> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
