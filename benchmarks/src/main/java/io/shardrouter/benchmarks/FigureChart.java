package io.shardrouter.benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Figures as an SVG chart: a panel for each group and unit, a bar for each median, and a line for its spread. */
final class FigureChart {
    private static final int MARGIN = 16;
    private static final int ROW = 20;
    private static final int BARS = 320;
    private static final int VALUES = 130;
    private static final int CHARACTER = 7;

    private record Panel(String group, String unit) {}

    private final StringBuilder shapes = new StringBuilder();
    private final int axis;
    private int top = MARGIN;

    private FigureChart(int axis) {
        this.axis = axis;
    }

    static String svg(String title, List<Figure> figures) {
        Map<Panel, List<Figure>> panels = new LinkedHashMap<>();
        int longestName = 0;
        for (Figure figure : figures) {
            panels.computeIfAbsent(new Panel(figure.group(), figure.unit()), any -> new ArrayList<>())
                    .add(figure);
            longestName = Math.max(longestName, figure.name().length());
        }
        FigureChart chart = new FigureChart(2 * MARGIN + CHARACTER * longestName);
        chart.heading(title, 15);
        panels.forEach(chart::panel);
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
                <title>%s</title>
                <rect width="100%%" height="100%%" fill="#fff"/>
                %s</svg>
                """.formatted(chart.axis + BARS + VALUES, chart.top + MARGIN, escape(title), chart.shapes);
    }

    private void panel(Panel panel, List<Figure> figures) {
        top += ROW / 2;
        heading(panel.group(), 12);
        double longest = figures.stream().mapToDouble(Figure::high).max().orElseThrow();
        for (Figure figure : figures) {
            double low = length(figure.low(), longest);
            double high = length(figure.high(), longest);
            add("<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", axis - 8, top + 14, escape(figure.name()));
            add(
                    "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"#7aa6d6\"/>",
                    axis, top + 3, length(figure.value(), longest));
            add("<path d=\"M%.1f %dh%.1f\" stroke=\"#222\"/>", axis + low, top + 10, high - low);
            add("<text x=\"%.1f\" y=\"%d\">%s</text>", axis + high + 6, top + 14, escape(FigureTable.median(figure)));
            top += ROW;
        }
    }

    /** A difference may be negative; its number says so. */
    private static double length(double value, double longest) {
        return value > 0 ? BARS * value / longest : 0;
    }

    private void heading(String text, int size) {
        add(
                "<text x=\"%d\" y=\"%d\" font-size=\"%d\" font-weight=\"bold\">%s</text>",
                MARGIN, top + 14, size, escape(text));
        top += ROW;
    }

    @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency of this module.
    private void add(String format, Object... values) {
        shapes.append(String.format(Locale.ROOT, format, values)).append('\n');
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
