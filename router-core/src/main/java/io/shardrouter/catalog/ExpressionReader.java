package io.shardrouter.catalog;

import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads a table's {@link Expressions}. {@code SHOW CREATE TABLE} would lose their characters of four bytes. */
public final class ExpressionReader {
    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)", Pattern.DOTALL);
    private static final Pattern NAME_OR_STRING =
            Pattern.compile("`(?:[^`]|``)*+`|(_\\w+)?'((?:[^'\\\\]|\\\\.)*+)'", Pattern.DOTALL);

    private ExpressionReader() {}

    /** Asks nothing about a table that computes nothing, and has no key but its primary one. */
    public static Expressions read(Connection connection, String schema, TableDefinition table) throws SQLException {
        boolean hasKeys = table.indexes().stream().anyMatch(index -> index.unique() && !index.primary())
                || !table.foreignKeys().isEmpty()
                || !table.referencedBy().isEmpty();
        List<Map.Entry<String, Boolean>> shown = !hasKeys
                ? List.of()
                : Sql.list(
                        connection,
                        "SHOW INDEX FROM " + Quote.name(schema, table.name()),
                        row -> Map.entry(
                                row.getString("Key_name"),
                                row.getString("Visible").equals("YES")));
        List<String> order = shown.stream().map(Map.Entry::getKey).distinct().toList();
        Set<String> invisible = shown.stream()
                .filter(index -> !index.getValue())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        if (table.columns().stream().noneMatch(TableColumn::generated)
                && table.indexes().stream()
                        .allMatch(
                                index -> index.columns().size() == index.parts().size())) {
            return new Expressions(Map.of(), Map.of(), order, invisible);
        }
        String columns = "SELECT column_name, generation_expression FROM information_schema.columns"
                + " WHERE table_schema = ? AND table_name = ? AND generation_expression <> ''";
        String indexes = "SELECT index_name, expression FROM information_schema.statistics"
                + " WHERE table_schema = ? AND table_name = ? AND expression IS NOT NULL ORDER BY seq_in_index";
        Sql.Mapper<Map.Entry<String, String>> named = row -> Map.entry(row.getString(1), portable(row.getString(2)));
        return new Expressions(
                Sql.list(connection, columns, named, schema, table.name()).stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
                Sql.list(connection, indexes, named, schema, table.name()).stream()
                        .collect(Collectors.groupingBy(
                                Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList()))),
                order,
                invisible);
    }

    /** MySQL shows an expression as if it were inside a string, and each of its bytes as a character. */
    static String portable(String shown) {
        String bytes = NAME_OR_STRING.matcher(unescaped(shown)).replaceAll(found -> {
            String string = found.group(2);
            boolean plain = string == null || string.chars().allMatch(c -> c >= ' ' && c <= '~' && c != '\\');
            return plain
                    ? Matcher.quoteReplacement(found.group())
                    : Objects.requireNonNullElse(found.group(1), "_utf8mb4") + " X'"
                            + HexFormat.of().formatHex(unescaped(string).getBytes(StandardCharsets.ISO_8859_1)) + "'";
        });
        return new String(bytes.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
    }

    private static String unescaped(String text) {
        return ESCAPE.matcher(text).replaceAll(escape -> switch (escape.group(1)) {
            case "0" -> "\0";
            case "n" -> "\n";
            case "r" -> "\r";
            case "Z" -> "\032";
            default -> Matcher.quoteReplacement(escape.group(1));
        });
    }
}
