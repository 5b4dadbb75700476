package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.FieldType;
import io.shardrouter.plan.Block;
import io.shardrouter.plan.Field;
import io.shardrouter.plan.Output;
import io.shardrouter.plan.Referent;
import io.shardrouter.plan.Relation;
import io.shardrouter.plan.Source;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.plan.Traits;
import io.shardrouter.plan.read.SortColumns.Form;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.shard.Shard;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Limit;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.QueryBody.Select;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tier 2: the query runs on each shard that it needs, and their rows are joined end to end, merged or added up. */
final class ScatterPlanner {
    private final Reading reading;
    private final Query query;
    private final Block block;
    private final Select select;
    private final Source anchor;
    private final Locality locality;
    private final Renderer text;
    /** For an expression that moves to the select list, where aliases are not seen. */
    private final Renderer withoutAliases;

    private final SortColumns columns;

    private record Sorted(Term term, boolean descending) {}

    private ScatterPlanner(Reading reading, Block block, Select select, Source anchor) {
        this.reading = reading;
        this.query = reading.query();
        this.block = block;
        this.select = select;
        this.anchor = anchor;
        locality = new Locality(reading);
        text = Renderer.forShards(reading, (node, renderer) -> null);
        withoutAliases = Renderer.forShards(
                reading,
                (node, renderer) -> aliased(node) instanceof Output output
                        ? Term.ofOutput(block, block.outputs().indexOf(output)).sql(text)
                        : null);
        columns = new SortColumns(block.outputs());
    }

    /** Null if the query needs a higher tier. */
    static @Nullable QueryPlan plan(Reading reading) throws SQLException {
        Query query = reading.query();
        Limit limit = query.limit();
        if (!canRunApart(reading) || (limit != null && reading.end(limit) < 0)) {
            return null;
        }
        Block block = reading.resolution().relation(query).block();
        if (block == null || !(query.body() instanceof Select select)) {
            return unionAll(reading);
        }
        Locality locality = new Locality(reading);
        for (Source anchor : locality.anchors(Locality.preserved(block), List.of(query))) {
            ScatterPlanner planner = new ScatterPlanner(reading, block, select, anchor);
            if (locality.keepsApart(block, anchor)) {
                return planner.rows();
            }
            if (block.grouped() && block.groupBy().isEmpty()) {
                return planner.total();
            }
        }
        return null;
    }

    /** What carries state from row to row, or is drawn once for all rows, needs one server. */
    private static boolean canRunApart(Reading reading) {
        Traits traits = reading.traits();
        if (reading.analysis().needsHome()
                || reading.query().into() != null
                || !traits.assignedVariables().isEmpty()
                || traits.setsLastInsertId()
                || reading.resolution().hasOuterAggregates()) {
            return false;
        }
        return !traits.nondeterministic()
                || (reading.resolution().blocks().size() == 1
                        && Nodes.all(reading.query(), Expr.Call.class).stream()
                                .noneMatch(call -> call.name().equals("UUID_SHORT")
                                        || (call.name().equals("RAND")
                                                && !call.arguments().isEmpty())));
    }

    private static @Nullable QueryPlan unionAll(Reading reading) {
        Query query = reading.query();
        Relation relation = reading.resolution().relation(query);
        if (query.with() != null
                || relation.limited()
                || relation.ordered()
                || Nodes.all(query, QueryBody.SetOperation.class).stream()
                        .flatMap(operation -> operation.operators().stream())
                        .anyMatch(operator -> operator != QueryBody.SetOperation.Operator.UNION_ALL)) {
            return null;
        }
        Locality locality = new Locality(reading);
        Set<Shard> shards = new LinkedHashSet<>();
        for (Block block : relation.blocks()) {
            Optional<Source> anchor = locality.anchors(Locality.preserved(block), List.of(block.node())).stream()
                    .filter(source -> locality.keepsApart(block, source) && !block.distinct())
                    .findFirst();
            if (anchor.isEmpty()) {
                return null;
            }
            shards.addAll(shards(reading, anchor.get()));
        }
        String sql = Renderer.forShards(reading, (node, renderer) -> null).of(query);
        return new QueryPlan.Scatter(new SqlTemplate(sql).legs(List.copyOf(shards)));
    }

    /** At least one, which gives the columns. */
    private static List<Shard> shards(Reading reading, Source anchor) {
        List<Shard> shards = reading.analysis().shards(anchor, reading.bindings());
        return shards.isEmpty() ? reading.bindings().layout().shards().shards().subList(0, 1) : shards;
    }

