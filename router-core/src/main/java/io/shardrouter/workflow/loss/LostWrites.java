package io.shardrouter.workflow.loss;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.CreatedDatabases;
import io.shardrouter.catalog.DatabaseRecords;
import io.shardrouter.catalog.LostCutOvers;
import io.shardrouter.catalog.ServerChanges;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.ExposedCommits.Entry;
import io.shardrouter.transaction.ExposedCommits.Part;
import io.shardrouter.transaction.marks.Tears;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Gives up the acknowledged writes that a replica set's new primary lacks, so that all routers use the set again. */
public final class LostWrites {
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

    private LostWrites() {}

    /**
     * What was given up.
     *
     * @param missing the GTIDs that were known to be lost, or nothing; later ones of the same source may be lost too
     * @param inPart the transactions that other replica sets have kept their part of, oldest first
     * @param remarks sentences on what else was given up, and on what could not be named
     */
    public record Report(String replicaSet, String missing, List<InPart> inPart, List<String> remarks) {
        public List<String> lines() {
            List<String> lines = new ArrayList<>();
            lines.add(
                    missing.isEmpty()
                            ? "Replica set %s goes on as it is. No acknowledged write was known to be missing."
                                    .formatted(replicaSet)
                            : "Replica set %s goes on without %s, and whatever followed."
                                    .formatted(replicaSet, missing));
            if (!inPart.isEmpty()) {
                lines.add(inPart.size() + (inPart.size() == 1 ? " transaction is" : " transactions are")
                        + " now in part. mysqlbinlog -v --include-gtids shows the rows that a set has kept:");
                inPart.forEach(transaction -> lines.add("  " + transaction.line()));
            } else if (remarks.isEmpty()) {
                lines.add("No transaction is in part.");
            }
            lines.addAll(remarks);
            return lines;
        }
    }

    /** One transaction across replica sets; {@code committedAt} is in ISO 8601, by its router's clock. */
    public record InPart(String database, String xid, String committedAt, List<Part> kept, List<Part> lost) {
        private String line() {
            return "%s %s: kept %s; lost %s".formatted(committedAt, xid, describe(kept), describe(lost));
        }

        private static String describe(List<Part> parts) {
            return parts.stream()
                    .map(part -> "%s on %s (%s)"
                            .formatted(String.join(", ", part.schemas()), part.replicaSet(), part.gtid()))
                    .collect(Collectors.joining(" and "));
        }
    }

    /** For a set that has its one writable server. It can be repeated, and names each transaction once. */
    public static Report accept(Settings settings, String set) throws SQLException {
        String missing;
        List<String> remarks = new ArrayList<>();
        try (Topology topology = new Topology(settings)) {
            // For the servers and replica sets that have been added since the settings were written.
            new ServerChanges(settings, topology).discover();
            if (!topology.replicaSets().contains(set)) {
                var unused = CatalogView.read(settings, topology);
            }
            missing = topology.forgetAcknowledged(set).toString();
            if (set.equals(settings.replicaSets().get(0).name())) {
                remarks.addAll(LostCutOvers.giveUp(settings, topology));
            }
        }
        List<InPart> inPart = new ArrayList<>();
        try (Router router = Router.open(settings, null)) {
            list(router, set, inPart, remarks);
            for (var created : new CreatedDatabases(settings, router.topology()).all()) {
                if (created.state() == DatabaseRecords.State.READY) {
                    try (Router other = Router.open(settings.withDatabase(created.name()), null)) {
                        list(other, set, inPart, remarks);
                    }
                }
            }
        } catch (SQLException e) {
            remarks.add(
                    "The transactions that are in part could not all be listed, so run this again: " + e.getMessage());
        }
        inPart.sort(Comparator.comparing(transaction -> Instant.parse(transaction.committedAt())));
        return new Report(set, missing, List.copyOf(inPart), List.copyOf(remarks));
    }

