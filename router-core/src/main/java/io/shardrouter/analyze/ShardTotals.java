package io.shardrouter.analyze;

import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The rows of a {@link SummedView} for sharded tables, added up over the shards. */
public final class ShardTotals {
    private final SummedView view;
    private final String database;
    /** By figure, table and part. */
    private final Map<String, Map<String, Map<String, BigInteger>>> totals = new HashMap<>();

    private List<String> columns = List.of();

    public ShardTotals(SummedView view, String database) {
        this.view = view;
        this.database = database;
    }

    /** All the view's, in its order. */
    public void setColumns(List<String> columns) {
        this.columns = columns;
    }

    /** Counts one shard's figure in. Of the counters, the highest is nearest to the next id. */
    public void add(String table, String part, String figure, BigInteger value) {
        parts(figure, table).merge(part, value, figure.equals("AUTO_INCREMENT") ? BigInteger::max : BigInteger::add);
    }

    private Map<String, BigInteger> parts(String figure, String table) {
        return totals.computeIfAbsent(figure, key -> new TreeMap<>()).computeIfAbsent(table, key -> new TreeMap<>());
    }

    /** What takes the place of {@code *} in a query of home's view. */
    String selectList() {
        return totals.isEmpty() ? "*" : columns.stream().map(this::item).collect(Collectors.joining(", "));
    }

    private String item(String column) {
        String own = Quote.name(column);
        Map<String, Map<String, BigInteger>> byTable = totals.get(column);
        if (byTable == null) {
            return own;
        }
        StringBuilder cases =
                new StringBuilder("CASE IF(TABLE_SCHEMA = " + Quote.text(database) + ", TABLE_NAME, NULL)");
        byTable.forEach((table, parts) -> {
            cases.append(" WHEN ").append(Quote.text(table)).append(" THEN ");
            if (parts.containsKey("")) {
                cases.append(total(column, table, ""));
            } else {
                cases.append("CASE ").append(view.part());
                parts.keySet()
                        .forEach(part -> cases.append(" WHEN ")
                                .append(Quote.text(part))
                                .append(" THEN ")
                                .append(total(column, table, part)));
                cases.append(" END");
            }
        });
        return "CAST(%s ELSE %s END AS %s) AS %s"
                .formatted(cases, own, view == SummedView.STATISTICS ? "SIGNED" : "UNSIGNED", own);
    }

    private String total(String figure, String table, String part) {
        if (figure.equals("AVG_ROW_LENGTH")) {
            BigInteger rows = sum("TABLE_ROWS", table, part);
            return (rows.signum() == 0 ? rows : sum("DATA_LENGTH", table, part).divide(rows)).toString();
        }
        BigInteger sum = sum(figure, table, part);
        // Home's copy has what DDL has set it to.
        return figure.equals("AUTO_INCREMENT") ? "GREATEST(" + sum + ", IFNULL(`AUTO_INCREMENT`, 0))" : sum.toString();
    }

    private BigInteger sum(String figure, String table, String part) {
        return totals.getOrDefault(figure, Map.of())
                .getOrDefault(table, Map.of())
                .getOrDefault(part, BigInteger.ZERO);
    }
}
