package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Filter;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.SortForm;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.QueryBody;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which queries can be the operands of a union. That converts each value to a type of its own making, and MySQL gets some
 * expressions over groups wrong there. So it is trusted only with columns, integers, and plain aggregates.
 */
final class UnionOperands {
    private UnionOperands() {}

    /** Options, hints and locks mean something else in an operand, if they are allowed there at all. */
    static boolean allowsStatement(Planning planning) {
        return planning.query().with() == null
                && planning.query().into() == null
                && planning.tokens().optimizerHints().isEmpty()
                && !planning.traits().lockingRead()
                && planning.isStable(planning.query());
    }

    /** For the query's own SELECT. {@code sendsHaving}: that clause is left to the shards. */
    static boolean allows(Block block, boolean sendsHaving, Planning planning) {
        QueryBody.Select select = Objects.requireNonNull(block.select());
        int options = select.items().get(0).first() - select.first() - 1;
        return allowsStatement(planning)
                && planning.query().first() == select.first()
                && options == (select.distinct() ? 1 : 0)
                && !(sendsHaving && block.having() != null)
                && !block.rollup()
                && block.windowCalls().isEmpty()
                && select.windows().isEmpty()
                && IntStream.range(0, block.outputs().size())
                        .mapToObj(output -> Term.ofOutput(block, output))
                        .allMatch(term -> isPlain(term, planning) && (!block.distinct() || sortsWhole(term)))
                && Stream.concat(
                                block.groupBy().stream(),
                                block.orderItems().stream().map(OrderBy.Item::expr))
                        .map(item -> Term.of(item, block, planning))
                        .allMatch(term -> term != null && isPlain(term, planning) && sortsWhole(term))
                && (block.having() == null
                        || Nodes.all(block.having(), Expr.Aggregate.class).stream()
                                .allMatch(it -> isPlain(it, planning)));
    }

    /** Whether an index finds the rows by some values. */
    static boolean probes(Block block, Planning planning) {
        return block.filters().stream().anyMatch(filter -> probes(filter, planning));
    }

    /** Whether the block's rows are those of one table, in which a unique key finds one at most. */
    static boolean findsOneRow(Block block, Planning planning) {
        return planning.resolution().blocks().size() == 1
                && block.sources().size() == 1
                && !block.grouped()
                && block.filters().stream().anyMatch(filter -> findsOneRow(filter, planning));
    }

    private static boolean isPlain(Term term, Planning planning) {
        if (term.field() != null) {
            return term.field().column() != null;
        }
        Expr expr = term.expr();
        return expr instanceof Expr.Literal literal
                ? literal.kind() == Expr.Literal.Kind.INTEGER
                : expr instanceof Expr.Aggregate aggregate && isPlain(aggregate, planning);
    }

    private static boolean isPlain(Expr.Aggregate aggregate, Planning planning) {
        Field field = aggregate.arguments().size() == 1
                ? planning.resolution().field(aggregate.arguments().get(0))
                : null;
        TableColumn column = field == null ? null : field.column();
        SortForm form = column == null ? null : SortForm.of(column);
        return switch (aggregate.name()) {
            case "COUNT" -> true;
            case "SUM", "AVG" ->
                column != null && (column.integerBits() > 0 || column.dataType().equals("decimal"));
            // Any other needs an expression around it to be compared by.
            case "MIN", "MAX" ->
                column != null
                        && form != null
                        && !column.isBinary()
                        && (form.sortsByItsText() || form == SortForm.INSTANT);
            default -> false;
        };
    }

    /** The router may have to sort in MySQL's place, which goes by the beginnings of long values. */
    private static boolean sortsWhole(Term term) {
        TableColumn origin = term.origin();
        return origin == null || ColumnTypes.isShort(origin);
    }

    private static boolean probes(Filter filter, Planning planning) {
        Field field =
                filter.condition() == null ? null : Indexes.fieldWithValues(filter.condition(), planning.resolution());
        return field != null && field.source().isSharded() && Pushdown.dropsRows(filter) && Indexes.finds(field);
    }

    /** Text is left out: compared with a number, many strings are equal. */
    private static boolean findsOneRow(Filter filter, Planning planning) {
        if (!(filter.condition() instanceof Expr.Comparison equal) || !probes(filter, planning)) {
            return false;
        }
        Field field = Objects.requireNonNull(Indexes.fieldWithValues(equal, planning.resolution()));
        return Stream.of(equal.left(), equal.right())
                        .anyMatch(side -> side instanceof Expr.Literal || side instanceof Expr.Marker)
                && field.column() != null
                && field.column().integerBits() > 0
                && Indexes.isUnique(field)
                && !field.source().table().uniquePerShard();
    }
}
