package io.shardrouter.testing;

import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** A statement whose literals in WHERE and VALUES have become parameters. */
record Parameterized(String sql, List<Object> values) {
    private static final Set<String> STATEMENTS = Set.of("SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE");
    private static final Set<String> OTHER_CLAUSES =
            Set.of("SELECT", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "AS");
    private static final Set<String> BEFORE_FIXED_TEXT =
            Set.of("->", "->>", "ESCAPE", "COLLATE", "DATE", "TIME", "TIMESTAMP");

    static Parameterized of(String sql) {
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        if (!STATEMENTS.contains(tokens.keyword(0)) || sql.contains("/*!")) {
            return new Parameterized(sql, List.of());
        }
        StringBuilder marked = new StringBuilder();
        List<Object> values = new ArrayList<>();
        Deque<Boolean> outer = new ArrayDeque<>();
        boolean wanted = false;
        int copied = 0;
        for (int i = 0; i < tokens.count(); i++) {
            String keyword = tokens.keyword(i);
            if (keyword.equals("(")) {
                outer.push(wanted);
            } else if (keyword.equals(")") && !outer.isEmpty()) {
                wanted = outer.pop();
            } else if (keyword.equals("WHERE") || keyword.equals("VALUES")) {
                wanted = true;
            } else if (OTHER_CLAUSES.contains(keyword)) {
                wanted = false;
            } else if (wanted && value(tokens, i) != null) {
                values.add(value(tokens, i));
                marked.append(sql, copied, tokens.start(i)).append('?');
                copied = tokens.end(i);
            }
        }
        return new Parameterized(marked.append(sql, copied, sql.length()).toString(), values);
    }

    private static Object value(Tokens tokens, int i) {
        String text = tokens.text(i);
        return switch (tokens.kind(i)) {
            case INTEGER -> new BigDecimal(text).toBigInteger().bitLength() < 64 ? Long.valueOf(text) : null;
            case DECIMAL -> new BigDecimal(text);
            case FLOAT -> Double.valueOf(text);
            case STRING -> text.startsWith("'") && standsAlone(tokens, i) ? tokens.name(i) : null;
            default -> null;
        };
    }

    private static boolean standsAlone(Tokens tokens, int i) {
        return tokens.kind(i - 1) != TokenKind.INTRODUCER
                && tokens.kind(i - 1) != TokenKind.STRING
                && tokens.kind(i + 1) != TokenKind.STRING
                && !BEFORE_FIXED_TEXT.contains(tokens.keyword(i - 1));
    }
}
