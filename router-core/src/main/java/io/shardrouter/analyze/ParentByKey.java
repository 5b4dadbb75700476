package io.shardrouter.analyze;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key across shards that leads to its parent's primary key, of integers and with the shard key, and whose values an
 * INSERT gives. So the values tell where the parent lies.
 *
 * @param values for each of {@code columns}, which are the parent's
 */
public record ParentByKey(Table table, List<TableColumn> columns, List<Expr> values) {
    /** All that ties the one new row of a plain INSERT to other locations; none if anything else does. */
    static List<ParentByKey> allOf(InsertShape insert, Ties ties) {
        Table child = insert.table();
        if (child.placement() != Placement.SHARDED
                || insert.rows().size() != 1
                || insert.settlesDuplicates()
                || child.autoIncrement() != null
                || !child.globalKeys().isEmpty()
                || ties.needsChecksOff()) {
            return List.of();
        }
        List<ParentByKey> parents = new ArrayList<>();
        for (ForeignKey key : ties.parents()) {
            ParentByKey parent = of(key, insert, ties.schema());
            if (parent == null) {
                return List.of();
            }
            parents.add(parent);
        }
        return List.copyOf(parents);
    }

    private static @Nullable ParentByKey of(ForeignKey key, InsertShape insert, Schema schema) {
        // MySQL lets no subquery of an INSERT read its target.
        Table parent = key.parentTable().equals(key.table()) ? null : schema.table(key.parentTable());
        Index primary = parent == null ? null : parent.primaryKey();
        if (parent == null
                || primary == null
                || parent.placement() != Placement.SHARDED
                || !primary.columns().equals(key.parentColumns())) {
            return null;
        }
        List<TableColumn> columns = parent.columns(primary.columns());
        List<TableColumn> own = insert.table().columns(key.columns());
        return columns.contains(parent.shardKey())
                        && columns.stream().allMatch(column -> column.integerBits() > 0)
                        && insert.storedColumns().containsAll(own)
                ? new ParentByKey(
                        parent,
                        columns,
                        own.stream()
                                .map(insert.columns()::indexOf)
                                .map(insert.rows().get(0)::get)
                                .toList())
                : null;
    }
}
