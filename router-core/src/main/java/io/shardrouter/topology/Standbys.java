package io.shardrouter.topology;

import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The replicas of a set that could take over from its primary, and what they have received. Thread-safe.
 *
 * <p>One that is down, follows another source, or is still fetching what it missed while it was away is not among them, or
 * nothing could be committed after a failover. Should such a one be promoted, the {@link LossWatch} tells.
 */
public final class Standbys {
    /** As long as replication takes to be pointed elsewhere and started again. */
    private static final long STOPPED_FOR = Duration.ofSeconds(1).toNanos();

    /** A replica that keeps up has a commit by then; after that it is asked at the usual pace. */
    private static final long HURRY_FOR = Duration.ofMillis(250).toNanos();

    private final ReplicaSetState set;

    /**
     * Whether the set can lose any one server without losing an acknowledged write.
     *
     * @param risk what a promotion can lose, as a sentence
     */
    public record Safety(Protection protection, boolean lossless, String risk) {}

    Standbys(ReplicaSetState set) {
        this.set = set;
    }

    /** Whether the server's commits are on no other yet when they are seen, although the set has others. Never blocks. */
    private boolean lagBehind(Member primary) {
        return set.members().size() > 1 && !primary.semiSynchronous && !set.isGroup();
    }

    private List<Member> of(Member primary) {
        return set.members().stream()
                .filter(member -> member.healthy && !member.writable && !member.equals(primary))
                .filter(member -> member.inflow.sources().contains(primary.uuid)
                        || member.inflow.sources().contains(""))
                .filter(member -> !member.catchingUp || !member.inflow.receiving())
                .toList();
    }

    /** Under the set's lock, after each probe. */
    void probed(Member member) {
        Member primary = set.primary();
        if (!member.healthy || (!member.writable && member.inflow.sources().isEmpty())) {
            member.catchingUp = true;
        } else if (member.catchingUp
                && (member.writable || (primary != null && member.hasReceived(primary.executed)))) {
            member.catchingUp = false;
        }
    }

    /** Whether no server of the set lacks the transactions, as far as the last probes tell. */
    public boolean areEverywhere(GtidSet transactions) {
        return set.members().stream().allMatch(member -> member.hasReceived(transactions));
    }

    /** Whether some server gets nothing of what the primary commits now. */
    public boolean anyIsCutOff() {
        return set.members().stream()
                .anyMatch(member -> !member.healthy
                        || !member.inflow.receiving()
                        || (member.group == null
                                && !member.writable
                                && member.inflow.sources().isEmpty()));
    }

    /**
     * Begins to wait until a standby has received a transaction, so that several sets can be waited for at once.
     *
     * @param gtid null for all that the primary has committed by now
     */
    public Receipt expect(Member primary, @Nullable String gtid) {
        return new Receipt(primary, gtid == null || !lagBehind(primary) ? null : GtidSet.parse(gtid), false);
    }

    /** Like {@link #expect}, for a sign that a standby is keeping up now, and so will get the next commit. */
    public Receipt expectLife(Member primary) {
        return new Receipt(primary, primary.executed, true);
    }

    /** One wait, for one thread. */
    public final class Receipt {
        private final long since = Ticks.now();
        private final Member primary;
        private final boolean live;
        private @Nullable GtidSet transactions;
        private boolean given;

        private Receipt(Member primary, @Nullable GtidSet transactions, boolean live) {
            this.primary = primary;
            this.transactions = transactions;
            this.live = live;
            var unused = isSettled();
        }

        /** Null once a standby has it, or if the set needs or has none; otherwise what is in the way, and its remedy. */
        public @Nullable String await(Duration most) throws SQLException {
            if (given || (set.awaitProbes(this::isSettled, most.minusNanos(Ticks.now() - since)) && given)) {
                return null;
            }
            List<Member> standbys = of(primary);
            if (standbys.isEmpty() || !primary.equals(set.primary())) {
                return "%s is no longer the primary of replica set %s".formatted(primary.server(), set.name());
            }
            Member standby = standbys.get(0);
            return (standby.inflow.receiving()
                            ? "%s of replica set %s does not receive its primary's commits in time. Mend its replication, or shut that server down"
                            : "replication is stopped on %s of replica set %s. Start it, or shut that server down")
                    .formatted(standby.server(), set.name());
        }

