package io.shardrouter.plan.keys;

import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One row's value in one part of a key, as SQL and as text for a message.
 *
 * @param value as {@link Transfer#select} gives it
 * @param type for an expression, its {@code JSON_TYPE}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PartValue(KeyPart part, byte[] value, byte[] form, byte @Nullable [] type) {
    private static final Set<String> NUMBERS = Set.of("INTEGER", "UNSIGNED INTEGER", "DECIMAL", "DOUBLE", "BOOLEAN");
    private static final Set<String> BYTES = Set.of("BLOB", "OPAQUE", "BIT");
    private static final int MOST_SHOWN = 64;

    /** Exact, but no index serves it for a prefix. */
    String scan() {
        return part.sql() + " = " + literal();
    }

    String condition() {
        TableColumn column = part.column();
        if (column == null || part.prefix() == 0) {
            return scan();
        }
        String pattern = "CONCAT(REPLACE(REPLACE(REPLACE(%s, '!', '!!'), '%%', '!%%'), '_', '!_'), '%%')"
                .formatted(column.isText() ? "RTRIM(" + literal() + ")" : literal());
        return "(%1$s = %2$s OR %1$s LIKE %3$s ESCAPE '!') AND %4$s"
                .formatted(Quote.name(column.name()), literal(), pattern, scan());
    }

    private String literal() {
        TableColumn column = part.column();
        if (column != null) {
            return StoredRows.literal(column, value);
        }
        String hex = " X'" + HexFormat.of().formatHex(value) + "'";
        return NUMBERS.contains(typeName())
                ? ascii(value)
                : (BYTES.contains(typeName()) ? "_binary" : "_utf8mb4") + hex;
    }

    private String typeName() {
        return type == null ? "" : ascii(type);
    }

    static String shown(List<PartValue> values) {
        String all = values.stream().map(PartValue::shown).collect(Collectors.joining("-"));
        return all.codePointCount(0, all.length()) > MOST_SHOWN
                ? all.substring(0, all.offsetByCodePoints(0, MOST_SHOWN))
                : all;
    }

    private String shown() {
        TableColumn column = part.column();
        if (column == null) {
            return BYTES.contains(typeName()) ? escaped() : new String(value, StandardCharsets.UTF_8);
        }
        if (column.isText()) {
            ClientCharset charset = ClientCharset.named(Objects.requireNonNull(column.charset()));
            return charset == null ? escaped() : charset.decode(value);
        }
        return switch (column.dataType()) {
            case "enum" ->
                ascii(value).equals("0") ? "" : StoredRows.members(column).get(Integer.parseInt(ascii(value)) - 1);
            case "set" -> {
                List<String> members = StoredRows.members(column);
                yield BitSet.valueOf(new long[] {Long.parseUnsignedLong(ascii(value))}).stream()
                        .mapToObj(members::get)
                        .collect(Collectors.joining(","));
            }
            case "bit" -> {
                int bits = Integer.parseInt(column.fullType().replaceAll("\\D", ""));
                byte[] all = ByteBuffer.allocate(Long.BYTES)
                        .putLong(Long.parseUnsignedLong(ascii(value)))
                        .array();
                yield escaped(Arrays.copyOfRange(all, Long.BYTES - (bits + Byte.SIZE - 1) / Byte.SIZE, Long.BYTES));
            }
            case "timestamp" -> Transfer.of(column).literal(value).replace("'", "");
            case "float" ->
                new BigDecimal(ascii(value))
                        .round(new MathContext(6))
                        .stripTrailingZeros()
                        .toPlainString();
            case "binary" -> escaped().replaceFirst("(?<=.)(\\\\x00)+$", "");
            default -> escaped();
        };
    }

    private String escaped() {
        TableColumn column = part.column();
        int length = value.length;
        while (column != null && column.dataType().equals("binary") && length > 1 && value[length - 1] == 0) {
            length--;
        }
        return escaped(Arrays.copyOf(value, length));
    }

    private static String escaped(byte[] bytes) {
        StringBuilder text = new StringBuilder();
        for (byte b : bytes) {
            text.append(
                    b >= ' ' && b <= '~'
                            ? String.valueOf((char) b)
                            : "\\x" + HexFormat.of().withUpperCase().toHexDigits(b));
        }
        return text.toString();
    }

    private static String ascii(byte[] bytes) {
        return new String(bytes, StandardCharsets.US_ASCII);
    }
}
