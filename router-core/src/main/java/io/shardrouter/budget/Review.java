package io.shardrouter.budget;

import io.shardrouter.budget.decide.Decisions;
import io.shardrouter.budget.measure.Survey;
import io.shardrouter.budget.measure.Usage;
import io.shardrouter.catalog.CatalogView;
import io.shardrouter.config.Settings;
import io.shardrouter.replica.Topology;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One look at the database, and what the planner makes of it. */
record Review(Settings settings, CatalogView catalog, Usage usage, Decisions decisions, List<String> problems) {

    static Review make(Settings settings, Topology topology) throws SQLException {
        CatalogView catalog = CatalogView.read(settings, topology);
        Usage usage = Survey.take(settings, topology, catalog.shards()).usage();
        List<String> problems = new ArrayList<>(usage.problems());
        for (String set : topology.replicaSets()) {
            Optional.ofNullable(topology.set(set).problem()).ifPresent(problems::add);
        }
        if (catalog.unfinishedChange()) {
            problems.add("A schema change is running, or waits for a router to finish it.");
        }
        return new Review(settings, catalog, usage, new Decisions(List.of(), List.of()), List.copyOf(problems));
    }
}
