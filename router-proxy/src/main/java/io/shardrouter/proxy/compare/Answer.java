package io.shardrouter.proxy.compare;

import io.shardrouter.schema.KeyHash;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Types;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What one side made of a read. Of its rows only digests are kept.
 *
 * @param cut whether there were more rows or bytes than are read
 * @param exact of the rows as they are
 * @param loose of the rows with their text folded, so that values which a collation may call equal are alike
 */
record Answer(
        @Nullable SQLException error, int columns, long rows, boolean cut, Digests exact, Digests loose, long nanos) {
    static final int MOST_ROWS = 10_000;

    private static final long MOST_BYTES = 32 << 20;
    private static final int LONGEST_FOLDED = 4096;

    /** Shards add in another order, which changes the last digits. */
    private static final MathContext FLOATING = new MathContext(9);

    private static final Pattern MARKS = Pattern.compile("\\p{M}");

    /** Of some rows in their order, and in any. */
    record Digests(long ordered, long unordered) {
        static final Digests NONE = new Digests(0, 0);

        Digests with(long row) {
            return new Digests(KeyHash.ofInteger(ordered + row), unordered + row);
        }

        boolean match(Digests other, boolean inOrder) {
            return inOrder ? ordered == other.ordered : unordered == other.unordered;
        }
    }

    static Answer failed(SQLException error, long began) {
        return new Answer(error, 0, 0, false, Digests.NONE, Digests.NONE, System.nanoTime() - began);
    }

    /** If the answer is cut, its other rows are left unread. */
    static Answer read(ResultSet result, long began) throws SQLException {
        ResultSetMetaData columns = result.getMetaData();
        int[] types = new int[columns.getColumnCount()];
        for (int i = 0; i < types.length; i++) {
            types[i] = columns.getColumnType(i + 1);
        }
        Digests exact = Digests.NONE;
        Digests loose = Digests.NONE;
        long rows = 0;
        long bytes = 0;
        boolean more = result.next();
        for (; more && rows < MOST_ROWS && bytes < MOST_BYTES; more = result.next()) {
            long exactRow = 0;
            long looseRow = 0;
            for (int i = 0; i < types.length; i++) {
                byte[] value = valueOf(result, i + 1, types[i]);
                bytes += value == null ? 0 : value.length;
                exactRow = add(exactRow, value);
                looseRow = add(looseRow, value != null && isText(types[i]) ? folded(value) : value);
            }
            exact = exact.with(exactRow);
            loose = loose.with(looseRow);
            rows++;
        }
        return new Answer(null, types.length, rows, more, exact, loose, System.nanoTime() - began);
    }

    private static byte @Nullable [] valueOf(ResultSet result, int column, int type) throws SQLException {
        if (type != Types.DOUBLE && type != Types.REAL && type != Types.FLOAT) {
            return result.getBytes(column);
        }
        BigDecimal number = BigDecimal.valueOf(result.getDouble(column));
        return result.wasNull()
                ? null
                : number.round(FLOATING).stripTrailingZeros().toString().getBytes(StandardCharsets.UTF_8);
    }

    private static boolean isText(int type) {
        return type == Types.CHAR || type == Types.VARCHAR || type == Types.LONGVARCHAR;
    }

    private static byte[] folded(byte[] text) {
        if (text.length > LONGEST_FOLDED) {
            return text;
        }
        String apart = Normalizer.normalize(new String(text, StandardCharsets.UTF_8), Normalizer.Form.NFKD);
        return MARKS.matcher(apart)
                .replaceAll("")
                .toUpperCase(Locale.ROOT)
                .stripTrailing()
                .getBytes(StandardCharsets.UTF_8);
    }

    private static long add(long row, byte @Nullable [] value) {
        if (value == null) {
            return KeyHash.ofInteger(row - 1);
        }
        CRC32C checksum = new CRC32C();
        checksum.update(value);
        return KeyHash.ofInteger(row + checksum.getValue() + ((long) value.length << Integer.SIZE));
    }

    boolean matches(Answer other, boolean inOrder) {
        return hasSizeOf(other) && exact.match(other.exact, inOrder);
    }

    boolean matchesLoosely(Answer other, boolean inOrder) {
        return hasSizeOf(other) && loose.match(other.loose, inOrder);
    }

    private boolean hasSizeOf(Answer other) {
        return error == null
                && other.error == null
                && columns == other.columns
                && rows == other.rows
                && cut == other.cut;
    }

    boolean timedOut() {
        return error != null && (error instanceof SQLTimeoutException || nanos >= Side.TIME_LIMIT.toNanos());
    }

    double millis() {
        return Math.round(nanos / 1e4) / 100.0;
    }
}
