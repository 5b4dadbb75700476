package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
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

    /** A digit of flags, the shard key, and behind separators the number of former keys, those, and each global index. */
    static String text(TableRule rule) {
        int flags = (rule.uniquePerShard() ? UNIQUE_PER_SHARD : 0) | (rule.derived() ? DERIVED : 0);
        StringJoiner text = new StringJoiner(SEPARATOR, Integer.toString(flags), "");
        text.add(Objects.requireNonNullElse(rule.shardKey(), ""));
        text.add(Integer.toString(rule.formerKeys().size()));
        rule.formerKeys().forEach(text::add);
        Objects.requireNonNullElse(rule.globalIndexes(), List.<String>of()).forEach(text::add);
        return text.toString();
    }

    static TableRule rule(String text) {
        int flags = text.charAt(0) - '0';
        List<String> names = List.of(text.substring(1).split(SEPARATOR, -1));
        int firstIndex = 2 + Integer.parseInt(names.get(1));
        return new TableRule(
                names.get(0).isEmpty() ? null : names.get(0),
                (flags & UNIQUE_PER_SHARD) != 0,
                firstIndex == names.size() ? null : names.subList(firstIndex, names.size()),
                (flags & DERIVED) != 0,
                names.subList(2, firstIndex));
    }
}
