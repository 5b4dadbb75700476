package io.shardrouter.transaction;

import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Patience;
import io.shardrouter.topology.RecentWrites;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finishes prepared branches that their router left behind, and deletes decisions that nobody needs any more.
 *
 * <p>Every router does this, without agreeing on anything: the decision row's primary key settles each race.
 */
public final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private static final int DELETE_BATCH = 1000;
    private static final int MOST_BATCHES = 50;
    private static final int SETTLE_ATTEMPTS = 100;
    /** A server has let go of a branch this long after its connection was closed. */
    private static final Duration LONGEST_LETTING_GO = Duration.ofMillis(500);

    /** A router that has neither decided nor died by then is taken for frozen. */
    private static final Duration LONGEST_UNDECIDED = Duration.ofSeconds(1);

    /** A live router's named lock travels beside its XA PREPARE, and may arrive this much later. */
    private static final Duration LONGEST_UNCLAIMED = Duration.ofMillis(400);

    private static final Duration COPY_WAIT = Duration.ofMillis(400);
    private static final Duration SETTLE_PAUSE = Duration.ofMillis(50);

    private final Topology topology;
    private final Decisions decisions;
    private final Sleepers sleepers;
    private final RecentWrites recentWrites;
    private final String idPrefix;
    private final Set<Xid> committingHere = ConcurrentHashMap.newKeySet();
    /** Acknowledged commits whose branch is still prepared. A set that is down prepares no more, which bounds it. */
    private final Set<Debt> debts = ConcurrentHashMap.newKeySet();

    /** For each replica set, when each of its prepared branches was first seen. */
    private final Map<String, Map<Xid, Long>> seenSince = new ConcurrentHashMap<>();

    /** For each replica set, after how many of its primary's absences its decided branches were last committed. */
    private final Map<ReplicaSetState, Long> settledAfter = new ConcurrentHashMap<>();

    private record Debt(ReplicaSetState set, Xid xid) {}

    Recovery(Topology topology, Decisions decisions, RecentWrites recentWrites, String idPrefix) {
        this.topology = topology;
        this.decisions = decisions;
        this.sleepers = new Sleepers(topology);
        this.recentWrites = recentWrites;
        this.idPrefix = idPrefix;
    }

    void leaveAlone(Xid xid) {
        committingHere.add(xid);
    }

    void mayResolve(Xid xid) {
        committingHere.remove(xid);
    }

    void owe(ReplicaSetState set, Xid xid) {
        debts.add(new Debt(set, xid));
    }

    /**
     * Whether the set lacks a commit that this router acknowledged, or may lack another router's since its primary was away.
     * Nothing may use it before {@link #settle}.
     */
    public boolean owes(ReplicaSetState set) {
        return (set.returns() != 0 && set.primary() != null && set.returns() != settledAfter.getOrDefault(set, 0L))
                || (!debts.isEmpty() && debts.stream().anyMatch(debt -> debt.set == set));
    }

    /** Before a commit is acknowledged, so that the other routers show it too. False if the set is down, or slow. */
    boolean tryToSettle(ReplicaSetState set) {
        long start = System.nanoTime();
        long lingering = set.otherRouters().lingering().toNanos();
        while (true) {
            Member primary = set.primary();
            boolean answers = primary != null && !primary.isSilent() && tryToPay(set, primary);
            if (!owes(set)) {
                return true;
            }
            if (System.nanoTime() - start >= Math.max(lingering, answers ? LONGEST_LETTING_GO.toNanos() : 0)) {
                return false;
            }
            LockSupport.parkNanos(SETTLE_PAUSE.toNanos());
        }
    }

    private boolean tryToPay(ReplicaSetState set, Member primary) {
        try {
            payDebts(set, primary.server());
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** Commits the branches whose transactions are decided, whoever prepared them. False if one may be left. */
    public boolean finishDecided(ReplicaSetState set) {
        Member primary = set.primary();
        if (primary == null) {
            return false;
        }
        try {
            boolean all = true;
            for (Xid xid : prepared(primary.server())) {
                Member coordinator = primaryOf(xid.coordinator());
                all &= coordinator != null
                        && !coordinator.isSilent()
                        && (decisions.glimpse(xid, coordinator.server()) != Decisions.Glimpse.COMMITTED
                                || (hasCopies(xid.coordinator(), coordinator)
                                        && finish(set, primary.server(), xid, true)));
            }
            return all;
        } catch (SQLException e) {
            LOG.debug("Cannot finish the prepared transactions of replica set {}: {}", set.name(), e.getMessage());
            return false;
        }
    }

    public void settle(ReplicaSetState set, BooleanSupplier cancelled) throws SQLException {
        for (int attempt = 0; owes(set); attempt++) {
            if (attempt == SETTLE_ATTEMPTS || Patience.isSpentHere()) {
                String message = "Replica set %s has not finished a commit yet. Try again.";
                throw ErrorCode.UNREACHABLE.error(message.formatted(set.name()));
            }
            Server primary = set.awaitPrimary(cancelled).server();
            try {
                payDebts(set, primary);
            } catch (SQLException e) {
                set.recheck(primary);
            }
            if (owes(set)) {
                LockSupport.parkNanos(SETTLE_PAUSE.toNanos());
            }
        }
    }

    private void payDebts(ReplicaSetState set, Server primary) throws SQLException {
        long returns = set.returns();
        if (returns != settledAfter.getOrDefault(set, 0L)) {
            // One try only: a set that is up must not wait for a coordinator that is down.
            var unused = finishDecided(set);
            settledAfter.put(set, returns);
        }
        for (Debt debt : List.copyOf(debts)) {
            if (debt.set == set && finish(set, primary, debt.xid, true)) {
                debts.remove(debt);
            }
        }
    }

    /** Resolves the branches that were prepared at the last call too, since those of a live router come and go. */
    void resolveAbandoned() {
        sleepers.closeSilent();
        for (String name : topology.replicaSets()) {
            ReplicaSetState set = topology.set(name);
            Member primary = set.primary();
            if (primary == null) {
                continue;
            }
            try {
                payDebts(set, primary.server());
                Map<Xid, Long> before = seenSince.getOrDefault(name, Map.of());
                Map<Xid, Long> now = new HashMap<>();
                prepared(primary.server()).forEach(xid -> now.put(xid, before.getOrDefault(xid, System.nanoTime())));
                seenSince.put(name, now);
                now.forEach((xid, since) -> {
                    if (before.containsKey(xid) && !committingHere.contains(xid)) {
                        resolve(set, primary.server(), xid, System.nanoTime() - since);
                    }
                });
            } catch (SQLException e) {
                LOG.debug("Cannot list the prepared transactions of replica set {}: {}", name, e.getMessage());
            }
        }
    }

    private void resolve(ReplicaSetState set, Server primary, Xid xid, long preparedNanos) {
        Member coordinator = primaryOf(xid.coordinator());
        if (coordinator == null) {
            return;
        }
        try {
            if (preparedNanos < LONGEST_UNDECIDED.toNanos()) {
                Decisions.Glimpse glimpse = decisions.glimpse(xid, coordinator.server());
                if (glimpse == Decisions.Glimpse.OPEN
                        || (glimpse == Decisions.Glimpse.ABANDONED && preparedNanos < LONGEST_UNCLAIMED.toNanos())) {
                    return;
                }
            }
            sleepers.watch(coordinator.server(), xid);
            if (decisions.isPending(xid, coordinator.server())) {
                return;
            }
            boolean commit = decisions.readOrAbort(xid, coordinator.server());
            if ((!commit || hasCopies(xid.coordinator(), coordinator)) && finish(set, primary, xid, commit)) {
                LOG.info(
                        "{} abandoned transaction {} on {}",
                        commit ? "Committed" : "Rolled back",
                        xid.id(),
                        set.name());
            }
        } catch (SQLException e) {
            LOG.warn("Transaction {} is still prepared on {}: {}", xid.id(), set.name(), e.getMessage());
        }
    }

    /** Whether a promotion of the set's most advanced replica would keep all that has been read from its primary so far. */
    private boolean hasCopies(String set, Member primary) throws SQLException {
        return topology.set(set).standbys().expect(primary, null).await(COPY_WAIT) == null;
    }

    private boolean finish(ReplicaSetState set, Server primary, Xid xid, boolean commit) throws SQLException {
        try (Connection connection = topology.control(primary);
                Statement statement = connection.createStatement()) {
            // MySQL would do it on a read-only server too, which would then have a transaction that its primary lacks.
            Member current = set.primary();
            if (current == null
                    || !current.server().equals(primary)
                    || !"0".equals(Sql.string(connection, "SELECT @@GLOBAL.read_only"))) {
                return false;
            }
            statement.execute((commit ? "XA COMMIT " : "XA ROLLBACK ") + xid.sql());
        } catch (SQLException e) {
            if (!ErrorCode.UNKNOWN_XID.is(e) && !ErrorCode.XA_ROLLED_BACK.is(e)) {
                throw e;
            }
            // MySQL also calls a branch unknown while another connection has it.
            if (prepared(primary).contains(xid)) {
                return false;
            }
        }
        recentWrites.raiseFloor(set.name());
        return true;
    }

    /** Aborts stay for ever: their coordinator may only be asleep. */
    void deleteSpentDecisions(Duration age) {
        for (String name : topology.replicaSets()) {
            Member primary = primaryOf(name);
            try {
                for (int batch = 0; primary != null && batch < MOST_BATCHES; batch++) {
                    if (deleteBatch(name, primary.server(), age) < DELETE_BATCH) {
                        break;
                    }
                }
            } catch (SQLException e) {
                LOG.debug("Cannot delete the old decisions of replica set {}: {}", name, e.getMessage());
            }
        }
    }

    private int deleteBatch(String name, Server coordinator, Duration age) throws SQLException {
        // Read before the participants are asked: each was prepared before its decision could be seen.
        Map<String, List<String>> commits = decisions.oldCommits(coordinator, age, DELETE_BATCH);
        Map<String, @Nullable Set<Xid>> preparedOn = new HashMap<>();
        List<String> spent = new ArrayList<>();
        for (Map.Entry<String, List<String>> commit : commits.entrySet()) {
            boolean finished = true;
            for (String participant : commit.getValue()) {
                Member primary = primaryOf(participant);
                if (primary != null && !preparedOn.containsKey(participant)) {
                    Set<Xid> listed = prepared(primary.server());
                    // A replica that lacks the end of a branch needs its decision if it is promoted.
                    preparedOn.put(participant, hasCopies(participant, primary) ? listed : null);
                }
                Set<Xid> prepared = preparedOn.get(participant);
                finished &= prepared != null && !prepared.contains(new Xid(commit.getKey(), name));
            }
            if (finished) {
                spent.add(commit.getKey());
            }
        }
        if (!spent.isEmpty()) {
            decisions.delete(coordinator, spent);
        }
        return spent.size();
    }

    private @Nullable Member primaryOf(String name) {
        return topology.replicaSets().contains(name) ? topology.set(name).primary() : null;
    }

    /** Those of this database; the server may have others'. */
    private Set<Xid> prepared(Server server) throws SQLException {
        return PreparedBranches.on(topology, server, idPrefix).stream()
                .map(name -> new Xid(name.id(), name.coordinator()))
                .collect(Collectors.toSet());
    }
}
