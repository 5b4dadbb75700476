package io.shardrouter.catalog;

import io.shardrouter.config.Settings;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds the catalog against the replica sets' {@link Evidence}. A router does so before it believes the catalog: as it
 * starts, when it meets another server or has lost its connection, and when a version has fallen.
 */
final class EvidenceComparison {
    private final Settings settings;
    private final Topology topology;
    private final PhysicalNames names;
    private final String homeSet;
    private final Witnesses witnesses;

    EvidenceComparison(Settings settings, Topology topology) {
        this.settings = settings;
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.homeSet = settings.replicaSets().get(0).name();
        this.witnesses = new Witnesses(topology, names, homeSet);
    }

    /** Changes nothing. */
    Rewind look(Connection home, boolean starting) throws SQLException {
        return hear(home, starting).run();
    }

    /** Gives what is left after the repair. {@code known} is what this router last read, if anything. */
    RewindLosses repair(Connection home, CatalogStore.@Nullable State known) throws SQLException {
        Sql.Work<Rewind> finding = hear(home, known == null);
        Rewind rewind = finding.run();
        if (Repair.isDue(rewind, known)) {
            new Repair(home, names, settings, topology, new ChangeCopies(new Reach(topology), names, homeSet))
                    .run(finding, known);
            rewind = finding.run();
        }
        return rewind.losses();
    }

    private Sql.Work<Rewind> hear(Connection home, boolean starting) throws SQLException {
        CatalogStore store = new CatalogStore(home, names);
        store.replicaSets().values().forEach(topology::add);
        if (starting) {
            witnesses.awaitPrimaries();
        }
        List<String> sets = new ArrayList<>(topology.replicaSets());
        long firstChange = store.firstUnfinishedChange();
        Map<String, List<Evidence.Fact>> testimony = new HashMap<>(witnesses.askAny(set -> set.read(firstChange)));
        // Last, since home's set learns first how a change has ended.
        testimony.put(homeSet, new Evidence(home, names).read(firstChange));
        if (!testimony.keySet().containsAll(sets)) {
            // One that has been emptied, unlisted and shut down must not be waited for.
            Set<String> inUse = new HashSet<>(store.replicaSetsInUse());
            settings.replicaSets().forEach(set -> inUse.add(set.name()));
            sets.removeIf(set -> !inUse.contains(set) && !testimony.containsKey(set));
        }
        return () -> new Rewind(home, names, sets, testimony);
    }
}
