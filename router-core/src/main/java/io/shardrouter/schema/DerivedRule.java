package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.sql.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * The rule that {@code unlisted-tables: sharded} gives a table: by the first column of its primary key.
 *
 * @param rule null if the table cannot be sharded so
 * @param obstacle then a sentence that says why
 */
public record DerivedRule(@Nullable TableRule rule, String obstacle) {

    /** For a table that was read from the given schema. */
    public static DerivedRule of(TableDefinition table, Expressions expressions, String schema) {
        String key = keyOf(table);
        if (key == null) {
            return none("It has no primary key.");
        }
        TableRule rule = TableRule.derivedBy(key);
        try {
            new Constraints(name -> rule).check(table, expressions, schema);
            return new DerivedRule(rule, "");
        } catch (Refusal refusal) {
            return none(String.valueOf(refusal.getMessage()));
        }
    }

    public static DerivedRule none(String obstacle) {
        return new DerivedRule(null, obstacle);
    }

    /** The first column of the primary key, if there is one. */
    public static @Nullable String keyOf(TableDefinition table) {
        return table.indexes().stream()
                .filter(Index::primary)
                .map(index -> index.columns().get(0))
                .findFirst()
                .orElse(null);
    }

    /** For a table that got no rule. */
    public String note(String table) {
        return "Table %s is not sharded, and lives in home. %s".formatted(table, obstacle);
    }
}