    private static void list(Router router, String set, List<InPart> inPart, List<String> remarks) throws SQLException {
        Topology topology = router.topology();
        if (!topology.replicaSets().contains(set)) {
            return;
        }
        String database = router.settings().database();
        try (Connection turn = router.catalog().lockOn(set, "accept-loss", LONGEST_SILENCE)) {
            if (turn == null) {
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error("Another command is listing them.");
            }
            Map<String, Server> peers = peers(topology, set, remarks);
            List<Tears.Tear> tears =
                    peers.isEmpty() ? List.of() : router.tears().mend(set, peers.keySet());
            Map<String, GtidSet> executed = new HashMap<>();
            Map<String, List<Entry>> recorded = new HashMap<>();
            for (Map.Entry<String, Server> peer : peers.entrySet()) {
                recorded.put(peer.getKey(), router.commits().exposed().on(peer.getValue()));
                executed.put(peer.getKey(), executed(topology, peer.getValue()));
            }
            executed.put(set, executed(topology, topology.primary(set)));
            Predicate<Part> isLost = part -> executed.containsKey(part.replicaSet())
                    && !Objects.requireNonNull(executed.get(part.replicaSet())).containsAll(GtidSet.parse(part.gtid()));
            Predicate<Entry> isLostHere = entry ->
                    entry.parts().stream().anyMatch(part -> part.replicaSet().equals(set) && isLost.test(part));
            Set<Entry> torn = recorded.values().stream()
                    .flatMap(List::stream)
                    .filter(isLostHere)
                    .collect(Collectors.toSet());
            for (Entry entry : torn) {
                Map<Boolean, List<Part>> written = entry.parts().stream()
                        .filter(part -> !part.schemas().isEmpty())
                        .collect(Collectors.partitioningBy(isLost));
                List<Part> lost = written.getOrDefault(true, List.of());
                List<Part> kept = written.getOrDefault(false, List.of());
                if (!lost.isEmpty() && !kept.isEmpty()) {
                    inPart.add(new InPart(
                            database, entry.xid(), entry.committedAt().toString(), kept, lost));
                }
            }
            tears.stream()
                    .filter(tear -> !explain(torn, tear, isLost))
                    .map(Tears.Tear::peer)
                    .distinct()
                    .forEach(peer -> remarks.add(
                            ("Further transactions of %s are in part between replica sets %s and %s, and were not recorded."
                                            + " Compare the last that %s has in its binlog with the rows on %s.")
                                    .formatted(database, set, peer, peer, set)));
            for (Map.Entry<String, Server> peer : peers.entrySet()) {
                router.commits()
                        .exposed()
                        .accept(
                                peer.getValue(),
                                recorded.getOrDefault(peer.getKey(), List.of()).stream()
                                        .filter(isLostHere)
                                        .toList());
            }
        }
    }

    /** The primaries of the other sets. */
    private static Map<String, Server> peers(Topology topology, String set, List<String> remarks) throws SQLException {
        var unused = topology.status();
        Map<String, Server> peers = new TreeMap<>();
        for (String name : topology.replicaSets()) {
            Member primary = topology.set(name).primary();
            if (name.equals(set)) {
                continue;
            }
            if (primary == null) {
                remarks.add(
                        "Replica set %s has no primary. Run this again when it has, for the transactions shared with it."
                                .formatted(name));
            } else {
                peers.put(name, primary.server());
            }
        }
        return peers;
    }

    private static GtidSet executed(Topology topology, Server server) throws SQLException {
        try (Connection connection = topology.control(server)) {
            return Sql.executed(connection);
        }
    }

    /** Whether these transactions' words add up to what the marks differ by, which shows that no other is in part there. */
    private static boolean explain(Set<Entry> torn, Tears.Tear tear, Predicate<Part> isLost) {
        return tear.difference()
                == torn.stream()
                        .filter(entry -> entry.groups().has(tear.group()))
                        .filter(entry -> entry.parts().stream()
                                .anyMatch(part -> part.replicaSet().equals(tear.peer()) && !isLost.test(part)))
                        .mapToLong(Entry::word)
                        .reduce(0, (one, other) -> one ^ other);
    }
}
