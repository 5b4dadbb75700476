package io.shardrouter.sql;

import java.util.List;
import java.util.Locale;

/**
 * What decides how MySQL reads a statement.
 *
 * @param serverVersion as in version comments: 80402 for 8.4.2
 */
public record SqlMode(
        boolean ansiQuotes,
        boolean backslashEscapes,
        boolean pipesAsConcat,
        boolean highNotPrecedence,
        boolean ignoreSpace,
        int serverVersion) {

    public static final SqlMode DEFAULT = of("", 80400);

    /** From a value of {@code sql_mode}. */
    public static SqlMode of(String sqlMode, int serverVersion) {
        List<String> flags =
                List.of(sqlMode.toUpperCase(Locale.ROOT).replace(" ", "").split(",", -1));
        boolean ansi = flags.contains("ANSI");
        return new SqlMode(
                ansi || flags.contains("ANSI_QUOTES"),
                !flags.contains("NO_BACKSLASH_ESCAPES"),
                ansi || flags.contains("PIPES_AS_CONCAT"),
                flags.contains("HIGH_NOT_PRECEDENCE"),
                ansi || flags.contains("IGNORE_SPACE"),
                serverVersion);
    }

    /** 80402 for "8.4.2-log". */
    public static int versionNumber(String version) {
        String[] parts = version.split("\\D", 4);
        return Integer.parseInt(parts[0]) * 10_000 + Integer.parseInt(parts[1]) * 100 + Integer.parseInt(parts[2]);
    }
}
