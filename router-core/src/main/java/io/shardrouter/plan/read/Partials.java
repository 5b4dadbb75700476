package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Renderer;
import io.shardrouter.plan.tree.SortForm;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards group a fragment's rows, so that one row moves for many. The final query joins those rows as it would have
 * joined the originals, and adds their partial aggregates up.
 */
final class Partials {
    private static final Set<String> IGNORE_REPEATS = Set.of("MIN", "MAX", "BIT_AND", "BIT_OR");
    private static final TableColumn COUNT = ColumnTypes.of("bigint", "bigint");

    private final Planning planning;
    private final Uses uses;
    private final Fragment fragment;
    private final Renderer text;
    private final Grouping grouping = new Grouping(
            new LinkedHashSet<>(), new ArrayList<>(), new LinkedHashMap<>(), new HashMap<>(), new ArrayList<>());

    Partials(Planning planning, Uses uses, Fragment fragment) {
        this.planning = planning;
        this.uses = uses;
        this.fragment = fragment;
        this.text = fragment.renderer(planning);
    }

    /** For a block to which repeated rows make no difference. Null where that would save nothing. */
    @Nullable
    Grouping distinct() {
        keepExact(uses.within(planning.query()));
        return ifWorthwhile(grouping.exact());
    }

    /** For a grouped block. Null where an aggregate needs every row, or where that would save nothing. */
    @Nullable
    Grouping aggregated(QueryBody.Select select) {
        select.from().forEach(ref -> keepExact(uses.within(ref)));
        keepExact(uses.joinColumns(fragment.block));
        if (select.where() != null) {
            keepExact(uses.within(select.where()));
        }
        for (Expr.Aggregate aggregate : fragment.block.aggregates()) {
            if (!planning.resolution().reach(aggregate).movable() || !split(aggregate)) {
                return null;
            }
        }
        Set<Field> keys = new HashSet<>();
        for (Expr item : fragment.block.groupBy()) {
            Term term = Term.of(item, fragment.block, planning);
            if (term == null) {
                return null;
            }
            Expr expr = term.expr();
            if (fragment.covers(term, planning)) {
                grouping.expressions().add(term.sql(text));
                keys.add(term.field());
            } else if (expr != null) {
                if (!planning.resolution().reach(expr).movable()) {
                    return null;
                }
                keepExact(uses.within(expr));
            }
        }
        keys.addAll(grouping.exact());
        return ifWorthwhile(keys);
    }

    private @Nullable Grouping ifWorthwhile(Set<Field> keys) {
        boolean groupsOfOne = fragment.sources.stream()
                .filter(source -> !source.isBroadcast() || !fragment.isJoin())
                .map(Indexes::primaryKey)
                .allMatch(key -> !key.isEmpty() && keys.containsAll(key));
        boolean comparable = grouping.exact().stream().map(fragment::typeOf).allMatch(ColumnTypes::isShort);
        return comparable && !groupsOfOne ? grouping : null;
    }

    private void keepExact(Collection<Field> fields) {
        fields.stream().filter(fragment::has).forEach(grouping.exact()::add);
    }

    private boolean split(Expr.Aggregate aggregate) {
        String name = aggregate.name();
        if ((name.equals("MIN") || name.equals("MAX")) && isOwn(aggregate) && extreme(aggregate)) {
            return true;
        }
        if (IGNORE_REPEATS.contains(name) || (aggregate.distinct() && !name.equals("GROUP_CONCAT"))) {
            keepExact(uses.within(aggregate));
            return true;
        }
        if (name.equals("COUNT")) {
            Function<Renderer, String> count = count(aggregate);
            return total(aggregate, renderer -> "CAST(COALESCE(" + count.apply(renderer) + ", 0) AS SIGNED)");
        }
        return (name.equals("SUM") || name.equals("AVG")) && sum(aggregate);
    }

    /** Whether the shards can compute it. Of a made-up row, only a plain column is sure to be NULL. */
    private boolean isOwn(Expr.Aggregate aggregate) {
        return fragment.covers(aggregate, planning)
                && !Nodes.hasSubquery(aggregate)
                && (!fragment.isNullable() || argumentField(aggregate) != null);
    }

    private @Nullable Field argumentField(Expr.Aggregate aggregate) {
        return planning.resolution().field(aggregate.arguments().get(0));
    }

    private boolean extreme(Expr.Aggregate aggregate) {
        Field field = argumentField(aggregate);
        TableColumn type;
        if (field != null) {
            type = fragment.typeOf(field);
            SortForm form = SortForm.of(type);
            if (form == null || form == SortForm.ORDINAL) {
                return false;
            }
        } else {
            type = HiddenDigits.areRead(aggregate, planning.resolution())
                    ? null
                    : describe(text.of(aggregate), fragment.fromSql(planning));
        }
        if (type == null) {
            return false;
        }
        String partial = partial(text.of(aggregate), type);
        return total(aggregate, renderer -> aggregate.name() + "(" + partial + ")");
    }

