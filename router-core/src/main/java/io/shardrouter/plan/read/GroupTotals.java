package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Filter;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.MergeAggregate;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.SortForm;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds how the router combines each aggregate's parts, where it can do so exactly, and adds the columns that it needs. */
final class GroupTotals {
    /** MySQL cuts a quotient off after a multiple of this many decimals, and only then rounds it. */
    private static final int DIGITS_IN_WORD = 9;

    private final Planning planning;
    private final ShardSelect select;
    private final Block block;
    private final Distribution.Keyed distribution;
    private final Map<Integer, MergeAggregate.Total> totals = new HashMap<>();

    GroupTotals(Planning planning, ShardSelect select, Distribution.Keyed distribution) {
        this.planning = planning;
        this.select = select;
        this.block = select.block();
        this.distribution = distribution;
    }

    Map<Integer, MergeAggregate.Total> byColumn() {
        return Map.copyOf(totals);
    }

    /** False if one of the client's columns needs more than the router can do. */
    boolean addOutputs() {
        for (int i = 0; i < block.outputs().size(); i++) {
            Term term = Term.ofOutput(block, i);
            Expr.Aggregate aggregate = aggregateOf(term);
            if (!(aggregate != null ? add(aggregate, i) : comesFromAnyPart(term))) {
                return false;
            }
        }
        return true;
    }

    /** Null unless all of HAVING compares counts and sums with exact numbers. */
    @Nullable
    List<MergeAggregate.Having> having() {
        List<MergeAggregate.Having> tests = new ArrayList<>();
        Expr having = block.having();
        for (Expr conjunct : having == null ? List.<Expr>of() : Filter.conjuncts(having)) {
            if (!(conjunct instanceof Expr.Comparison comparison)) {
                return null;
            }
            Expr left = comparison.left();
            Term term = left instanceof Expr.Aggregate || left instanceof Expr.ColumnRef
                    ? Term.of(left, block, planning)
                    : null;
            int column = term == null ? -1 : columnOf(term);
            MergeAggregate.Having test = new MergeAggregate.Having(column, comparison.operator(), comparison.right());
            if (!(totals.get(column) instanceof MergeAggregate.Sum)
                    || !planning.assume(bindings -> test.number(bindings) != null)) {
                return null;
            }
            tests.add(test);
        }
        return tests;
    }

    /** For sorting combined groups; null if the router cannot. */
    @Nullable
    List<SortKey> keys(List<SortedTerm> order) {
        List<SortKey> keys = new ArrayList<>();
        for (SortedTerm sorted : order) {
            SortKey key = key(sorted);
            if (key == null) {
                return null;
            }
            keys.add(key);
        }
        return keys;
    }

    private @Nullable SortKey key(SortedTerm sorted) {
        Term term = sorted.term();
        if (aggregateOf(term) == null) {
            List<SortKey> keys = comesFromAnyPart(term) ? select.keys(List.of(sorted)) : null;
            return keys == null ? null : keys.get(0);
        }
        int column = columnOf(term);
        MergeAggregate.Total total = totals.get(column);
        if (total instanceof MergeAggregate.Extreme extreme) {
            return new SortKey(extreme.first().kind(), extreme.first().column(), sorted.descending());
        }
        // MySQL may sort an average by digits that it does not show.
        return total instanceof MergeAggregate.Sum
                ? new SortKey(SortKey.Kind.NUMBER, column, sorted.descending())
                : null;
    }

    private static Expr.@Nullable Aggregate aggregateOf(Term term) {
        Expr expr = term.expr();
        return expr != null && expr.unwrapped() instanceof Expr.Aggregate aggregate ? aggregate : null;
    }

    /** Where the term's total will be; -1 if it has none. */
    private int columnOf(Term term) {
        Expr.Aggregate aggregate = aggregateOf(term);
        if (aggregate == null || term.output() >= 0) {
            return term.output();
        }
        if (select.usesAliases(aggregate)) {
            return -1;
        }
        int column = select.columns().add(select.text().of(aggregate));
        return add(aggregate, column) ? column : -1;
    }

