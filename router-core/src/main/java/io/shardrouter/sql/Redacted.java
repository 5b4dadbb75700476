package io.shardrouter.sql;

/** A statement as logs and reports may show it: on one line, and with nothing of what its values were. */
public final class Redacted {
    private static final int LONGEST = 1000;

    private Redacted() {}

    /** Without comments, and with one {@code ?} for each literal or list of literals. */
    public static String text(Tokens tokens) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < tokens.count() && text.length() <= LONGEST; i++) {
            text.append(i > 0 && tokens.start(i) > tokens.end(i - 1) ? " " : "");
            if (isValue(tokens, i)) {
                text.append('?');
                boolean inList = tokens.is(i - 1, "(") && tokens.is(i - 2, "IN");
                while (inList && tokens.is(i + 1, ",") && isValue(tokens, i + 2)) {
                    i += 2;
                }
            } else {
                text.append(tokens.text(i));
            }
        }
        String cut = text.length() > LONGEST ? text.substring(0, LONGEST) + " ..." : text.toString();
        // A quoted name must not start a line of its own.
        return cut.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
    }

    private static boolean isValue(Tokens tokens, int i) {
        TokenKind kind = tokens.kind(i);
        return kind.isLiteral() || kind == TokenKind.MARKER || kind == TokenKind.INVALID;
    }
}
