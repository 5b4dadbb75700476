package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** The table rules of one schema version, as {@link Evidence}. */
final class RuleCopies {
    /** No name can hold it. */
    private static final String SEPARATOR = "\0";

    private static final int UNIQUE_PER_SHARD = 1;
    private static final int DERIVED = 2;
    private static final int LISTED_KEY = 4;

    private RuleCopies() {}

    static Evidence.Fact of(long schemaVersion, Map<String, TableRule> rules) {
        Map<String, String> detail = new HashMap<>();
        rules.forEach((table, rule) -> detail.put(table, text(rule)));
        return new Evidence.Fact(Evidence.Kind.SCHEMA, "", schemaVersion, detail);
    }

    static Map<String, TableRule> in(Evidence.Fact fact) {
        Map<String, TableRule> rules = new HashMap<>();
        fact.detail().forEach((table, text) -> rules.put(table, rule(text)));
        return rules;
    }

    /** A digit of flags, the shard key, and behind separators the listed key, if a flag says so, and each global index. */
    static String text(TableRule rule) {
        int flags = (rule.uniquePerShard() ? UNIQUE_PER_SHARD : 0)
                | (rule.derived() ? DERIVED : 0)
                | (rule.listedKey() != null ? LISTED_KEY : 0);
        StringJoiner text = new StringJoiner(SEPARATOR, Integer.toString(flags), "");
        text.add(Objects.requireNonNullElse(rule.shardKey(), ""));
        if (rule.listedKey() != null) {
            text.add(rule.listedKey());
        }
        Objects.requireNonNullElse(rule.globalIndexes(), List.<String>of()).forEach(text::add);
        return text.toString();
    }

    static TableRule rule(String text) {
        int flags = text.charAt(0) - '0';
        List<String> names = new ArrayList<>(List.of(text.substring(1).split(SEPARATOR, -1)));
        String key = names.remove(0);
        String listedKey = (flags & LISTED_KEY) != 0 ? names.remove(0) : null;
        return new TableRule(
                key.isEmpty() ? null : key,
                (flags & UNIQUE_PER_SHARD) != 0,
                names.isEmpty() ? null : List.copyOf(names),
                (flags & DERIVED) != 0,
                listedKey);
    }
}
