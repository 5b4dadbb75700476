package io.shardrouter.plan.read;

/**
 * Says that the query wants its first rows in the order of one fetch, whose rows a join may drop. The first few of those
 * are tried before all: if they fill the page, later ones cannot change it.
 *
 * @param fetch its place in the plan
 * @param orderSql the fetch's ORDER BY, or empty
 * @param reverseSql the opposite ORDER BY for its temporary table, or empty
 * @param end how many rows the query skips and gives, together
 * @param fullSql gives 1 if the final query has all the rows that it asks for
 */
public record Page(int fetch, String orderSql, String reverseSql, long end, String fullSql) {}
