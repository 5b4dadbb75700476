package io.shardrouter.session;

import io.shardrouter.analyze.Ties;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What {@code LOCK TABLES … WRITE} must lock besides the tables that it names, since the router's own statements can then
 * use no others: their global indexes, and the tables that the router's foreign keys lead to. As in MySQL, a table that a
 * cascade can change is locked for writing, and one that is only checked for reading.
 *
 * @param tables by name, whether each is written
 * @param indexes likewise, for the hidden tables
 */
public record TiedLocks(Map<String, Boolean> tables, Map<String, Boolean> indexes) {
    /** For the tables that the client names, with whether each is locked for writing. */
    public static TiedLocks of(Map<String, Boolean> named, Schema schema) throws SQLException {
        TiedLocks locks = new TiedLocks(new TreeMap<>(), new TreeMap<>());
        if (named.containsValue(true)) {
            for (Map.Entry<String, Boolean> lock : named.entrySet()) {
                Table table = schema.loadTable(lock.getKey());
                if (table != null) {
                    locks.add(
                            table, lock.getValue(), lock.getValue() && isTied(table, schema), new HashSet<>(), schema);
                }
            }
        }
        return locks;
    }

    private static boolean isTied(Table table, Schema schema) throws SQLException {
        Ties ties = new Ties(table, schema);
        return !ties.parents().isEmpty() || !NotLoaded.loading(ties::children).isEmpty();
    }

    private void add(Table table, boolean write, boolean withRelatives, Set<String> followed, Schema schema)
            throws SQLException {
        tables.merge(table.name(), write, Boolean::logicalOr);
        for (GlobalKey key : table.globalKeys()) {
            GlobalIndex index = key.entries();
            if (index != null) {
                indexes.merge(index.name(), write, Boolean::logicalOr);
            }
        }
        if (!withRelatives || !followed.add(table.name())) {
            return;
        }
        for (ForeignKey key : table.foreignKeys()) {
            // A dump may not have made it yet.
            Table parent = schema.loadTable(key.parentTable());
            if (parent != null) {
                add(parent, false, false, followed, schema);
            }
        }
        for (ForeignKey key : table.referencedBy()) {
            Table child = schema.loadTable(key.table());
            if (child != null) {
                add(child, key.cascades(), key.cascades(), followed, schema);
            }
        }
    }

    boolean covers(TiedLocks needed) {
        return covers(tables, needed.tables) && covers(indexes, needed.indexes);
    }

    private static boolean covers(Map<String, Boolean> held, Map<String, Boolean> needed) {
        return needed.entrySet().stream()
                .allMatch(lock -> held.containsKey(lock.getKey())
                        && (!lock.getValue() || held.getOrDefault(lock.getKey(), false)));
    }
}
