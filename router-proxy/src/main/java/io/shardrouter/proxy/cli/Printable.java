package io.shardrouter.proxy.cli;

/** Shows control characters as spaces, so that names and values from a database cannot steer the terminal. */
final class Printable {
    private Printable() {}

    static String line(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }

    /** Keeps the line breaks. */
    static String lines(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\\n]]", " ");
    }
}
