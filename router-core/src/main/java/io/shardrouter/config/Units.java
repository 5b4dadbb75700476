package io.shardrouter.config;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Internal: sizes, durations and speeds as people write them. Text that is none of these throws {@link
 * IllegalArgumentException}, whose message says what to write.
 */
public final class Units {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?)\\h*([a-zA-Z/]*)");
    private static final Pattern SIZE = Pattern.compile("(?:([kmgt])i?)?b?");
    private static final Pattern SPEED = Pattern.compile("(?i:([kmgt])?)(?:(Bps|B/s)|(?i:bps|b/s|bit|bit/s|bits/s))");
    private static final String PREFIXES = "kmgt";

    private Units() {}

    /** Bytes. As in MySQL and Spring, a kilobyte has 1,024 of them. */
    public static long parseSize(String text) {
        String fix = "Write a size such as 512KB, 64MB or 1.5GB.";
        Matcher quantity = match(QUANTITY, text, fix);
        String prefix =
                match(SIZE, quantity.group(2).toLowerCase(Locale.ROOT), fix).group(1);
        return scale(quantity, prefix == null ? 1 : 1L << (10 * (PREFIXES.indexOf(prefix) + 1)), fix);
    }

    /** A size for people to read, to three digits or so. */
    public static String formatSize(long bytes) {
        int power = Math.min(PREFIXES.length(), (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        if (power == 0) {
            return bytes + "B";
        }
        BigDecimal amount =
                BigDecimal.valueOf(bytes).divide(BigDecimal.valueOf(1L << (10 * power)), 1, RoundingMode.HALF_UP);
        return amount.stripTrailingZeros().toPlainString() + Character.toUpperCase(PREFIXES.charAt(power - 1)) + "B";
    }

    /** A bare number is refused, because seconds and milliseconds are equally likely. */
    static Duration parseDuration(String text) {
        String fix = "Write a time with its unit, such as 500ms, 5s, 15m or 2h.";
        if (text.regionMatches(true, 0, "P", 0, 1)) {
            try {
                return Duration.parse(text);
            } catch (DateTimeParseException e) {
                throw new IllegalArgumentException(fix, e);
            }
        }
        Matcher quantity = match(QUANTITY, text, fix);
        Duration unit = switch (quantity.group(2).toLowerCase(Locale.ROOT)) {
            case "ms", "millis", "millisecond", "milliseconds" -> Duration.ofMillis(1);
            case "s", "sec", "secs", "second", "seconds" -> Duration.ofSeconds(1);
            case "m", "min", "mins", "minute", "minutes" -> Duration.ofMinutes(1);
            case "h", "hour", "hours" -> Duration.ofHours(1);
            case "d", "day", "days" -> Duration.ofDays(1);
            default -> {
                if (!text.equals("0")) {
                    throw new IllegalArgumentException(fix);
                }
                yield Duration.ZERO;
            }
        };
        return Duration.ofNanos(scale(quantity, unit.toNanos(), fix));
    }

    /** Bits per second, with decimal prefixes as networks have them. A capital B means bytes. */
    static long parseSpeed(String text) {
        String fix = "Write a speed such as 2.5Gbps, 500Mbps or 100MB/s.";
        Matcher quantity = match(QUANTITY, text, fix);
        Matcher unit = match(SPEED, quantity.group(2), fix);
        int power = unit.group(1) == null ? 0 : PREFIXES.indexOf(unit.group(1).toLowerCase(Locale.ROOT)) + 1;
        return scale(quantity, (long) Math.pow(1000, power) * (unit.group(2) == null ? 1 : 8), fix);
    }

    private static Matcher match(Pattern pattern, String text, String fix) {
        Matcher matcher = pattern.matcher(text.strip());
        if (!matcher.matches()) {
            throw new IllegalArgumentException(fix);
        }
        return matcher;
    }

    private static long scale(Matcher quantity, long unit, String fix) {
        try {
            return new BigDecimal(quantity.group(1))
                    .multiply(BigDecimal.valueOf(unit))
                    .toBigInteger()
                    .longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("It is too large. " + fix, e);
        }
    }
}
