package io.shardrouter.schema;

import org.jspecify.annotations.Nullable;

/**
 * A column as {@code information_schema} describes it.
 *
 * @param position counted from 0, invisible columns included
 * @param dataType in lower case, such as {@code int}
 * @param fullType such as {@code int unsigned} or {@code enum('a','b')}
 * @param maxLength of a string type, in characters; otherwise 0
 * @param defaultValue the value itself, unquoted (a binary one as {@code 0x…}), or the expression; null for NULL or none
 * @param defaultIsExpression also true for {@code CURRENT_TIMESTAMP}
 * @param onUpdate whether it has {@code ON UPDATE CURRENT_TIMESTAMP}
 */
public record TableColumn(
        String name,
        int position,
        String dataType,
        String fullType,
        @Nullable String charset,
        @Nullable String collation,
        long maxLength,
        boolean nullable,
        @Nullable String defaultValue,
        boolean defaultIsExpression,
        boolean autoIncrement,
        boolean generated,
        boolean invisible,
        boolean onUpdate) {

    /** A nullable column of no table, for where only a type is needed. */
    public static TableColumn ofType(String dataType, String fullType, @Nullable String charset) {
        return new TableColumn(
                "", 0, dataType, fullType, charset, null, 0, true, null, false, false, false, false, false);
    }

    /** The width of an integer type, or 0 for any other type. */
    public int integerBits() {
        return switch (dataType) {
            case "tinyint" -> 8;
            case "smallint" -> 16;
            case "mediumint" -> 24;
            case "int" -> 32;
            case "bigint" -> 64;
            default -> 0;
        };
    }

    /** The last id that {@code AUTO_INCREMENT} can give in this type, unsigned. */
    public long highestId() {
        if (integerBits() == 0) {
            return dataType.equals("float") ? 1L << 24 : 1L << 53;
        }
        return -1L >>> (Long.SIZE - integerBits() + (unsigned() ? 0 : 1));
    }

    public boolean unsigned() {
        return charset == null && fullType.contains(" unsigned");
    }

    /** A {@code CHAR}, {@code VARCHAR} or {@code TEXT} type; not {@code ENUM}, {@code SET} or {@code JSON}. */
    public boolean isText() {
        return dataType.endsWith("char") || dataType.endsWith("text");
    }

    /** A {@code BINARY}, {@code VARBINARY} or {@code BLOB} type. */
    public boolean isBinary() {
        return dataType.endsWith("binary") || dataType.endsWith("blob");
    }

    /** The type with its character set and collation, as a column definition spells it. */
    public String typeSql() {
        return collation == null ? fullType : fullType + " CHARACTER SET " + charset + " COLLATE " + collation;
    }
}
