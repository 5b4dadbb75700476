package io.shardrouter.plan.read;

import io.shardrouter.plan.Block;
import io.shardrouter.plan.Field;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Limit;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the unit whose first rows may be enough for a query's {@link Page}. */
record Paging(Unit unit, List<Field> order, Limit limit) {
    private static final long MAX_END = 10_000;

    /** Null if there is none, or if the shards apply the limit as it is. */
    static @Nullable Paging of(Reading reading, List<Unit> units) {
        Query query = reading.query();
        Block block = reading.resolution().relation(query).block();
        Limit limit = query.limit();
        if (block == null
                || limit == null
                || !(query.body() instanceof QueryBody.Select select)
                // Options such as SQL_NO_CACHE are not allowed in the derived table that counts the page's rows.
                || select.items().get(0).first() > select.first() + 1
                || !Conditions.takesFirstRows(block, reading)
                || reading.end(limit) > MAX_END
                || query.into() != null
                || reading.traits().lockingRead()
                || !reading.isStable(query)) {
            return null;
        }
        List<Field> order = new ArrayList<>();
        for (OrderBy.Item item : block.orderItems()) {
            Term term = Term.of(item.expr(), block, reading);
            if (term == null || term.field() == null) {
                return null;
            }
            order.add(term.field());
        }
        List<Unit> own = units.stream().filter(unit -> unit.block == block).toList();
        return own.stream()
                .filter(unit -> own.stream().allMatch(each -> each.top.isEmpty()))
                .filter(unit -> !unit.isNullable() && order.stream().allMatch(unit::has))
                .min(Comparator.comparing(unit -> unit.anchor == null))
                .map(unit -> new Paging(unit, order, limit))
                .orElse(null);
    }

    Page page(int fetch, String finalSql, Reading reading) {
        StringJoiner forward = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        StringJoiner reverse = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        for (int i = 0; i < order.size(); i++) {
            boolean descending = unit.block.orderItems().get(i).descending();
            forward.add(order.get(i).sql() + (descending ? " DESC" : ""));
            reverse.add(Quote.name(unit.columnName(order.get(i))) + (descending ? "" : " DESC"));
        }
        String names = IntStream.range(0, unit.block.outputs().size())
                .mapToObj(i -> "c" + i)
                .collect(Collectors.joining(", "));
        String full = "SELECT COUNT(*) = %s FROM (%s) AS page (%s)"
                .formatted(reading.bindings().count(limit.count()), finalSql, names);
        return new Page(fetch, forward.toString(), reverse.toString(), reading.end(limit), full);
    }
}