    /** NULL where there are no rows. */
    private Function<Renderer, String> count(Expr.Aggregate aggregate) {
        if (aggregate.arguments().isEmpty()) {
            String weight = weight();
            return renderer -> "SUM(" + weight + ")";
        }
        Expr argument = aggregate.arguments().get(0);
        if (isOwn(aggregate)) {
            String partial = partial("COUNT(" + text.of(argument) + ")", COUNT);
            return renderer -> "SUM(" + partial + ")";
        }
        String weight = weight();
        return renderer -> "SUM(IF(ISNULL(%s), 0, %s))".formatted(renderer.of(argument), weight);
    }

    private boolean sum(Expr.Aggregate aggregate) {
        Expr argument = aggregate.arguments().get(0);
        boolean own = isOwn(aggregate);
        TableColumn type = own ? describeSum(text.of(argument), fragment.fromSql(planning)) : describeInBlock(argument);
        if (type == null
                || (type.dataType().equals("decimal") && HiddenDigits.areRead(argument, planning.resolution()))) {
            return false;
        }
        boolean exact = type.dataType().equals("decimal");
        if (exact
                && aggregate.name().equals("AVG")
                && HiddenDigits.onlyInAverages(planning.tokens())
                && !isOnlyShown(aggregate)) {
            return false;
        }
        String factor = own ? partial("SUM(" + text.of(argument) + ")", type) : weight();
        Function<Renderer, String> count = aggregate.name().equals("AVG") ? count(aggregate) : null;
        return total(aggregate, renderer -> {
            // As a DECIMAL, the weight cannot make a product overflow.
            String addend = own ? factor : "(%s) * CAST(%s AS DECIMAL(19))".formatted(renderer.of(argument), factor);
            String sum = exact ? "CAST(SUM(%s) AS %s)".formatted(addend, type.fullType()) : "SUM(" + addend + ")";
            return count == null ? sum : "(%s / NULLIF(%s, 0))".formatted(sum, count.apply(renderer));
        });
    }

    /** Whether nothing computes with it, so that digits beyond its type make no difference. */
    private boolean isOnlyShown(Expr.Aggregate aggregate) {
        Block block = fragment.block;
        List<Expr> order = block.orderItems().stream().map(OrderBy.Item::expr).toList();
        return block.node().equals(planning.query().body())
                && block.having() == null
                && block.windowCalls().isEmpty()
                && order.stream()
                        .allMatch(item -> item instanceof Expr.Aggregate
                                || item.children().isEmpty())
                && (order.contains(aggregate)
                        || block.outputs().stream().map(Output::expr).anyMatch(aggregate::equals));
    }

    /** The type of an argument's sum, if multiplying it is the same as adding it again and again. */
    private @Nullable TableColumn describeInBlock(Expr argument) {
        Set<Source> read = planning.resolution().reach(argument).outer().stream()
                .map(Field::source)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        if (Nodes.hasSubquery(argument)
                || read.stream()
                        .anyMatch(source -> source.kind() != Source.Kind.TABLE || source.block() != fragment.block)) {
            return null;
        }
        if (read.isEmpty()) {
            return describeSum(text.of(argument), "");
        }
        Fragment all = new Fragment(
                List.copyOf(read), read.stream().map(Source::ref).toList(), new Distribution.Home(), Map.of());
        TableColumn type = describeSum(all.renderer(planning).of(argument), all.fromSql(planning));
        return type != null && type.dataType().equals("decimal") ? type : null;
    }

    private @Nullable TableColumn describe(String item, String from) {
        return ColumnTypes.holding(planning.describe("SELECT " + item + from).get(0));
    }

    private @Nullable TableColumn describeSum(String addend, String from) {
        return ColumnTypes.holdingSum(
                planning.describe("SELECT SUM(" + addend + ")" + from).get(0),
                () -> planning.describe("SELECT " + addend + from).get(0));
    }

    /** How many rows a fetched row stands for. */
    private String weight() {
        String count = partial("COUNT(*)", COUNT);
        return fragment.isNullable() ? "COALESCE(" + count + ", 1)" : count;
    }

    private String partial(String sql, TableColumn type) {
        String name = "~part" + grouping.partials().size();
        TableColumn column = grouping.partials().computeIfAbsent(sql, key -> ColumnTypes.named(type, name, true, true));
        return Quote.name(fragment.alias(), column.name());
    }

    private boolean total(Expr.Aggregate aggregate, Function<Renderer, String> sql) {
        grouping.totals().put(aggregate, sql);
        if (isOwn(aggregate)) {
            grouping.absorbed().add(aggregate);
        } else {
            keepExact(uses.within(aggregate));
        }
        return true;
    }
}
