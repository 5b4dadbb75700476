package io.shardrouter.copy;

import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of each column in a {@link Conversion}. A column is <i>kept</i> if the new one holds the very same value, which
 * compares and sorts as it did, or else the row does not fit. Only such a column can name a row on both sides.
 */
final class ColumnMapping {
    final Table before;
    final Table after;
    final ColumnTexts oldTexts;
    final ColumnTexts newTexts;
    final ConversionSession session;

    /** That of the change which is taken back. */
    final @Nullable ConversionSession undone;

    /** The old column of each new one that has its values, in the new table's order. */
    final Map<TableColumn, TableColumn> carried = new LinkedHashMap<>();

    /** The new columns whose values an earlier change may have dropped, rounded or cut. */
    private final Set<TableColumn> restored = new LinkedHashSet<>();

    ColumnMapping(
            Table before,
            Table after,
            Map<String, String> sourceColumns,
            ColumnTexts oldTexts,
            ColumnTexts newTexts,
            ConversionSession session,
            @Nullable ConversionSession undone) {
        this.before = before;
        this.after = after;
        this.oldTexts = oldTexts;
        this.newTexts = newTexts;

        this.undone = undone;
        Map<String, String> sources = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        sources.putAll(sourceColumns);
        for (TableColumn column : after.columns()) {
            String name = sources.get(column.name());
            TableColumn old = name == null ? null : Objects.requireNonNull(before.column(name), name);
            if (old != null && !column.generated()) {
                carried.put(column, old);
            }
            if (undone != null
                    && !column.generated()
                    && (old == null || !keeps(column, newTexts, old, oldTexts, undone))) {
                restored.add(column);
            }
        }
        boolean addsZeroDates = stored().stream()
                .anyMatch(column -> !carried.containsKey(column)
                        && lacksDefault(column)
                        && column.dataType().startsWith("date"));
        this.session = addsZeroDates ? session.addingZeroDates() : session;
    }

    private static boolean keeps(
            TableColumn from, ColumnTexts fromTexts, TableColumn to, ColumnTexts toTexts, ConversionSession session) {
        // Even a strict mode turns a NULL into the present time.
        boolean fillsNulls = from.nullable()
                && !to.nullable()
                && (!session.isStrict() || to.dataType().equals("timestamp"));
        if (fillsNulls || to.generated() || getsNumbers(from, to, session)) {
            return false;
        }
        if (isPlainInteger(from) && isPlainInteger(to)) {
            return session.isStrict()
                    || (from.unsigned() == to.unsigned()
                            ? to.integerBits() >= from.integerBits()
                            : from.unsigned() && to.integerBits() > from.integerBits());
        }
        boolean widens = from.dataType().startsWith("var")
                && from.dataType().equals(to.dataType())
                && Objects.equals(from.collation(), to.collation())
                && to.maxLength() >= from.maxLength();
        return widens || fromTexts.type(from).equals(toTexts.type(to));
    }

    private static boolean isPlainInteger(TableColumn column) {
        return column.integerBits() > 0 && !column.fullType().contains("zerofill");
    }

    private static boolean getsNumbers(@Nullable TableColumn from, TableColumn to, ConversionSession session) {
        return to.autoIncrement()
                && (from == null || (!from.autoIncrement() && (from.nullable() || !session.keepsZeroIds())));
    }

    boolean isKept(TableColumn column) {
        TableColumn old = carried.get(column);
        return old != null && !restored.contains(column) && keeps(old, oldTexts, column, newTexts, session);
    }

    /** The new column that keeps an old one. */
    @Nullable
    TableColumn keeping(TableColumn old) {
        return carried.keySet().stream()
                .filter(column -> old.equals(carried.get(column)) && isKept(column))
                .findFirst()
                .orElse(null);
    }

    List<TableColumn> kept() {
        return carried.keySet().stream().filter(this::isKept).toList();
    }

    /** The other columns whose values follow from the old row alone. MySQL must convert a row to tell what they hold. */
    List<TableColumn> converted() {
        return stored().stream()
                .filter(column -> !column.equals(numbered())
                        && (carried.containsKey(column)
                                ? !isKept(column)
                                : lacksDefault(column) && !restored.contains(column)))
                .toList();
    }

    /** The column that becomes {@code AUTO_INCREMENT}, if rows may get their numbers from that. */
    @Nullable
    TableColumn numbered() {
        TableColumn column = after.autoIncrement();
        return column != null && getsNumbers(carried.get(column), column, session) ? column : null;
    }

    List<TableColumn> restored() {
        return List.copyOf(restored);
    }

    /** Those that an insert names. The new table knows its literal defaults better than any text that it prints. */
    List<TableColumn> written() {
        return stored().stream()
                .filter(column -> carried.containsKey(column)
                        || restored.contains(column)
                        || lacksDefault(column)
                        || column.defaultIsExpression())
                .toList();
    }

    /** Whether converting a row twice may give two results. */
    boolean inventsValues() {
        return numbered() != null
                || stored().stream()
                        .anyMatch(column -> !carried.containsKey(column) && newTexts.defaultExpression(column) != null);
    }

    private List<TableColumn> stored() {
        return after.columns().stream().filter(column -> !column.generated()).toList();
    }

    private static boolean lacksDefault(TableColumn column) {
        return !column.nullable() && column.defaultValue() == null;
    }

    static TableColumn renamed(TableColumn column, String name) {
        return new TableColumn(
                name,
                column.position(),
                column.dataType(),
                column.fullType(),
                column.charset(),
                column.collation(),
                column.maxLength(),
                column.nullable(),
                null,
                false,
                false,
                false,
                false,
                false);
    }
}
