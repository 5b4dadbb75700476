package io.shardrouter.plan.write;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads columns by {@link Transfer#select}, and writes their values into statements with any settings. A stored row has
 * each value at its column's position in the table; columns that were not read are null.
 */
public final class StoredRows {
    private static final List<String> INTERFERING = List.of(
            "time_zone",
            "sql_mode",
            "character_set_client",
            "character_set_results",
            "collation_connection",
            "explicit_defaults_for_timestamp",
            "sql_safe_updates",
            "sql_auto_is_null");

    private StoredRows() {}

    /** The select item that reads a column, perhaps through a qualifier. */
    public static String select(TableColumn column, String qualifier) {
        return Transfer.of(column).select(qualifier + Quote.name(column.name()));
    }

    public static String select(Collection<TableColumn> columns) {
        return columns.stream().map(column -> select(column, "")).collect(Collectors.joining(", "));
    }

    /** The stored row for a result's row that starts with these columns. */
    public static byte[][] row(Table table, List<TableColumn> columns, byte[][] selected) {
        byte[][] row = new byte[table.columns().size()][];
        for (int i = 0; i < columns.size(); i++) {
            row[columns.get(i).position()] = selected[i];
        }
        return row;
    }

    /** The columns that a copy of a row must set. */
    public static List<TableColumn> columnsOf(Table table) {
        return table.columns().stream().filter(column -> !column.generated()).toList();
    }

    public static String literal(TableColumn column, byte[][] row) {
        return literal(column, row[column.position()]);
    }

    /** The literals of these columns, between commas. */
    public static String literals(List<TableColumn> columns, byte[][] row) {
        return columns.stream().map(column -> literal(column, row)).collect(Collectors.joining(","));
    }

    /** An expression that gives the value whose condition holds. */
    public static String choose(IntFunction<String> conditions, List<String> values) {
        if (values.stream().allMatch(values.get(0)::equals)) {
            return values.get(0);
        }
        StringBuilder sql = new StringBuilder("CASE");
        for (int i = 0; i < values.size(); i++) {
            sql.append(" WHEN ").append(conditions.apply(i)).append(" THEN ").append(values.get(i));
        }
        return sql.append(" END").toString();
    }

    /** Like {@link Transfer#settings}, but the client's user variables, clock and foreign key checks stay as they are. */
    public static SessionSettings settings(SessionSettings client) {
        SessionSettings exact = Transfer.settings(client);
        SessionSettings settings = client;
        for (String name : INTERFERING) {
            settings = settings.with(name, exact.get(name));
        }
        return settings;
    }

    /** Settings under which these rows are stored as they are, or not at all. */
    public static SessionSettings settings(SessionSettings client, Table table, List<byte[][]> rows) {
        SessionSettings exact = settings(client);
        // The member 0 is what an invalid value became without strict mode, which alone stores it again.
        boolean invalidMember = table.columns().stream()
                .filter(column -> column.dataType().equals("enum"))
                .flatMap(column -> rows.stream().map(row -> row[column.position()]))
                .anyMatch(value -> value != null && value[0] == '0');
        return invalidMember ? exact.with("sql_mode", "'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'") : exact;
    }

    /** SQL to store in a column of this type, or to compare with one. */
    public static String literal(TableColumn column, byte @Nullable [] value) {
        if (value != null && column.dataType().equals("timestamp")) {
            String seconds = new String(value, StandardCharsets.US_ASCII);
            if (new BigDecimal(seconds).signum() != 0) {
                return "FROM_UNIXTIME(" + seconds + ")";
            }
        }
        return Transfer.of(column).literal(value);
    }

    /** SQL that acts in an expression as the column would. */
    public static String operand(TableColumn column, byte @Nullable [] value) {
        String literal = literal(column, value);
        if (value == null) {
            return literal;
        }
        if (column.isText() && !"utf8mb4_0900_ai_ci".equals(column.collation())) {
            return "(CONVERT(%s USING %s) COLLATE %s)"
                    .formatted(literal, column.charset(), Quote.name(Objects.requireNonNull(column.collation())));
        }
        String type = column.fullType();
        return switch (column.dataType()) {
            case "date", "time", "datetime" -> "CAST(" + literal + " AS " + type + ")";
            case "enum" -> "COALESCE(ELT(" + literal + ", " + quotedMembers(column) + "), '')";
            case "set" -> "MAKE_SET(" + literal + ", " + quotedMembers(column) + ")";
            default ->
                column.integerBits() > 0 && column.unsigned()
                        ? "CAST(" + literal + " AS UNSIGNED)"
                        : "(" + literal + ")";
        };
    }

    private static String quotedMembers(TableColumn column) {
        return members(column).stream().map(Quote::text).collect(Collectors.joining(", "));
    }

    /** Of an ENUM or SET. */
    public static List<String> members(TableColumn column) {
        Tokens tokens = Lexer.lex(column.fullType(), SqlMode.DEFAULT);
        return IntStream.range(0, tokens.count())
                .filter(i -> tokens.kind(i) == TokenKind.STRING)
                .mapToObj(tokens::name)
                .toList();
    }

    public static String names(Collection<TableColumn> columns) {
        return columns.stream().map(column -> Quote.name(column.name())).collect(Collectors.joining(", "));
    }

    /** Roughly the memory that a row takes. */
    public static long size(byte[][] row) {
        long size = row.length;
        for (byte[] value : row) {
            size += value == null ? 0 : value.length;
        }
        return size;
    }
}
