package io.shardrouter.catalog;

import io.shardrouter.catalog.ChangeCopies.Copy;
import io.shardrouter.catalog.Evidence.Fact;
import io.shardrouter.catalog.Evidence.Kind;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog lacks of the replica sets' {@link Evidence}, as after the promotion of a replica that was behind. It
 * changes nothing. The evidence must have been read first, or work that goes on meanwhile would look like a loss.
 */
final class Rewind {
    final CatalogStore.State state;
    /** The lost cut-overs that can be entered again, oldest first. */
    final List<Swap> swaps = new ArrayList<>();
    /** Those that cannot. */
    final List<Swap> lostSwaps = new ArrayList<>();

    /** The changes of tables of which the journal knows nothing. */
    final List<Copy> unrecorded = new ArrayList<>();
    /** Those that the journal has as unfinished. */
    final List<Copy> recorded = new ArrayList<>();

    private final Connection home;
    private final PhysicalNames names;
    private final Map<String, List<Fact>> testimony;
    private final Set<String> unheard;
    private final List<String> knownSets;
    private final Set<String> lostShards = new HashSet<>();
    private final List<String> beyondRepair = new ArrayList<>();

    /** {@code testimony} has the facts of those of the known replica sets that answered. */
    Rewind(Connection home, PhysicalNames names, List<String> knownSets, Map<String, List<Fact>> testimony)
            throws SQLException {
        this.home = home;
        this.names = names;
        this.knownSets = knownSets;
        this.testimony = testimony;
        this.unheard = new TreeSet<>(knownSets);
        unheard.removeAll(testimony.keySet());
        // Asked before the catalog: a runner that has gone since has either swapped, or never will.
        Set<String> running = runningAttempts();
        this.state = new CatalogStore(home, names).state();
        findSwaps(running);
        findChanges();
    }

    private Set<String> runningAttempts() throws SQLException {
        return facts(Kind.MAP).findAny().isEmpty()
                ? Set.of()
                : new CutOverStore(home, names)
                        .entries().values().stream()
                                .filter(entry -> !entry.abandoned())
                                .map(CutOverStore.Entry::attempt)
                                .collect(Collectors.toSet());
    }

    Stream<Fact> facts(Kind kind) {
        return testimony.values().stream().flatMap(List::stream).filter(fact -> fact.kind() == kind);
    }

    /** The highest number that was acted on, or 0. */
    long highest(Kind kind) {
        return facts(kind).mapToLong(Fact::number).max().orElse(0);
    }

    /** Whether every replica set was heard, and the shard map can be made whole. */
    boolean isComplete() {
        return unheard.isEmpty() && beyondRepair.isEmpty();
    }

    private void findSwaps(Set<String> running) throws SQLException {
        Map<String, Swap> decided = new HashMap<>();
        facts(Kind.MAP).forEach(fact -> decided.computeIfAbsent(fact.name(), attempt -> Swap.of(fact)));
        decided.keySet().removeAll(running);
        if (decided.isEmpty()) {
            return;
        }
        List<Shard> serving =
                new ArrayList<>(new CatalogStore(home, names).shards(0).shards());
        for (Swap swap : decided.values().stream()
                .sorted(Comparator.comparingLong(Swap::mapVersion))
                .toList()) {
            if (swap.mapVersion() <= state.mapVersion() && Collections.disjoint(serving, swap.sources())) {
                continue;
            }
            String obstacle = serving.containsAll(swap.sources())
                    ? obstacleTo(swap)
                    : "The cut-overs before it are lost too. Give home's primary the transactions that it lacks";
            if (obstacle == null) {
                swaps.add(swap);
                serving.removeAll(swap.sources());
                serving.addAll(swap.targets());
            } else {
                List<Shard> stale = serving.stream().filter(swap::touches).toList();
                stale.forEach(shard -> lostShards.add(shard.name()));
                beyondRepair.add(describe(swap, stale, obstacle));
                lostSwaps.add(swap);
            }
        }
    }

    private @Nullable String obstacleTo(Swap swap) throws SQLException {
        for (Shard target : swap.targets()) {
            if (!knownSets.contains(target.replicaSet())) {
                return "Add replica set " + target.replicaSet() + " to replica-sets";
            }
            if (isOnHome(target)
                    && !"1"
                            .equals(Sql.string(
                                    home, "SELECT GTID_SUBSET(?, @@GLOBAL.gtid_executed)", swap.homePosition()))) {
                return ("Home's primary lacks rows of %s. Give it the transactions that it lacks, from the old primary"
                                + " or its binlog")
                        .formatted(target.name());
            }
        }
        for (Shard source : swap.sources()) {
            if (isOnHome(source) && state.compared() && Fence.isWritable(home, source)) {
                return "%s has been writable since. Copy its newer rows to the new shards, and make it READ ONLY"
                        .formatted(source.name());
            }
        }
        return null;
    }

