package io.shardrouter.catalog;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Puts back what {@code SHOW CREATE TABLE} loses: it rounds a {@code FLOAT}'s default to six digits, and prints characters
 * of four bytes as question marks.
 */
public record ExactDefinition(Connection source, String database, String schema, TableDefinition table) {
    private static final Pattern MEMBER = Pattern.compile("x?'(?:[^'\\\\]|''|\\\\.)*+'");
    private static final String LOST_IN_EXPRESSION = "????";

    /** False if the text is certain to be exact. */
    public static boolean mayBeNeeded(String shown) {
        return shown.contains("?") || shown.contains(" float");
    }

    /** Adds to {@code problems} what cannot be put back. */
    public String from(String shown, List<String> problems) throws SQLException {
        List<String> lines = new ArrayList<>(List.of(shown.split("\n", -1)));
        for (TableColumn column : table.columns()) {
            String start = "  " + Quote.name(column.name()) + " ";
            for (int i = 0; i < lines.size(); i++) {
                if (lines.get(i).startsWith(start)) {
                    lines.set(i, start + exact(column, lines.get(i).substring(start.length())));
                }
            }
        }
        if (shown.contains(LOST_IN_EXPRESSION) && hasWideExpression()) {
            problems.add(
                    ("Table %s has an expression with a character of four bytes, which MySQL cannot print. Write that"
                                    + " text as CONVERT(x'...' USING utf8mb4).")
                            .formatted(table.name()));
        }
        return String.join("\n", lines);
    }

    private String exact(TableColumn column, String definition) throws SQLException {
        String type = column.fullType();
        boolean hasMembers =
                column.dataType().equals("enum") || column.dataType().equals("set");
        if (hasMembers && type.contains("?") && !"binary".equals(column.charset()) && definition.startsWith(type)) {
            return column.dataType() + "(" + String.join(",", members(column)) + ")"
                    + definition.substring(type.length());
        }
        String rounded = "DEFAULT '" + column.defaultValue() + "'";
        if (column.dataType().equals("float") && !column.defaultIsExpression() && definition.contains(rounded)) {
            // MySQL rounds it in a copy of the column too, and for a NOT NULL column it answers only beside a row.
            String value = Sql.string(
                    source,
                    "SELECT CAST(DEFAULT(t.%s) AS DOUBLE) FROM (SELECT 1) one LEFT JOIN %s t ON TRUE LIMIT 1"
                            .formatted(Quote.name(column.name()), Quote.name(schema, table.name())));
            return value == null ? definition : definition.replaceFirst(Pattern.quote(rounded), "DEFAULT " + value);
        }
        return definition;
    }

    /** Read from a temporary table with the same column. */
    private List<String> members(TableColumn column) throws SQLException {
        List<String> numbers = new ArrayList<>();
        for (Matcher member = MEMBER.matcher(column.fullType()); member.find(); ) {
            int index = numbers.size();
            numbers.add("(" + Long.toUnsignedString(column.dataType().equals("set") ? 1L << index : index + 1L) + ")");
        }
        String probe = Quote.name(database, "~probe");
        Sql.execute(
                source,
                "CREATE TEMPORARY TABLE %s (n SERIAL PRIMARY KEY) SELECT %s AS v FROM %s LIMIT 0"
                        .formatted(probe, Quote.name(column.name()), Quote.name(schema, table.name())));
        Sql.execute(source, "INSERT INTO " + probe + " (v) VALUES " + String.join(", ", numbers));
        // In the column's own character set, which is how MySQL reads a member that is written in hex.
        List<String> values =
                Sql.strings(source, "SELECT CONCAT('x''', HEX(CONCAT(v)), '''') FROM " + probe + " ORDER BY n");
        Sql.execute(source, "DROP TEMPORARY TABLE " + probe);
        return values;
    }

    /** Here MySQL shows each byte of a literal as a character, so the first of four stands out. */
    private boolean hasWideExpression() throws SQLException {
        String sql = """
                SELECT CONCAT(generation_expression, IF(extra LIKE '%DEFAULT_GENERATED%', column_default, ''))
                  FROM information_schema.columns WHERE table_schema = ? AND table_name = ?
                UNION ALL SELECT expression FROM information_schema.statistics WHERE table_schema = ? AND table_name = ?
                UNION ALL SELECT check_clause FROM information_schema.check_constraints
                  JOIN information_schema.table_constraints t USING (constraint_schema, constraint_name)
                  WHERE constraint_schema = ? AND t.table_name = ?""";
        String name = table.name();
        return Sql.strings(source, sql, schema, name, schema, name, schema, name).stream()
                .filter(Objects::nonNull)
                .anyMatch(text -> text.chars().anyMatch(c -> c >= 0xF0 && c <= 0xF4));
    }
}
