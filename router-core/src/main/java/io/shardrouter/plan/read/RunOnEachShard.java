package io.shardrouter.plan.read;

import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.Renderer;
import io.shardrouter.plan.tree.SlottedSql;
import io.shardrouter.plan.tree.Targets;
import java.util.ArrayList;
import java.util.List;

/** Rows that are keyed are each made by one shard alone, so the shards' rows end to end are all of them. */
final class RunOnEachShard implements Rule {
    @Override
    public PlanNode apply(PlanNode node, Planning planning) {
        if (node instanceof Logical.OfBlock top && top.distribution() instanceof Distribution.Keyed keyed) {
            return new ShardSelect(planning, top.block(), keyed).rows("");
        }
        if (!(node instanceof Logical.Union union)) {
            return node;
        }
        List<Source> anchors = new ArrayList<>();
        for (PlanNode operand : union.inputs()) {
            if (!(Logical.distributionOf(operand) instanceof Distribution.Keyed keyed)) {
                return node;
            }
            anchors.add(keyed.anchor());
        }
        return new Remote(
                new Targets(planning.analysis(), anchors),
                planning.finish(Renderer.forShards(planning).of(planning.query())),
                SlottedSql.EMPTY,
                SlottedSql.EMPTY);
    }
}
