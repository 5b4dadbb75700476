package io.shardrouter.schema;

import java.util.Set;

/**
 * The collations that a shard key can have: those in which a string weighs what its characters weigh, one after the
 * other. Czech, where "ch" is one letter, is not among them. A collation that we do not know is not either.
 */
public final class KeyCollations {
    private static final Set<String> UNICODE = words("utf8mb4 utf8mb3 utf16 utf16le utf32 ucs2");
    private static final Set<String> OF_UNICODE = words("""
            bin general_ci general_mysql500_ci unicode_ci unicode_520_ci 0900_ai_ci 0900_as_ci 0900_as_cs 0900_bin
            esperanto_ci estonian_ci german2_ci hungarian_ci icelandic_ci latvian_ci persian_ci polish_ci roman_ci
            romanian_ci sinhala_ci slovenian_ci spanish_ci swedish_ci turkish_ci vietnamese_ci""");

    private static final Set<String> SINGLE_BYTE = words("""
            ascii cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 greek hebrew koi8r koi8u latin1 latin2 latin5 latin7""");
    private static final Set<String> OF_SINGLE_BYTE = words("""
            bin general_ci general_cs bulgarian_ci croatian_ci danish_ci estonian_cs german1_ci hungarian_ci
            lithuanian_ci polish_ci spanish_ci swedish_ci turkish_ci ukrainian_ci""");

    private KeyCollations() {}

    public static boolean accepts(String collation) {
        int cut = collation.indexOf('_');
        if (cut < 0) {
            return false;
        }
        String charset = collation.substring(0, cut);
        String rules = collation.substring(cut + 1);
        return (UNICODE.contains(charset) && OF_UNICODE.contains(rules))
                || (SINGLE_BYTE.contains(charset) && OF_SINGLE_BYTE.contains(rules));
    }

    /** Whether texts with equal weights are equal, which the entries of a unique key rely on. */
    public static boolean weighsExactly(String collation) {
        return !collation.equals("gb18030_chinese_ci") && !collation.equals("tis620_thai_ci");
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }
}
