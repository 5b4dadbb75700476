package io.shardrouter.catalog;

import io.shardrouter.catalog.ChangeCopies.Copy;
import io.shardrouter.catalog.Evidence.Kind;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Enters into the catalog what a {@link Rewind} has found it to lack, as far as the evidence suffices. Ids go on above a lost
 * block, a lost change of tables runs again on home's set alone, and a lost cut-over is entered with its old shards still
 * fenced. A global index goes on from its last known step, and one whose removal was lost is removed again, since it lacks entries.
 */
record Repair(Connection home, PhysicalNames names, Settings settings, Topology topology, ChangeCopies copies) {
    private static final Logger LOG = LoggerFactory.getLogger(Repair.class);
    private static final Duration FENCE_WAIT = Duration.ofSeconds(2);

    /** {@code known} is what this router last read, if anything. */
    static boolean isDue(Rewind rewind, CatalogStore.@Nullable State known) {
        return !rewind.swaps.isEmpty()
                || schemaWentBack(rewind, known)
                || (rewind.isComplete()
                        && (!rewind.state.compared()
                                || !rewind.unrecorded.isEmpty()
                                || (known != null && known.mapVersion() > rewind.state.mapVersion())));
    }

    /** On another server, the same version may stand for other tables. */
    private static boolean schemaWentBack(Rewind rewind, CatalogStore.@Nullable State known) {
        long version = rewind.state.schemaVersion();
        return version < rewind.highest(Kind.SCHEMA)
                || (known != null
                        && (version < known.schemaVersion()
                                || (version == known.schemaVersion()
                                        && !known.server().equals(rewind.state.server()))));
    }

    /** Routers that repair at once take turns, and each finds anew what is left to do. */
    void run(Sql.Work<Rewind> finding, CatalogStore.@Nullable State known) throws SQLException {
        Rewind repaired = Sql.transaction(home, () -> {
            Sql.string(home, "SELECT 1 FROM " + names.table("state") + " FOR UPDATE");
            Rewind rewind = finding.run();
            for (Swap swap : rewind.swaps) {
                redo(swap);
            }
            if (!rewind.state.compared() || schemaWentBack(rewind, known)) {
                retireAgain(rewind);
            }
            if (rewind.isComplete()) {
                complete(rewind, known);
            }
            if (schemaWentBack(rewind, known) || (rewind.isComplete() && !rewind.unrecorded.isEmpty())) {
                restoreRules(rewind);
                raise(
                        "schema_version",
                        1
                                + Math.max(
                                        Math.max(rewind.highest(Kind.SCHEMA), rewind.state.schemaVersion()),
                                        known == null ? 0 : known.schemaVersion()));
            }
            return rewind;
        });
        for (Swap swap : repaired.swaps) {
            LOG.warn("The catalog did not know that {}. The shard map is repaired.", swap.describe());
            // A job's id names what it leaves on the replica sets, so it must not come again.
            Sql.execute(home, "ALTER TABLE " + names.table("jobs") + " AUTO_INCREMENT = " + (swap.lastJob() + 1));
            for (Shard source : swap.sources()) {
                fenceAgain(source, repaired.state.homeReplicaSet());
            }
        }
    }

    private void redo(Swap swap) throws SQLException {
        CatalogStore store = new CatalogStore(home, names);
        for (Shard target : swap.targets()) {
            if (!store.replicaSets().containsKey(target.replicaSet())) {
                List<Server> servers = topology.set(target.replicaSet()).members().stream()
                        .map(Member::server)
                        .toList();
                store.putReplicaSet(new ReplicaSet(target.replicaSet(), servers));
            }
            raise("next_shard_number", Long.parseLong(target.name().substring(1)) + 1);
        }
        new CutOverStore(home, names).redo(swap, settings.reshard().keepRetired());
    }

    /** The steps that need the word of every replica set. */
    private void complete(Rewind rewind, CatalogStore.@Nullable State known) throws SQLException {
        List<Copy> unsettled = new ArrayList<>();
        for (Copy copy : rewind.unrecorded) {
            raise("last_change", copy.id());
            if (!copy.undone()) {
                LOG.warn("The catalog had lost a change of {}, which is now made again.", copy.tables());
                copies.restore(home, copy);
                unsettled.add(copy);
            }
        }
        if (!rewind.state.compared()) {
            // No change can have begun on this server yet.
            unsettled.addAll(rewind.recorded);
            for (Map.Entry<String, Long> lost : rewind.lostIds().entrySet()) {
                LOG.warn("The catalog had lost id blocks of {}. They will not be handed out again.", lost.getKey());
                SequenceStore.raise(home, names, lost.getKey(), lost.getValue());
            }
            Sql.update(home, "UPDATE " + names.table("state") + " SET compared_on = @@server_uuid");
        }
        if (!unsettled.isEmpty()) {
            List<Location> locations =
                    new ArrayList<>(new CatalogStore(home, names).shards(0).shards());
            locations.add(new Location.Home(rewind.state.homeReplicaSet(), names.database()));
            for (Copy copy : unsettled) {
                copies.bringUpToDate(home, copy, locations);
            }
        }
        if (known != null) {
            raise("map_version", known.mapVersion());
        }
    }

    /** An index whose removal was lost lacks entries. */
    private void retireAgain(Rewind rewind) throws SQLException {
        Set<String> retired =
                rewind.facts(Kind.RETIRED).map(Evidence.Fact::name).collect(Collectors.toSet());
        GlobalIndexStore store = new GlobalIndexStore(home, names);
        List<GlobalIndex> revived = store.all().stream()
                .filter(index -> retired.contains(index.name()))
                .toList();
        for (GlobalIndex index : revived) {
            LOG.warn(
                    "The catalog had lost the removal of the global index {} of {}, which is now made again.",
                    index.index(),
                    index.baseTable());
            store.remove(index);
            store.setDue(List.of(new CatalogStore(home, names).defaults().fold(index.baseTable())), true);
        }
        if (!revived.isEmpty()) {
            new CatalogStore(home, names).raise("schema_version");
        }
    }

    private void restoreRules(Rewind rewind) throws SQLException {
        Optional<Evidence.Fact> newest = rewind.facts(Kind.SCHEMA).max(Comparator.comparingLong(Evidence.Fact::number));
        if (newest.isPresent() && newest.get().number() > rewind.state.schemaVersion()) {
            CatalogStore store = new CatalogStore(home, names);
            Map<String, TableRule> rules = RuleCopies.in(newest.get());
            for (Map.Entry<String, TableRule> rule : store.rules().entrySet()) {
                if (rule.getValue().derived() && !rules.containsKey(rule.getKey())) {
                    new RuleStore(home, names).remove(rule.getKey(), rule.getValue());
                }
            }
            for (Map.Entry<String, TableRule> rule : rules.entrySet()) {
                new RuleStore(home, names).put(rule.getKey(), rule.getValue());
            }
        }
    }

    private void raise(String column, long least) throws SQLException {
        Sql.update(home, "UPDATE %s SET %2$s = GREATEST(%2$s, ?)".formatted(names.table("state"), column), least);
    }

    /** A source on home's set may have lost its fence together with the swap. */
    private void fenceAgain(Shard source, String homeSet) throws SQLException {
        if (source.replicaSet().equals(homeSet) && Fence.isWritable(home, source)) {
            try (Fence fence = Fence.acquire(topology, names, source, FENCE_WAIT)) {
                if (fence == null || !fence.raise(FENCE_WAIT.toNanos())) {
                    LOG.warn("The retired shard {} stays writable; no router uses it.", source.name());
                }
            }
        }
    }
}
