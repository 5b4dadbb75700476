package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Constraints;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Refusal;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tables of the database that is asked about, with their sizes. */
final class SourceSchema {
    private final String database;
    private final ServerDefaults defaults;
    private final Map<String, Table> tables = new TreeMap<>();
    private final Map<String, Size> sizes;
    private final Map<String, String> views = new HashMap<>();
    private final Schema unsharded;

    /** As MySQL estimates it. */
    record Size(long rows, long bytes) {}

    /** The tables have no placement. Sizes and the views' queries are by name. */
    SourceSchema(
            String database,
            ServerDefaults defaults,
            List<Table> tables,
            Map<String, Size> sizes,
            Map<String, String> views) {
        this.database = database;
        this.defaults = defaults;
        this.sizes = sizes;
        tables.forEach(table -> this.tables.put(defaults.fold(table.name()), table));
        views.forEach((name, query) -> this.views.put(defaults.fold(name), query));
        this.unsharded = Schema.of(database, 0, defaults, tables);
    }

    String database() {
        return database;
    }

    /** In the order of their names. */
    Collection<Table> tables() {
        return tables.values();
    }

    @Nullable
    Table table(String name) {
        return tables.get(defaults.fold(name));
    }

    /** Null if there is no such view, or its query is hidden from the account. */
    @Nullable
    String view(String name) {
        return views.get(defaults.fold(name));
    }

    Size size(Table table) {
        return sizes.getOrDefault(table.name(), new Size(0, 0));
    }

    long rows(Table table) {
        return size(table).rows();
    }

    Schema unsharded() {
        return unsharded;
    }

    /** For analysis only, since it cannot hash a key. */
    Schema shardedBy(Place key) {
        Table sharded = new Table(key.table().definition(), key.asRule(), null);
        return unsharded.with(Map.of(defaults.fold(sharded.name()), sharded));
    }

    /** Whether the router would take this rule. Foreign keys hold under any. */
    boolean accepts(Table table, TableRule rule) {
        TableDefinition alone = new TableDefinition(
                table.name(), table.definition().engine(), table.columns(), table.indexes(), List.of(), List.of());
        try {
            new Constraints(name -> rule).check(alone, table.expressions(), database);
            return true;
        } catch (Refusal unfit) {
            return false;
        }
    }
}
