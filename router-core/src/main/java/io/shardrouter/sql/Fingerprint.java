package io.shardrouter.sql;

import org.jspecify.annotations.Nullable;

/**
 * Equal for statements that differ only in spacing, comments and the values of their literals. A string after AS is an
 * alias, and counts with its text. It holds no reference to the statement.
 */
@SuppressWarnings("EnumOrdinal") // Kinds are packed into ints, in memory only.
public final class Fingerprint {
    private final SqlMode mode;
    private final String shape;

    Fingerprint(Tokens tokens) {
        String sql = tokens.sql();
        StringBuilder shape = new StringBuilder(Math.min(sql.length() + tokens.count(), 1024));
        for (int i = 0; i < tokens.count(); i++) {
            TokenKind kind = tokens.kind(i);
            // Kinds are control characters, which a token can hold only between quotes: no two shapes read alike.
            shape.append((char) kind.ordinal());
            if (kind.compareTo(TokenKind.SYMBOL) <= 0 || (kind == TokenKind.STRING && tokens.is(i - 1, "AS"))) {
                shape.append(sql, tokens.start(i), tokens.end(i));
            }
        }
        this.mode = tokens.mode();
        this.shape = shape.toString();
    }

    /** Grows with the memory that this and the statement's tree take: about one unit for 16 bytes. */
    public int weight() {
        return shape.length() + 8;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Fingerprint that && shape.equals(that.shape) && mode.equals(that.mode);
    }

    @Override
    public int hashCode() {
        return shape.hashCode();
    }

    /** The tokens, with {@code ?} for every literal. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < shape.length(); i++) {
            char c = shape.charAt(i);
            if (c > TokenKind.END.ordinal()) {
                text.append(c);
            } else {
                text.append(c >= TokenKind.MARKER.ordinal() ? " ?" : " ");
            }
        }
        return text.toString().strip();
    }
}
