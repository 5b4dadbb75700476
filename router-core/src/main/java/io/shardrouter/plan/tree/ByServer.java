package io.shardrouter.plan.tree;

/**
 * Lets the shards of one server be asked in one statement, as the operands of a {@code UNION ALL}. A server spends more on a
 * statement as such than on finding a few rows by an index. No two are equal, so it also stands for its query.
 *
 * @param items how the query begins, up to the end of its select list
 * @param spelledOut the same without {@code *}, so that a schema change under way cannot mix columns up
 * @param probes whether an index finds its rows, so that a server's shards gain nothing from working at once
 * @param findsOneRow whether a unique key lets it find one at most, among all shards
 */
public record ByServer(SlottedSql items, SlottedSql spelledOut, boolean probes, boolean findsOneRow) {}
