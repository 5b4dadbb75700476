package io.shardrouter.catalog;

import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Errors;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts the database's name wherever MySQL names one of its physical schemas, and keeps hidden tables unnamed. */
public final class LogicalNames {
    private static final Pattern HIDDEN_TABLE =
            Pattern.compile(Pattern.quote(GlobalIndexStore.PREFIX) + "\\p{XDigit}{16}");

    private final String database;
    private final String prefix;
    private final Pattern shardSchema;

    public LogicalNames(PhysicalNames names) {
        this.database = names.database();
        this.prefix = names.prefix();
        this.shardSchema =
                Pattern.compile(Pattern.quote(prefix) + "((scratch_)?s\\d+|scratch)\\b", Pattern.CASE_INSENSITIVE);
    }

    /** Whether a shard's table has, or had, the entries of a global index. */
    public static boolean isHidden(String table) {
        return HIDDEN_TABLE.matcher(table).matches();
    }

    public String schema(String physical) {
        return physical.regionMatches(true, 0, prefix, 0, prefix.length()) ? database : physical;
    }

    public String message(String text) {
        return withoutHiddenTables(shardSchema.matcher(text).replaceAll(Matcher.quoteReplacement(database)));
    }

    /** For operators, to whom shards' names mean something. */
    public static String withoutHiddenTables(String text) {
        return HIDDEN_TABLE.matcher(text).replaceAll("(a global index)");
    }

    public List<Column> columns(List<Column> columns) {
        return columns.stream()
                .map(column -> column.withOrigin(schema(column.schema()), column.originalTable()))
                .toList();
    }

    public SQLException error(SQLException error) {
        String said = String.valueOf(error.getMessage());
        String message = message(said);
        return message.equals(said)
                ? error
                : Errors.of(error.getErrorCode(), Objects.requireNonNullElse(error.getSQLState(), "HY000"), message);
    }
}
