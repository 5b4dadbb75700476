package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Figure;
import java.util.List;
import java.util.Locale;

/** Shows figures as they come, so that a long run that is cut short has not been in vain. */
final class Progress {
    private Progress() {}

    static List<Figure> show(List<Figure> figures) {
        for (Figure figure : figures) {
            System.err.printf(
                    Locale.ROOT,
                    "  %s: %s %.2f (%.2f to %.2f)%n",
                    figure.group(),
                    figure.name(),
                    figure.value(),
                    figure.low(),
                    figure.high());
        }
        return figures;
    }
}
