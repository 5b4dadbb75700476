package io.shardrouter.proxy.web;

import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Markup. Text can only get into it by being escaped. */
final class Html {
    static final Html NONE = new Html("");

    private final String markup;

    private Html(String markup) {
        this.markup = markup;
    }

    /** Fills a constant template's {@code %s} with values, of which only other {@code Html} stays as it is. */
    @SuppressWarnings("AnnotateFormatMethod") // The values are converted first.
    static Html of(String template, Object... values) {
        Object[] safe = Arrays.stream(values)
                .map(value -> value instanceof Html ? value : escape(value.toString()))
                .toArray();
        return new Html(String.format(Locale.ROOT, template, safe));
    }

    static <T> Html each(Collection<T> items, Function<T, Html> markup) {
        return new Html(items.stream().map(markup).map(Html::toString).collect(Collectors.joining()));
    }

    /** A share of 1 as a CSS length, at most 100%. */
    static String length(double share) {
        return String.format(Locale.ROOT, "%.3f%%", 100 * Math.min(1, share));
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }

    @Override
    public String toString() {
        return markup;
    }
}
