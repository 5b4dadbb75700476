package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.plan.tree.CountFoundRows;
import io.shardrouter.plan.tree.InKeyOrder;
import io.shardrouter.plan.tree.Limit;
import io.shardrouter.plan.tree.MergeAggregate;
import io.shardrouter.plan.tree.MergeSort;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Project;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.Renderer;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.plan.tree.SlottedSql;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.plan.tree.TopN;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Each of the first rows of the whole is among the first of its shard, so the shards stop at the limit's end too. */
final class PushLimit implements Rule {
    @Override
    public PlanNode apply(PlanNode node, Planning planning) {
        if (!(node instanceof Logical.Limit limit && limit.input() instanceof Operator input)
                || !planning.assume(limit.rows()::isValid)) {
            return node;
        }
        RowLimit rows = limit.rows();
        if (!(planning.query().body() instanceof QueryBody.Select select)) {
            return new Limit(input, rows);
        }
        if (select.calcFoundRows() < 0) {
            return new Limit(cut(input, rows, planning), rows);
        }
        Remote counts = rows.isWritten() ? counts(input, select, planning) : null;
        return new CountFoundRows(new Limit(counts == null ? input : cut(input, rows, planning), rows), counts);
    }

    private static Operator cut(Operator input, RowLimit rows, Planning planning) {
        if (input instanceof Remote remote) {
            return remote.followedBy(planning.finish(rows.endSql(planning)));
        }

        if (input instanceof InKeyOrder ordered) {
            return ordered.withInput((Remote) cut(ordered.input(), rows, planning));
        }
        // Strings that differ in trailing spaces have different weights, and would use up a shard's limit.
        if (input instanceof MergeSort merge
                && !(merge.distinct() && merge.keys().stream().anyMatch(key -> key.kind() == SortKey.Kind.PADDED))) {
            return merge.withInput((Remote) cut(merge.input(), rows, planning));
        }
        if (input instanceof MergeAggregate groups
                && !groups.keys().isEmpty()
                && groups.having().isEmpty()) {
            return groups.withInput((Remote) cut(groups.input(), rows, planning));
        }
        if (input instanceof Project project) {
            return project.input() instanceof TopN sort
                    ? new Project(sort.withLimit(rows), project.columns(), project.described())
                    : input;
        }
        return input instanceof TopN sort ? sort.withLimit(rows) : input;
    }

    /** Counts what the shards would send without a limit; null where only reading it all can tell. */
    private static @Nullable Remote counts(Operator input, QueryBody.Select select, Planning planning) {
        Query query = planning.query();
        Block block =
                Objects.requireNonNull(planning.resolution().relation(query).block());
        Operator rows = input instanceof MergeSort merge ? merge.input() : input;
        if (!(rows instanceof Remote remote)
                || block.distinct()
                || block.grouped()
                || block.having() != null
                || !planning.isStable(select)) {
            return null;
        }
        Renderer text = Renderer.forShards(planning);
        Node last = select.where() != null
                ? select.where()
                : select.from().get(select.from().size() - 1);
        String sql = text.range(query, query.first(), select.first() - 1) + " SELECT COUNT(*) FROM "
                + text.range(select, select.from().get(0).first(), last.last());
        return new Remote(remote.targets(), planning.finish(sql), SlottedSql.EMPTY, remote.locks());
    }
}
