package io.shardrouter.differential;

import java.util.List;
import java.util.stream.IntStream;

/** @param orderedBy the outputs whose values come in a determined sequence, from 0 */
record Query(String sql, List<Term> outputs, List<Integer> orderedBy) {
    Query as(String otherSql) {
        return new Query(otherSql, outputs, orderedBy);
    }

    /** Outside the top level, outputs have these names. */
    static String label(int output) {
        return "x" + (output + 1);
    }

    Source source(String sourceSql, String alias) {
        List<Term> columns = IntStream.range(0, outputs.size())
                .mapToObj(i -> outputs.get(i).as(alias + "." + label(i)))
                .toList();
        return new Source(sourceSql, columns, List.of());
    }
}
