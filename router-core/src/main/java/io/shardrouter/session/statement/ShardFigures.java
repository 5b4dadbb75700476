package io.shardrouter.session.statement;

import io.shardrouter.analyze.ShardTotals;
import io.shardrouter.analyze.SummedView;
import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Asks each replica set for the figures of its shards' tables. They are estimates, so a set that is down only costs a warning. Blocks. */
final class ShardFigures {
    private static final Duration LONGEST_ANSWER = Duration.ofSeconds(30);

    private ShardFigures() {}

    /** By the first token of each mention of a view. */
    static Map<Integer, ShardTotals> measure(List<SummedView.Need> needs, Layout layout, Execution execution)
            throws SQLException {
        Map<Integer, ShardTotals> totals = new HashMap<>();
        if (layout.schema().rules().values().stream().allMatch(rule -> rule.shardKey() == null)) {
            return totals;
        }
        execution.session.holdings.requireWorker();
        needs.forEach(need -> totals.put(
                need.ref().first(), new ShardTotals(need.view(), layout.schema().database())));
        Topology topology = execution.session.cluster.topology();
        Map<String, List<Shard>> bySet =
                layout.shards().shards().stream().collect(Collectors.groupingBy(Shard::replicaSet));
        for (Map.Entry<String, List<Shard>> set : bySet.entrySet()) {
            execution.session.links.checkCancelled();
            Member primary = topology.set(set.getKey()).primary();
            if (primary == null) {
                warn(execution, set.getKey());
                continue;
            }
            try (Connection server = topology.control(primary.server())) {
                server.setNetworkTimeout(Runnable::run, (int) LONGEST_ANSWER.toMillis());
                // Otherwise the server answers from a cache that it keeps for a day.
                Sql.execute(server, "SET SESSION information_schema_stats_expiry = 0");
                for (SummedView.Need need : needs) {
                    read(
                            server,
                            need,
                            set.getValue(),
                            layout.schema(),
                            Objects.requireNonNull(totals.get(need.ref().first())));
                }
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                }
                warn(execution, set.getKey());
            }
        }
        return totals;
    }

    private static void warn(Execution execution, String set) {
        execution.warnings.add(new Warning(
                "Warning",
                ErrorCode.UNREACHABLE.number(),
                "Replica set " + set
                        + " does not answer, so its shards are missing from the rows and sizes of tables."));
    }

    private static void read(
            Connection server, SummedView.Need need, List<Shard> shards, Schema schema, ShardTotals totals)
            throws SQLException {
        String sql = "SELECT v.*, %s FROM information_schema.%s AS v WHERE TABLE_SCHEMA IN (%s) AND %s"
                .formatted(
                        need.view().part(),
                        need.view(),
                        shards.stream().map(shard -> Quote.text(shard.schema())).collect(Collectors.joining(", ")),
                        need.condition());
        try (Statement statement = server.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            ResultSetMetaData described = row.getMetaData();
            int part = described.getColumnCount();
            List<String> columns = new ArrayList<>();
            for (int i = 1; i < part; i++) {
                columns.add(described.getColumnLabel(i));
            }
            totals.setColumns(columns);
            while (row.next()) {
                String table = row.getString("TABLE_NAME");
                for (String figure : Placement.of(schema.rule(table)) == Placement.SHARDED
                        ? need.view().figures()
                        : List.<String>of()) {
                    BigDecimal value = row.getBigDecimal(figure);
                    if (value != null) {
                        totals.add(table, row.getString(part), figure, value.toBigInteger());
                    }
                }
            }
        }
    }
}