    private @Nullable QueryPlan rows() throws SQLException {
        boolean distinct = block.distinct() && !locality.selectsKey(block, anchor);
        // The order that a merge adds would make MySQL send BIT as an integer.
        if (distinct && block.outputs().stream().map(Output::field).anyMatch(ColumnTypes::isBit)) {
            return null;
        }
        List<Sorted> order = order(distinct);
        List<SortKey> keys = order == null ? null : keys(order);
        if (order == null || keys == null) {
            return null;
        }
        StringJoiner orderBy = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        List<OrderBy.Item> written = block.orderItems();
        for (int i = 0; i < order.size(); i++) {
            Term term = order.get(i).term();
            if (i >= written.size()) {
                orderBy.add(Integer.toString(term.output() + 1));
            } else if (varies(term)) {
                orderBy.add((keys.get(i).column() + 1) + (written.get(i).descending() ? " DESC" : ""));
            } else {
                orderBy.add(text.of(written.get(i)));
            }
        }
        // Strings that differ in trailing spaces have different weights, and would use up a shard's limit.
        boolean repeats = distinct && keys.stream().anyMatch(key -> key.kind() == SortKey.Kind.PADDED);
        boolean countable = !block.distinct() && !block.grouped() && block.having() == null && isStable(select);
        Limit limit = query.limit();
        long end = limit != null ? reading.end(limit) : reading.selectLimit();
        boolean limited =
                end < Long.MAX_VALUE && !repeats && (select.calcFoundRows() < 0 || (countable && limit != null));
        QueryPlan.Scatter scatter = scatter(body(columns.sql()) + orderBy + (limited ? " LIMIT " + end : ""));
        QueryPlan plan = keys.isEmpty() ? scatter : new QueryPlan.Merge(scatter, columns.shape(), keys, distinct);
        return limit(plan, limited);
    }

    private boolean isStable(Node node) {
        return !reading.traits().nondeterministic() || reading.isStable(node);
    }

    private boolean varies(Term term) {
        return term.expr() != null && !isStable(term.expr());
    }

    /** For DISTINCT, all columns follow, so that equal rows meet. */
    private @Nullable List<Sorted> order(boolean distinct) {
        List<Sorted> order = new ArrayList<>();
        for (OrderBy.Item item : block.orderItems()) {
            Term term = Term.of(item.expr(), block, reading);
            if (term == null || (block.distinct() && term.output() < 0)) {
                return null;
            }
            order.add(new Sorted(term, item.descending()));
        }
        for (int i = 0; distinct && i < block.outputs().size(); i++) {
            int output = i;
            if (order.stream().noneMatch(sorted -> sorted.term().output() == output)) {
                order.add(new Sorted(Term.ofOutput(block, output), false));
            }
        }
        return order;
    }

    private @Nullable List<SortKey> keys(List<Sorted> order) throws SQLException {
        List<String> values = new ArrayList<>();
        StringBuilder computed = new StringBuilder();
        for (Sorted sorted : order) {
            String value = valueSql(sorted.term());
            if (value == null) {
                return null;
            }
            values.add(value);
            computed.append(origin(sorted.term()) == null ? ", " + value : "");
        }
        List<Column> described = computed.isEmpty() ? List.of() : reading.describe(body(computed.toString()));
        int next = block.outputs().size();
        List<SortKey> keys = new ArrayList<>();
        for (int i = 0; i < order.size(); i++) {
            Term term = order.get(i).term();
            TableColumn origin = origin(term);
            Form form = origin != null ? Form.of(origin) : Form.of(described.get(next++));
            if (form == null
                    || (varies(term) && !form.sortsByItsText())
                    || (form == Form.TEXT && origin == null && picksMember(term))) {
                return null;
            }
            keys.add(
                    columns.key(form, values.get(i), term.output(), order.get(i).descending()));
        }
        return keys;
    }

    /** Such as MIN of an ENUM. It is announced as text, but sorts by position once it is in a temporary table. */
    private boolean picksMember(Term term) {
        Expr expr = term.expr();
        if (expr == null || expr.unwrapped() instanceof Expr.Call) {
            return false;
        }
        return Nodes.all(expr, Expr.ColumnRef.class).stream()
                .map(column -> reading.resolution().field(column))
                .map(field -> field == null ? null : field.origin())
                .anyMatch(column -> column != null
                        && (column.dataType().equals("enum")
                                || column.dataType().equals("set")));
    }

    private static @Nullable TableColumn origin(Term term) {
        return term.field() == null ? null : term.field().origin();
    }

