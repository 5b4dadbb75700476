package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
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

    private final List<String> corrections = new ArrayList<>();

    RuleChanges(Map<String, TableRule> wanted, RuleStore store, ServerDefaults defaults) throws SQLException {
        this(wanted, store.all(), store.retired(), defaults);
    }

    /** {@code retired} has the last rules of the tables that have gone to home. */
    RuleChanges(
            Map<String, TableRule> wanted,
            Map<String, TableRule> stored,
            Map<String, TableRule> retired,
            ServerDefaults defaults) {
        this.stored = stored;
        wanted.forEach((name, rule) -> {
            String table = defaults.fold(name);
            TableRule known = stored.get(table);
            TableRule last = known != null ? known : retired.get(table);
            if (last == null || !last.hasEverPlacedLike(rule)) {
                (known == null ? added : conflicting).put(table, rule);
                return;
            }
            if (known == null || !known.placesLike(rule)) {
                corrections.add(RuleEdits.correction(name, rule, known));
            }
            if (known != null) {
                amend(table, known, rule);
            }
        });
    }

    private void amend(String table, TableRule known, TableRule wanted) {
        TableRule both = new TableRule(
                known.shardKey(),
                wanted.uniquePerShard() || known.uniquePerShard(),
                wanted.globalIndexes() != null ? wanted.globalIndexes() : known.globalIndexes(),
                false,
                known.formerKeys());
        if (known.derived()
                || both.uniquePerShard() != known.uniquePerShard()
                || !indexesOf(both).equals(indexesOf(known))) {
            amended.put(table, both);
        }
    }

    /** For each table that the settings list as it was placed once, the line to change. */
    List<String> corrections() {
        return corrections;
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
                        + "Change the settings back, and then use shard-router place; or drop the table, and then its rule: DELETE FROM %s WHERE table_name = %s.")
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
