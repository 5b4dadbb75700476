package io.shardrouter.catalog;

import io.shardrouter.config.Settings;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The cut-overs that a promotion of home has lost, and that cannot be entered again. */
public final class LostCutOvers {
    private LostCutOvers() {}

    /** Goes back to the shards before them, and says so in sentences. */
    public static List<String> giveUp(Settings settings, Topology topology) throws SQLException {
        PhysicalNames names = new PhysicalNames(settings.database());
        List<Swap> lost;
        try (Connection home =
                topology.control(topology.primary(settings.replicaSets().get(0).name()))) {
            lost = new EvidenceComparison(settings, topology).look(home, false).lostSwaps;
        }
        List<String> sentences = new ArrayList<>();
        for (Swap swap : lost) {
            for (Shard source : swap.sources()) {
                try (Connection primary = topology.control(topology.primary(source.replicaSet()))) {
                    if (Sql.string(
                                    primary,
                                    "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
                                    source.schema())
                            != null) {
                        Sql.execute(primary, "ALTER SCHEMA " + Quote.name(source.schema()) + " READ ONLY = 0");
                    } else if (lost.stream()
                            .noneMatch(earlier -> earlier.targets().contains(source))) {
                        sentences.add(
                                "Shard %s has been dropped since it was replaced, so its range has no rows. Restore it."
                                        .formatted(source.name()));
                    }
                }
            }
            for (String set : topology.replicaSets()) {
                try (Connection primary = topology.control(topology.primary(set))) {
                    new Evidence(primary, names).remove(Evidence.Kind.MAP, swap.attempt());
                }
            }
            sentences.add(
                    "The shard map goes back from %s to %s, which gives up all that was written there since the cut-over."
                            .formatted(Swap.names(swap.targets()), Swap.names(swap.sources())));
        }
        return sentences;
    }
}
