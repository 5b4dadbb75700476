package io.shardrouter.schema;

import io.shardrouter.sql.NotLoaded;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * One collation's weights, character by character, as MySQL gave them. Pages of characters are loaded on first use and
 * kept: all of Unicode takes under 10 MB.
 *
 * <p>A hash covers the first level of weights only, which equal strings share however many levels there are. It leaves
 * out trailing weights of a space, even where the collation does not pad, because {@code CHAR} strips them.
 */
public final class CollationWeights {
    public static final int PAGE_SIZE = 256;

    private final String charset;
    private final String collation;
    private final Source source;
    private final boolean hasLevels;
    private final AtomicReferenceArray<@Nullable Page> pages =
            new AtomicReferenceArray<>((Character.MAX_CODE_POINT + 1) / PAGE_SIZE);
    /** Every weight of the collation is as wide as this one. */
    private final byte[] space;

    /** Where weights come from. */
    public interface Source {
        /** {@code WEIGHT_STRING} of each character of a page; null for those that the character set lacks. */
        List<byte @Nullable []> page(int firstCodePoint) throws SQLException;
    }

    /** Loads the first page, so it blocks. The collation must be one that {@link KeyCollations} accepts. */
    public CollationWeights(String charset, String collation, Source source) throws SQLException {
        this.charset = charset;
        this.collation = collation;
        this.source = source;
        this.hasLevels = collation.contains("_0900_as_");
        Page first = Page.of(source.page(0), hasLevels);
        pages.set(0, first);
        space = Arrays.copyOfRange(first.weights, first.starts[' '], first.starts[' ' + 1]);
    }

    String charset() {
        return charset;
    }

    String collation() {
        return collation;
    }

    /** Empty if the character set lacks one of the characters. */
    OptionalLong hash(String text) {
        long state = KeyHash.FNV_START;
        long trimmed = state;
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            i += Character.charCount(codePoint);
            if (isSurrogate(codePoint)) {
                return OptionalLong.empty();
            }
            Page page = pages.get(codePoint / PAGE_SIZE);
            if (page == null) {
                throw new NotLoaded(() -> loadPagesOf(text));
            }
            int slot = codePoint % PAGE_SIZE;
            if (page.lacking.get(slot)) {
                return OptionalLong.empty();
            }
            for (int at = page.starts[slot]; at < page.starts[slot + 1]; at += space.length) {
                state = KeyHash.absorb(state, page.weights, at, at + space.length);
                if (!isSpace(page.weights, at)) {
                    trimmed = state;
                }
            }
        }
        return OptionalLong.of(KeyHash.ofInteger(trimmed));
    }

    boolean hasOneLevel() {
        return !hasLevels;
    }

    /**
     * The text's weights, without trailing spaces where the collation ignores them; null if the character set lacks one
     * of the characters.
     */
    byte @Nullable [] of(String text) {
        if (hash(text).isEmpty()) {
            return null;
        }
        ByteArrayOutputStream all = new ByteArrayOutputStream(2 * text.length());
        text.codePoints().forEach(codePoint -> {
            Page page = Objects.requireNonNull(pages.get(codePoint / PAGE_SIZE));
            int slot = codePoint % PAGE_SIZE;
            all.write(page.weights, page.starts[slot], page.starts[slot + 1] - page.starts[slot]);
        });
        byte[] weights = all.toByteArray();
        return collation.contains("_0900_") ? weights : Arrays.copyOf(weights, withoutSpaces(weights, weights.length));
    }

    /** The same hash, from the {@code WEIGHT_STRING} of a whole string. */
    long hashOfWeights(byte[] weights) {
        return KeyHash.ofBytes(weights, withoutSpaces(weights, firstLevelLength(weights, hasLevels)));
    }

    private int withoutSpaces(byte[] weights, int end) {
        int length = end;
        while (length >= space.length && isSpace(weights, length - space.length)) {
            length -= space.length;
        }
        return length;
    }

    private boolean isSpace(byte[] weights, int at) {
        return Arrays.equals(weights, at, at + space.length, space, 0, space.length);
    }

    private void loadPagesOf(String text) throws SQLException {
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            i += Character.charCount(codePoint);
            int number = codePoint / PAGE_SIZE;
            if (!isSurrogate(codePoint) && pages.get(number) == null) {
                pages.set(number, Page.of(source.page(number * PAGE_SIZE), hasLevels));
            }
        }
    }

    private static boolean isSurrogate(int codePoint) {
        return codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE;
    }

    /** A zero weight of two bytes separates the levels. */
    private static int firstLevelLength(byte[] weights, boolean hasLevels) {
        for (int at = 0; hasLevels && at + 1 < weights.length; at += 2) {
            if (weights[at] == 0 && weights[at + 1] == 0) {
                return at;
            }
        }
        return weights.length;
    }

    /** The weights of a page's characters, end to end. */
    private static final class Page {
        final byte[] weights;
        final char[] starts;
        final BitSet lacking;

        private Page(byte[] weights, char[] starts, BitSet lacking) {
            this.weights = weights;
            this.starts = starts;
            this.lacking = lacking;
        }

        static Page of(List<byte @Nullable []> characters, boolean hasLevels) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            char[] starts = new char[PAGE_SIZE + 1];
            BitSet lacking = new BitSet(PAGE_SIZE);
            for (int slot = 0; slot < PAGE_SIZE; slot++) {
                byte[] weights = characters.get(slot);
                if (weights == null) {
                    lacking.set(slot);
                } else {
                    all.write(weights, 0, firstLevelLength(weights, hasLevels));
                }
                starts[slot + 1] = (char) all.size();
            }
            return new Page(all.toByteArray(), starts, lacking);
        }
    }
}
