package io.shardrouter.proxy.compare;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the source's reads fare on the copy. It holds no value from a statement or a row.
 *
 * @param counts for each verdict, how many statements got it
 * @param statements the worst first, and then the most frequent
 */
public record ReadReport(
        long job, String source, Map<String, Long> counts, List<Finding> statements, List<String> notes) {
    /** The worst first. */
    public enum Verdict {
        /** The router gives an error, and the source an answer. */
        REFUSED,
        DIFFERS,
        SLOWER,
        /** Both answer, but there is no one right answer to hold the router to. */
        UNDECIDED,
        SKIPPED,
        SAME;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * One form of statement.
     *
     * @param runs how often the source has run it
     * @param madeUpValues whether its values were not recorded, and were taken from the tables' rows
     */
    public record Finding(
            String verdict,
            String sql,
            long runs,
            boolean madeUpValues,
            @Nullable String detail,
            @Nullable Integer errorCode,
            @Nullable Double sourceMillis,
            @Nullable Double routerMillis) {}

    static ReadReport of(long job, String source, List<Finding> findings, List<String> notes) {
        Map<String, Long> counts = new LinkedHashMap<>();
        List<Finding> sorted = new ArrayList<>();
        for (Verdict verdict : Verdict.values()) {
            List<Finding> some = findings.stream()
                    .filter(finding -> finding.verdict().equals(verdict.word()))
                    .sorted(Comparator.comparingLong(Finding::runs).reversed())
                    .toList();
            counts.put(verdict.word(), (long) some.size());
            sorted.addAll(some);
        }
        return new ReadReport(job, source, counts, sorted, notes);
    }

    public long count(Verdict verdict) {
        return counts.getOrDefault(verdict.word(), 0L);
    }

    public long replayed() {
        return statements.size() - count(Verdict.SKIPPED);
    }

    public long faults() {
        return count(Verdict.REFUSED) + count(Verdict.DIFFERS);
    }
}
