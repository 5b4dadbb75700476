package io.shardrouter.schema;

import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Value;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One part of a {@link GlobalKey}. It gives each value a <i>form</i>: bytes that are equal just for the values that
 * MySQL's index calls equal. The form of text is its weights. Forms and their hashes are a stored format.
 */
public final class KeyPart {
    private static final Pattern MOMENT = Pattern.compile("\\d{4}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?)?");
    private static final Pattern IDLE_ZEROS = Pattern.compile("(\\.\\d*?[1-9])0+$|\\.0+$");
    private static final int MOST_DIGITS = 65;

    private final @Nullable TableColumn column;
    private final int prefix;
    private final String sql;
    private final @Nullable CollationWeights weights;
    private final boolean byBytes;

    private KeyPart(
            @Nullable TableColumn column, int prefix, String sql, @Nullable CollationWeights weights, boolean byBytes) {
        this.byBytes = byBytes;
        this.column = column;
        this.prefix = prefix;
        this.sql = sql;
        this.weights = weights;
    }

    static KeyPart of(String expression) {
        return new KeyPart(null, 0, "(" + expression + ")", null, false);
    }

    /** For a key that MySQL keeps itself. Its form is the value, so equal values can have different ones. */
    static KeyPart byBytes(TableColumn column, int prefix) {
        return new KeyPart(column, prefix, sqlOf(column, prefix), null, true);
    }

    private static String sqlOf(TableColumn column, int prefix) {
        String name = Quote.name(column.name());
        return prefix == 0 ? name : "LEFT(" + name + ", " + prefix + ")";
    }

    static KeyPart of(TableColumn column, int prefix, ShardKeys.Collations collations) throws SQLException {
        String collation = column.collation();
        CollationWeights weights = column.isText() && collation != null && KeyCollations.accepts(collation)
                ? collations.weights(Objects.requireNonNull(column.charset()), collation)
                : null;
        return new KeyPart(column, prefix, sqlOf(column, prefix), weights, false);
    }

    /** Null for an expression. */
    public @Nullable TableColumn column() {
        return column;
    }

    /** The length that is indexed, or 0 for the whole value. */
    public int prefix() {
        return prefix;
    }

    /** Its value in a row of the table. */
    public String sql() {
        return sql;
    }

    boolean isComputed() {
        return column == null
                || column.generated()
                || formSql() != null
                || (prefix > 0 && column.isText() && charset() == null);
    }

    /** The select item for its form; null where {@link #form} can tell. */
    public @Nullable String formSql() {
        if (column != null
                && (byBytes || !column.isText() || (weights != null && weights.hasOneLevel() && charset() != null))) {
            return null;
        }
        if (column != null && String.valueOf(column.collation()).endsWith("_czech_cs")) {
            // Its weights have levels, and spaces count in each.
            return "WEIGHT_STRING(RTRIM(" + sql + "))";
        }
        // Some collations weigh only as many characters as the text has, though one may stand for two.
        String padded = "WEIGHT_STRING(CONCAT(%1$s, SPACE(CHAR_LENGTH(%1$s))))";
        String space = "WEIGHT_STRING(RIGHT(CONCAT(%1$s, ' '), 1))";
        return ("IF(CHARSET(%1$s) = 'binary', CAST(%1$s AS BINARY), IF(%1$s = CONCAT(%1$s, ' '), TRIM(TRAILING " + space
                        + " FROM " + padded + "), WEIGHT_STRING(%1$s)))")
                .formatted(sql);
    }

