package io.shardrouter.proxy.suggest;

import io.shardrouter.schema.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What English names suggest about tables and columns. It only tips the scales: structure and workload count too. */
final class Vocabulary {
    /** What the rows of a table are. */
    enum Kind {
        /** Owns nearly everything, users too. */
        TENANT("tenant organization organisation org company workspace"),
        /** Owns what it makes or buys. */
        PARTY("customer client user member account person people player patient student subscriber buyer guest"),
        /** Many parties add to it, and it is read as a whole. */
        CONVERSATION("thread topic post conversation channel room chat discussion question article"),
        /** What parties choose from. */
        CATALOG("product item sku film book good"),
        /** A short list of values. */
        LOOKUP("country currency language locale region state province city status type kind category role permission"
                + " plan tag unit timezone zone level priority method carrier brand"),
        OTHER("");

        private final String words;

        Kind(String words) {
            this.words = " " + words + " ";
        }
    }

    private static final Set<String> KEY_WORDS = Set.of("id", "uuid", "guid", "key", "code", "no", "number", "fk");
    private static final Set<String> USER_ROLES =
            Set.of("author", "owner", "creator", "sender", "recipient", "assignee");
    private static final Set<String> ASIDE =
            Set.of("by", "creator", "editor", "modifier", "approver", "assignee", "last", "default");

    private Vocabulary() {}

    /** In lower case and in the singular: {@code OrderItems} and {@code order_item} are the same. */
    static List<String> words(String name) {
        return Arrays.stream(name.split("[_\\W&&[^\\p{L}]]+|(?<=\\p{Ll})(?=\\p{Lu})", -1))
                .filter(word -> !word.isEmpty())
                .map(word -> singular(word.toLowerCase(Locale.ROOT)))
                .toList();
    }

    private static String singular(String word) {
        if (word.endsWith("ies")) {
            return word.substring(0, word.length() - 3) + "y";
        } else if (word.matches(".+(ss|us|x|ch|sh)es") && !word.endsWith("ouses")) {
            return word.substring(0, word.length() - 2);
        }
        return word.matches(".{2,}[^su]s") ? word.substring(0, word.length() - 1) : word;
    }

    /** The words for what a column refers to, as in {@code customer_id} and {@code post_author}; none if it does not seem to. */
    static List<String> referent(String column) {
        List<String> words = new ArrayList<>(words(column));
        int last = words.size() - 1;
        if (last < 0) {
            return words;
        } else if (KEY_WORDS.contains(words.get(last))) {
            words.remove(last);
        } else if (words.get(0).equals("id") || words.get(0).equals("fk")) {
            words.remove(0);
        } else if (words.get(last).matches(".{3,}id")
                && kindOf(List.of(words.get(last).replaceFirst("id$", ""))) != Kind.OTHER) {
            words.set(last, words.get(last).replaceFirst("id$", ""));
        } else if (!USER_ROLES.contains(words.get(last))) {
            words.clear();
        }
        return words;
    }

    static boolean namesUser(List<String> referent) {
        return !referent.isEmpty() && USER_ROLES.contains(referent.get(referent.size() - 1));
    }

    /** Whether a column tells who touched a row, or what came last, rather than whose the row is. */
    static boolean isAside(String column) {
        return words(column).stream().anyMatch(ASIDE::contains);
    }

    static Kind kindOf(Table table) {
        return kindOf(words(table.name()));
    }

    static Kind kindOf(List<String> words) {
        return words.isEmpty()
                ? Kind.OTHER
                : Arrays.stream(Kind.values())
                        .filter(kind -> kind.words.contains(" " + words.get(words.size() - 1) + " "))
                        .findFirst()
                        .orElse(Kind.OTHER);
    }

    /** As {@code order_items} and {@code wp_postmeta} are after their parents. */
    static boolean isNamedAfter(Table child, Table parent) {
        String stem = String.join("", words(parent.name()));
        return !stem.isEmpty() && String.join("", words(child.name())).startsWith(stem);
    }
}