    private boolean isOnHome(Shard shard) {
        return shard.replicaSet().equals(state.homeReplicaSet());
    }

    private String describe(Swap swap, List<Shard> stale, String obstacle) {
        return ("The catalog went back to an older shard map: it does not know that %s, so %s is out of service. %s;"
                        + " routers then repair the map. To give up all that was written to %s instead, run shard-router promote %s --accept-loss.")
                .formatted(
                        swap.describe(),
                        Swap.names(stale),
                        obstacle,
                        Swap.names(swap.targets()),
                        state.homeReplicaSet());
    }

    private void findChanges() throws SQLException {
        List<Copy> copies = ChangeCopies.in(testimony);
        if (copies.isEmpty()) {
            return;
        }
        List<Long> journal = Sql.list(home, "SELECT id FROM " + names.table("schema_changes"), row -> row.getLong(1));
        long lastChange = new CatalogStore(home, names).lastChange();
        for (Copy copy : copies) {
            if (journal.contains(copy.id())) {
                recorded.add(copy);
            } else if (copy.id() > lastChange) {
                unrecorded.add(copy);
            }
        }
    }

    RewindLosses losses() throws SQLException {
        List<String> problems = new ArrayList<>(beyondRepair);
        Set<String> shards = new HashSet<>(lostShards);
        for (Swap swap : swaps) {
            swap.sources().forEach(source -> shards.add(source.name()));
            problems.add("The catalog went back to an older shard map: it does not know that " + swap.describe()
                    + ". Start a router, which repairs that.");
        }
        Set<String> tables = staleTables();
        if (!tables.isEmpty()) {
            problems.add(("The catalog went back to an older schema: home's replica set lacks a change of %s, which is"
                            + " out of service. A running router makes the change again once every replica set answers;"
                            + " if that fails, any ALTER TABLE on it says why. Correct that on the server itself,"
                            + " and send the lost statement again.")
                    .formatted(String.join(", ", tables)));
        }
        Set<String> unsure = new HashSet<>();
        if (!state.compared() && !unheard.isEmpty()) {
            unsure.addAll(unheard);
            unsure.add(state.homeReplicaSet());
            problems.add(
                    ("Home has a new primary, and no server of replica set %s can say whether the catalog went back."
                                    + " Until one does, the shards of %s are out of service and no new ids are reserved. Start"
                                    + " one; or, if the new primary has all that the old one had, run on it:"
                                    + " UPDATE %s SET compared_on = @@server_uuid.")
                            .formatted(String.join(", ", unheard), state.homeReplicaSet(), names.table("state")));
        }
        boolean barsChanges =
                !shards.isEmpty() || !unsure.isEmpty() || unrecorded.stream().anyMatch(copy -> !copy.undone());
        return new RewindLosses(unheard, unsure, shards, tables, barsChanges, problems);
    }

    /** What is behind but bars nothing, because a router mends it before it serves. */
    List<String> remarks() throws SQLException {
        List<String> remarks = new ArrayList<>();
        if (highest(Kind.SCHEMA) > state.schemaVersion()) {
            remarks.add("The catalog went back from schema version %d to %d. Start a router, which repairs that."
                    .formatted(highest(Kind.SCHEMA), state.schemaVersion()));
        }
        if (!state.compared() && !lostIds().isEmpty()) {
            remarks.add("The catalog went back to older id blocks of %s. Start a router, which repairs that."
                    .formatted(String.join(", ", lostIds().keySet())));
        }
        return remarks;
    }

    /** The highest id of each table for which the catalog has a lower one. */
    Map<String, Long> lostIds() throws SQLException {
        Map<String, SequenceStore.Row> rows = SequenceStore.all(home, names);
        Map<String, Long> lost = new TreeMap<>();
        facts(Kind.IDS).forEach(fact -> {
            SequenceStore.Row row = rows.get(fact.name());
            if (Unsigned.less(row == null ? 0 : row.reserved(), fact.number())) {
                lost.merge(fact.name(), fact.number(), Unsigned::max);
            }
        });
        return lost;
    }

    private Set<String> staleTables() throws SQLException {
        List<Copy> toRedo = Stream.concat(unrecorded.stream(), recorded.stream().filter(Copy::applied))
                .filter(copy -> !copy.undone() && !copy.finishedOn().contains(state.homeReplicaSet()))
                .toList();
        Set<String> tables = new TreeSet<>();
        if (!toRedo.isEmpty()) {
            ServerDefaults defaults = new CatalogStore(home, names).defaults();
            toRedo.forEach(copy -> copy.tables().forEach(table -> tables.add(defaults.fold(table))));
        }
        return tables;
    }
}
