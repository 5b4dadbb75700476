package io.shardrouter.benchmarks;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A median with its spread: the lowest and the highest round.
 *
 * @param group the heading that it stands under; in a chart, figures of one group and unit share an axis
 * @param target in words, or empty
 */
public record Figure(String group, String name, String unit, double value, double low, double high, String target) {

    public static Figure of(String group, String name, String unit, List<Double> rounds, String target) {
        double[] sorted =
                rounds.stream().mapToDouble(Double::doubleValue).sorted().toArray();
        int count = sorted.length;
        if (count == 0 || !Double.isFinite(sorted[0]) || !Double.isFinite(sorted[count - 1])) {
            throw new IllegalArgumentException(
                    "%s, %s needs a finite value for each round, but has %s.".formatted(group, name, rounds));
        }
        double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
        return new Figure(group, name, unit, median, sorted[0], sorted[count - 1], target);
    }

    /** Divides round by round, so that a slow spell of the machine cancels out. */
    public static Figure ratio(
            String group, String name, List<Double> dividends, List<Double> divisors, String target) {
        if (dividends.size() != divisors.size()) {
            throw new IllegalArgumentException(
                    "%s, %s divides %d rounds by %d.".formatted(group, name, dividends.size(), divisors.size()));
        }
        List<Double> ratios = IntStream.range(0, dividends.size())
                .mapToObj(round -> dividends.get(round) / divisors.get(round))
                .toList();
        return of(group, name, "×", ratios, target);
    }
}
