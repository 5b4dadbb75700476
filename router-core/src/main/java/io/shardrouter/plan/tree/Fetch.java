package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.schema.TableColumn;
import java.util.List;

/**
 * Fills one temporary table.
 *
 * @param filtered whether the query has conditions of its own
 * @param dropsRepeats whether each shard does, so that a row which another has sent is not needed again
 * @param lookups any of them may narrow the query
 */
public record Fetch(
        TempTable table, Remote remote, boolean filtered, boolean dropsRepeats, List<From> lookups, List<Bound> bounds)
        implements Operator {
    /** A lookup by the rows of an earlier fetch, which has this place in the plan. */
    public record From(int fetch, KeyLookup keys) {}

    /**
     * Says that only the rows matter in which a column is at least, or at most, a value.
     *
     * @param valueSql a query on the tables of earlier fetches, which gives that value
     */
    public record Bound(String columnSql, TableColumn column, boolean atLeast, boolean atMost, SlottedSql valueSql) {}

    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public Step step(Bindings bindings) {
        StringBuilder conditions = new StringBuilder();
        lookups.forEach(lookup -> conditions.append(lookup.keys.explained()));
        for (Bound bound : bounds) {
            String operator = !bound.atMost ? ">=" : bound.atLeast ? "=" : "<=";
            conditions.append(" AND %s %s <%s>".formatted(bound.columnSql, operator, bound.valueSql.text(bindings)));
        }
        boolean indexed = lookups.stream().anyMatch(lookup -> lookup.keys.indexed() != null);
        return remote.step(
                (lookups.isEmpty() ? "fetch " : "lookup ") + table.name() + (indexed ? " by global index" : ""),
                conditions.toString(),
                bindings);
    }
}
