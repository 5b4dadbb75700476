package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's table rules, by folded name. A row with an empty {@code key_column} is no rule. It stops the routers of
 * format 1, or remembers how a table was placed before it went to home.
 */
public record RuleStore(Connection home, PhysicalNames names) {
    /** No name can hold it. */
    private static final String SEPARATOR = "\0";

    Map<String, TableRule> all() throws SQLException {
        Map<String, TableRule> rules = read("");
        rules.values().removeIf(RuleStore::isNoRule);
        return rules;
    }

    @Nullable
    TableRule of(String table) throws SQLException {
        return only(table).values().stream()
                .filter(rule -> !isNoRule(rule))
                .findFirst()
                .orElse(null);
    }

    /** The last rules of the tables that have gone to home. */
    Map<String, TableRule> retired() throws SQLException {
        return retiredAmong(read(""));
    }

    /** The same for one table; null if it has a rule, or never had one. */
    public @Nullable TableRule retired(String table) throws SQLException {
        return retiredAmong(only(table)).values().stream().findFirst().orElse(null);
    }

    /** For each of these that is placed in another way by now, the line to change in the settings. */
    public List<String> corrections(Map<String, TableRule> listed, ServerDefaults defaults) throws SQLException {
        return new RuleChanges(listed, this, defaults).corrections();
    }

    private static Map<String, TableRule> retiredAmong(Map<String, TableRule> rows) {
        Map<String, TableRule> retired = new HashMap<>();
        rows.forEach((table, row) -> {
            List<String> keys = row.formerKeys();
            if (isNoRule(row) && !keys.isEmpty()) {
                String last = keys.get(keys.size() - 1);
                retired.put(
                        table,
                        new TableRule(
                                last.isEmpty() ? null : last,
                                row.uniquePerShard(),
                                row.globalIndexes(),
                                row.derived(),
                                keys.subList(0, keys.size() - 1)));
            }
        });
        return retired;
    }

    private static boolean isNoRule(TableRule row) {
        return "".equals(row.shardKey());
    }

    private Map<String, TableRule> only(String table) throws SQLException {
        return read(" WHERE table_name = " + Quote.text(table));
    }

    private Map<String, TableRule> read(String where) throws SQLException {
        Map<String, TableRule> rules = new HashMap<>();
        Sql.Mapper<Map.Entry<String, TableRule>> mapper = row -> {
            String key = row.getString("shard_key");
            boolean formatOne = !FromFormatOne.TOO_OLD.equals(key);
            return Map.entry(
                    row.getString("table_name"),
                    new TableRule(
                            formatOne ? key : row.getString("key_column"),
                            row.getBoolean("unique_per_shard"),
                            formatOne ? null : split(row.getString("global_indexes")),
                            !formatOne && row.getBoolean("derived"),
                            Objects.requireNonNullElse(
                                    formatOne ? null : split(row.getString("former_keys")), List.of())));
        };
        Sql.list(home, "SELECT * FROM " + names.table("table_rules") + where, mapper)
                .forEach(rule -> rules.put(rule.getKey(), rule.getValue()));
        return rules;
    }

    private static @Nullable List<String> split(@Nullable String stored) {
        return stored == null ? null : List.of(stored.split(SEPARATOR, -1));
    }

    private static @Nullable String joined(@Nullable List<String> names) {
        return names == null || names.isEmpty() ? null : String.join(SEPARATOR, names);
    }

    /** It makes the table's global indexes {@linkplain GlobalIndexStore#due due}. */
    void put(String table, TableRule rule) throws SQLException {
        put(table, rule, rule.shardKey(), rule.formerKeys());
    }

    /** A rule that settings may name is remembered, so that those settings still start a router. */
    void remove(String table, @Nullable TableRule last) throws SQLException {
        if (last != null && !last.derived()) {
            put(table, last, "", last.keysSoFar());
        } else if (last != null || retired(table) == null) {
            Sql.update(home, "DELETE FROM " + names.table("table_rules") + " WHERE table_name = ?", table);
        }
    }

    private void put(String table, TableRule rule, @Nullable String key, List<String> formerKeys) throws SQLException {
        Sql.update(
                home,
                "REPLACE INTO " + names.table("table_rules")
                        + " (table_name, shard_key, key_column, unique_per_shard, global_indexes, derived, former_keys)"
                        + " VALUES (?, ?, ?, ?, ?, ?, ?)",
                table,
                FromFormatOne.TOO_OLD,
                key,
                rule.uniquePerShard(),
                joined(rule.globalIndexes()),
                rule.derived(),
                joined(formerKeys));
    }
}
