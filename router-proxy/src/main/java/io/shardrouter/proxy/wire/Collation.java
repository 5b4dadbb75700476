package io.shardrouter.proxy.wire;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A collation that a client can ask for by number when it logs in. */
public record Collation(String charset, String name) {
    /** utf8mb4_0900_ai_ci. */
    public static final int DEFAULT_ID = 255;

    private static final String[] LANGUAGES = ("unicode icelandic latvian romanian slovenian polish estonian spanish"
                    + " swedish turkish czech danish lithuanian slovak spanish2 roman persian esperanto hungarian"
                    + " sinhala german2 croatian unicode_520 vietnamese")
            .split(" ");
    /** In the order of their numbers, where a dash is unused. Only a change of user has room for these. */
    private static final String[] UNICODE_9_LANGUAGES =
            "de_pb is lv ro sl pl et es sv tr cs da lt sk es_trad la - eo hu hr - vi".split(" ");

    private static final String[] LATER_LANGUAGES = "nb nn sr_latn bs bg gl mn_cyrl".split(" ");
    private static final Map<Integer, Collation> BY_ID = table();

    /** Null for a character set that the router does not speak. */
    public static @Nullable Collation byId(int id) {
        // Zero asks for the default.
        return BY_ID.get(id == 0 ? DEFAULT_ID : id);
    }

    private static Map<Integer, Collation> table() {
        Map<Integer, Collation> table = new HashMap<>();
        table.put(63, new Collation("binary", "binary"));
        add(table, "ascii", Map.of(11, "general_ci", 65, "bin"));
        add(table, "latin1", Map.of(5, "german1_ci", 8, "swedish_ci", 15, "danish_ci", 31, "german2_ci"));
        add(table, "latin1", Map.of(47, "bin", 48, "general_ci", 49, "general_cs", 94, "spanish_ci"));
        add(table, "utf8mb3", Map.of(33, "general_ci", 76, "tolower_ci", 83, "bin", 223, "general_mysql500_ci"));
        add(table, "utf8mb4", Map.of(45, "general_ci", 46, "bin", DEFAULT_ID, "0900_ai_ci"));
        for (int i = 0; i < LANGUAGES.length; i++) {
            add(table, "utf8mb3", Map.of(192 + i, LANGUAGES[i] + "_ci"));
            add(table, "utf8mb4", Map.of(224 + i, LANGUAGES[i] + "_ci"));
        }
        for (int i = 0; i < UNICODE_9_LANGUAGES.length; i++) {
            String language = UNICODE_9_LANGUAGES[i];
            if (!language.equals("-")) {
                add(table, "utf8mb4", Map.of(256 + i, language + "_0900_ai_ci", 279 + i, language + "_0900_as_cs"));
            }
        }
        add(
                table,
                "utf8mb4",
                Map.of(278, "0900_as_cs", 303, "ja_0900_as_cs", 304, "ja_0900_as_cs_ks", 305, "0900_as_ci"));
        add(
                table,
                "utf8mb4",
                Map.of(306, "ru_0900_ai_ci", 307, "ru_0900_as_cs", 308, "zh_0900_as_cs", 309, "0900_bin"));
        for (int i = 0; i < LATER_LANGUAGES.length; i++) {
            String language = LATER_LANGUAGES[i];
            add(table, "utf8mb4", Map.of(310 + 2 * i, language + "_0900_ai_ci", 311 + 2 * i, language + "_0900_as_cs"));
        }
        return Map.copyOf(table);
    }

    private static void add(Map<Integer, Collation> table, String charset, Map<Integer, String> suffixes) {
        suffixes.forEach((id, suffix) -> table.put(id, new Collation(charset, charset + "_" + suffix)));
    }
}