    /** Without GROUP BY, a shard that has no rows makes up NULLs for its columns. */
    private boolean comesFromAnyPart(Term term) {
        Expr expr = term.expr();
        if (expr == null || term.field() != null) {
            return !block.groupBy().isEmpty();
        }
        return Nodes.all(expr, Expr.Aggregate.class).isEmpty()
                && !select.usesAliases(expr)
                && (!block.groupBy().isEmpty()
                        || (Nodes.all(expr, Expr.ColumnRef.class).isEmpty() && !Nodes.hasSubquery(expr)));
    }

    private boolean add(Expr.Aggregate aggregate, int column) {
        List<Expr> arguments = aggregate.arguments();
        Field field = arguments.isEmpty() ? null : planning.resolution().field(arguments.get(0));
        TableColumn origin = field == null ? null : field.origin();
        MergeAggregate.Total total = switch (aggregate.name()) {
            case "MIN", "MAX" -> extreme(aggregate, origin, column);
            case "COUNT" -> countsOnce(aggregate) ? new MergeAggregate.Sum() : null;
            case "SUM" ->
                countsOnce(aggregate) && isExactSum(arguments.get(0), origin) ? new MergeAggregate.Sum() : null;
            case "AVG" ->
                aggregate.distinct() || !isExactSum(arguments.get(0), origin) ? null : average(aggregate, origin);
            default -> null;
        };
        if (total != null) {
            totals.put(column, total);
        }
        return total != null;
    }

    /** Whether no value that DISTINCT would drop can be on two shards. */
    private boolean countsOnce(Expr.Aggregate aggregate) {
        Locality locality = new Locality(planning);
        return !aggregate.distinct()
                || aggregate.arguments().stream()
                        .anyMatch(argument ->
                                locality.isKey(planning.resolution().field(argument), block, distribution.anchor()));
    }

    private MergeAggregate.@Nullable Total extreme(Expr.Aggregate aggregate, @Nullable TableColumn origin, int column) {
        SortForm form = origin == null ? null : SortForm.of(origin);
        boolean instant = form == SortForm.INSTANT;
        // MIN and MAX compare ENUMs as strings, and timestamps in local time; a group of NULL ones would raise a
        // warning.
        if (form == null
                || form == SortForm.ORDINAL
                || (instant && !block.groupBy().isEmpty())) {
            return null;
        }
        SortKey first = select.columns()
                .key(
                        instant ? SortForm.BYTES : form,
                        select.text().of(aggregate),
                        column,
                        aggregate.name().equals("MAX"));
        MergeAggregate.Extreme extreme = new MergeAggregate.Extreme(first);
        for (int i = 0; i < first.width(); i++) {
            totals.put(first.column() + i, extreme);
        }
        return extreme;
    }

    private boolean isExactSum(Expr argument, @Nullable TableColumn origin) {
        if (origin != null) {
            return origin.integerBits() > 0 || origin.dataType().equals("decimal");
        }
        Column sum = select.describe(call("SUM", argument));
        return sum.type() == FieldType.NEWDECIMAL
                && ColumnTypes.holdingSum(sum, () -> select.describe(call("ANY_VALUE", argument))) != null
                && !HiddenDigits.areRead(argument, planning.resolution());
    }

    /** Only where MySQL is sure to work out more digits than it shows, so that it rounds as the router does. */
    private MergeAggregate.@Nullable Total average(Expr.Aggregate aggregate, @Nullable TableColumn origin) {
        Expr argument = aggregate.arguments().get(0);
        Column average = select.describe(select.text().of(aggregate));
        int decimals = average.decimals();
        // An expression's values can have fewer decimals than its type.
        boolean rounds = origin != null
                ? decimals % DIGITS_IN_WORD != 0
                : decimals < DIGITS_IN_WORD
                        && decimals > select.describe(call("SUM", argument)).decimals();
        if (!rounds || ColumnTypes.holding(average) == null) {
            return null;
        }
        int sum = select.columns().add(call("SUM", argument));
        int count = select.columns().add(call("COUNT", argument));
        totals.put(sum, new MergeAggregate.Sum());
        totals.put(count, new MergeAggregate.Sum());
        return new MergeAggregate.Average(sum, count, decimals);
    }

    private String call(String name, Expr argument) {
        return name + "(" + select.text().of(argument) + ")";
    }
}
