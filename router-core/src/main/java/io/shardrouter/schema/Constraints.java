package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.sql.Refusal;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Refuses table definitions whose promises would not hold across shards. */
public final class Constraints {
    private final Function<String, @Nullable TableRule> rules;

    /** The rules are looked up by table name. */
    public Constraints(Function<String, @Nullable TableRule> rules) {
        this.rules = rules;
    }

    /** Throws a {@link Refusal} for the first fault of a table that was read from the given schema. */
    public void check(TableDefinition table, Expressions expressions, String schema) {
        TableRule rule = rules.apply(table.name());
        if (rule != null) {
            checkEngine(table);
            String key = rule.shardKey();
            if (key != null) {
                ShardKeys.require(table, key);
                checkIndexes(table, rule, key, new GlobalKeys(table, rule, expressions));
                table.indexes().forEach(index -> checkValues(table, index, rule, key, expressions));
            }
        }
        for (ForeignKey key : table.foreignKeys()) {
            if (!key.parentSchema().equalsIgnoreCase(schema)) {
                throw Refusal.of(
                        "Foreign key %s from %s to %s leads to another database. Refer to a table of this database."
                                .formatted(key.name(), key.table(), key.parentTable()));
            }
        }
    }

    private static void checkEngine(TableDefinition table) {
        if (table.engine() == null) {
            throw Refusal.of("%s is listed under tables in the settings, so it cannot be a view. Choose another name."
                    .formatted(table.name()));
        }
        if (!table.engine().equalsIgnoreCase("InnoDB")) {
            throw Refusal.of("Table %s cannot use the engine %s: writes across shards need transactions. Use InnoDB."
                    .formatted(table.name(), table.engine()));
        }
    }

    /** Refuses a key whose entries could differ for equal values, or be equal for different ones. */
    private static void checkValues(
            TableDefinition table, Index index, TableRule rule, String shardKey, Expressions expressions) {
        boolean unique = index.unique() && !rule.uniquePerShard();
        if (index.covers(shardKey) || !(unique || rule.namesGlobalIndex(index.name()))) {
            return;
        }
        String subject = "The key %s on %s cannot hold across shards: ".formatted(index.name(), table.name());
        if (expressions.readInstants(index, table)) {
            throw Refusal.of(
                    subject
                            + "it is computed from a TIMESTAMP, by each writer's time zone. Use a DATETIME, or add the shard key to it.");
        }
        for (String name : index.columns()) {
            String collation = Objects.requireNonNull(table.column(name)).collation();
            if (collation != null && !KeyCollations.weighsExactly(collation)) {
                throw Refusal.of(subject
                        + "the weights of %s call unequal texts equal. Give %s another collation."
                                .formatted(collation, name));
            }
        }
    }

    private static void checkIndexes(TableDefinition table, TableRule rule, String shardKey, GlobalKeys keys) {
        for (Index index : table.indexes()) {
            if (index.unique() && !rule.uniquePerShard() && !index.covers(shardKey) && keys.isMultiValued(index)) {
                throw Refusal.of(
                        "The multi-valued key %s on %s cannot be unique across shards. Add the whole of %s to it, or set unique-per-shard."
                                .formatted(index.name(), table.name(), shardKey));
            }
            if (!index.unique()
                    && rule.namesGlobalIndex(index.name())
                    && keys.identity().isEmpty()) {
                throw Refusal.of(
                        "The global index %s on %s needs a primary key, by which it tells rows apart. Add one, or take the index out of global-indexes."
                                .formatted(index.name(), table.name()));
            }
        }
    }
}