        private boolean isSettled() {
            if (!lagBehind(primary)) {
                given = true;
                return true;
            }
            if (transactions == null && primary.answeredAt > since) {
                transactions = primary.executed;
            }
            List<Member> standbys = of(primary);
            boolean leads = primary.equals(set.primary());
            given = standbys.isEmpty() ? leads : standbys.stream().anyMatch(this::hasIt) || (!leads && isOnSuccessor());
            long waited = Ticks.now() - since;
            if (given
                    || (primary.healthy ? !primary.writable && waited > STOPPED_FOR : set.primary() != null)
                    || (waited > STOPPED_FOR && standbys.stream().noneMatch(standby -> standby.inflow.receiving()))) {
                given |= !leads && isOnSuccessor();
                return true;
            }
            if (transactions == null) {
                set.probeSoon(primary);
            }
            for (Member standby : standbys) {
                standby.inflowWantedAt = Ticks.now();
                if (waited < HURRY_FOR) {
                    set.probeSoon(standby);
                }
            }
            return false;
        }

        private boolean isOnSuccessor() {
            Member successor = set.primary();
            return successor != null && transactions != null && successor.executed.containsAll(transactions);
        }

        private boolean hasIt(Member standby) {
            ReplicationReader.Inflow inflow = standby.inflow;
            return transactions != null
                    && standby.hasReceived(transactions)
                    && (!live || (inflow.readAt() > since && inflow.receiving()));
        }
    }

    /** By replica set. */
    public static Map<String, Safety> safetyIn(Topology topology) {
        Map<String, Safety> all = new LinkedHashMap<>();
        topology.replicaSets()
                .forEach(name -> all.put(name, topology.set(name).standbys().safety()));
        return all;
    }

    /** By the last probes. */
    public Safety safety() {
        List<Member> members = set.members();
        if (members.size() == 1) {
            return new Safety(
                    Protection.NONE,
                    false,
                    "It has no replica, so the loss of its server loses all since the last backup.");
        }
        Member primary = set.primary();
        if (primary == null) {
            return new Safety(Protection.NONE, false, "It has no primary, so nothing is known to be copied.");
        }
        Protection protection = set.isGroup()
                ? Protection.GROUP
                : primary.semiSynchronous ? Protection.SEMI_SYNCHRONOUS : Protection.ASYNCHRONOUS;
        if (protection == Protection.GROUP) {
            long up = members.stream()
                    .filter(member -> member.healthy && member.group != null && member.groupTrouble == null)
                    .count();
            return new Safety(
                    protection,
                    up > 2,
                    up > 2
                            ? "An election loses nothing, since a majority of its group has every commit."
                            : "Its group has fewer than three members at work, so it elects no primary after the loss of another.");
        }
        List<Member> receiving = of(primary).stream()
                .filter(standby -> standby.inflow.receiving())
                .toList();
        if (protection == Protection.SEMI_SYNCHRONOUS) {
            return new Safety(
                    protection,
                    !receiving.isEmpty(),
                    receiving.isEmpty()
                            ? "No replica is known to receive its primary's commits, so writes wait for one, and none may be there to promote."
                            : "Promoting its most advanced replica loses nothing, since a replica has every commit before anybody sees it.");
        }
        if (of(primary).isEmpty()) {
            return new Safety(
                    protection,
                    false,
                    "Its replication is asynchronous and no replica is following, so a promotion loses all"
                            + " since one last did, and can leave transactions across replica sets in part.");
        }
        return new Safety(
                protection,
                false,
                receiving.isEmpty()
                        ? "Its replication is asynchronous and stopped, so a promotion loses all that was written since. Transactions across"
                                + " replica sets are refused meanwhile."
                        : "Its replication is asynchronous, so a promotion loses the last writes that the replica has not received."
                                + " Transactions across replica sets stay whole, and wait for the replica to that end.");
    }
}
