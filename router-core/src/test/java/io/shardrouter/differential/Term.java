package io.shardrouter.differential;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A column or an expression.
 *
 * @param blurred whether MySQL may give any of several values that compare as equal
 */
record Term(String sql, Type type, boolean blurred) {
    Term(String sql, Type type) {
        this(sql, type, false);
    }

    Term as(String otherSql) {
        return new Term(otherSql, type, blurred);
    }

    /** As it is once it stands for all that equal it. */
    Term blur() {
        return new Term(sql, type, type.equality() != Type.Equality.EXACT);
    }

    /** Another collation could tell apart the values that a blurred term stands for. */
    boolean comparesWith(Term other) {
        return (blurred || other.blurred) ? (type.stored() && type.equals(other.type)) : type.comparesWith(other.type);
    }

    static String join(List<Term> terms) {
        return terms.stream().map(Term::sql).collect(Collectors.joining(", "));
    }
}
