package io.shardrouter.benchmarks.system;

import java.math.BigDecimal;
import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Random values for generated rows, the same for the same seed. Text never needs escaping. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    /** Both ends are included. */
    int between(int low, int high) {
        return random.nextInt(low, high + 1);
    }

    boolean percent(int chance) {
        return random.nextInt(100) < chance;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A number with two decimals, between so many hundredths. */
    BigDecimal hundredths(int low, int high) {
        return BigDecimal.valueOf(between(low, high), 2);
    }

    String letters(int shortest, int longest) {
        char[] text = new char[between(shortest, longest)];
        for (int i = 0; i < text.length; i++) {
            text[i] = (char) between('a', 'z');
        }
        return new String(text);
    }

    /** Letters with these words among them, in their order. */
    String lettersWith(int shortest, int longest, String... words) {
        int taken = String.join("", words).length();
        StringBuilder text = new StringBuilder(letters(shortest - taken, longest - taken));
        int at = 0;
        for (String word : words) {
            at = between(at, text.length());
            text.insert(at, word);
            at += word.length();
        }
        return text.toString();
    }

    /** The values as literals, for {@link Data#insert}. */
    static String row(@Nullable Object... values) {
        StringJoiner row = new StringJoiner(",");
        for (Object value : values) {
            row.add(value == null || value instanceof Number ? String.valueOf(value) : "'" + value + "'");
        }
        return row.toString();
    }
}
