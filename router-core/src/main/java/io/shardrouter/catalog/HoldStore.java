package io.shardrouter.catalog;

import io.shardrouter.schema.ServerDefaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads which tables the journal's entries hold. Whoever removes such an entry raises the schema version with it. */
final class HoldStore {
    private HoldStore() {}

    /** By folded name. */
    static Set<String> read(Connection home, PhysicalNames names, CatalogStore.State state, ServerDefaults defaults)
            throws SQLException {
        if (state.format() == 1) {
            return Set.of();
        }
        String sql = """
                SELECT table_name FROM %s JOIN %s ON id = change_id
                WHERE kind = 'hold' OR rules IS NOT NULL AND kind NOT IN ('create', 'drop')""";
        return Sql.strings(home, sql.formatted(names.table("schema_change_tables"), names.table("schema_changes")))
                .stream()
                .map(defaults::fold)
                .collect(Collectors.toSet());
    }
}
