package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.FieldType;
import io.shardrouter.plan.Output;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds how to compare the values of expressions outside MySQL, and the hidden columns that this takes. */
final class SortColumns {
    /** The character sets in which a value's weights always fit the length that MySQL reserves for them. */
    private static final Pattern WEIGHABLE = Pattern.compile("(utf8mb[34]|ascii|latin1)_(?!german2).*");

    private final List<String> starNames;
    private final List<String> hidden = new ArrayList<>();

    /** How a type sorts. */
    enum Form {
        NUMBER,
        DOUBLE,
        /** Different values print alike. */
        ROUNDED_DOUBLE,
        ORDINAL,
        /** Local time is ambiguous when clocks go back. */
        INSTANT,
        BYTES,
        UNPADDED_TEXT,
        TEXT;

        /** Null for a type that only MySQL can sort. */
        static @Nullable Form of(TableColumn column) {
            return switch (column.dataType()) {
                case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "year", "time" -> NUMBER;
                case "float", "double" -> column.fullType().equals("double") ? DOUBLE : ROUNDED_DOUBLE;
                case "enum", "set", "bit" -> ORDINAL;
                case "date", "datetime" -> BYTES;
                case "timestamp" -> INSTANT;
                default -> column.isBinary() ? BYTES : column.isText() ? ofText(column.collation()) : null;
            };
        }

        private static @Nullable Form ofText(@Nullable String collation) {
            if (collation == null || !WEIGHABLE.matcher(collation).matches()) {
                return null;
            }
            return collation.contains("_0900_") ? UNPADDED_TEXT : TEXT;
        }

        static @Nullable Form of(Column column) {
            if (column.has(Column.ENUM_FLAG) || column.has(Column.SET_FLAG)) {
                return null;
            }
            return switch (column.type()) {
                case FieldType.YEAR, FieldType.TIME -> NUMBER;
                case FieldType.DOUBLE -> ColumnTypes.isPlainDouble(column) ? DOUBLE : ROUNDED_DOUBLE;
                case FieldType.FLOAT -> ROUNDED_DOUBLE;
                case FieldType.DATE, FieldType.DATETIME, FieldType.NULL -> BYTES;
                case FieldType.VAR_STRING,
                        FieldType.STRING,
                        FieldType.TINY_BLOB,
                        FieldType.BLOB,
                        FieldType.MEDIUM_BLOB,
                        FieldType.LONG_BLOB -> TEXT;
                default -> ColumnTypes.isExactNumber(column.type()) ? NUMBER : null;
            };
        }

        boolean sortsByItsText() {
            return this == NUMBER || this == DOUBLE || this == BYTES;
        }
    }

    SortColumns(List<Output> outputs) {
        starNames = outputs.stream()
                .map(output -> output.expr() == null
                                && output.field() != null
                                && output.field().column() != null
                        ? output.name()
                        : "")
                .toList();
    }

    /** {@code output} is the value's place among the client's columns, or -1. */
    SortKey key(Form form, String sql, int output, boolean descending) {
        SortKey.Kind kind = switch (form) {
            case NUMBER, ORDINAL, INSTANT -> SortKey.Kind.NUMBER;
            case DOUBLE, ROUNDED_DOUBLE -> SortKey.Kind.DOUBLE;
            case BYTES, UNPADDED_TEXT -> SortKey.Kind.BYTES;
            case TEXT -> SortKey.Kind.PADDED;
        };
        if (form.sortsByItsText() && output >= 0) {
            return new SortKey(kind, output, descending);
        }
        int column = starNames.size() + hidden.size();
        hidden.add(
                switch (form) {
                    case NUMBER, DOUBLE, BYTES -> sql;
                    case ROUNDED_DOUBLE -> "CAST(" + sql + " AS DOUBLE)";
                    case ORDINAL -> "CAST(" + sql + " AS UNSIGNED)";
                    case INSTANT -> "UNIX_TIMESTAMP(" + sql + ")";
                    case UNPADDED_TEXT, TEXT -> "WEIGHT_STRING(" + sql + ")";
                });
        if (form == Form.TEXT) {
            // A space in the value's collation, without evaluating the value.
            String space = "IF(FALSE, " + sql + ", ' ')";
            hidden.add("IF(%1$s = '', WEIGHT_STRING(%1$s), NULL)".formatted(space));
        }
        return new SortKey(kind, column, descending);
    }

    QueryPlan.Shape shape() {
        return new QueryPlan.Shape(starNames, hidden.size());
    }

    /** What follows the client's select items. */
    String sql() {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < hidden.size(); i++) {
            sql.append(", ").append(hidden.get(i)).append(" AS `~").append(i).append('`');
        }
        return sql.toString();
    }
}
