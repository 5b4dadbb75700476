package io.shardrouter.plan;

import io.shardrouter.sql.Refusal;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/**
 * Moves JSON documents. Their text does not show that {@code 1.50} is a DECIMAL or that a string is a DATETIME, so the
 * source says whether parsing the text gives the document back; one for which it does not is rebuilt value by value.
 */
final class JsonTransfer {
    private static final char PARSES_BACK = 'P';
    /** Values compare equal, so only numbers have lost something. */
    private static final char NUMBERS_DIFFER = 'N';
    /** No true string looks like a date or a time, so all that does is one. */
    private static final char TEMPORALS = 'T';

    private static final char AMBIGUOUS = 'A';

    private static final Pattern DATE = Pattern.compile("\"\\d{4}-\\d\\d-\\d\\d\"");
    private static final Pattern TIME = Pattern.compile("\"-?\\d+:\\d\\d:\\d\\d\\.\\d{6}\"");
    private static final Pattern DATETIME = Pattern.compile("\"\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{6}\"");

    private final byte[] text;
    private final StringBuilder sql;
    private int at = 1;

    private JsonTransfer(byte[] text, StringBuilder sql) {
        this.text = text;
        this.sql = sql;
    }

    /** A letter, then the document's text. */
    static String select(String columnSql) {
        String parsed = "CAST(CAST(%s AS CHAR CHARACTER SET utf8mb4) AS JSON)".formatted(columnSql);
        return ("CONCAT(IF(%1$s = %2$s, IF(CAST(%1$s AS BINARY) = CAST(%2$s AS BINARY), _binary'%3$s', _binary'%4$s'), "
                        + "IF(JSON_SEARCH(%1$s, 'one', '____-__-__') IS NULL "
                        + "AND JSON_SEARCH(%1$s, 'one', '%%_:__:__.______') IS NULL, _binary'%5$s', _binary'%6$s')), "
                        + "CAST(%1$s AS BINARY))")
                .formatted(columnSql, parsed, PARSES_BACK, NUMBERS_DIFFER, TEMPORALS, AMBIGUOUS);
    }

    static void appendLiteral(StringBuilder sql, byte[] value) {
        if (value[0] == AMBIGUOUS) {
            throw cannotMove();
        }
        sql.append("CAST(");
        if (value[0] == PARSES_BACK) {
            Transfer.appendString(sql.append("_utf8mb4 "), value, 1, value.length);
        } else {
            new JsonTransfer(value, sql).value();
        }
        sql.append(" AS JSON)");
    }

    private void value() {
        int start = at;
        switch (text[at]) {
            case '{' -> members("JSON_OBJECT(", '}');
            case '[' -> members("JSON_ARRAY(", ']');
            case '"' -> {
                skipString();
                string(start);
            }
            default -> {
                while (at < text.length && text[at] != ',' && text[at] != '}' && text[at] != ']') {
                    at++;
                }
                // A literal with an exponent is a DOUBLE, and one without keeps all its digits.
                String word = new String(text, start, at - start, StandardCharsets.US_ASCII);
                sql.append(word.equals("null") ? "CAST('null' AS JSON)" : word);
            }
        }
    }

    /** MySQL prints exactly one space after each comma and colon. */
    private void members(String function, char closing) {
        sql.append(function);
        at++;
        while (text[at] != closing) {
            if (closing == '}') {
                int start = at;
                skipString();
                Transfer.appendString(sql.append("JSON_UNQUOTE(_utf8mb4 "), text, start, at);
                sql.append("), ");
                at += 2;
            }
            value();
            if (text[at] == ',') {
                sql.append(", ");
                at += 2;
            }
        }
        at++;
        sql.append(')');
    }

    private void skipString() {
        at++;
        while (text[at] != '"') {
            at += text[at] == '\\' ? 2 : 1;
        }
        at++;
    }

    private void string(int start) {
        String quoted = new String(text, start, at - start, StandardCharsets.ISO_8859_1);
        if (text[0] == TEMPORALS) {
            if (quoted.startsWith("\"base64:type")) {
                throw cannotMove();
            }
            String type = DATE.matcher(quoted).matches()
                    ? "DATE"
                    : TIME.matcher(quoted).matches()
                            ? "TIME(6)"
                            : DATETIME.matcher(quoted).matches() ? "DATETIME(6)" : null;
            if (type != null) {
                sql.append("CAST(").append(quoted.replace('"', '\'')).append(" AS " + type + ")");
                return;
            }
        }
        Transfer.appendString(sql.append("CAST(_utf8mb4 "), text, start, at);
        sql.append(" AS JSON)");
    }

    private static Refusal cannotMove() {
        return Refusal.of("A JSON value holds binary data, or dates beside strings that look like dates, and cannot be "
                + "moved between shards exactly. Store these as strings, or restrict the statement to one shard key.");
    }
}
