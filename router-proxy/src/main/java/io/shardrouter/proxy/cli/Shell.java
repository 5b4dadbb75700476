package io.shardrouter.proxy.cli;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Writes commands for the user to paste. */
final class Shell {
    private Shell() {}

    /** This program, as the user started it, with these arguments. */
    static String self(Object... arguments) {
        return line(System.getProperty("shardrouter.launcher", "shard-router")) + " " + line(arguments);
    }

    static String line(Object... words) {
        return Arrays.stream(words).map(Shell::quote).collect(Collectors.joining(" "));
    }

    /** Relative to the working folder if it lies inside. */
    static Path brief(Path path) {
        Path here = Path.of("").toAbsolutePath();
        return path.startsWith(here) && !path.equals(here) ? here.relativize(path) : path;
    }

    private static String quote(Object word) {
        String text = word.toString();
        return text.matches("[\\w./:=,+@-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