    /** Of a column's stored value. May throw {@link io.shardrouter.sql.NotLoaded}. */
    public byte[] form(byte[] stored) {
        TableColumn typed = Objects.requireNonNull(column);
        if (weights != null) {
            String text = cut(Objects.requireNonNull(charset()).decode(stored));
            // PAD_CHAR_TO_FULL_LENGTH shows spaces that the index does not hold.
            byte[] weighed = weights.of(typed.dataType().equals("char") ? text.replaceFirst(" +$", "") : text);
            // Bytes that are no characters equal only themselves.
            return weighed != null ? weighed : indexed(stored);
        }
        if (byBytes || typed.isBinary()) {
            return indexed(stored);
        }
        String text = new String(stored, StandardCharsets.US_ASCII);
        return ascii(
                switch (typed.dataType()) {
                    case "date", "time", "datetime" -> withoutIdleZeros(text);
                    default -> plain(new BigDecimal(text));
                });
    }

    /** What the index holds of a column's stored value. */
    public byte[] indexed(byte[] stored) {
        ClientCharset charset = charset();
        if (prefix == 0 || stored.length <= prefix) {
            return stored;
        }
        return charset == null ? Arrays.copyOf(stored, prefix) : charset.encode(cut(charset.decode(stored)));
    }

    /** Equal for equal forms, and for some others. */
    public long hash(byte[] form) {
        return weights != null ? weights.hashOfWeights(form) : KeyHash.ofBytes(form, form.length);
    }

    /**
     * The {@link #hash} of every value that {@code column = value} can match; empty unless that is certain. Text must be
     * compared by the column's collation. May throw {@link io.shardrouter.sql.NotLoaded}.
     */
    public OptionalLong hashForLookup(Value value) {
        if (column == null || value instanceof Value.Null) {
            return OptionalLong.empty();
        }
        if (weights != null) {
            ClientCharset charset = charset();
            String text = value instanceof Value.Text given
                    ? given.value()
                    : value instanceof Value.Bytes bytes && charset != null ? charset.decode(bytes.value()) : null;
            return text == null ? OptionalLong.empty() : weights.hash(cut(text));
        }
        byte[] form = formForLookup(column, value);
        return form == null ? OptionalLong.empty() : OptionalLong.of(hash(form));
    }

    private byte @Nullable [] formForLookup(TableColumn typed, Value value) {
        if (typed.isBinary()) {
            byte[] bytes = BinaryHasher.bytesOf(value);
            return bytes == null ? null : indexed(bytes);
        }
        if (typed.integerBits() > 0 && value instanceof Value.Text text) {
            // Compared as doubles, which tell apart all numbers this short.
            return text.value().matches("-?\\d{1,15}") ? ascii(plain(new BigDecimal(text.value()))) : null;
        }
        if (typed.integerBits() > 0 || typed.dataType().equals("decimal")) {
            BigDecimal number = value instanceof Value.Int whole
                    ? BigDecimal.valueOf(whole.value())
                    : value instanceof Value.Decimal exact ? exact.value() : null;
            boolean modest =
                    number != null && number.precision() <= MOST_DIGITS && Math.abs(number.scale()) <= MOST_DIGITS;
            return number != null && modest ? ascii(plain(number)) : null;
        }
        if (!(value instanceof Value.Text text) || !MOMENT.matcher(text.value()).matches()) {
            return null;
        }
        boolean hasTime = text.value().contains(" ");
        return switch (typed.dataType()) {
            case "date" -> hasTime ? null : ascii(text.value());
            case "datetime" -> ascii(hasTime ? withoutIdleZeros(text.value()) : text.value() + " 00:00:00");
            default -> null;
        };
    }

    private @Nullable ClientCharset charset() {
        String name = column == null || !column.isText() ? null : column.charset();
        return name == null ? null : ClientCharset.named(name);
    }

    private String cut(String text) {
        boolean whole = prefix == 0 || text.codePointCount(0, text.length()) <= prefix;
        return whole ? text : text.substring(0, text.offsetByCodePoints(0, prefix));
    }

    private static String withoutIdleZeros(String moment) {
        return IDLE_ZEROS.matcher(moment).replaceFirst("$1");
    }

    private static String plain(BigDecimal number) {
        return number.stripTrailingZeros().toPlainString();
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
