package io.shardrouter.plan.read;

import io.shardrouter.plan.Block;
import io.shardrouter.plan.Filter;
import io.shardrouter.plan.Source;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Limit;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Moves to the shards the conditions, and the limit, that one {@link Unit} can apply alone. */
final class Conditions {
    private final Reading reading;
    private final Locality locality;
    private final Unit unit;

    Conditions(Reading reading, Unit unit) {
        this.reading = reading;
        this.locality = new Locality(reading);
        this.unit = unit;
    }

    /** Whether it acts like WHERE, and not within the inner side of an outer join. */
    static boolean dropsRows(Filter filter) {
        return filter.targets().stream().anyMatch(source -> !source.nullable());
    }

    void pushFilters() {
        // The plain ones first, since they can prove that a subquery is local.
        for (boolean subqueries : new boolean[] {false, true}) {
            for (Filter filter : unit.block.filters()) {
                Expr condition = filter.condition();
                if (condition != null
                        && Reading.hasSubquery(condition) == subqueries
                        && !Locality.isWithin(condition, unit.from)
                        && (unit.isNullable() ? filter.targets().containsAll(unit.sources) : dropsRows(filter))) {
                    push(condition, unit.isNullable() && filter.extended().containsAll(unit.sources));
                }
            }
        }
    }

    /** {@code extended}: dropping a row may make the final query show the condition a row of NULLs instead. */
    private void push(Expr condition, boolean extended) {
        if (!extended && isLocal(condition)) {
            unit.absorbed.add(condition);
            return;
        }
        ScalarBound bound = ScalarBound.of(condition, unit, reading);
        if (bound != null) {
            unit.bounds.add(bound);
        }
        String implied = implied(condition, extended);
        if (implied != null) {
            unit.implied.add(implied);
        }
    }

    private boolean isLocal(Expr condition) {
        if (!unit.covers(condition, reading)) {
            return false;
        }
        if (!Reading.hasSubquery(condition)) {
            return true;
        }
        List<Node> roots = new ArrayList<>(unit.roots());
        roots.add(condition);
        return unit.anchor != null
                ? locality.holds(unit.anchor, roots)
                : locality.sourcesWithin(roots).stream().noneMatch(Source::isSharded);
    }

    /** A condition on the unit alone that is true whenever this one is; null if there is none. */
    private @Nullable String implied(Expr condition, boolean extended) {
        Expr expr = condition.unwrapped();
        if (expr instanceof Expr.Logical logical && logical.operator() != Expr.Logical.Operator.XOR) {
            List<String> parts = logical.operands().stream()
                    .map(operand -> implied(operand, extended))
                    .filter(Objects::nonNull)
                    .toList();
            boolean enough = logical.operator() == Expr.Logical.Operator.AND
                    ? !parts.isEmpty()
                    : parts.size() == logical.operands().size();
            return enough ? "(" + String.join(" " + logical.operator() + " ", parts) + ")" : null;
        }
        return !Reading.hasSubquery(expr) && unit.covers(expr, reading) && (!extended || rejectsNulls(expr))
                ? "(" + unit.renderer(reading).of(expr) + ")"
                : null;
    }

    private static boolean rejectsNulls(Expr expr) {
        Expr operand = null;
        if (expr instanceof Expr.Comparison comparison
                && comparison.operator() != Expr.Comparison.Operator.NULL_SAFE_EQUAL) {
            operand = comparison.left();
        } else if (expr instanceof Expr.InList in) {
            operand = in.operand();
        } else if (expr instanceof Expr.Between between) {
            operand = between.operand();
        } else if (expr instanceof Expr.Like like && like.operator() == Expr.Like.Operator.LIKE) {
            operand = like.operand();
        }
        return operand instanceof Expr.ColumnRef;
    }

    /** If every fetched row makes at least one of the block's, and decides its place, each shard's first rows do. */
    void pushLimit() {
        Block block = unit.block;
        Limit limit = block.limit();
        if (limit == null
                || !takesFirstRows(block, reading)
                || !unit.sources.containsAll(Locality.preserved(block))
                || !block.filters().stream().filter(Conditions::dropsRows).allMatch(this::isApplied)) {
            return;
        }
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (OrderBy.Item item : block.orderItems()) {
            Term term = Term.of(item.expr(), block, reading);
            if (term == null || !unit.covers(term, reading)) {
                return;
            }
            order.add(term.sql(unit.renderer(reading)) + (item.descending() ? " DESC" : ""));
        }
        unit.top = order + " LIMIT " + reading.end(limit);
    }

    /** Whether the block's result is the first rows of its join, whatever the later ones are. */
    static boolean takesFirstRows(Block block, Reading reading) {
        QueryBody.Select select = block.select();
        Limit limit = block.limit();
        return select != null
                && limit != null
                && reading.end(limit) >= 0
                && select.calcFoundRows() < 0
                && !block.distinct()
                && !block.grouped()
                && block.having() == null
                && block.windowCalls().isEmpty();
    }

    private boolean isApplied(Filter filter) {
        Expr condition = filter.condition();
        return condition != null
                ? Locality.isWithin(condition, unit.roots())
                : filter.equated().stream().allMatch(unit::has);
    }
}
