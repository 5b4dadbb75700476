package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gives the {@code CREATE TABLE} for a shard, which lacks the foreign keys that span but has their indexes. */
public final class ShardText {
    private ShardText() {}

    /**
     * Nothing else of the text changes.
     *
     * @param createStatement the table as {@code SHOW CREATE TABLE} prints it under {@link TableReader#PLAIN_SESSION}
     * @param rules by table name; null for a table in home
     */
    public static String of(
            String createStatement, TableDefinition table, Function<String, @Nullable TableRule> rules) {
        return without(
                createStatement,
                table.foreignKeys().stream()
                        .filter(key -> ForeignKeys.spans(key, rules))
                        .toList());
    }

    /** As {@code SHOW CREATE TABLE} prints it. */
    public static String clauseOf(ForeignKey key) {
        return "CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)"
                        .formatted(
                                Quote.name(key.name()),
                                list(key.columns()),
                                Quote.name(key.parentTable()),
                                list(key.parentColumns()))
                + (key.onDelete().equals("NO ACTION") ? "" : " ON DELETE " + key.onDelete())
                + (key.onUpdate().equals("NO ACTION") ? "" : " ON UPDATE " + key.onUpdate());
    }

    private static String list(List<String> columns) {
        return columns.stream().map(Quote::name).collect(Collectors.joining(", "));
    }

    public static String without(String createStatement, List<ForeignKey> keys) {
        if (keys.isEmpty()) {
            return createStatement;
        }
        Set<String> names = keys.stream().map(ForeignKey::name).collect(Collectors.toSet());
        Tokens tokens = Lexer.lex(createStatement, SqlMode.DEFAULT);
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.is(i, "CONSTRAINT") && tokens.is(i + 2, "FOREIGN") && names.contains(tokens.name(i + 1))) {
                text.append(createStatement, copied, tokens.start(i - 1));
                copied = tokens.end(tokens.endOfList(i, true) - 1);
            }
        }
        return text.append(createStatement, copied, createStatement.length()).toString();
    }
}
