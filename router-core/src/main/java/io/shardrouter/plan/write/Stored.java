package io.shardrouter.plan.write;

import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes values that {@link Transfer#select} read into statements that run with the client's settings. */
public final class Stored {
    private Stored() {}

    /** The select item that reads a column, perhaps through a qualifier. */
    public static String select(TableColumn column, String qualifier) {
        return Transfer.of(column).select(qualifier + Quote.name(column.name()));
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
        String type = column.fullType();
        return switch (column.dataType()) {
            case "date", "time", "datetime" -> "CAST(" + literal + " AS " + type + ")";
            case "enum" -> "COALESCE(ELT(" + literal + ", " + members(type) + "), '')";
            case "set" -> "MAKE_SET(" + literal + ", " + members(type) + ")";
            default ->
                column.integerBits() > 0 && column.unsigned()
                        ? "CAST(" + literal + " AS UNSIGNED)"
                        : "(" + literal + ")";
        };
    }

    private static String members(String type) {
        Tokens tokens = Lexer.lex(type, SqlMode.DEFAULT);
        return IntStream.range(0, tokens.count())
                .filter(i -> tokens.kind(i) == TokenKind.STRING)
                .mapToObj(i -> Quote.text(tokens.name(i)))
                .collect(Collectors.joining(", "));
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
