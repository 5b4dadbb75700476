package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.sql.Refusal;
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
    public void check(TableDefinition table, String schema) {
        TableRule rule = rules.apply(table.name());
        if (rule != null) {
            checkEngine(table);
            String key = rule.shardKey();
            if (key != null) {
                ShardKeys.require(table, key);
                if (!rule.uniquePerShard()) {
                    checkUniqueKeys(table, key);
                }
            }
        }
        for (ForeignKey foreignKey : table.foreignKeys()) {
            if (!foreignKey.parentSchema().equalsIgnoreCase(schema)) {
                throw refuse(foreignKey, "leads to another database. Refer to a table of this database.");
            }
            checkForeignKey(foreignKey);
        }
        table.referencedBy().forEach(this::checkForeignKey);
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

    private static void checkUniqueKeys(TableDefinition table, String key) {
        TableColumn id = table.autoIncrement();
        for (Index index : table.indexes()) {
            // Each shard would check only its own rows, so duplicates would get in unnoticed.
            if (index.unique() && !index.covers(key) && (id == null || !index.covers(id.name()))) {
                throw Refusal.of(
                        "Unique key %s on %s cannot hold across shards. Add the whole of %s to it, or set unique-per-shard."
                                .formatted(index.name(), table.name(), key));
            }
        }
    }

    private void checkForeignKey(ForeignKey foreignKey) {
        TableRule child = rules.apply(foreignKey.table());
        TableRule parent = rules.apply(foreignKey.parentTable());
        String childKey = child == null ? null : child.shardKey();
        String parentKey = parent == null ? null : parent.shardKey();
        if (child != null && parent == null) {
            throw refuse(foreignKey, "cannot hold: the shards do not have that table. Make it a broadcast table.");
        }
        int keyPosition = positionOf(foreignKey, childKey);
        if (parentKey != null
                && (keyPosition < 0
                        || !foreignKey.parentColumns().get(keyPosition).equalsIgnoreCase(parentKey))) {
            throw refuse(foreignKey, "could cross shards. Let it lead from shard key to shard key, or leave it out.");
        }
        boolean setsKey = foreignKey.onDelete().startsWith("SET ")
                || foreignKey.onUpdate().startsWith("SET ")
                || (parentKey == null && foreignKey.onUpdate().equals("CASCADE"));
        if (keyPosition >= 0 && setsKey) {
            throw refuse(foreignKey, "could change a shard key without moving its row. Use RESTRICT.");
        }
    }

    private static int positionOf(ForeignKey foreignKey, @Nullable String column) {
        for (int i = 0; i < foreignKey.columns().size(); i++) {
            if (foreignKey.columns().get(i).equalsIgnoreCase(column)) {
                return i;
            }
        }
        return -1;
    }

    private static Refusal refuse(ForeignKey foreignKey, String reason) {
        return Refusal.of("Foreign key %s from %s to %s %s"
                .formatted(foreignKey.name(), foreignKey.table(), foreignKey.parentTable(), reason));
    }
}
