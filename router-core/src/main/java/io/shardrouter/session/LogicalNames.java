package io.shardrouter.session;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.Errors;
import io.shardrouter.catalog.PhysicalNames;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts the database's name wherever MySQL names one of its physical schemas. */
final class LogicalNames {
    private final String database;
    private final String prefix;
    private final Pattern shardSchema;

    LogicalNames(PhysicalNames names) {
        this.database = names.database();
        this.prefix = names.prefix();
        this.shardSchema = Pattern.compile(Pattern.quote(prefix) + "s\\d+\\b", Pattern.CASE_INSENSITIVE);
    }

    String schema(String physical) {
        return physical.regionMatches(true, 0, prefix, 0, prefix.length()) ? database : physical;
    }

    String message(String text) {
        return shardSchema.matcher(text).replaceAll(Matcher.quoteReplacement(database));
    }

    List<Column> columns(List<Column> columns) {
        return columns.stream()
                .map(column -> column.withOrigin(schema(column.schema()), column.originalTable()))
                .toList();
    }

    SQLException error(SQLException error) {
        String said = String.valueOf(error.getMessage());
        String message = message(said);
        return message.equals(said)
                ? error
                : Errors.of(error.getErrorCode(), Objects.requireNonNullElse(error.getSQLState(), "HY000"), message);
    }
}
