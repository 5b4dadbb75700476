package io.shardrouter.plan.write;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a column will store for a value, where that is certain without asking MySQL. */
public final class StoredValue {
    private static final Pattern PLAIN_INTEGER = Pattern.compile("0|-?[1-9]\\d{0,19}");
    private static final Pattern PLAIN_DAY = Pattern.compile("[1-9]\\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])");
    private static final int MOST_BYTES_PER_CHARACTER = 4;

    private StoredValue() {}

    /** Puts it into a {@link StoredRows} row. Null stands for no value given. False if only MySQL can tell. */
    public static boolean put(@Nullable Expr given, TableColumn column, Bindings bindings, byte[][] row) {
        Value value = given == null || given instanceof Expr.Default ? defaultOf(column) : valueOf(given, bindings);
        byte[] stored = value instanceof Value.Null ? null : of(value, column);
        row[column.position()] = stored;
        return stored != null || (value instanceof Value.Null && (column.nullable() || column.autoIncrement()));
    }

    private static Value valueOf(Expr given, Bindings bindings) {
        Value value = bindings.tokens().value(given, bindings.parameters());
        boolean otherText = value instanceof Value.Text
                && (!bindings.facts().textIsExact() || bindings.tokens().kind(given.first()) == TokenKind.INTRODUCER);
        return otherText ? Value.UNKNOWN : value;
    }

    /** The schema shows characters that utf8mb3 lacks as question marks. */
    private static Value defaultOf(TableColumn column) {
        String value = column.defaultValue();
        if (value == null) {
            return Value.NULL;
        }
        return column.defaultIsExpression() || column.isBinary() || value.contains("?")
                ? Value.UNKNOWN
                : new Value.Text(value);
    }

    private static byte @Nullable [] of(Value value, TableColumn column) {
        if (column.isBinary()) {
            long length = value instanceof Value.Bytes bytes ? bytes.value().length : Long.MAX_VALUE;
            boolean fits =
                    column.dataType().equals("binary") ? length == column.maxLength() : length <= column.maxLength();
            return fits ? ((Value.Bytes) value).value() : null;
        }
        String text = value instanceof Value.Int number
                ? Long.toString(number.value())
                : value instanceof Value.Text given ? given.value() : null;
        return text != null && keeps(text, column) ? text.getBytes(StandardCharsets.UTF_8) : null;
    }

    private static boolean keeps(String text, TableColumn column) {
        if (column.integerBits() > 0) {
            if (!PLAIN_INTEGER.matcher(text).matches() || column.fullType().endsWith("zerofill")) {
                return false;
            }
            BigInteger number = new BigInteger(text);
            return column.unsigned()
                    ? number.signum() >= 0 && number.bitLength() <= column.integerBits()
                    : number.bitLength() < column.integerBits();
        }
        if (!column.isText()) {
            return column.dataType().equals("date") && PLAIN_DAY.matcher(text).matches();
        }
        int highest = switch (Objects.requireNonNull(column.charset())) {
            case "utf8mb4" -> Character.MAX_CODE_POINT;
            case "utf8mb3" -> Character.MAX_VALUE;
            case "latin1", "ascii" -> '~';
            default -> -1;
        };
        long room =
                column.dataType().endsWith("text") ? column.maxLength() / MOST_BYTES_PER_CHARACTER : column.maxLength();
        return text.length() <= room
                && !(column.dataType().equals("char") && text.endsWith(" "))
                && text.codePoints().allMatch(c -> c <= highest && Character.getType(c) != Character.SURROGATE);
    }
}
