package io.shardrouter.copy;

import io.shardrouter.copy.binlog.CascadingKey;
import io.shardrouter.copy.binlog.ChangedKeys;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The rows of a table whose parent the targets lack. A cascade through several tables is followed along the targets' rows,
 * so it would not reach these; they are copied again with every round of changes, until they have a parent or are gone.
 */
final class OrphanRows {
    private static final int MOST = 50_000;
    private static final int PARENTS_AT_ONCE = 1000;

    private final TableCopy table;
    private final Map<CascadingKey, TableCopy> parents = new LinkedHashMap<>();
    private final Set<List<String>> keys = ConcurrentHashMap.newKeySet();

    OrphanRows(TableCopy table) {
        this.table = table;
    }

    void addParent(CascadingKey cascade, TableCopy parent) {
        parents.put(cascade, parent);
    }

    void queue(ChangedKeys pending) {
        keys.forEach(key -> pending.addKey(table.id, key));
    }

    /**
     * Looks at committed rows. Returns the orphans that were not known, which the caller must copy once more: a round
     * may have passed since they were read.
     *
     * @param written the keys that the caller has just copied, and still has the table's lock for
     */
    Set<List<String>> look(CopyRun run, CopyConnections links, String condition, Set<List<String>> written)
            throws SQLException {
        Set<List<String>> found = new HashSet<>();
        for (Map.Entry<CascadingKey, TableCopy> parent : parents.entrySet()) {
            if (parent.getValue().relaysCascades()) {
                for (int target : table.targets) {
                    found.addAll(withoutParent(run, links, target, condition, parent.getKey(), parent.getValue()));
                }
            }
        }
        written.stream().filter(key -> !found.contains(key)).forEach(keys::remove);
        found.removeIf(key -> !keys.add(key));
        if (keys.size() > MOST) {
            throw new CopyStopped(
                    CopyStopped.Reason.NEEDS_REPAIR,
                    "More than %s rows of %s have no parent for their foreign key. Delete them, and resume the job."
                            .formatted(MOST, table.name()));
        }
        return found;
    }

    /** The parent may lie on any target, so the two tables cannot be joined. */
    private List<List<String>> withoutParent(
            CopyRun run, CopyConnections links, int target, String condition, CascadingKey cascade, TableCopy parent)
            throws SQLException {
        KeyColumns own = Objects.requireNonNull(table.fromParents.get(cascade));
        KeyColumns referenced = new KeyColumns(cascade.parentColumns());
        List<List<String>> orphans = new ArrayList<>();
        Set<List<String>> references = table.valuesOn(run, links, target, own, condition);
        references.removeIf(values -> values.contains("NULL"));
        for (List<List<String>> asked : KeyColumns.batches(references, PARENTS_AT_ONCE)) {
            Set<List<String>> present = new HashSet<>();
            for (int other : parent.targets) {
                present.addAll(parent.valuesOn(run, links, other, referenced, referenced.isAnyOf(asked)));
            }
            if (!present.containsAll(asked)) {
                // A value may be spelt otherwise than its parent's, which only the collation can tell.
                String lacking = "(%s) AND %s AND NOT (%s)"
                        .formatted(condition, own.isAnyOf(asked), present.isEmpty() ? "FALSE" : own.isAnyOf(present));
                orphans.addAll(table.valuesOn(run, links, target, table.key, lacking));
            }
        }
        return orphans;
    }
}
