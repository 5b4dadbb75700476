package io.shardrouter.workflow.importing;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.workflow.importing.ImportRequest.DataNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table as it will be.
 *
 * @param rule null for a table in home
 * @param create the statement that makes it in any schema
 * @param nodes where its rows come from
 * @param copies further tables that should hold the same rows as its only node
 * @param idColumn its {@code AUTO_INCREMENT} column
 */
record ImportedTable(
        String name,
        @Nullable TableRule rule,
        String create,
        List<DataNode> nodes,
        List<DataNode> copies,
        @Nullable String idColumn) {

    boolean isSharded() {
        return rule != null && rule.shardKey() != null;
    }

    /** Its digest is stored. The global indexes are left out, since they are built afterwards and may change until then. */
    @Override
    public String toString() {
        String placed = rule == null
                ? null
                : "TableRule[shardKey=%s, uniquePerShard=%s]".formatted(rule.shardKey(), rule.uniquePerShard());
        return "ImportedTable[name=%s, rule=%s, create=%s, nodes=%s, copies=%s, idColumn=%s]"
                .formatted(name, placed, create, nodes, copies, idColumn);
    }
}
