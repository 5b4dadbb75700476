package io.shardrouter.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/** Figures as a Markdown table. */
final class FigureTable {
    private static final MathContext DIGITS = new MathContext(3);

    private FigureTable() {}

    static String markdown(String title, List<Figure> figures) {
        StringBuilder table = new StringBuilder("## " + title + "\n\n");
        table.append("| case | figure | median | lowest to highest round | target |\n|---|---|---|---|---|\n");
        for (Figure figure : figures) {
            String spread = figure.low() == figure.high() ? "" : number(figure.low()) + " to " + number(figure.high());
            List<String> cells = List.of(figure.group(), figure.name(), median(figure), spread, figure.target());
            cells.forEach(
                    cell -> table.append("| ").append(cell.replace("|", "\\|")).append(' '));
            table.append("|\n");
        }
        return table.toString();
    }

    static String median(Figure figure) {
        return (number(figure.value()) + " " + figure.unit()).strip();
    }

    /** Three digits, or all that stand before the point. */
    private static String number(double value) {
        if (Math.abs(value) >= 100) {
            return String.format(Locale.ROOT, "%,.0f", value);
        }
        return BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString();
    }
}
