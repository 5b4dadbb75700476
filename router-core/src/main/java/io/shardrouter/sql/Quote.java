package io.shardrouter.sql;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** Turns names and values into SQL text that cannot be read as anything else. */
public final class Quote {
    private Quote() {}

    public static String name(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    public static String name(String schema, String name) {
        return name(schema) + '.' + name(name);
    }

    /** A string literal in the connection's character set. */
    public static String text(String text, boolean backslashEscapes) {
        String escaped = backslashEscapes ? text.replace("\\", "\\\\") : text;
        return '\'' + escaped.replace("'", "''") + '\'';
    }

    /** A string literal that means the same under every {@code sql_mode} and client character set. */
    public static String text(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '\\') {
                return "_utf8mb4 " + bytes(text.getBytes(StandardCharsets.UTF_8));
            }
        }
        return text(text, false);
    }

    public static String bytes(byte[] bytes) {
        return "X'" + HexFormat.of().formatHex(bytes) + '\'';
    }
}