    /** The term as a select item; null if it cannot be one. */
    private @Nullable String valueSql(Term term) {
        Expr expr = term.expr();
        if (term.field() != null || expr == null) {
            return term.sql(text);
        }
        boolean usesAliases =
                Nodes.all(expr, Expr.ColumnRef.class).stream().anyMatch(column -> aliased(column) != null);
        if (usesAliases && (Reading.hasSubquery(select) || Reading.hasSubquery(expr) || !isStable(select))) {
            return null;
        }
        String sql = term.sql(withoutAliases);
        // ONLY_FULL_GROUP_BY accepts a grouped expression only as a whole item.
        boolean grouped = block.groupBy().stream()
                .map(item -> Term.of(item, block, reading))
                .anyMatch(group -> group != null && group.sql(text).equalsIgnoreCase(sql));
        return grouped ? "ANY_VALUE" + sql : sql;
    }

    private @Nullable Referent aliased(Node node) {
        Referent referent =
                node instanceof Expr.ColumnRef column ? reading.resolution().referent(column) : null;
        return referent instanceof Output output && output.block() == block ? output : null;
    }

    private @Nullable QueryPlan total() throws SQLException {
        if (block.having() != null || query.orderBy() != null || !isStable(select)) {
            return null;
        }
        List<QueryPlan.Total.Part> parts = new ArrayList<>();
        for (Output output : block.outputs()) {
            Expr expr = output.expr();
            QueryPlan.Total.Part part = expr != null && expr.unwrapped() instanceof Expr.Aggregate aggregate
                    ? part(aggregate, parts.size())
                    : null;
            if (part == null) {
                return null;
            }
            parts.add(part);
        }
        return limit(new QueryPlan.Total(scatter(body(columns.sql())), columns.shape(), parts), false);
    }

    private QueryPlan.Total.@Nullable Part part(Expr.Aggregate aggregate, int output) throws SQLException {
        List<Expr> arguments = aggregate.arguments();
        Field field = arguments.isEmpty() ? null : reading.resolution().field(arguments.get(0));
        TableColumn origin = field == null ? null : field.origin();
        if (aggregate.name().equals("MIN") || aggregate.name().equals("MAX")) {
            Form form = origin == null ? null : Form.of(origin);
            // MIN and MAX compare ENUMs as strings, and timestamps in local time.
            return form == null || form == Form.ORDINAL
                    ? null
                    : new QueryPlan.Total.Part(columns.key(
                            form == Form.INSTANT ? Form.BYTES : form,
                            text.of(aggregate),
                            output,
                            aggregate.name().equals("MAX")));
        }
        boolean apart = !aggregate.distinct()
                || arguments.stream()
                        .anyMatch(
                                argument -> locality.isKey(reading.resolution().field(argument), block, anchor));
        boolean adds = aggregate.name().equals("COUNT")
                || (aggregate.name().equals("SUM") && isExactSum(aggregate, origin, output));
        return apart && adds ? new QueryPlan.Total.Part(null) : null;
    }

    private boolean isExactSum(Expr.Aggregate sum, @Nullable TableColumn origin, int output) throws SQLException {
        if (origin != null) {
            return origin.integerBits() > 0 || origin.dataType().equals("decimal");
        }
        Column column = reading.describe(body("")).get(output);
        return column.type() == FieldType.NEWDECIMAL
                && ColumnTypes.holding(column) != null
                && !reading.readsHiddenDigits(sum);
    }

    /** {@code cut} says that the legs stop at the limit, so that their rows do not tell how many there are. */
    private QueryPlan limit(QueryPlan plan, boolean cut) {
        Limit limit = query.limit();
        boolean counts = select.calcFoundRows() >= 0;
        if (limit == null && !counts) {
            return plan;
        }
        QueryPlan.Limit limited = limit == null
                ? new QueryPlan.Limit(plan, 0, reading.selectLimit())
                : new QueryPlan.Limit(
                        plan, reading.offset(limit), reading.bindings().count(limit.count()));
        if (!counts) {
            return limited;
        }
        int last = select.where() != null
                ? select.where().last()
                : select.from().get(select.from().size() - 1).last();
        String count = text.range(query, query.first(), select.first() - 1) + " SELECT COUNT(*) FROM "
                + text.range(select, select.from().get(0).first(), last);
        return new QueryPlan.FoundRows(limited, cut ? scatter(count).legs() : List.of());
    }

    /** The query up to its ORDER BY, with more select items. */
    private String body(String moreItems) {
        int lastItem = select.items().get(select.items().size() - 1).last();
        int option = select.calcFoundRows();
        String head = option < 0
                ? text.range(query, query.first(), lastItem)
                : text.range(query, query.first(), option - 1) + " " + text.range(query, option + 1, lastItem);
        return head + moreItems + " " + text.range(select, lastItem + 1, select.last());
    }

    private QueryPlan.Scatter scatter(String sql) {
        String locks = query.locks().stream().map(lock -> " " + text.of(lock)).collect(Collectors.joining());
        return new QueryPlan.Scatter(new SqlTemplate(sql + locks).legs(shards(reading, anchor)));
    }
}
