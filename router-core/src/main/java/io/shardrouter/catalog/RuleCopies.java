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

    private RuleCopies() {}

    /** Each value is a flag for {@code unique-per-shard}, the shard key if there is one, and each global index behind a separator. */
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

    private static String text(TableRule rule) {
        StringJoiner text = new StringJoiner(SEPARATOR, rule.uniquePerShard() ? "1" : "0", "");
        text.add(Objects.requireNonNullElse(rule.shardKey(), ""));
        Objects.requireNonNullElse(rule.globalIndexes(), List.<String>of()).forEach(text::add);
        return text.toString();
    }

    private static TableRule rule(String text) {
        List<String> names = List.of(text.substring(1).split(SEPARATOR, -1));
        return new TableRule(
                names.get(0).isEmpty() ? null : names.get(0),
                text.startsWith("1"),
                names.size() == 1 ? null : names.subList(1, names.size()));
    }
}
