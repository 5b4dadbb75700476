package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.FieldType;
import io.shardrouter.backend.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Layout;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan as the rows of {@code EXPLAIN}: one for each step, in the order in which they run. */
public final class Explanation {
    private static final int WIDTH = 65_535;
    private static final List<Column> COLUMNS = List.of(
            Column.unsigned("tier", FieldType.LONG, 1),
            Column.text("step", 64),
            Column.text("shards", WIDTH),
            Column.text("sql", WIDTH));

    private final int tier;
    private final Layout layout;
    private final List<List<String>> steps = new ArrayList<>();

    public Explanation(int tier, Layout layout) {
        this.tier = tier;
        this.layout = layout;
    }

    public static Explanation of(QueryPlan plan, Layout layout) {
        Explanation explanation = new Explanation(plan.tier(), layout);
        explanation.add(plan);
        return explanation;
    }

    public Rows rows(ClientCharset charset) {
        return Rows.of(
                COLUMNS,
                steps.stream()
                        .map(step -> Stream.concat(Stream.of(Integer.toString(tier)), step.stream())
                                .map(charset::encode)
                                .toArray(byte[][]::new))
                        .toList());
    }

    public Explanation add(String step, String shards, String sql) {
        steps.add(List.of(step, shards, sql));
        return this;
    }

    /** The legs differ only in their schema, whose physical name no client may see. */
    public Explanation add(String step, List<Leg> legs) {
        if (legs.isEmpty()) {
            return add(step, "", "");
        }
        Leg first = legs.get(0);
        return add(
                step,
                legs.stream().map(leg -> leg.location().name()).collect(Collectors.joining(",")),
                first.sql()
                        .replace(
                                Quote.name(first.location().schema()),
                                Quote.name(layout.schema().database())));
    }

    private void add(QueryPlan plan) {
        if (plan instanceof QueryPlan.Scatter scatter) {
            add("scatter", scatter.legs());
        } else if (plan instanceof QueryPlan.Merge merge) {
            add(merge.input());
            add(merge.distinct() ? "merge distinct" : "merge", "", "");
        } else if (plan instanceof QueryPlan.Total total) {
            add(total.input());
            add("total", "", "");
        } else if (plan instanceof QueryPlan.Limit limit) {
            add(limit.input());
            add("limit", "", "LIMIT " + limit.offset() + ", " + limit.count());
        } else if (plan instanceof QueryPlan.FoundRows found) {
            add(found.input());
            add("count", found.counts());
        } else if (plan instanceof QueryPlan.Gather gather) {
            gather.fetches().forEach(fetch -> add(fetch, gather));
            add(gather.page() == null ? "finish" : "finish, trying few rows first", "", gather.sql());
        }
    }

    private void add(Fetch fetch, QueryPlan.Gather gather) {
        StringBuilder conditions = new StringBuilder();
        for (Fetch.Lookup lookup : fetch.lookups()) {
            TempTable source = gather.fetches().get(lookup.fetch()).table();
            String keys = Quote.name(
                    source.name(), source.columns().get(lookup.column()).name());
            conditions.append(" AND %s IN (<%s>)".formatted(lookup.columnSql(), keys));
        }
        for (Fetch.Bound bound : fetch.bounds()) {
            String operator = !bound.atMost() ? ">=" : bound.atLeast() ? "=" : "<=";
            conditions.append(" AND %s %s <%s>".formatted(bound.columnSql(), operator, bound.valueSql()));
        }
        add(
                (fetch.lookups().isEmpty() ? "fetch " : "lookup ")
                        + fetch.table().name(),
                fetch.locations().stream()
                        .map(location -> fetch.leg(location, conditions.toString()))
                        .toList());
    }
}
