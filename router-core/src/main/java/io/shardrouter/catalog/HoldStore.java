package io.shardrouter.catalog;

import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.ServerDefaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads which tables the journal's entries hold. Whoever removes such an entry raises the schema version with it. */
public final class HoldStore {
    /** Among an entry's tables: their present users go on. */
    public static final String DRAINS = "~drain";

    /** Beside {@link #DRAINS}: so do all transactions that have just begun, and new ones wait. */
    public static final String DRAINS_TRANSACTIONS = "~transactions";

    private HoldStore() {}

    static HeldTables read(Connection home, PhysicalNames names, CatalogStore.State state, ServerDefaults defaults)
            throws SQLException {
        Map<Long, Set<String>> entries = new TreeMap<>(Comparator.reverseOrder());
        if (state.format() > 1) {
            String sql = """
                    SELECT id, table_name FROM %s JOIN %s ON id = change_id
                    WHERE kind = 'hold' OR rules IS NOT NULL AND kind NOT IN ('create', 'drop')""";
            Sql.list(
                            home,
                            sql.formatted(names.table("schema_change_tables"), names.table("schema_changes")),
                            row -> Map.entry(row.getLong(1), defaults.fold(row.getString(2))))
                    .forEach(row -> entries.computeIfAbsent(row.getKey(), id -> new HashSet<>())
                            .add(row.getValue()));
        }
        Set<String> closed = new HashSet<>();
        HeldTables.Drain drain = HeldTables.Drain.NONE;
        for (Map.Entry<Long, Set<String>> entry : entries.entrySet()) {
            Set<String> tables = entry.getValue();
            boolean allTransactions = tables.remove(DRAINS_TRANSACTIONS);
            // An older one is a dead router's, whose change may have begun.
            if (tables.remove(DRAINS) && drain.attempt() == 0) {
                drain = new HeldTables.Drain(entry.getKey(), Set.copyOf(tables), allTransactions, System.nanoTime());
            } else {
                closed.addAll(tables);
            }
        }
        return new HeldTables(closed, drain);
    }

    /** Whether this version of the schema was raised only to begin a hold that still stands. */
    static boolean beganWith(Connection home, PhysicalNames names, long version) throws SQLException {
        String sql = "SELECT 1 FROM " + names.table("schema_changes") + " WHERE kind = 'hold' AND home_statement = ?";
        return Sql.string(home, sql, Long.toString(version)) != null;
    }
}
