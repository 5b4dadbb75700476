package io.shardrouter.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Internal: compares keys and choices whatever their letter case and separators, and finds what a typo meant. */
public final class Spelling {
    private static final int LONGEST_WORD = 64;

    private Spelling() {}

    /** The same for {@code max-lag}, {@code max_lag}, {@code maxLag} and {@code MAX-LAG}. */
    public static String normalize(String word) {
        return word.strip().toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    static Optional<String> closest(String word, Collection<String> candidates) {
        String typed = normalize(word);
        if (typed.length() > LONGEST_WORD) {
            return Optional.empty();
        }
        return candidates.stream()
                .filter(candidate -> resembles(typed, normalize(candidate)))
                .min(Comparator.comparingInt(candidate -> distance(typed, normalize(candidate))));
    }

    private static boolean resembles(String typed, String meant) {
        boolean part = typed.length() >= 3 && (meant.startsWith(typed) || meant.endsWith(typed));
        return part || distance(typed, meant) <= Math.max(1, meant.length() / 3);
    }

    /** Edits between two words, where swapping neighbours counts as one. */
    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
