package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;

/** The names that MySQL gives select items without an alias. */
final class Labels {
    private static final int MAX_BYTES = 255;

    private Labels() {}

    static String of(Tokens tokens, Expr item) {
        Expr expr = item.unwrapped();
        while (expr instanceof Expr.Unary unary && unary.operator() == Expr.Unary.Operator.PLUS) {
            expr = unary.operand().unwrapped();
        }
        if (expr instanceof Expr.ColumnRef column) {
            return column.name().text();
        }
        if (expr instanceof Expr.Literal literal) {
            int first = literal.first();
            switch (literal.kind()) {
                case STRING -> {
                    return trimmed(tokens.name(tokens.kind(first) == TokenKind.INTRODUCER ? first + 1 : first));
                }
                case INTEGER, DECIMAL, FLOAT -> {
                    return trimmed(tokens.text(first));
                }
                case NULL -> {
                    return "NULL";
                }
                default -> {}
            }
        }
        return trimmed(tokens.text(item));
    }

    static String withoutLeadingSpace(String text) {
        int i = 0;
        while (i < text.length() && (text.charAt(i) <= ' ' || text.charAt(i) == 0x7F)) {
            i++;
        }
        return text.substring(i);
    }

    /** Names are utf8mb3, and start with a visible character. */
    private static String trimmed(String written) {
        String text = withoutLeadingSpace(written);
        int i = 0;
        StringBuilder label = new StringBuilder();
        int bytes = 0;
        while (i < text.length()) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            char shown = c > 0xFFFF || Character.isSurrogate((char) c) ? '?' : (char) c;
            bytes += shown < 0x80 ? 1 : shown < 0x800 ? 2 : 3;
            if (bytes > MAX_BYTES || c == 0) {
                break;
            }
            label.append(shown);
        }
        return label.toString();
    }
}
