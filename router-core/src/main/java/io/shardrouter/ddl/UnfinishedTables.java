package io.shardrouter.ddl;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Schema;
import org.jspecify.annotations.Nullable;

/** The name under which {@code CREATE TABLE … SELECT} fills a table, which is renamed once it is whole. */
public final class UnfinishedTables {
    /** Leaves room for what MySQL appends to name a constraint. */
    private static final int KEPT_CHARACTERS = 30;

    private UnfinishedTables() {}

    public static String nameFor(String table, Schema schema) {
        String folded = schema.defaults().fold(table);
        return folded.length() <= KEPT_CHARACTERS
                ? folded + "~unfinished"
                : "%s~%08x~unfinished".formatted(folded.substring(0, KEPT_CHARACTERS), folded.hashCode());
    }

    static boolean isUnfinished(String table) {
        return table.endsWith("~unfinished");
    }

    /** The rule that a new table must start with, since it is to get a name that has it; or null. */
    static @Nullable TableRule ruleOf(String table, Schema schema) {
        return !isUnfinished(table)
                ? null
                : schema.rules().entrySet().stream()
                        .filter(rule -> nameFor(rule.getKey(), schema).equals(table))
                        .map(rule -> rule.getValue().asDerived())
                        .findAny()
                        .orElse(null);
    }
}
