package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Field;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.schema.TableColumn;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The columns of temporary tables that hold what a shard has computed. */
public final class ColumnTypes {
    private static final int ANY_DECIMALS = 31;
    private static final int MAX_PRECISION = 65;
    private static final int MAX_SCALE = 30;
    private static final int UNSIGNED_DIGITS = 20;

    /** No sum has ten trillion addends. */
    private static final int DIGITS_OF_ROWS = 13;

    private ColumnTypes() {}

    /** A column that holds every value of a result column and acts like it; null where its description cannot tell. */
    public static @Nullable TableColumn holding(Column column) {
        String sign = column.has(Column.UNSIGNED_FLAG) ? " unsigned" : "";
        // A BIGINT UNSIGNED column has too many digits to mix with signed numbers as a short expression does.
        boolean shortUnsigned =
                column.type() == FieldType.LONGLONG && !sign.isEmpty() && column.length() < UNSIGNED_DIGITS;
        if (column.has(Column.ZEROFILL_FLAG) || shortUnsigned) {
            return null;
        }
        return switch (column.type()) {
            case FieldType.LONG -> of("int", "int" + sign);
            case FieldType.LONGLONG -> of("bigint", "bigint" + sign);
            case FieldType.NEWDECIMAL -> decimal(column);
            case FieldType.DOUBLE -> isPlainDouble(column) ? of("double", "double") : null;
            case FieldType.DATE -> of("date", "date");
            case FieldType.DATETIME -> of("datetime", "datetime(" + column.decimals() + ")");
            default -> null;
        };
    }

    /**
     * Like {@link #holding}, for a SUM. MySQL gives it 22 digits more than its addends have, so that of a product of three
     * decimals is at the limit, with digits to spare.
     */
    public static @Nullable TableColumn holdingSum(Column sum, Supplier<Column> addend) {
        if (sum.type() != FieldType.NEWDECIMAL || precisionOf(sum) < MAX_PRECISION) {
            return holding(sum);
        }
        Column each = addend.get();
        return each.type() == FieldType.NEWDECIMAL
                        && holding(each) != null
                        && each.decimals() == sum.decimals()
                        && precisionOf(each) + DIGITS_OF_ROWS <= MAX_PRECISION
                ? of("decimal", "decimal(%s,%s)".formatted(MAX_PRECISION, sum.decimals()))
                : null;
    }

    /** An integer or a decimal. */
    public static boolean isExactNumber(int type) {
        return switch (type) {
            case FieldType.TINY,
                    FieldType.SHORT,
                    FieldType.INT24,
                    FieldType.LONG,
                    FieldType.LONGLONG,
                    FieldType.NEWDECIMAL -> true;
            default -> false;
        };
    }

    public static boolean isApproximateNumber(int type) {
        return type == FieldType.FLOAT || type == FieldType.DOUBLE;
    }

    public static boolean isBit(@Nullable Field field) {
        TableColumn column = field == null ? null : field.origin();
        return column != null && column.dataType().equals("bit");
    }

    public static boolean isPlainDouble(Column column) {
        return column.type() == FieldType.DOUBLE && column.decimals() >= ANY_DECIMALS;
    }

    private static @Nullable TableColumn decimal(Column column) {
        int scale = column.decimals();
        long precision = precisionOf(column);
        // At either limit, MySQL may have had more digits than it announces.
        return scale >= MAX_SCALE || precision >= MAX_PRECISION
                ? null
                : of("decimal", "decimal(%s,%s)".formatted(Math.max(precision, scale + 1L), scale));
    }

    private static long precisionOf(Column decimal) {
        return decimal.length() - (decimal.decimals() > 0 ? 1 : 0) - (decimal.has(Column.UNSIGNED_FLAG) ? 0 : 1);
    }

    public static TableColumn of(String dataType, String fullType) {
        return TableColumn.ofType(dataType, fullType, null);
    }

    /** Only the type is kept. */
    public static TableColumn named(TableColumn type, String name, boolean nullable, boolean invisible) {
        return new TableColumn(
                name,
                0,
                type.dataType(),
                type.fullType(),
                type.charset(),
                type.collation(),
                type.maxLength(),
                nullable,
                null,
                false,
                false,
                false,
                invisible,
                false);
    }

    /** Whether whole values fit an index, and MySQL's buffers for sorting. */
    public static boolean isShort(TableColumn column) {
        if (column.isText() || column.isBinary()) {
            return column.maxLength() <= 255
                    && !column.dataType().endsWith("text")
                    && !column.dataType().endsWith("blob");
        }
        return SortForm.of(column) != null;
    }
}
