package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Filter;
import io.shardrouter.analyze.Relation;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.With;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Makes a query's {@link Logical} tree, and works out where the rows of each node lie. */
final class LogicalTree {
    private final Planning planning;
    private final Query query;
    private final Locality locality;
    private final List<Block> blocks;

    /** By block, those written right within it. */
    private final Map<Block, List<Block>> inner = new HashMap<>();

    private final List<Block> outermost = new ArrayList<>();

    private LogicalTree(Planning planning) {
        this.planning = planning;
        this.query = planning.query();
        this.locality = new Locality(planning);
        List<With.Cte> unread = UnreadCtes.of(planning);
        blocks = planning.resolution().blocks().stream()
                .filter(block -> !Locality.isWithin(block.node(), unread))
                .toList();
        blocks.forEach(block -> inner.put(block, new ArrayList<>()));
        for (Block block : blocks) {
            blocks.stream()
                    .filter(other -> other != block && Resolution.encloses(other.node(), block.node()))
                    .max(Comparator.comparingInt(other -> other.node().first()))
                    .map(inner::get)
                    .orElse(outermost)
                    .add(block);
        }
    }

    /** {@code selectLimit} applies to a query without a LIMIT of its own. */
    static PlanNode of(Planning planning, long selectLimit) {
        PlanNode root = new LogicalTree(planning).root();
        boolean limited = selectLimit < Long.MAX_VALUE || planning.traits().calcFoundRows();
        return limited && !hasLimit(planning.query())
                ? new Logical.Limit(new RowLimit(null, selectLimit), new Distribution.Single(), List.of(root))
                : root;
    }

    private static boolean hasLimit(Query query) {
        return query.limit() != null || (query.body() instanceof QueryBody.Nested nested && hasLimit(nested.query()));
    }

    private PlanNode root() {
        Relation relation = planning.resolution().relation(query);
        Block block = relation.block();
        if (block != null && query.body() instanceof QueryBody.Select) {
            // The others are common table expressions, and subqueries of ORDER BY.
            return chain(
                    block,
                    query,
                    outermost.stream().filter(other -> other != block).toList());
        }
        List<PlanNode> operands = chains(outermost);
        boolean concatenates = Nodes.all(query, With.class).isEmpty()
                && !relation.limited()
                && !relation.ordered()
                && Nodes.all(query, QueryBody.SetOperation.class).stream()
                        .flatMap(operation -> operation.operators().stream())
                        .allMatch(operator -> operator == QueryBody.SetOperation.Operator.UNION_ALL);
        return concatenates
                ? new Logical.Union(new Distribution.Single(), operands)
                : new Logical.Opaque(new Distribution.Single(), operands);
    }

    private List<PlanNode> chains(List<Block> some) {
        return some.stream().map(block -> chain(block, block.node(), List.of())).toList();
    }

    /** {@code sent} is what a shard would be sent of the statement; {@code beside} are the blocks in it but outside this one. */
    private PlanNode chain(Block block, Node sent, List<Block> beside) {
        List<Block> rest = new ArrayList<>(Objects.requireNonNull(inner.get(block)));
        List<PlanNode> scans = block.sources().stream()
                .<PlanNode>map(
                        source -> new Logical.Scan(source, distribution(source), take(rest, List.of(source.ref()))))
                .toList();
        List<Expr> conditions = block.filters().stream()
                .map(Filter::condition)
                .filter(Objects::nonNull)
                .toList();
        Distribution joined = distribution(block, sent);
        Logical top =
                new Logical.Filter(block, joined, inputs(new Logical.Join(joined, scans), take(rest, conditions)));
        Distribution grouped = joined.keeping(anchor -> locality.keepsApart(block, anchor));
        if (block.grouped()) {
            top = new Logical.Aggregate(block, grouped, List.of(top));
        }
        rest.addAll(beside);
        top = new Logical.Project(block, grouped, inputs(top, chains(rest)));
        if (block.distinct()) {
            top = new Logical.Distinct(
                    block, grouped.keeping(anchor -> locality.selectsKey(block, anchor)), List.of(top));
        }
        Distribution ranked = joined.keeping(anchor -> false);
        if (block.orderBy() != null) {
            top = new Logical.Sort(block, ranked, List.of(top));
        }
        return block.limit() == null
                ? top
                : new Logical.Limit(new RowLimit(block.limit(), Long.MAX_VALUE), ranked, List.of(top));
    }

    /** Removes the blocks that lie within the parts, and gives their chains. */
    private List<PlanNode> take(List<Block> open, List<? extends Node> parts) {
        List<Block> within = open.stream()
                .filter(block -> Locality.isWithin(block.node(), parts))
                .toList();
        open.removeAll(within);
        return chains(within);
    }

    private static List<PlanNode> inputs(PlanNode first, List<PlanNode> subqueries) {
        return Stream.concat(Stream.of(first), subqueries.stream()).toList();
    }

    private static Distribution distribution(Source source) {
        if (source.isSharded()) {
            return Distribution.keyedBy(List.of(source));
        }
        return source.isBroadcast()
                ? new Distribution.Everywhere()
                : source.isInHome() ? new Distribution.Home() : new Distribution.Single();
    }

    /** Only a block whose rows are the query's own is ever sent whole. */
    private Distribution distribution(Block block, Node sent) {
        return outermost.contains(block) && canRunApart()
                ? Distribution.keyedBy(locality.anchors(Locality.preserved(block), List.of(sent)))
                : new Distribution.Single();
    }

    /** What carries state from row to row, or is drawn once for all rows, needs one server. */
    private boolean canRunApart() {
        Traits traits = planning.traits();
        if (planning.analysis().needsHome()
                || planning.analysis().programs().isPinned()
                || query.into() != null
                || !traits.assignedVariables().isEmpty()
                || traits.setsLastInsertId()
                || planning.resolution().hasOuterAggregates()) {
            return false;
        }
        return !traits.nondeterministic()
                || (planning.resolution().blocks().size() == 1
                        && Nodes.all(query, Expr.Call.class).stream()
                                .noneMatch(call -> call.name().equals("UUID_SHORT")
                                        || (call.name().equals("RAND")
                                                && !call.arguments().isEmpty())));
    }
}
