package io.shardrouter.catalog;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a definition that is borrowed from a shard lacks, read ahead for one version of the schema. */
record HomeOnly(List<GlobalIndex> indexes, List<ForeignKey> foreignKeys) {
    static final HomeOnly NONE = new HomeOnly(List.of(), List.of());

    private static final int MOST_AMENDED = 8;

    static HomeOnly read(Connection home, PhysicalNames names) throws SQLException {
        return new HomeOnly(
                new GlobalIndexStore(home, names).all(), new TableReader(home, names.database()).allForeignKeys());
    }

    /** For a later version, in which only these tables differ. Reading all foreign keys takes long in a large schema. */
    HomeOnly amended(Connection home, PhysicalNames names, Set<String> tables, ServerDefaults defaults)
            throws SQLException {
        if (tables.size() > MOST_AMENDED) {
            return read(home, names);
        }
        Set<ForeignKey> keys = new LinkedHashSet<>(foreignKeys);
        keys.removeIf(key ->
                tables.contains(defaults.fold(key.table())) || tables.contains(defaults.fold(key.parentTable())));
        for (String table : tables) {
            keys.addAll(new TableReader(home, names.database()).foreignKeys(table));
        }
        return new HomeOnly(new GlobalIndexStore(home, names).all(), List.copyOf(keys));
    }

    /** With the foreign keys that span. */
    TableDefinition complete(TableDefinition onShard, Schema schema) {
        List<ForeignKey> spanning = foreignKeys.stream()
                .filter(key -> ForeignKeys.spans(key, schema::rule))
                .toList();
        return new TableDefinition(
                onShard.name(),
                onShard.engine(),
                onShard.columns(),
                onShard.indexes(),
                merged(
                        onShard.foreignKeys(),
                        spanning.stream().filter(key -> key.table().equals(onShard.name()))),
                merged(
                        onShard.referencedBy(),
                        spanning.stream().filter(key -> key.parentTable().equalsIgnoreCase(onShard.name()))));
    }

    private static List<ForeignKey> merged(List<ForeignKey> own, Stream<ForeignKey> more) {
        return Stream.concat(own.stream(), more)
                .sorted(Comparator.comparing(ForeignKey::name, String.CASE_INSENSITIVE_ORDER))
                .toList();
    }
}
