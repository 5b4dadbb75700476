package io.shardrouter.config;

import io.shardrouter.config.Settings.Endpoint;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a setting's text into its value, or throws {@link IllegalArgumentException} with the fix. */
final class Values {
    /** MySQL allows 64; the rest is for suffixes such as {@code __catalog}. */
    private static final int MAX_IDENTIFIER = 64;

    private static final int MYSQL_PORT = 3306;
    private static final Duration LONGEST = Duration.ofDays(24); // Still an int of milliseconds.
    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("mysql", "sys", "information_schema", "performance_schema");
    private static final Pattern DATABASE = Pattern.compile("[\\p{L}\\p{N}_$-]+");
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_-]{1,64}");
    private static final Pattern INTEGER = Pattern.compile("\\+?(\\d{1,10}|\\d{1,3}(_\\d{3}){1,2})");
    private static final Pattern FRACTION = Pattern.compile("(\\d{0,3}\\.?\\d{1,17})\\h*(%?)");
    private static final Pattern ADDRESS =
            Pattern.compile("(?:\\[([0-9a-f.]*:[0-9a-f:.]*(?:%[\\w.-]+)?)]|([\\w.-]{1,253}))(?::(\\d{1,5}))?");

    private Values() {}

    static String database(String name) {
        String problem = problemWithDatabase(name);
        require(problem == null, String.valueOf(problem));
        return name;
    }

    static @Nullable String problemWithDatabase(String name) {
        if (!DATABASE.matcher(name).matches() || !name.codePoints().allMatch(Character::isBmpCodePoint)) {
            return "Use only letters, digits, _, $ and -.";
        } else if (name.length() > MAX_IDENTIFIER) {
            return "Use at most " + MAX_IDENTIFIER + " characters.";
        } else if (name.contains("__") || name.endsWith("_")) {
            return "Choose a name without __ and without _ at its end: __ marks the schemas of shards and the catalog.";
        }
        return SYSTEM_SCHEMAS.contains(name.toLowerCase(Locale.ROOT))
                ? "That is MySQL's own schema. Choose another."
                : null;
    }

    static String replicaSetName(String name) {
        require(NAME.matcher(name).matches(), "Use 1 to 64 letters, digits, _ and -.");
        return name;
    }

    /** The name of a table or column, which may come in backticks. */
    static String identifier(String text) {
        boolean quoted = text.length() > 1 && text.startsWith("`") && text.endsWith("`");
        String name = quoted ? text.substring(1, text.length() - 1).replace("``", "`") : text;
        require(!name.isBlank() && name.length() <= MAX_IDENTIFIER, "Use a name of 1 to 64 characters.");
        return name;
    }

    static String shardKey(String text) {
        require(text.startsWith("`") || !text.contains(","), "A shard key is one column. Name only one.");
        return identifier(text);
    }

    static Function<String, Integer> integer(int min, int max) {
        return text -> {
            long value = INTEGER.matcher(text).matches() ? Long.parseLong(text.replace("_", "")) : -1;
            require(value >= min && value <= max, "Write a whole number from " + min + " to " + max + ".");
            return (int) value;
        };
    }

    static boolean flag(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw new IllegalArgumentException("Write true or false.");
        };
    }

    static double fraction(String text) {
        String fix = "Write a share from 0 to 1, such as 0.99, or a percentage such as 99%.";
        Matcher matcher = FRACTION.matcher(text);
        require(matcher.matches(), fix);
        double value = new BigDecimal(matcher.group(1))
                .movePointLeft(matcher.group(2).isEmpty() ? 0 : 2)
                .doubleValue();
        require(value <= 1, fix);
        return value;
    }

    static Function<String, Long> size(String min, String max) {
        return text -> {
            long bytes = Units.parseSize(text);
            require(
                    bytes >= Units.parseSize(min) && bytes <= Units.parseSize(max),
                    "Write a size from " + min + " to " + max + ", with its unit.");
            return bytes;
        };
    }

    static Function<String, Duration> duration(String min) {
        return text -> {
            Duration value = Units.parseDuration(text);
            require(
                    value.compareTo(Units.parseDuration(min)) >= 0 && value.compareTo(LONGEST) <= 0,
                    "Write a time from " + min + " to " + LONGEST.toDays() + "d.");
            return value;
        };
    }

    static long speed(String text) {
        long bitsPerSecond = Units.parseSpeed(text);
        require(bitsPerSecond > 0, "Write a speed above zero.");
        return bitsPerSecond;
    }

    static <E extends Enum<E>> Function<String, E> choice(Class<E> type) {
        return text -> {
            for (E constant : type.getEnumConstants()) {
                if (Spelling.normalize(constant.name()).equals(Spelling.normalize(text))) {
                    return constant;
                }
            }
            List<String> names = Arrays.stream(type.getEnumConstants())
                    .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                    .toList();
            throw new IllegalArgumentException(
                    Spelling.closest(text, names)
                                    .map(name -> "Did you mean " + name + "? ")
                                    .orElse("") + "Write one of " + String.join(", ", names) + ".");
        };
    }

    static Endpoint serverAddress(String text) {
        String fix = "Write host:port, such as db1:3306 or [::1]:3306, with no scheme, account or database.";
        Matcher matcher = ADDRESS.matcher(text.toLowerCase(Locale.ROOT));
        require(matcher.matches() && !INTEGER.matcher(text).matches(), fix);
        int port = matcher.group(3) == null ? MYSQL_PORT : Integer.parseInt(matcher.group(3));
        require(port >= 1 && port <= 65_535, "Write a port from 1 to 65535.");
        return new Endpoint(host(matcher), port);
    }

    /** A port alone means loopback, so that nothing is exposed by leaving something out. */
    static Endpoint listenAddress(String text) {
        String address = INTEGER.matcher(text).matches() ? "127.0.0.1:" + text : text;
        Matcher matcher = ADDRESS.matcher(address.toLowerCase(Locale.ROOT));
        require(
                matcher.matches() && matcher.group(3) != null && Integer.parseInt(matcher.group(3)) <= 65_535,
                "Write host:port with a port up to 65535, such as 127.0.0.1:3307, or 0.0.0.0:3307 for every interface.");
        return new Endpoint(host(matcher), Integer.parseInt(matcher.group(3)));
    }

    /** A file, relative to {@code folder}. */
    static Function<String, Path> path(Path folder) {
        return text -> {
            try {
                return text.startsWith("~/")
                        ? Path.of(System.getProperty("user.home"), text.substring(2))
                        : folder.resolve(text).normalize();
            } catch (InvalidPathException e) {
                throw new IllegalArgumentException("Write the path of a file.", e);
            }
        };
    }

    static Path readable(Path file) {
        require(
                Files.isRegularFile(file) && Files.isReadable(file),
                "Name a PEM file that can be read; a relative path starts at the folder of the settings.");
        return file;
    }

    private static String host(Matcher address) {
        return address.group(1) != null ? address.group(1) : address.group(2);
    }

    private static void require(boolean condition, String fix) {
        if (!condition) {
            throw new IllegalArgumentException(fix);
        }
    }
}
