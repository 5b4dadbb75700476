package io.shardrouter.plan.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Relation;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Rewrites;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.ast.LimitClause;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The statement itself, on each shard that can have rows of the anchor. With a LIMIT, the shards take turns. */
public record WriteOnEachShard(
        Analysis analysis, Source anchor, @Nullable UniqueRow row) implements Operator {
    /** Null if the shards cannot decide alone. */
    static @Nullable WriteOnEachShard of(Planning planning) {
        Analysis analysis = planning.analysis();
        Resolution resolution = analysis.resolution();
        Block block = resolution.writeBlock();
        LimitClause limit = block.limit();
        boolean ranks = limit != null
                && (block.orderBy() != null || planning.assume(bindings -> bindings.count(limit.count()) < 0));
        if (ranks
                || analysis.needsHome()
                || analysis.programs().isPinned()
                || analysis.writeShape().assignsKeyOrId()
                || analysis.writeShape().touchesTies()
                || analysis.writeShape().isChecked()
                || VariableAssignments.isIn(analysis)
                || (analysis.traits().nondeterministic()
                        && resolution.blocks().size() > (analysis.statement() instanceof Write.Insert ? 2 : 1))
                || !resolution.written().stream().allMatch(Source::isSharded)) {
            return null;
        }
        for (Source anchor : analysis.statement() instanceof Write.Insert ? keyGiver(analysis) : block.sources()) {
            boolean inEveryRow = !anchor.nullable() || resolution.written().equals(List.of(anchor));
            if (anchor.isSharded() && inEveryRow && confinesAll(anchor, analysis)) {
                return new WriteOnEachShard(analysis, anchor, UniqueRow.of(anchor, analysis));
            }
        }
        return null;
    }

    /** The table whose key an {@code INSERT … SELECT} copies unchanged, if each of its rows follows from one key. */
    private static List<Source> keyGiver(Analysis analysis) {
        InsertShape shape = analysis.writeShape().insert();
        Query query = shape == null ? null : shape.insert().query();
        if (shape == null
                || query == null
                || shape.keyAt() < 0
                || shape.table().autoIncrement() != null
                || !shape.upsertStaysInPlace()) {
            return List.of();
        }
        Resolution resolution = analysis.resolution();
        Relation relation = resolution.relation(query);
        Block block = relation.block();
        if (block == null
                || relation.limited()
                || block.rollup()
                || !block.windowCalls().isEmpty()
                || resolution.hasOuterAggregates()
                || block.outputs().size() != shape.columns().size()) {
            return List.of();
        }
        Field given = block.outputs().get(shape.keyAt()).field();
        if (given == null
                || !given.source().isSharded()
                || given != given.source().key()) {
            return List.of();
        }
        TableColumn from = given.source().table().shardKey();
        TableColumn to = shape.table().shardKey();
        boolean unchanged = from.typeSql().equals(to.typeSql()) && (to.nullable() || !from.nullable());
        boolean byKey = !block.grouped() || block.groupBy().stream().anyMatch(item -> resolution.field(item) == given);
        return unchanged && byKey ? List.of(given.source()) : List.of();
    }

    /** Whether every sharded row that matters for a row of the anchor has that row's key. */
    private static boolean confinesAll(Source anchor, Analysis analysis) {
        return analysis.resolution().sources().stream()
                .filter(source -> source.isSharded() && !(source.block().node() instanceof Write.Insert))
                .allMatch(source ->
                        source.table().hasher().colocatedWith(anchor.table().hasher())
                                && analysis.equalities().narrowing(source.key()).contains(anchor.key()));
    }

    /** At least one, which says whether the statement is valid. May throw {@link NotLoaded}. */
    public List<Shard> shards(Bindings bindings) {
        List<Shard> shards = analysis.shards(anchor, bindings);
        return shards.isEmpty() ? bindings.layout().shards().shards().subList(0, 1) : LockOrder.of(shards);
    }

    /** The FROM and WHERE that find the one row which it can concern, or null if there may be more. */
    public @Nullable SqlTemplate lookup(Bindings bindings) {
        return row == null ? null : row.lookup(bindings);
    }

    /** Negative without a LIMIT. */
    public long limit(Bindings bindings) {
        LimitClause limit = analysis.resolution().writeBlock().limit();
        return limit == null ? -1 : bindings.count(limit.count());
    }

    /** Spliced as a forwarded statement is, so that it keeps the client's comments. {@code limit} counts if it has one. */
    public SqlTemplate sql(Bindings bindings, long limit) {
        Splicer splicer = analysis.rewrites().splicer(bindings, SqlTemplate.SCHEMA, true, Rewrites.Labels.EDITED);
        analysis.writeShape().completeInsert(splicer, 0);
        LimitClause clause = analysis.resolution().writeBlock().limit();
        if (clause != null) {
            splicer.replace(clause.count(), Long.toString(limit));
        }
        return new SqlTemplate(splicer.render());
    }

    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public Step step(Bindings bindings) {
        long limit = limit(bindings);
        return Step.at(
                lookup(bindings) != null
                        ? "write where the row is found"
                        : limit < 0 ? "write on each shard" : "write on shards until the limit",
                shards(bindings),
                sql(bindings, limit).at(bindings.layout().home()));
    }
}
