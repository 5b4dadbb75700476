package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Constraints;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes tables of definitions and rules that are not in force yet, so that they can be judged or copied. The rules are by folded name. */
public record PlannedTables(ServerDefaults defaults, Map<String, TableRule> rules, ShardKeys.Collations collations) {
    public PlannedTables(Catalog catalog, Map<String, TableRule> rules) {
        this(
                catalog.layout().schema().defaults(),
                rules,
                new WeightReader(catalog.reach(), catalog.layout().home().replicaSet()));
    }

    /** Where there is no catalog yet. */
    public static ShardKeys.Collations collationsOf(Connection server) {
        return WeightReader.on(server);
    }

    /** A shard key must have passed {@link Constraints}. */
    public Table table(TableDefinition definition, Expressions expressions) throws SQLException {
        TableRule rule = rules.get(defaults.fold(definition.name()));
        if (rule == null || rule.shardKey() == null) {
            return new Table(definition, rule, null, expressions, List.of());
        }
        return new Table(
                definition,
                rule,
                ShardKeys.hasher(ShardKeys.require(definition, rule.shardKey()), collations),
                expressions,
                new GlobalKeys(definition, rule, expressions).with(List.of(), collations));
    }

    /** Null if the schema has no such table. */
    public @Nullable Table read(Connection connection, String schema, String name) throws SQLException {
        TableDefinition definition = new TableReader(connection, schema).read(name);
        if (definition != null && definition.engine() == null) {
            return Table.ofView(definition, ViewReader.read(connection, schema, definition.name()));
        }
        return definition == null ? null : table(definition, ExpressionReader.read(connection, schema, definition));
    }

    /** The table with those of these foreign keys that lead from or to it, in place of its own. */
    public Table table(TableDefinition table, Expressions expressions, Collection<ForeignKey> keys)
            throws SQLException {
        String name = defaults.fold(table.name());
        return table(
                new TableDefinition(
                        table.name(),
                        table.engine(),
                        table.columns(),
                        table.indexes(),
                        keys.stream()
                                .distinct()
                                .filter(key -> defaults.fold(key.table()).equals(name))
                                .toList(),
                        keys.stream()
                                .distinct()
                                .filter(key -> defaults.fold(key.parentTable()).equals(name))
                                .toList()),
                expressions);
    }

    public Schema schema(String database, Schema.Source source) {
        return new Schema(database, 0, defaults, rules, source);
    }
}
