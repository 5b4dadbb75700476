package io.shardrouter.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.FieldType;
import io.shardrouter.backend.Link;
import io.shardrouter.backend.Rows;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Carries user variables from the connection that assigned them into the session, as literals of the same type. */
final class UserVariables {
    /** Three columns each, and MySQL allows 4,096. */
    private static final int BATCH = 500;

    private UserVariables() {}

    /** The variable's name in {@link SessionSettings}. */
    static String key(String name) {
        return "@" + Quote.name(name.toLowerCase(Locale.ROOT));
    }

    /** Gives each variable's literal by its key, null for NULL, and tells the link what it now holds. */
    static Map<String, @Nullable String> readBack(Link link, Collection<String> names) throws SQLException {
        List<String> keys = names.stream().map(UserVariables::key).distinct().toList();
        Map<String, @Nullable String> values = new HashMap<>();
        for (int from = 0; from < keys.size(); from += BATCH) {
            List<String> batch = keys.subList(from, Math.min(keys.size(), from + BATCH));
            Rows rows = link.query(batch.stream()
                    .map(key -> key + ", COLLATION(" + key + "), CAST(" + key + " AS BINARY)")
                    .collect(Collectors.joining(", ", "SELECT ", " LIMIT 1")));
            List<Column> columns = rows.columns();
            byte[][] row = rows.toList().get(0);
            for (int i = 0; i < batch.size(); i++) {
                byte[] bytes = row[3 * i + 2];
                values.put(
                        batch.get(i),
                        bytes == null
                                ? null
                                : literal(columns.get(3 * i), new String(row[3 * i + 1], US_ASCII), bytes));
            }
        }
        SessionSettings settings = link.settings();
        for (Map.Entry<String, @Nullable String> value : values.entrySet()) {
            settings = settings.with(value.getKey(), value.getValue());
        }
        link.assume(settings);
        return values;
    }

    private static String literal(Column column, String collation, byte[] bytes) {
        String digits = new String(bytes, US_ASCII);
        return switch (column.type()) {
            case FieldType.LONGLONG -> column.has(Column.UNSIGNED_FLAG) ? "CAST(" + digits + " AS UNSIGNED)" : digits;
            case FieldType.NEWDECIMAL -> digits.contains(".") ? digits : digits + ".";
            case FieldType.DOUBLE -> digits.contains("e") ? digits : digits + "e0";
            default -> text(bytes, collation);
        };
    }

    static String text(byte[] bytes, String collation) {
        if (collation.equals("binary")) {
            return "_binary " + Quote.bytes(bytes);
        }
        String charset = collation.substring(0, collation.indexOf('_'));
        return "_" + charset + " " + Quote.bytes(bytes) + " COLLATE " + collation;
    }
}
