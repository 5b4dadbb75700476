package io.shardrouter.operate.advise;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.config.Settings;
import io.shardrouter.operate.measure.Survey;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Runs every check. One that fails is named among the problems, and does not stop the others. */
public final class Advisor {
    private Advisor() {}

    /** {@code problems} are sentences on what could not be looked at. */
    public record Report(List<Advice> advice, List<PromotionAdvice.Outlook> promotions, List<String> problems) {}

    public static Report advise(Settings settings, Topology topology, Catalog catalog, Usage usage)
            throws SQLException {
        List<String> problems = new ArrayList<>(usage.problems());
        usage.sets().stream()
                .filter(set -> !set.measured())
                .forEach(set -> problems.add(
                        "No server of replica set " + set.name() + " answers, so its shards are left out."));
        Tables tables = new Tables(topology, catalog.layout(), usage, problems);
        List<PromotionAdvice.Outlook> promotions = PromotionAdvice.outlooks(topology);
        List<Advice> advice = new ArrayList<>(PromotionAdvice.find(promotions));
        try (Connection home = topology.control(Survey.homeServer(settings, topology.status()))) {
            List<Sql.Work<List<Advice>>> checks = List.of(
                    () -> KeyAdvice.missing(tables),
                    () -> KeyAdvice.nearLimit(tables, home, catalog.names()),
                    () -> IndexAdvice.find(tables, usage),
                    () -> ShardAdvice.find(usage),
                    () -> ServerAdvice.find(usage, settings),
                    () -> GlobalIndexAdvice.find(StatementCounts.read(home, catalog.names()), tables.schema()),
                    () -> StatementAdvice.find(StatementCounts.read(home, catalog.names()), tables));
            for (Sql.Work<List<Advice>> check : checks) {
                try {
                    advice.addAll(check.run());
                } catch (SQLException e) {
                    problems.add("A check could not finish: " + e.getMessage());
                }
            }
        }
        return new Report(List.copyOf(advice), promotions, List.copyOf(problems));
    }
}
