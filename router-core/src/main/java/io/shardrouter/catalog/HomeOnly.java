package io.shardrouter.catalog;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a definition that is borrowed from a shard lacks, read ahead for one version of the schema. Of the foreign keys it
 * has only the names, since their columns are slow to read for all tables.
 */
record HomeOnly(List<GlobalIndex> indexes, List<Tie> foreignKeys) {
    static final HomeOnly NONE = new HomeOnly(List.of(), List.of());

    record Tie(String name, String child, String parent) {}

    static HomeOnly read(Connection home, PhysicalNames names) throws SQLException {
        String sql =
                "SELECT constraint_name, table_name, referenced_table_name FROM information_schema.referential_constraints WHERE constraint_schema = ?";
        return new HomeOnly(
                new GlobalIndexStore(home, names).all(),
                Sql.list(
                        home,
                        sql,
                        row -> new Tie(row.getString(1), row.getString(2), row.getString(3)),
                        names.database()));
    }

    /** Whether home has a foreign key from or to the table that this copy of it lacks. */
    boolean hasMoreForeignKeys(TableDefinition onShard) {
        Set<String> known = Stream.concat(onShard.foreignKeys().stream(), onShard.referencedBy().stream())
                .map(ForeignKey::name)
                .collect(Collectors.toSet());
        return foreignKeys.stream()
                .anyMatch(key -> !known.contains(key.name())
                        && (key.child().equals(onShard.name()) || key.parent().equalsIgnoreCase(onShard.name())));
    }
}
