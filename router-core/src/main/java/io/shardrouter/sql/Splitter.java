package io.shardrouter.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** Finds where statements end. A semicolon ends one, unless it is inside the compound body of a stored program. */
final class Splitter {
    private static final Set<String> PROGRAMS = Set.of("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");

    private Splitter() {}

    static List<String> split(Tokens tokens) {
        String sql = tokens.sql();
        List<String> statements = new ArrayList<>();
        int from = 0;
        int end = endOfStatement(tokens, 0);
        while (end < tokens.count()) {
            statements.add(sql.substring(from, tokens.start(end)));
            from = tokens.end(end);
            while (from < sql.length() && Lexer.isSpace(sql.charAt(from))) {
                from++;
            }
            end = endOfStatement(tokens, end + 1);
        }
        int to = sql.length();
        while (to > from && (sql.charAt(to - 1) == ';' || Lexer.isSpace(sql.charAt(to - 1)))) {
            to--;
        }
        statements.add(sql.substring(from, to));
        return statements;
    }

    /** The semicolon that ends the statement which starts at {@code first}, or the number of tokens. */
    static int endOfStatement(Tokens tokens, int first) {
        int i = first;
        while (i < tokens.count() && !tokens.is(i, ";")) {
            i++;
        }
        if (i == tokens.count() || !definesProgram(tokens, first)) {
            return i;
        }
        try {
            int body = ProgramHeader.bodyStart(tokens, first);
            return body < 0 ? i : endOfBody(tokens, body);
        } catch (Refusal malformed) {
            return i;
        }
    }

    private static boolean definesProgram(Tokens tokens, int first) {
        return (tokens.is(first, "CREATE") || tokens.is(first, "ALTER"))
                && (tokens.is(first + 1, "DEFINER") || PROGRAMS.contains(tokens.keyword(first + 1)));
    }

    /** BEGIN, END, IF and REPEAT also name columns and functions, so they count only where a statement starts. */
    static int endOfBody(Tokens tokens, int first) {
        Deque<Block> open = new ArrayDeque<>();
        boolean atStart = true;
        for (int i = first; i < tokens.count(); i++) {
            String word = tokens.keyword(i);
            if (word.equals(";")) {
                while (open.peek() == Block.CASE_EXPRESSION) {
                    open.pop();
                }
                if (open.isEmpty()) {
                    return i;
                }
                atStart = true;
            } else if (atStart && tokens.is(i + 1, ":")) {
                i++;
            } else if (word.equals("END") && (atStart || endsInMidStatement(tokens, i, open))) {
                if (open.poll() == Block.STATEMENT && tokens.is(i + 1, "CASE")) {
                    i++;
                }
                atStart = false;
            } else if (atStart) {
                switch (word) {
                    case "BEGIN", "LOOP", "REPEAT" -> open.push(Block.STATEMENT);
                    case "IF", "CASE", "WHILE" -> {
                        open.push(word.equals("WHILE") ? Block.WHILE_CONDITION : Block.STATEMENT);
                        atStart = false;
                    }
                    case "ELSE" -> {}
                    case "DECLARE" -> {
                        atStart = tokens.is(i + 2, "HANDLER") && tokens.is(i + 3, "FOR");
                        i = atStart ? endOfConditions(tokens, i + 4) : i;
                    }
                    default -> atStart = false;
                }
            } else if (word.equals("CASE")) {
                open.push(Block.CASE_EXPRESSION);
            } else if (word.equals("DO") && open.peek() == Block.WHILE_CONDITION) {
                open.pop();
                open.push(Block.STATEMENT);
                atStart = true;
            } else {
                atStart = word.equals("THEN") && open.peek() == Block.STATEMENT;
            }
        }
        return tokens.count();
    }

    private static boolean endsInMidStatement(Tokens tokens, int end, Deque<Block> open) {
        return open.peek() == Block.CASE_EXPRESSION || tokens.is(end + 1, "REPEAT");
    }

    /** The last token of a handler's conditions. */
    private static int endOfConditions(Tokens tokens, int first) {
        int i = first;
        while (true) {
            if (tokens.is(i, "SQLSTATE")) {
                i += tokens.is(i + 1, "VALUE") ? 2 : 1;
            } else if (tokens.is(i, "NOT")) {
                i++;
            }
            if (!tokens.is(i + 1, ",")) {
                return i;
            }
            i += 2;
        }
    }

    private enum Block {
        STATEMENT,
        WHILE_CONDITION,
        CASE_EXPRESSION
    }
}
