package io.shardrouter.config;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Replaces {@code ${NAME}} and {@code ${NAME:default}} as Spring does. A backslash before the dollar keeps it. */
final class Placeholders {
    private static final int MAX_DEPTH = 10;
    private static final String ESCAPE = " To mean the characters themselves, write \\${.";

    private final Function<String, @Nullable String> variables;

    Placeholders(Function<String, @Nullable String> variables) {
        this.variables = variables;
    }

    /** Throws {@link IllegalArgumentException} with the fix; its message shows no part of a {@code secret} text. */
    String resolve(String text, boolean secret) {
        return resolve(text, secret, 0);
    }

    private String resolve(String text, boolean secret, int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("defaults are nested more than " + MAX_DEPTH + " deep. Use fewer.");
        }
        StringBuilder result = new StringBuilder();
        int done = 0;
        for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", done)) {
            if (start > done && text.charAt(start - 1) == '\\') {
                result.append(text, done, start - 1).append("${");
                done = start + 2;
                continue;
            }
            int end = closingBrace(text, start + 2);
            boolean whole = start == 0 && end == text.length() - 1;
            result.append(text, done, start).append(valueOf(text.substring(start + 2, end), secret, whole, depth));
            done = end + 1;
        }
        return result.append(text, done, text.length()).toString();
    }

    private String valueOf(String placeholder, boolean secret, boolean whole, int depth) {
        int colon = placeholder.indexOf(':');
        String name = colon < 0 ? placeholder : placeholder.substring(0, colon);
        if (placeholder.startsWith(":-", colon)) {
            throw new IllegalArgumentException(
                    "write a default as ${NAME:default}, not as the shell's ${NAME:-default}.");
        }
        String value = name.isEmpty() ? null : variables.apply(name);
        if (value != null) {
            return value;
        }
        if (colon >= 0) {
            return resolve(placeholder.substring(colon + 1), secret, depth + 1);
        }
        throw new IllegalArgumentException(
                secret && !whole
                        ? "it names an environment variable that is not set. Set it." + ESCAPE
                        : "the environment variable %s is not set. Set it, or write ${%s:default}."
                                .formatted(name, name));
    }

    private static int closingBrace(String text, int from) {
        int open = 1;
        for (int i = from; i < text.length(); i++) {
            if (text.charAt(i) == '{') {
                open++;
            } else if (text.charAt(i) == '}' && --open == 0) {
                return i;
            }
        }
        throw new IllegalArgumentException("a ${ is not closed. Add the }." + ESCAPE);
    }
}
