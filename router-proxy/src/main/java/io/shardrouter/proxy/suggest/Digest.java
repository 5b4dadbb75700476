package io.shardrouter.proxy.suggest;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What MySQL has recorded about the statements of one form.
 *
 * @param text without values, as {@code DIGEST_TEXT} has it
 * @param sample one of the statements, or empty
 * @param textIsWhole false if {@code text} may have been cut short
 * @param firstSeen in seconds, from any fixed moment
 */
public record Digest(
        String text, String sample, boolean textIsWhole, long runs, double seconds, double firstSeen, double lastSeen) {
    private static final Pattern SHORTHAND = Pattern.compile(
            "`(?:[^`]|``)*+`|\\(\\.\\.\\.\\)|\\?, \\.\\.\\.|/\\* , \\.\\.\\. \\*/|@\\?|(?<=[A-Z]) \\( ");

    /** The statements to try, the best first. A sample that was cut short may still parse, but lack its conditions. */
    public List<String> readings() {
        List<String> readings = new ArrayList<>();
        if (!sample.isEmpty() && !sample.endsWith("...")) {
            readings.add(sample);
        }
        if (textIsWhole) {
            readings.add(
                    SHORTHAND.matcher(text).replaceAll(found -> Matcher.quoteReplacement(spelledOut(found.group()))));
        }
        return readings;
    }

    private static String spelledOut(String shorthand) {
        return switch (shorthand) {
            case "(...)" -> "(?, ?)";
            case "?, ..." -> "?, ?";
            case "/* , ... */" -> ", (?, ?)";
            case "@?" -> "@variable";
            case " ( " -> "(";
            default -> shorthand;
        };
    }

    /** For people, and never from the sample. */
    public String shown() {
        return text.replaceAll("`(\\w+)`", "$1")
                .replace(" . ", ".")
                .replace(" ,", ",")
                .replace("( ", "(")
                .replace(" )", ")");
    }
}
