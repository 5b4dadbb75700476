package io.shardrouter.copy;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Spells an old value as a new column would, if that holds it whole. A target that has this spelling has the very value, so nothing
 * needs converting to see that it is right. Any other target may be right too, which only a {@link Stage} can tell.
 */
final class SameValue {
    private static final Pattern DECIMALS = Pattern.compile("(\\d+)\\)");

    private SameValue() {}

    /** What {@link RowFormat#select} would give, from the source's view; null for types without such an expression. */
    static @Nullable String of(@Nullable TableColumn old, TableColumn column) {
        if (old == null) {
            return column.integerBits() > 0 ? "0" : column.isText() ? "''" : null;
        }
        String name = Quote.name(column.name());
        boolean isExactNumber = old.integerBits() > 0 || old.dataType().equals("decimal");
        if (isExactNumber && column.dataType().equals("decimal") && decimals(column) >= decimals(old)) {
            return "CAST(%s AS DECIMAL(65, %s))".formatted(name, decimals(column));
        }
        if (old.dataType().startsWith("date")
                && column.dataType().equals("datetime")
                && decimals(column) >= decimals(old)) {
            return "CAST(%s AS DATETIME(%s))".formatted(name, decimals(column));
        }
        if (old.isText() && column.isText()) {
            // No other set has all characters.
            return Objects.equals(old.charset(), column.charset())
                    ? name
                    : "utf8mb4".equals(column.charset()) ? "CONVERT(" + name + " USING utf8mb4)" : null;
        }
        boolean isUtf8Text = column.isText() && String.valueOf(column.charset()).startsWith("utf8");
        return (isExactNumber && (isUtf8Text || column.integerBits() > 0)) || (old.isBinary() && column.isBinary())
                ? name
                : null;
    }

    private static int decimals(TableColumn column) {
        Matcher last = DECIMALS.matcher(column.fullType());
        return column.integerBits() == 0 && last.find() ? Integer.parseInt(last.group(1)) : 0;
    }
}
