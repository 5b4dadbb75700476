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
    private static final Map<Integer, Collation> BY_ID = table();

    /** Null for a character set that the router does not speak. */
    public static @Nullable Collation byId(int id) {
        // Zero asks for the default. Larger numbers fit only in a change of user, and are all utf8mb4's.
        return BY_ID.get(id == 0 || id > DEFAULT_ID ? DEFAULT_ID : id);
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
        return Map.copyOf(table);
    }

    private static void add(Map<Integer, Collation> table, String charset, Map<Integer, String> suffixes) {
        suffixes.forEach((id, suffix) -> table.put(id, new Collation(charset, charset + "_" + suffix)));
    }
}
