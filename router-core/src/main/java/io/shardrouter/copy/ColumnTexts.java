package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's columns as SQL, from which other tables get the same ones. Valid under a {@link ConversionSession}. */
final class ColumnTexts {
    private static final String MEMBERS = "`~members`";

    private final Map<String, String> types = new HashMap<>();
    private final Map<String, String> attributes = new HashMap<>();
    private final Map<String, String> srids = new HashMap<>();
    private final Map<String, String> defaultExpressions = new HashMap<>();

    ColumnTexts(Channel channel, ConversionSession session, String schema, Table table) throws SQLException {
        String name = Quote.name(schema, table.name());
        List<String> create = new ArrayList<>();
        channel.query(
                session.storing("SET sql_mode = '', sql_quote_show_create = ON; SHOW CREATE TABLE " + name),
                row -> create.add(row.text(1)));
        String text = create.get(0);
        for (TableColumn column : table.columns()) {
            // MySQL escapes the line breaks within a definition.
            String start = "\n  " + Quote.name(column.name()) + " ";
            int from = text.indexOf(start) + start.length();
            String line = text.substring(from, text.indexOf('\n', from)).replaceFirst(",$", "");
            read(column, line);
            types.put(
                    column.name(),
                    withCharset(column, exactType(channel, Quote.name(schema) + "." + MEMBERS, name, column)));
        }
    }

    private void read(TableColumn column, String line) {
        Tokens tokens = Lexer.lex(line, SqlMode.DEFAULT);
        int last = tokens.is(1, "(") ? tokens.endOfList(2, false) : 0;
        while (tokens.is(last + 1, "UNSIGNED") || tokens.is(last + 1, "ZEROFILL")) {
            last++;
        }
        last += tokens.is(last + 1, "CHARACTER") ? 3 : 0;
        last += tokens.is(last + 1, "COLLATE") ? 2 : 0;
        attributes.put(column.name(), line.substring(tokens.end(last)));
        for (int i = last; i < tokens.count(); i++) {
            if (tokens.is(i, "SRID")) {
                srids.put(column.name(), " SRID " + tokens.text(i + 1));
            }
            if (tokens.is(i, "DEFAULT") && tokens.is(i + 1, "(")) {
                defaultExpressions.putIfAbsent(
                        column.name(), line.substring(tokens.start(i + 1), tokens.end(tokens.endOfList(i + 2, false))));
            }
        }
    }

    private static String withCharset(TableColumn column, String type) {
        return type + column.typeSql().substring(column.fullType().length());
    }

    /** MySQL prints a member's character as {@code ?} if it takes four bytes. */
    private static String exactType(Channel channel, String scratch, String table, TableColumn column)
            throws SQLException {
        if (!column.fullType().contains("?")) {
            return column.fullType();
        }
        Tokens tokens = Lexer.lex(column.fullType(), SqlMode.DEFAULT);
        String ordinals = IntStream.range(0, tokens.count() / 2 - 1)
                .mapToObj(i -> "(%d, %s)".formatted(i, column.dataType().equals("set") ? "1 << " + i : i + 1))
                .collect(Collectors.joining(", "));
        List<String> members = channel.strings("""
                CREATE TEMPORARY TABLE %1$s (`~at` INT PRIMARY KEY DEFAULT 0) SELECT %2$s FROM %3$s LIMIT 0; INSERT INTO %1$s VALUES %4$s;
                SELECT HEX(CONCAT(%2$s)) FROM %1$s ORDER BY `~at`; DROP TEMPORARY TABLE %1$s""".formatted(scratch, Quote.name(column.name()), table, ordinals));
        return column.dataType() + members.stream().collect(Collectors.joining("',X'", "(X'", "')"));
    }

    /** With its character set and collation. */
    String type(TableColumn column) {
        return Objects.requireNonNull(types.get(column.name()));
    }

    /** The attribute that limits its geometries, or nothing. */
    String srid(TableColumn column) {
        return srids.getOrDefault(column.name(), "");
    }

    /** All that follows its name. */
    String definition(TableColumn column) {
        return type(column) + attributes.get(column.name());
    }

    /** In its parentheses; null for a literal and for {@code CURRENT_TIMESTAMP}. */
    @Nullable
    String defaultExpression(TableColumn column) {
        return defaultExpressions.get(column.name());
    }
}
