package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** How the settings' table rules differ from the catalog's. What the settings leave out stays. */
final class RuleChanges {
    private final Map<String, TableRule> stored;
    private final Map<String, TableRule> added = new TreeMap<>();
    private final Map<String, TableRule> amended = new TreeMap<>();
    private final Map<String, TableRule> conflicting = new TreeMap<>();

    RuleChanges(Map<String, TableRule> wanted, Map<String, TableRule> stored, ServerDefaults defaults) {
        this.stored = stored;
        wanted.forEach((name, rule) -> {
            String table = defaults.fold(name);
            TableRule known = stored.get(table);
            if (known == null) {
                added.put(table, rule);
            } else if (!known.placesLike(rule) && !isOutdated(rule, known)) {
                conflicting.put(table, rule);
            } else {
                TableRule both = new TableRule(
                        known.shardKey(),
                        rule.uniquePerShard() || known.uniquePerShard(),
                        rule.globalIndexes() != null ? rule.globalIndexes() : known.globalIndexes(),
                        false,
                        isOutdated(rule, known) ? known.listedKey() : null);
                if (known.derived()
                        || !Objects.equals(both.listedKey(), known.listedKey())
                        || both.uniquePerShard() != known.uniquePerShard()
                        || !indexesOf(both).equals(indexesOf(known))) {
                    amended.put(table, both);
                }
            }
        });
    }

    /** Whether the settings still name the shard key that DDL has changed. */
    private static boolean isOutdated(TableRule wanted, TableRule known) {
        return known.listedKey() != null && known.listedKey().equalsIgnoreCase(wanted.shardKey());
    }

    private static Set<String> indexesOf(TableRule rule) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(Objects.requireNonNullElse(rule.globalIndexes(), List.of()));
        return names;
    }

    boolean isEmpty() {
        return added.isEmpty() && amended.isEmpty();
    }

    Map<String, TableRule> stored() {
        return stored;
    }

    /** The rules for tables that had none. */
    Map<String, TableRule> added() {
        return added;
    }

    /** The rules to store. */
    Map<String, TableRule> changed() {
        Map<String, TableRule> changed = new TreeMap<>(added);
        changed.putAll(amended);
        return changed;
    }

    Map<String, TableRule> merged() {
        Map<String, TableRule> merged = new HashMap<>(stored);
        merged.putAll(changed());
        return merged;
    }

    List<String> conflicts(PhysicalNames names) {
        List<String> problems = new ArrayList<>();
        conflicting.forEach((table, rule) -> problems.add(("The settings call table %s %s, but the catalog has it %s. "
                        + "Change the settings back; or drop the table, and then its rule: DELETE FROM %s WHERE table_name = %s.")
                .formatted(
                        table,
                        describe(rule),
                        describe(stored.getOrDefault(table, rule)),
                        names.table("table_rules"),
                        Quote.text(table))));
        return problems;
    }

    static String describe(TableRule rule) {
        return rule.shardKey() == null ? "broadcast" : "sharded by " + rule.shardKey();
    }
}
