package io.shardrouter.plan.read;

import io.shardrouter.plan.Block;
import io.shardrouter.plan.Field;
import io.shardrouter.plan.Output;
import io.shardrouter.plan.Source;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.QueryBody;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards group a unit's rows, so that one row moves for many. The final query joins those rows as it would have
 * joined the originals, and adds their partial aggregates up.
 */
final class Partials {
    private static final Set<String> IGNORE_REPEATS = Set.of("MIN", "MAX", "BIT_AND", "BIT_OR");
    private static final TableColumn COUNT = ColumnTypes.of("bigint", "bigint");

    private final Reading reading;
    private final Units types;
    private final Uses uses;
    private final Unit unit;
    private final Renderer text;
    private final Grouping grouping = new Grouping();

    Partials(Reading reading, Units types, Uses uses, Unit unit) {
        this.reading = reading;
        this.types = types;
        this.uses = uses;
        this.unit = unit;
        this.text = unit.renderer(reading);
    }

    /** For a block to which repeated rows make no difference. Null where that would save nothing. */
    @Nullable
    Grouping distinct() {
        keepExact(uses.within(reading.query()));
        return ifWorthwhile(grouping.exact);
    }

    /** For a grouped block. Null where an aggregate needs every row, or where that would save nothing. */
    @Nullable
    Grouping aggregated(QueryBody.Select select) throws SQLException {
        select.from().forEach(ref -> keepExact(uses.within(ref)));
        keepExact(uses.joinColumns(unit.block));
        if (select.where() != null) {
            keepExact(uses.within(select.where()));
        }
        for (Expr.Aggregate aggregate : unit.block.aggregates()) {
            if (!reading.resolution().reach(aggregate).movable() || !split(aggregate)) {
                return null;
            }
        }
        Set<Field> keys = new HashSet<>();
        for (Expr item : unit.block.groupBy()) {
            Term term = Term.of(item, unit.block, reading);
            if (term == null) {
                return null;
            }
            Expr expr = term.expr();
            if (unit.covers(term, reading)) {
                grouping.expressions.add(term.sql(text));
                keys.add(term.field());
            } else if (expr != null) {
                if (!reading.resolution().reach(expr).movable()) {
                    return null;
                }
                keepExact(uses.within(expr));
            }
        }
        keys.addAll(grouping.exact);
        return ifWorthwhile(keys);
    }

    private @Nullable Grouping ifWorthwhile(Set<Field> keys) {
        boolean groupsOfOne = unit.sources.stream()
                .filter(source -> !source.isBroadcast() || !unit.isJoin())
                .map(Indexes::primaryKey)
                .allMatch(key -> !key.isEmpty() && keys.containsAll(key));
        boolean comparable = grouping.exact.stream().map(types::typeOf).allMatch(ColumnTypes::isShort);
        return comparable && !groupsOfOne ? grouping : null;
    }

    private void keepExact(Collection<Field> fields) {
        fields.stream().filter(unit::has).forEach(grouping.exact::add);
    }

    private boolean split(Expr.Aggregate aggregate) throws SQLException {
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
        return unit.covers(aggregate, reading)
                && !Reading.hasSubquery(aggregate)
                && (!unit.isNullable() || argumentField(aggregate) != null);
    }

    private @Nullable Field argumentField(Expr.Aggregate aggregate) {
        return reading.resolution().field(aggregate.arguments().get(0));
    }

    private boolean extreme(Expr.Aggregate aggregate) throws SQLException {
        Field field = argumentField(aggregate);
        TableColumn type;
        if (field != null) {
            type = types.typeOf(field);
            SortColumns.Form form = SortColumns.Form.of(type);
            if (form == null || form == SortColumns.Form.ORDINAL) {
                return false;
            }
        } else {
            type = reading.readsHiddenDigits(aggregate) ? null : describe(text.of(aggregate), unit.fromSql(reading));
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

    private boolean sum(Expr.Aggregate aggregate) throws SQLException {
        Expr argument = aggregate.arguments().get(0);
        boolean own = isOwn(aggregate);
        TableColumn type =
                own ? describe("SUM(" + text.of(argument) + ")", unit.fromSql(reading)) : describeInBlock(argument);
        if (type == null || (type.dataType().equals("decimal") && reading.readsHiddenDigits(argument))) {
            return false;
        }
        boolean exact = type.dataType().equals("decimal");
        if (exact && aggregate.name().equals("AVG") && reading.roundsQuotients() && !isOnlyShown(aggregate)) {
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
        Block block = unit.block;
        List<Expr> order = block.orderItems().stream().map(OrderBy.Item::expr).toList();
        return block.node().equals(reading.query().body())
                && block.having() == null
                && block.windowCalls().isEmpty()
                && order.stream()
                        .allMatch(item -> item instanceof Expr.Aggregate
                                || item.children().isEmpty())
                && (order.contains(aggregate)
                        || block.outputs().stream().map(Output::expr).anyMatch(aggregate::equals));
    }

    /** The type of an argument's sum, if multiplying it is the same as adding it again and again. */
    private @Nullable TableColumn describeInBlock(Expr argument) throws SQLException {
        Set<Source> read = reading.resolution().reach(argument).outer().stream()
                .map(Field::source)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        if (Reading.hasSubquery(argument)
                || read.stream()
                        .anyMatch(source -> source.kind() != Source.Kind.TABLE || source.block() != unit.block)) {
            return null;
        }
        if (read.isEmpty()) {
            return describe("SUM(" + text.of(argument) + ")", "");
        }
        Unit all = new Unit(List.copyOf(read), read.stream().map(Source::ref).toList(), null);
        TableColumn type = describe("SUM(" + all.renderer(reading).of(argument) + ")", all.fromSql(reading));
        return type != null && type.dataType().equals("decimal") ? type : null;
    }

    private @Nullable TableColumn describe(String item, String from) throws SQLException {
        return ColumnTypes.holding(reading.describe("SELECT " + item + from).get(0));
    }

    /** How many rows a fetched row stands for. */
    private String weight() {
        String count = partial("COUNT(*)", COUNT);
        return unit.isNullable() ? "COALESCE(" + count + ", 1)" : count;
    }

    private String partial(String sql, TableColumn type) {
        String name = "~part" + grouping.partials.size();
        TableColumn column = grouping.partials.computeIfAbsent(sql, key -> ColumnTypes.named(type, name, true, true));
        return Quote.name(unit.alias(), column.name());
    }

    private boolean total(Expr.Aggregate aggregate, Function<Renderer, String> sql) {
        grouping.totals.put(aggregate, sql);
        if (isOwn(aggregate)) {
            grouping.absorbed.add(aggregate);
        } else {
            keepExact(uses.within(aggregate));
        }
        return true;
    }
}
